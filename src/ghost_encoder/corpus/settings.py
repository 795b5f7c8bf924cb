"""The `fetch` and `anonymize` sections of `params.yaml`. Defaults are the paper's values."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, StringConstraints, field_validator

from ghost_encoder.settings import Settings

LASTFM_KEY = "LASTFM_API_KEY"
GENIUS_KEY = "GENIUS_ACCESS_TOKEN"
MANIFEST_SUFFIX = "manifest.json"

PAPER_ARTISTS_PER_GENRE = 20
PAPER_SONGS_PER_ARTIST = 20

# YAML reads a name such as 311 as a number.
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), Field(coerce_numbers_to_str=True)
]
Column = Literal["artist", "title", "lyrics", "genre", "aliases", "popularity", "year", "language"]
Variation = Literal["remix", "cover", "edit", "live", "translation"]


class FetchSettings(Settings):
    """Where the songs come from, and which of them are kept.

    Attributes:
        source: `demo`, `genius`, or the path of a table, a folder or a manifest.
        tags: Last.fm tags, one for each genre.
        artists: Artist to genre. If given, it replaces the charts.
        genius_ids: Artist to Genius id, where the name does not find it. Null skips the artist.
        select: `top` filters and ranks as the paper does, and `all` takes a file whole. `auto` is
            `top` for a ranked dump like Kaggle's or with `artists`. Genius is always `top`.
        artists_per_genre: With `top`, how many artists each genre keeps.
        songs_per_artist: With `top`, how many songs each artist keeps.
        language: With `top`, the ISO 639-1 code of the songs to keep, or null for any.
        latest_year: With `top`, later songs are dropped. Undated songs are kept.
        exclude: With `top`, the kinds of variation to drop.
        drop_near_duplicates: With `top`, keep one of an artist's near-identical songs.
        columns: Our name of a column to the file's, where the file's is not a common one.
        encoding: Of the user's text files. The default is UTF-8, with or without a BOM.
    """

    source: Text = "demo"
    tags: tuple[Text, ...] = Field(("rock", "pop", "hip-hop", "rnb", "country"), min_length=1)
    artists: dict[Text, str] = Field(default_factory=dict)
    genius_ids: dict[Text, PositiveInt | None] = Field(default_factory=dict)
    select: Literal["auto", "top", "all"] = "auto"
    artists_per_genre: PositiveInt = PAPER_ARTISTS_PER_GENRE
    songs_per_artist: PositiveInt = PAPER_SONGS_PER_ARTIST
    language: str | None = Field("en", pattern=r"^[a-z]{2}$")
    latest_year: PositiveInt | None = 2024
    exclude: tuple[Variation, ...] = ("remix", "cover", "edit", "live", "translation")
    drop_near_duplicates: bool = True
    columns: dict[Column, Text] = Field(default_factory=dict)
    encoding: str = "utf-8-sig"

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError("must be a text encoding, such as utf-8-sig or cp1252") from None
        return encoding


class AnonymizeSettings(Settings):
    """What stands in for an artist's own name.

    Attributes:
        mode: `phonetic` is the paper's sound-alike, `placeholder` is one word for all artists,
            and `none` cleans the lyrics but leaves the names.
        placeholder: The shared word of the `placeholder` mode.
        aliases: Artist to further names, which are replaced wherever they occur.
        pronunciations: Word to ARPAbet phonemes, such as `B IY0 AA1 N S EY0`.
        replacements: A name, or one word of it, to its stand-in.
        spared: Words never taken for a name on their own, such as `sunday` in a band's name.
        replace_doubtful: Also replace mentions that may be ordinary words.
    """

    mode: Literal["phonetic", "placeholder", "none"] = "phonetic"
    placeholder: Text = "someone"
    aliases: dict[Text, tuple[Text, ...]] = Field(default_factory=dict)
    pronunciations: dict[Text, Text] = Field(default_factory=dict)
    replacements: dict[Text, Text] = Field(default_factory=dict)
    spared: tuple[Text, ...] = ()
    replace_doubtful: bool = False


def is_manifest(path: Path) -> bool:
    """Whether a source names a published manifest, and not a file of lyrics."""
    return path.name.lower().endswith(MANIFEST_SUFFIX)


def required_keys(settings: FetchSettings) -> list[str]:
    """The environment variables that fetching from this source needs."""
    if settings.source == "genius":
        return [GENIUS_KEY] if settings.artists else [LASTFM_KEY, GENIUS_KEY]
    return [GENIUS_KEY] if is_manifest(Path(settings.source)) else []
