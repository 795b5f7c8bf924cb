import re
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghost_encoder.corpus.anonymize import anonymize
from ghost_encoder.corpus.characters import fold, name_words
from ghost_encoder.corpus.settings import AnonymizeSettings
from ghost_encoder.errors import GhostError
from tests.corpus.verses import verse


def run(*songs, aliases_column="", **options):
    table = pd.DataFrame(songs, columns=["artist", "lyrics"])
    table = table.assign(id=table.index.astype(str), genre="", title="", aliases=aliases_column)
    return anonymize(table, AnonymizeSettings(**options))


def masked(artist, lyrics, **options):
    result = run((artist, lyrics), mode="placeholder", placeholder="#", **options)
    return result.prompts["lyrics"][0]


SYMBOLS = str.maketrans("SI", "$!")
WRITINGS = {
    "plain": lambda name: name,
    "lower": str.lower,
    "upper": str.upper,
    "joined": lambda name: name.replace(" ", ""),
    "hyphenated": lambda name: name.replace(" ", "-"),
    "first word": lambda name: name.split()[0],
    "last word": lambda name: name.split()[-1],
    "unaccented": lambda name: " ".join(name_words(name)).title(),
    "accented": lambda name: name.replace("e", "é").replace("o", "ö"),
    "decomposed": lambda name: name.replace("a", "a\u0301"),
    "stylised": lambda name: re.sub(r"(?<=\w)i(?=\w)", "!", name).replace("s", "$"),
    "stretched": lambda name: re.sub("[aeiou]", lambda vowel: vowel[0] * 4, name),
    "spelled with hyphens": lambda name: "-".join(fold(name).upper()),
    "spelled with dots": lambda name: ".".join(fold(name).upper()),
    "spelled with spaces": lambda name: " ".join(fold(name).upper()),
    "spelled and stylised": lambda name: "-".join(fold(name).upper()).translate(SYMBOLS),
    "spelled in a rap": lambda name: " to the ".join(fold(name).upper()),
    "look-alike letters": lambda name: name.replace("e", "\u0435").replace("o", "\u043e"),
    "invisible characters": "\u200b".join,
}
SYLLABLES = st.sampled_from(["vor", "kess", "lü", "thi", "bran", "zé", "quo", "sill", "nam", "dre"])
WORDS = st.lists(SYLLABLES, min_size=3, max_size=4).map("".join).map(str.capitalize)
NAMES = st.lists(WORDS, min_size=1, max_size=2).map(" ".join)
FRAMES = st.sampled_from(
    ["{} walks home", "call me {}", "it is {}'s turn", "({}!)", 'say "{}", then go', "oh, {}, no"]
)


@pytest.mark.parametrize("writing", WRITINGS)
@settings(max_examples=15)
@given(name=NAMES, frame=FRAMES, seed=st.integers(0, 99))
def test_a_planted_name_goes_and_nothing_else_changes(writing, name, frame, seed):
    before, after = f"{verse(seed, 2)}\n{frame}\n{verse(-seed, 2)}".split("{}")
    lyrics = before + WRITINGS[writing](name) + after
    assert masked(name, lyrics) == f"{before}#{after}"

    result = run((name, lyrics))
    (stand_in,) = result.replacements["replacement"]
    assert result.prompts["lyrics"][0] == before + stand_in + after
    assert not any(word in fold(stand_in) for word in name_words(name))


@given(name=NAMES, alias=WORDS, frame=FRAMES, writing=st.sampled_from(list(WRITINGS)))
def test_a_planted_alias_goes(name, alias, frame, writing):
    lyrics = frame.format(WRITINGS[writing](alias))
    assert masked(name, lyrics, aliases={name: [alias]}) == frame.format("#")
    assert masked(name, lyrics, aliases_column=f"Other\n{alias}") == frame.format("#")


