"""The top artists and songs of a table too large to hold, in two passes over its rows."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from tqdm import tqdm

from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.selection import (
    CHART_DEPTH,
    Shortlist,
    listed_artists,
    listing_fault,
    top_corpus,
)
from ghost_encoder.corpus.settings import FetchSettings
from ghost_encoder.corpus.songs import Corpus, song_of_row
from ghost_encoder.corpus.tables import Row
from ghost_encoder.errors import GhostError

# How many of an artist's songs are held for the checks on their text, for each song wanted.
_SONG_DEPTH = 5
_SAME_GENRE = {"rap": "hiphop", "rb": "rnb", "randb": "rnb"}
_YEAR = re.compile(r"\d{4}")
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(?:(?:[,\s]\d{3})+|(?:\.\d{3}){2,})")

_fold = lru_cache(maxsize=1 << 16)(fold)


def top_of_rows(rows: Iterable[Row], settings: FetchSettings) -> Corpus:
    """Each genre's most popular artists, or the listed ones, with their most popular songs.

    An artist's popularity is the sum over its eligible songs, and its genre the one with most of
    that sum. Without a popularity column, every song counts 1 and earlier rows come first.

    Args:
        rows: Iterated twice. Memory grows with the number of artists, not of rows.
        settings: The filters and sizes.
    """
    ranked = listed_artists(settings) or _rank_artists(rows, settings)
    depth = settings.songs_per_artist * _SONG_DEPTH
    best: dict[str, list[tuple[float, int, Row]]] = {
        fold(artist): [] for artists in ranked.values() for artist in artists
    }
    left_out: dict[str, list[tuple[str, str]]] = defaultdict(list)
    total = 0
    for total, row in enumerate(_progress(rows, "collecting songs"), start=1):
        artist = _fold(row.get("artist", ""))
        if artist not in best:
            continue
        if reason := _fault(row, settings):
            left_out[artist].append((row.get("title", ""), reason))
            continue
        heapq.heappush(best[artist], (_popularity(row), -total, row))
        if len(best[artist]) > depth:
            left_out[artist].append(
                (heapq.heappop(best[artist])[2].get("title", ""), "less popular")
            )

    def shortlist(artist: str, genre: str) -> Shortlist:
        candidates = [row for *_, row in sorted(best[fold(artist)], reverse=True)]
        name = tidy(candidates[0]["artist"]) if candidates else artist
        songs = Shortlist(name, settings)
        for row in candidates:
            if songs.is_full:
                songs.drop(row.get("title", ""), "less popular")
            else:
                song = song_of_row(row)._replace(artist=name, genre=genre)
                songs.offer(song, language=row.get("language", ""))
        for title, reason in left_out[fold(artist)]:
            songs.drop(title, reason)
        return songs

    corpus = top_corpus(ranked, shortlist, settings)
    note = (
        f"These are the top artists and songs of {total:,} rows; songs by other artists are not "
        "listed as dropped. Set fetch.select to all to keep every row."
    )
    return replace(corpus, notes=(*corpus.notes, note))


def _rank_artists(rows: Iterable[Row], settings: FetchSettings) -> dict[str, list[str]]:
    """Each genre's folded artists, best first. Of `settings.tags`, if the rows have any."""
    tags = {_genre_key(tag): tag for tag in settings.tags}
    names: dict[str, str] = {}
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in _progress(rows, "ranking artists"):
        if row.get("artist") and not _fault(row, settings):
            key = _genre_key(row.get("genre", ""))
            names.setdefault(key, row.get("genre", ""))
            sums[key][_fold(row["artist"])] += _popularity(row)

    homes: dict[str, tuple[float, str]] = {}
    for key in sorted(sums):
        for artist, total in sums.pop(key).items():
            if artist not in homes or total > homes[artist][0]:
                homes[artist] = (total, key)
    by_genre = defaultdict(list)
    for artist, (total, key) in homes.items():
        by_genre[key].append((-total, artist))
    genres = tags if tags.keys() & names.keys() else dict(sorted(names.items()))
    depth = settings.artists_per_genre * CHART_DEPTH
    return {
        name: [artist for _, artist in heapq.nsmallest(depth, by_genre[key])]
        for key, name in genres.items()
    }


def _fault(row: Row, settings: FetchSettings) -> str | None:
    year = _YEAR.search(row.get("year", ""))
    return listing_fault(
        row["artist"],
        row.get("title", ""),
        year=int(year[0]) if year else None,
        language=row.get("language", ""),
        settings=settings,
    )


def _popularity(row: Row) -> float:
    text = row.get("popularity", "1") or "0"
    if not text.isdigit() and _GROUPED_DIGITS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise GhostError(
            f"The popularity of {row.get('title', '')[:60]!r} is not a number. "
            "Correct it, or name another column as popularity in fetch.columns."
        )
    return value


@lru_cache(maxsize=1 << 12)
def _genre_key(genre: str) -> str:
    return _SAME_GENRE.get(fold(genre), fold(genre))


def _progress(rows: Iterable[Row], task: str) -> Iterable[Row]:
    return tqdm(rows, desc=task, unit=" rows", unit_scale=True, disable=None, delay=2)
