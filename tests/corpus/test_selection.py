import pytest

from ghost_encoder.corpus.selection import listing_fault
from ghost_encoder.corpus.settings import FetchSettings

FAULTS = {
    "Tide (feat. Little Mix)": None,
    "Tide (feat. The Script)": None,
    "Tide - with The Cover Girls": None,
    "Undercover Artist": None,
    "Sunset Listening": None,
    "Tide (feat. Oak) [Club Mix]": "remix",
    "Tide (feat. Oak - Radio Edit)": "edit",
    "Tide (Remix feat. Oak)": "remix",
    "Tide (Live with Little Mix)": "live",
    "Tide (Script)": "not a song",
    "Harbour Tour Setlist": "not a song",
}


@pytest.mark.parametrize(("title", "fault"), FAULTS.items())
def test_a_title_is_judged_by_whole_words_and_not_by_its_guests(title, fault):
    assert listing_fault("Birch", title, year=None, language="", settings=FetchSettings()) == fault