@pytest.mark.parametrize(
    ("artist", "lyrics", "expected"),
    [
        ("Nas", "Nas is nasty, N-A-S, not N-A-S-T-Y", "# is nasty, #, not N-A-S-T-Y"),
        ("Future", "They call me Future in the future", "They call me # in the future"),
        ("Queen", "A band called Queen", "A band called #"),
        ("P!nk", "p!nk wears pink, says Pink", "# wears pink, says #"),
        ("Ke$ha", "kesha and Ke$ha’s dog", "# and #'s dog"),
        ("A$AP Rocky", "ASAP Rocky, a$ap, a rocky road", "#, #, a rocky road"),
        ("Beyoncé", "two Beyonces, Be-yon-ce", "two #s, #"),
        ("Jay-Z", "Jay Z, JAYZ and jay-z met Jay", "#, # and # met #"),
        ("2Pac", "2pac, Two Pac, 2 Pac, 2 apples", "#, #, #, 2 apples"),
        ("50 Cent", "fifty cent has 50 friends, one cent", "# has 50 friends, one cent"),
        ("blink-182", "Blink 182 won't blink", "# won't blink"),
        ("U2", "we saw U2", "we saw #"),
        ("AC/DC", "ACDC or AC-DC", "# or #"),
        ("R.E.M.", "play R.E.M. and REM, remember", "play #. and #, remember"),
        ("H.E.R.", "tell her it's H.E.R.", "tell her it's #."),
        ("The Weeknd", "The Weeknd, weeknd, the weekend", "#, #, the weekend"),
        ("Lil Wayne", "Lil' Wayne, a lil more, Wayne", "#, a lil more, #"),
        ("Guns N' Roses", "guns and roses, Guns & Roses, guns n' roses", "#, #, #"),
        ("Florence + The Machine", "Florence and the Machine", "#"),
        ("Tyler, The Creator", "Tyler, the Creator met the creator", "# met the creator"),
        ("Destiny's Child", "destiny's child", "#"),
        ("Rick Ross", "Ross's boss", "#'s boss"),
        ("Taylor Swift", "Swift, they say, is swift, taylor", "#, they say, is swift, #"),
        ("Drake", "Drake is here, drake, like a drake", "# is here, #, like a drake"),
        ("A$AP Rocky", "A-$-A-P or A.$.A.P.", "# or #."),
        ("P!nk", "P-!-N-K or P.!.N.K.", "# or #."),
        ("Nas", "N-A-$, not N-A-$-T-Y", "#, not N-A-$-T-Y"),
        ("Green Day", "we are Greeen Daaay", "we are #"),
        ("Drake", "it is Draaake", "it is #"),
        ("Coldplay", "we hum Cold Play songs", "we hum # songs"),
        ("Eminem", "c'est l'Eminem", "c'est l'#"),
        (
            "Future",
            "Future:\nSalt\nFuture: walk on by\nFuture & Elm: rope",
            "Salt\nwalk on by\nrope",
        ),
        ("Queen", "Salt\n\nBrian May:\n\nRope\nEminem:\nTar", "Salt\n\nRope\nTar"),
        ("Avicii", "Avicii!", "#!"),
        ("Næss", "Næss or Naess", "# or #"),
        ("Кино", "Это Кино, не кинотеатр", "Это #, не кинотеатр"),
        ("아이유", "나는 아이유야", "나는 #야"),
    ],
)
def test_names_that_are_hard_to_match(artist, lyrics, expected):
    assert masked(artist, lyrics) == expected


@pytest.mark.parametrize(
    ("artist", "lyrics"),
    [
        ("Cher", "We Cheer for a cherry"),
        ("Usher", "She gave us her coat"),
        ("Don Toliver", "I said Don't go"),
        ("Bob Dylan", "a Boob tube"),
        ("Future", "WE ARE THE FUTURE NOW"),
        ("Future", "We Are All The Future Now"),
        ("Future", "Future days are far. Future nights too"),
        ("The Who", "Who knows the way"),
        ("Lord Byron", "Praise the Lord"),
        ("Chorus", "[Chorus]\nSalt"),
        ("Ed Sheeran", "I need the edge, I mended it"),
        ("T.I.", "Isn't I who knows"),
        ("Foo Fighters", "fee fi fo fum"),
        ("My Chemical Romance", "O Lord, My shepherd"),
        ("Tim McGraw", "I can't, I'm sorry now"),
        ("Sam Hunt", "it's AM radio"),
        ("Paul Simon", "it's, I'm on fire"),
        ("Cardi B", "swipe the card, I pay it all, the card I lost"),
        ("Toni Braxton", "it weighs a ton, I know"),
        ("Nicki Minaj", "with a nick I bleed"),
        ("Usher", "She left us. Her coat stayed"),
        ("Green Day", "all daaay long, for daaays"),
        ("Lil Baby", "come here babyyy\nBaby: come home"),
        ("Fall Out Boy", "oh boyyy"),
        ("Bad Bunny", "so baaad"),
        ("Future", "She said:\nListen: it is late\nListen:\nDear John:\nParis: all rain"),
        ("!!!", "Go!!!"),
    ],
)
def test_ordinary_words_are_spared(artist, lyrics):
    assert masked(artist, lyrics) == lyrics


