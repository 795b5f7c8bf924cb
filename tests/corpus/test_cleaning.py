import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_encoder.corpus.characters import fold, fold_in_place
from ghost_encoder.corpus.cleaning import clean_lyrics

RESIDUE = {
    "80 ContributorsTranslationsEspañolDeutschLow Tide Lyrics[Intro]\nSalt": "[Intro]\nSalt",
    "1 ContributorLow Tide LyricsSalt and rope": "Salt and rope",
    "Low Tide Lyrics[Verse 1]\nSalt": "[Verse]\nSalt",
    "TranslationsFrançaisLow Tide LyricsSalt": "Salt",
    "9 ContributorsTide LyricsBy Birch.\n\nIt was… Read More\xa0[Verse]\nSalt": "[Verse]\nSalt",
    "9 ContributorsLow Tide LyricsThe third single by Birch.[Verse]\nSalt": "[Verse]\nSalt",
    "Birch wrote it in a shed… Read More \nSalt": "Salt",
    "SaltYou might also likeRope": "Salt\nRope",
    "Salt\nYou might also like\nRope": "Salt\nRope",
    "Salt\nYou might also like[Chorus]\nRope": "Salt\n\n[Chorus]\nRope",
    "Salt\nSee Birch LiveGet tickets as low as $4You might also like[Outro]": "Salt\n\n[Outro]",
    "Salt\nSee Birch LiveGet tickets as low as $41You might also like\nRope": "Salt\nRope",
    "Salt\nSee Birch Live\nGet tickets as low as $1,041\nRope": "Salt\nRope",
    "Salt and rope27Embed": "Salt and rope",
    "Salt and rope1.2KEmbed": "Salt and rope",
    "Salt and ropeYou might also like3Embed": "Salt and rope",
    "Salt and ropeYou might also likeEmbed": "Salt and rope",
    "Salt and rope4EmbedShare URLCopyEmbedCopy": "Salt and rope",
}
HEADERS = {
    "[Verse 2: Birch & Elm]\nSalt": "[Verse]\nSalt",
    "[Pre-Chorus: Birch,\nElm]\nSalt": "[Pre-Chorus]\nSalt",
    "[HOOK x2]\nSalt": "[Chorus]\nSalt",
    "[Birch: Verse]\nSalt": "[Verse]\nSalt",
    "[Birch's Verse]\nSalt": "[Verse]\nSalt",
    "[Birch]\nSalt": "Salt",
    "Salt\n[Birch:]\nRope": "Salt\nRope",
    "[Birch:] Salt\n[Elm] Rope": "Salt\nRope",
    "[Produced by Solo Birch]\n\n[Intro]\nSalt": "[Intro]\nSalt",
    "[Chorus] Salt": "[Chorus]\nSalt",
    "Salt[Bridge: Birch]\nRope": "Salt\n[Bridge]\nRope",
    "(Chorus: Birch)\nSalt": "[Chorus]\nSalt",
    "Verse 1: Birch & Elm\nSalt": "[Verse]\nSalt",
    "Chorus (Birch)\nSalt": "[Chorus]\nSalt",
    "Verse 1 (Birch Elm):\nSalt": "[Verse]\nSalt",
    "[Verse 2] (Birch)\nSalt": "[Verse]\nSalt",
    "Verse 1 - Birch\nSalt": "[Verse]\nSalt",
    "(Hook - Birch)\nSalt": "[Chorus]\nSalt",
    "[Chorus] (Oh)\nSalt": "[Chorus]\n(Oh)\nSalt",
    "Chorus:\nSalt": "[Chorus]\nSalt",
    "Chorus: Salt and rope tonight": "Chorus: Salt and rope tonight",
}
CHARACTERS = {
    "Th\u0435 \u0441o\u0440per\u2005ke\u200bttle": "The copper kettle",
    "It’s  low\u00a0tide \r\n\r\n\r\n\r\nRo\u00adpe\ufeff": "It's low tide\n\nRope",
    "Ｓａｌｔ cafe\u0301 ro\u200dpe": "Salt café rope",
    "I'v\u0435 s\u0435\u0435n": "I've seen",
}
SUNG = [
    "You might also like the rain\nAnd you might also like\nme",
    "I heard You might also like to dance",
    "See the river live again\nGet tickets for the ferry",
    "The splinters that the years embed",
    "Read more, my teacher said\nI need to Read More",
    "I waited...\nRead More was on the poster",
    "3 contributors to my ruin\nWrote me lyrics",
    "Bridge\nOver the [?] water (chorus of frogs)",
    "Break: the only thing I do",
    "we go [Break it down] now\n[Break it down] again",
    "(Break - it down now)\n(Hook - line and sinker)",
    "I walked alone\nI sat and thought... Read More books, she told me",
    "I walked alone\nThe poster said... Read More\nSo I did",
    "I Wrote These Lyrics\n[Chorus]\nSalt",
    "[?] and rope",
    "Море и соль, déjà vu… 바다",
    "می\u200cخواهم",
]


@pytest.mark.parametrize(("text", "expected"), (RESIDUE | HEADERS | CHARACTERS).items())
def test_what_is_not_sung_goes(text, expected):
    assert clean_lyrics(text) == expected
    assert clean_lyrics(expected) == expected


@pytest.mark.parametrize("text", SUNG)
def test_lyrics_that_resemble_residue_stay(text):
    assert clean_lyrics(text) == text


@given(st.text())
def test_any_text_can_be_cleaned_and_folded_in_place(text):
    cleaned = clean_lyrics(text)
    assert len(fold_in_place(cleaned)) == len(cleaned)
    assert "\0" not in cleaned


@pytest.mark.parametrize(
    ("first", "second"),
    [("Zoë D’Or", "zoe dor"), ("M!nt", "Mint"), ("Ca$h & Co.", "cash and co"), ("Møl", "MOL")],
)
def test_spellings_of_a_name_fold_alike(first, second):
    assert fold(first) == fold(second)


def test_different_names_fold_apart():
    names = ["!!!", "???", "雨", "宇", "Дом", "Dom", "Birch", "Birch 2"]
    assert len(set(map(fold, names))) == len(names)
