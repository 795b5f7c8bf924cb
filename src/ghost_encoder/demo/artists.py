"""Invented artists, each with a vocabulary of made-up words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ghost_encoder.demo.settings import DemoSettings

GENRE_WORDS = {
    "rock": "thunder engine iron riot highway amplifier smoke stone",
    "pop": "glitter summer sugar mirror dancing neon candy weekend",
    "hip-hop": "corner hustle concrete cipher paper block crown rhyme",
    "rnb": "velvet honey slowly candle silk tender whisper moonlight",
    "country": "porch gravel river pickup harvest boots creek fence",
}
_COMMON_WORDS = "i you we the a my your in on and all night love time never know hold go"
_SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
_OWN_WORDS = 10
_WORDS_PER_LINE = 5
# How often a word is a common one, the genre's and the artist's own.
_MIX = (0.4, 0.2, 0.4)
_SELF_NAMING = 0.3


def invented_songs(settings: DemoSettings) -> pd.DataFrame:
    """A table of `artist`, `genre`, `title` and `lyrics`, with each artist's songs together."""
    rng = np.random.default_rng(settings.seed)
    words = _made_up_words(rng)
    songs = []
    for number in range(settings.artists):
        genre = list(GENRE_WORDS)[number % len(GENRE_WORDS)]
        artist = f"{next(words)} {next(words)}x".title()
        own = [next(words) for _ in range(_OWN_WORDS)]
        vocabularies = (_COMMON_WORDS.split(), GENRE_WORDS[genre].split(), own)
        for _ in range(settings.songs):
            hook = next(words)
            songs.append((artist, genre, hook.title(), _lyrics(artist, hook, vocabularies, rng)))
    return pd.DataFrame(songs, columns=["artist", "genre", "title", "lyrics"])


def _made_up_words(rng: np.random.Generator) -> Iterator[str]:
    base = len(_SYLLABLES)
    for number in rng.permutation(base**3):
        yield "".join(_SYLLABLES[digit] for digit in np.unravel_index(number, (base,) * 3))


def _lyrics(
    artist: str, hook: str, vocabularies: tuple[list[str], ...], rng: np.random.Generator
) -> str:
    def line() -> str:
        sources = rng.choice(len(vocabularies), _WORDS_PER_LINE, p=_MIX)
        return " ".join(rng.choice(vocabularies[source]) for source in sources)

    verse = [line() for _ in range(rng.integers(4, 7))]
    if rng.random() < _SELF_NAMING:
        verse[0] = f"they call me {artist}"
    chorus = [f"oh {hook} {hook} {hook}", line(), f"my {hook} {hook} {hook}"]
    return "\n".join([f"[Verse 1: {artist}]", *verse, "", "[Chorus]", *chorus])
