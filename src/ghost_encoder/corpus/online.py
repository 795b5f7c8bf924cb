"""The paper's corpus from Last.fm and Genius, or a published manifest's from Genius."""

from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ghost_encoder.corpus import genius, lastfm
from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.genius import Artist, Genius, Listing
from ghost_encoder.corpus.manifest import read_manifest
from ghost_encoder.corpus.selection import (
    CHART_DEPTH,
    Shortlist,
    listed_artists,
    listing_fault,
    top_corpus,
)
from ghost_encoder.corpus.settings import FetchSettings
from ghost_encoder.corpus.songs import Corpus, Dropped, Song, build_corpus, lyrics_fault, text_hash
from ghost_encoder.corpus.web import Pace

# How far down an artist's listing to look, for each song wanted.
_LISTING_DEPTH = 15


@dataclass(frozen=True)
class Sites:
    """Where the services are, and how fast they are asked."""

    lastfm: str = lastfm.ROOT
    genius_api: str = genius.API_ROOT
    genius_web: str = genius.WEB_ROOT
    pace: Pace = field(default_factory=Pace)

    def open_genius(self, cache: Path) -> Genius:
        return Genius(cache, pace=self.pace, api_root=self.genius_api, web_root=self.genius_web)


def fetch_charts(settings: FetchSettings, cache: Path, *, sites: Sites | None = None) -> Corpus:
    """The top songs of each tag's top artists, or of `settings.artists`.

    Every answer is kept under `cache`, so a stopped run resumes and a finished one asks nothing.
    """
    sites = sites or Sites()
    client = sites.open_genius(cache)
    charts = listed_artists(settings) or _charts(settings, cache, sites)
    ids = {fold(name): genius_id for name, genius_id in settings.genius_ids.items()}
    taken: set[int] = set()
    wanted = len(settings.artists) or len(charts) * settings.artists_per_genre

    def shortlist(name: str, genre: str) -> Shortlist:
        songs = Shortlist(name, settings)
        if ids.get(fold(name), 0) is None:
            songs.drop("", "skipped in fetch.genius_ids")
            return songs
        artist = client.find_artist(name, genius_id=ids.get(fold(name)))
        if artist.id in taken:
            songs.drop("", "same artist as another entry")
        else:
            taken.add(artist.id)
            _fill(songs, client, artist, genre)
        progress.update(songs.is_full)
        return songs

    with tqdm(total=wanted, desc="fetching", unit=" artists", disable=None) as progress:
        return top_corpus(charts, shortlist, settings)


def fetch_manifest(path: Path, cache: Path, *, sites: Sites | None = None) -> Corpus:
    """The songs of a manifest as Genius has them now, and which of them have changed or gone."""
    client = (sites or Sites()).open_genius(cache)
    songs, dropped, changes = [], [], []
    for entry in tqdm(read_manifest(path), desc="fetching", unit=" songs", disable=None):
        record = client.song(entry.genius_id)
        lyrics = client.lyrics(record) if record else None
        if lyrics is None or lyrics_fault(lyrics):
            dropped.append(Dropped(entry.artist, entry.title, "no longer on Genius"))
            changes.append((entry.artist, entry.title, "gone"))
            continue
        if text_hash(lyrics) != entry.sha256:
            changes.append((entry.artist, entry.title, "edited"))
        aliases = "\n".join(entry.aliases)
        songs.append(Song(entry.artist, entry.title, lyrics, entry.genre, aliases, entry.genius_id))
    notes = [
        f"{change.capitalize()} since the manifest: {artist}, {title}"
        for artist, title, change in changes
    ]
    table = pd.DataFrame(changes, columns=["artist", "title", "change"], dtype="str")
    return replace(build_corpus(songs, dropped=dropped, notes=notes), changes=table)


def _charts(settings: FetchSettings, cache: Path, sites: Sites) -> dict[str, list[str]]:
    """Each tag's chart, with every artist under the tag where it ranks best (or the first such)."""
    client = lastfm.LastFm(cache, pace=sites.pace, root=sites.lastfm)
    depth = settings.artists_per_genre * CHART_DEPTH
    # Tags share many artists, so each chart is read to twice the depth that is kept.
    entries = [
        (rank, order, tag, name)
        for order, tag in enumerate(settings.tags)
        for rank, name in enumerate(client.top_artists(tag, at_least=2 * depth))
    ]
    charts: dict[str, list[str]] = {tag: [] for tag in settings.tags}
    placed = set()
    for _, _, tag, name in sorted(entries):
        if fold(name) not in placed:
            placed.add(fold(name))
            charts[tag].append(name)
    return {tag: names[:depth] for tag, names in charts.items()}


def _fill(songs: Shortlist, client: Genius, artist: Artist, genre: str) -> None:
    name, settings = songs.artist, songs.settings
    names = map(tidy, [artist.name, *(artist.alternate_names or [])])
    aliases = "\n".join(dict.fromkeys(alias for alias in names if alias and alias != name))
    depth = settings.songs_per_artist * _LISTING_DEPTH
    for summary in islice(client.songs_by_popularity(artist), depth):
        # Each request is made only if the cheaper check before it has passed.
        if reason := _fault(summary, artist, settings):
            songs.drop(summary.title, reason)
        elif (record := client.song(summary.id)) is None:
            songs.drop(summary.title, "not found")
        elif reason := _fault(record, artist, settings):
            songs.drop(summary.title, reason)
        elif (lyrics := client.lyrics(record)) is None:
            songs.drop(summary.title, "not found")
        else:
            song = Song(name, record.title, lyrics, genre, aliases, record.id)
            songs.offer(song, language=record.language or summary.language or "")
        if songs.is_full:
            break


def _fault(song: Listing, artist: Artist, settings: FetchSettings) -> str | None:
    if song.primary_artist.id != artist.id:
        return "not the primary artist"
    if song.instrumental:
        return "instrumental"
    if song.lyrics_state not in (None, "complete"):
        return "lyrics incomplete"
    linked = next((kind for kind in song.variations if kind in settings.exclude), None)
    return linked or listing_fault(
        artist.name, song.title, year=song.year, language=song.language or "", settings=settings
    )
