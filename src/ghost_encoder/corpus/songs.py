"""The checks and the ids that songs from every source go through."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from ghost_encoder.corpus.characters import commonest_spellings, fold, repair, tidy
from ghost_encoder.corpus.cleaning import clean_lyrics, sung_text
from ghost_encoder.errors import GhostError

MAX_LYRIC_CHARACTERS = 50_000
MAX_NAME_CHARACTERS = 300

_PLACEHOLDER = re.compile(
    r"\W*(?:(?P<instrumental>(?:this song is an )?instrumental)"
    r"|lyrics for this song have yet to be \w+.{0,100}|lyrics not available|n/?a|nan|null|none)\W*",
    re.I | re.S,
)


class Song(NamedTuple):
    """A song as its source gives it. Aliases are one a line, and `genius_id` is 0 if unknown."""

    artist: str
    title: str
    lyrics: str = ""
    genre: str = ""
    aliases: str = ""
    genius_id: int = 0


class Dropped(NamedTuple):
    """A song left out, or with an empty title a whole artist. It holds no lyrics."""

    artist: str
    title: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    """The songs of a study, and what was left out.

    Attributes:
        songs: `id, artist, genre, title, lyrics, aliases, genius_id`, in the source's order.
        dropped: `artist, title, reason`.
        notes: What the user should know, such as an artist with too few songs.
        changes: `artist, title, change` for songs that differ from the manifest they came from.
    """

    songs: pd.DataFrame
    dropped: pd.DataFrame
    notes: tuple[str, ...] = ()
    changes: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["artist", "title", "change"], dtype="str")
    )

    def account(self) -> str:
        """One line on what was kept, and why the rest was not."""
        kept = f"Kept {len(self.songs):,} songs by {self.songs['artist'].nunique():,} artists."
        if self.dropped.empty:
            return kept
        return f"{kept} Dropped {len(self.dropped):,} ({_tally(self.dropped['reason'])})."

    def summary(self) -> dict[str, object]:
        """Headline counts, for the metrics."""
        sizes = self.songs["artist"].value_counts()
        return {
            "songs": len(self.songs),
            "artists": len(sizes),
            "genres": len(set(self.songs["genre"]) - {""}),
            "fewest_songs_per_artist": int(sizes.min()),
            "dropped": len(self.dropped),
            "changed_since_manifest": len(self.changes),
        }


def build_corpus(
    table: pd.DataFrame | Iterable[Song],
    *,
    dropped: Iterable[Dropped] = (),
    notes: Iterable[str] = (),
) -> Corpus:
    """Check songs, unify the spellings of artists and genres, and give each song its id.

    An id depends on the song's own artist, title and words alone, so it survives added and
    reordered rows, and two different songs may share a title.

    Args:
        table: Songs, or a table of `artist, title, lyrics` and optionally `genre, aliases`.
        dropped: What the source has already left out.
        notes: The source's remarks.
    """
    if isinstance(table, pd.DataFrame):
        known = table[[column for column in Song._fields if column in table]].fillna("")
        table = [Song(**record) for record in known.to_dict("records")]
    left_out = list(dropped)
    kept: dict[str, Song] = {}
    for song in table:
        song = song._replace(
            artist=tidy(song.artist),
            title=tidy(song.title),
            genre=tidy(song.genre),
            aliases=repair(song.aliases),
            lyrics=_storable(song.lyrics),
        )
        if not (reason := _fault(song)):
            identifier = _song_id(song)
            if identifier not in kept:
                kept[identifier] = song
                continue
            reason = "duplicate"
        # An overlong name is often lyrics in the wrong column, which must not be passed on.
        left_out.append(Dropped(_unless_long(song.artist), _unless_long(song.title), reason))
    if not kept:
        causes = _tally(row.reason for row in left_out) or "it is empty"
        raise GhostError(f"The source has no usable song ({causes}). Check fetch.source.")

    songs = pd.DataFrame(kept.values()).assign(id=list(kept))
    for column in ("artist", "genre"):
        songs[column] = songs[column].map(commonest_spellings(songs[column]))
    return Corpus(
        songs[["id", "artist", "genre", "title", "lyrics", "aliases", "genius_id"]],
        pd.DataFrame(left_out, columns=list(Dropped._fields), dtype="str"),
        tuple(notes),
    )


def song_of_row(row: Mapping[str, str]) -> Song:
    """The song in a row of a user's table, whose aliases may be split by `|` or `;`."""
    lyrics = row.get("lyrics", "")  # Some exports write its line breaks as backslash and n.
    return Song(
        row.get("artist", ""),
        row.get("title", ""),
        lyrics if "\n" in lyrics else re.sub(r"(?:\\r)?\\n", "\n", lyrics),
        row.get("genre", ""),
        re.sub(r" *[|;] *", "\n", row.get("aliases", "")),
    )


def lyrics_fault(lyrics: str, *, title: str = "") -> str | None:
    """Why a text cannot serve as a song's lyrics, or None if it can."""
    if len(lyrics) > MAX_LYRIC_CHARACTERS:
        return f"longer than {MAX_LYRIC_CHARACTERS:,} characters"
    cleaned = clean_lyrics(lyrics, title=title)
    sung = sung_text(cleaned).strip()
    if not any(map(str.isalnum, sung)):
        return "instrumental" if "[Instrumental]" in cleaned else "no lyrics"
    if len(sung) < 200 and (placeholder := _PLACEHOLDER.fullmatch(sung)):
        return "instrumental" if placeholder["instrumental"] else "no lyrics"
    return None


def text_hash(lyrics: str) -> str:
    """The SHA-256 of a song's words, whatever their spacing and watermarks."""
    return hashlib.sha256(" ".join(repair(lyrics).split()).encode()).hexdigest()


def _fault(song: Song) -> str | None:
    if not song.artist:
        return "no artist"
    if max(len(song.artist), len(song.title), len(song.genre)) > MAX_NAME_CHARACTERS:
        return f"artist, title or genre longer than {MAX_NAME_CHARACTERS} characters"
    return lyrics_fault(song.lyrics, title=song.title)


def _storable(lyrics: str) -> str:
    """With plain line ends, and without the lone surrogates that JSON allows but Parquet not."""
    return lyrics.encode(errors="ignore").decode().replace("\r\n", "\n").replace("\r", "\n").strip()


def _song_id(song: Song) -> str:
    identity = "\n".join((fold(song.artist), fold(song.title), text_hash(song.lyrics)))
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def _unless_long(name: str) -> str:
    return name if len(name) <= MAX_NAME_CHARACTERS else ""


def _tally(reasons: Iterable[str]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in Counter(reasons).most_common())