def test_only_the_songs_own_artist_is_replaced_and_the_share_is_reported():
    result = run(("Kessmer", "Kessmer and Vorlane"), ("Vorlane", "Kessmer again"))
    assert result.prompts["lyrics"].str.contains("Kessmer").tolist() == [False, True]
    assert result.summary()["share_touched"] == 0.5


def test_doubtful_mentions_are_listed_and_can_be_replaced():
    lyrics = "[Verse: Future]\nSalt\nI see the future"
    result = run(("Future", lyrics))
    assert result.doubtful[["line", "found", "replacement"]].to_numpy().tolist() == [
        [3, "future", ""]
    ]
    assert result.replacements.empty
    assert masked("Future", lyrics, replace_doubtful=True) == "[Verse]\nSalt\nI see the #"


def test_a_part_of_a_name_can_be_spared():
    lyrics = "Vorlane Sunday plays on Sunday"
    assert masked("Vorlane Sunday", lyrics) == "# plays on #"
    assert masked("Vorlane Sunday", lyrics, spared=["Sunday"]) == "# plays on Sunday"


def test_the_songs_title_tells_a_page_title_from_a_sung_line():
    songs = pd.DataFrame({"id": ["a", "b"], "title": ["Low Tide", "Rope"]})
    songs = songs.assign(artist="Birch", genre="", lyrics="Low Tide Lyrics\n[Verse]\nSalt")
    prompts = anonymize(songs, AnonymizeSettings(mode="none")).prompts["lyrics"]
    assert prompts.tolist() == ["[Verse]\nSalt", songs["lyrics"][1]]


def test_the_modes():
    songs = [("Kessmer", "[Hook: Kessmer]\nI am Kessmer"), ("Vorlane", "[Hook]\nI am VORLANE")]
    assert set(run(*songs, mode="placeholder").prompts["lyrics"]) == {"[Chorus]\nI am someone"}
    untouched = run(*songs, mode="none")
    assert untouched.prompts["lyrics"][0] == "[Chorus]\nI am Kessmer"
    assert (untouched.summary()["share_with_name"], untouched.summary()["share_touched"]) == (1, 0)
    first, second = run(*songs).replacements["replacement"]
    assert first.istitle()
    assert second.isupper()


def test_a_stand_in_is_no_other_artists_name():
    song = ("Herrick", "I am Herrick")
    assert run(song).prompts["lyrics"][0] == "I am Derrick"
    assert "Derrick" not in run(song, ("Derrick Vorlane", "Salt")).prompts["lyrics"][0]


def test_users_override_replacements_and_pronunciations():
    song = ("SZA Kessmer", "I am Sza Kessmer, or Kessmer")
    chosen = run(song, replacements={"sza kessmer": "Miss Nobody", "Kessmer": "lesser"})
    assert chosen.prompts["lyrics"][0] == "I am Miss Nobody, or Lesser"

    guessed = run(song).stand_ins.set_index("word").loc["sza"]
    told = run(song, pronunciations={"SZA": "S IH1 Z AH0"}).stand_ins.set_index("word").loc["sza"]
    assert (guessed["pronounced_by"], told["pronounced_by"]) == ("guess", "user")
    assert told["stand_in"] != guessed["stand_in"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pronunciations": {"SZA": "S IH Z"}}, "'IH' in 'SZA' is not an ARPAbet phoneme"),
        ({"aliases": {"Kesmer": ["K"]}}, "Did you mean 'Kessmer'"),
    ],
)
def test_a_mistaken_override_is_refused(options, message):
    with pytest.raises(GhostError, match=message):
        run(("Kessmer", "Salt"), **options)


ELSEWHERE = """
import os, sys
sys.addaudithook(lambda event, _: event == "socket.getaddrinfo" and os._exit(3))
import pandas as pd
from ghost_encoder.corpus.anonymize import AnonymizeSettings, anonymize
songs = pd.DataFrame([dict(id="", artist=sys.argv[1], genre="", title="", lyrics=sys.argv[1])])
print(anonymize(songs, AnonymizeSettings()).prompts["lyrics"][0])
"""


def test_another_process_chooses_the_same_words_without_a_network():
    name = "Vorlane Taylor"
    output = subprocess.check_output([sys.executable, "-c", ELSEWHERE, name], text=True)
    assert output.strip() == run((name, name)).prompts["lyrics"][0] != name
