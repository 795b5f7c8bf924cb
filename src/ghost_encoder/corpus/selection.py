"""The paper's choice of songs and artists: filter first, then fill from the next rank."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.cleaning import clean_lyrics, sung_text
from ghost_encoder.corpus.duplicates import are_near_duplicates, shingles
from ghost_encoder.corpus.settings import FetchSettings, Variation
from ghost_encoder.corpus.songs import Corpus, Dropped, Song, build_corpus, lyrics_fault

# How far down a chart to look for artists with enough songs, as a multiple of those wanted.
CHART_DEPTH = 3

_VARIATIONS: dict[Variation, str] = {
    "remix": r"re-?mix(?:ed)?|mix|rmx|mash-?up|bootleg",
    "cover": r"cover|tribute|karaoke",
    "translation": r"translations?|romani[sz]ed|tradu(?:cci[oó]n|[cç][aã]o|ction)|übersetzung",
    "live": r"live(?=$| (?:(?:at|in|from|on|version|session|performance)\b|\d))|unplugged",
    "edit": r"edit|edited|version|demo|acoustic|remaster(?:ed)?|extended|sped up|slowed|reprise"
    r"|a ?cappella|snippet|re-?recorded",
}
_VARIATION_WORDS = {
    kind: re.compile(rf"\b(?:{words})\b", re.I) for kind, words in _VARIATIONS.items()
}
_REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]| [-–—] (.*)")
_CREDIT = re.compile(r"(?:feat|ft|featuring|with|prod)\b", re.I)
# Guests' names say nothing of the song. They run to the next remark, or to a closing "Remix".
_GUESTS = re.compile(rf"\b{_CREDIT.pattern}.*?(?= [-–—/] |[(\[;]| re-?mix\b|$)", re.I)
_NOT_A_SONG = re.compile(
    r"\b(?:track ?list(?:ing)?|(?:album|cover) art(?:work)?|liner notes|set ?list|discography)s?\b",
    re.I,
)
_NOT_A_SONG_REMARK = re.compile(r"\b(?:skit|interview|credits|booklet|speech|script)$", re.I)
_TRANSLATORS = re.compile(r"Genius .*(?:Tra[nd]|Romaniz|Übersetz|Çeviri)")


@dataclass
class Shortlist:
    """One artist's songs, offered in order of popularity until there are enough."""

    artist: str
    settings: FetchSettings
    songs: list[Song] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    _titles: set[str] = field(default_factory=set)
    _texts: list[np.ndarray] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return len(self.songs) >= self.settings.songs_per_artist

    def drop(self, title: str, reason: str) -> None:
        self.dropped.append(Dropped(self.artist, tidy(title), reason))

    def offer(self, song: Song, *, language: str) -> None:
        """Keep a song unless its text rules it out. An empty language is told from the text."""
        reason = lyrics_fault(song.lyrics, title=song.title)
        wanted = self.settings.language
        if not reason and wanted and not language and _language_of(song.lyrics) != wanted:
            reason = "other language"
        if not reason and self.settings.drop_near_duplicates:
            title, text = _base_title(song.title), shingles(clean_lyrics(song.lyrics))
            if title and title in self._titles:
                reason = "same title as a more popular song"
            elif any(are_near_duplicates(text, other) for other in self._texts):
                reason = "near-duplicate"
            else:
                self._titles.add(title)
                self._texts.append(text)
        if reason:
            self.drop(song.title, reason)
        else:
            self.songs.append(song)


def listing_fault(
    artist: str, title: str, *, year: int | None, language: str, settings: FetchSettings
) -> str | None:
    """Why a song is left out on its details alone, or None. Unknown details pass."""
    if settings.language and language and language.lower().partition("-")[0] != settings.language:
        return "other language"
    if settings.latest_year and year and year > settings.latest_year:
        return f"released after {settings.latest_year}"
    if "translation" in settings.exclude and _TRANSLATORS.match(artist):
        return "translation"
    if _NOT_A_SONG.search(title):
        return "not a song"
    # Only a remark marks a variation: "Live Forever" and "Cover Me" are songs.
    for found in _REMARK.finditer(title):
        remark = tidy(_GUESTS.sub("", found[1] or found[2] or ""))
        if _NOT_A_SONG_REMARK.search(remark):
            return "not a song"
        kinds = (kind for kind, words in _VARIATION_WORDS.items() if words.search(remark))
        kind = next(kinds, None)
        if kind in settings.exclude and found.start() > 0:
            return kind
    return None


def listed_artists(settings: FetchSettings) -> dict[str, list[str]]:
    """Each genre's artists in `settings.artists`."""
    listed = defaultdict(list)
    for artist, genre in settings.artists.items():
        listed[genre].append(artist)
    return listed


def top_corpus(
    charts: Mapping[str, Sequence[str]],
    shortlist: Callable[[str, str], Shortlist],
    settings: FetchSettings,
) -> Corpus:
    """The first artists of each genre who have enough songs, or all of a user's own list.

    Artists with too few songs make up the number only when a chart runs out, and get a note.

    Args:
        charts: Each genre's artists, best first.
        shortlist: The songs of an artist in a genre. It is called no further down than needed.
        settings: The sizes.
    """
    songs: list[Song] = []
    dropped: list[Dropped] = []
    notes = []
    for genre, artists in charts.items():
        wanted = len(artists) if settings.artists else settings.artists_per_genre
        lists: list[Shortlist] = []
        for artist in artists:
            lists.append(shortlist(artist, genre))
            if sum(entry.is_full for entry in lists) == wanted:
                break
        lists.sort(key=lambda entry: -len(entry.songs))
        for place, entry in enumerate(lists):
            dropped += entry.dropped
            if place >= wanted:
                for title in ["", *(song.title for song in entry.songs)]:
                    dropped.append(Dropped(entry.artist, tidy(title), "artist has too few songs"))
                continue
            songs += entry.songs
            if not entry.is_full:
                count = f"{len(entry.songs)} of {settings.songs_per_artist}"
                notes.append(f"{entry.artist} has {count} songs.")
        if (found := sum(bool(entry.songs) for entry in lists)) < wanted:
            notes.append(f"{genre or 'The corpus'} has {found} of {wanted} artists.")
    return build_corpus(songs, dropped=dropped, notes=notes)


def _base_title(title: str) -> str:
    """A title without its guests. Other remarks stay: "(Part 2)" is another song."""
    return fold(_REMARK.sub(lambda r: "" if _CREDIT.match(r[1] or r[2] or "") else r[0], title))


def _language_of(lyrics: str) -> str:
    import py3langid

    return py3langid.classify(" ".join(sung_text(clean_lyrics(lyrics)).lower().split()))[0]
