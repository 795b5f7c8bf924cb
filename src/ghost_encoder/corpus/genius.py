"""Artists, songs and lyrics from Genius, through lyricsgenius and its documented API."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any

import lyricsgenius
import requests
from pydantic import BaseModel, ValidationError

from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.pages import is_song_page, page_lyrics
from ghost_encoder.corpus.settings import GENIUS_KEY, Variation
from ghost_encoder.corpus.web import (
    USER_AGENT,
    Pace,
    Service,
    TransientError,
    check_status,
    environment_key,
)
from ghost_encoder.errors import GhostError

API_ROOT = "https://api.genius.com/"
WEB_ROOT = "https://genius.com/"
_KEY_PAGE = "https://genius.com/api-clients"
_SEARCH_PAGES = 3
_ALIAS_CANDIDATES = 5
_EMPTY_PAGE_TRIES = 3
_RELATIONS: dict[str, Variation] = {
    "remix_of": "remix",
    "cover_of": "cover",
    "live_version_of": "live",
    "translation_of": "translation",
}


class Artist(BaseModel):
    """The fields of Genius' artist record that are used here."""

    id: int
    name: str
    alternate_names: list[str] | None = None


class _Date(BaseModel):
    year: int | None = None


class _Identified(BaseModel):
    id: int


class _Relationship(BaseModel):
    relationship_type: str | None = None
    type: str | None = None
    songs: list[_Identified] | None = None


class Listing(BaseModel):
    """The fields of a song's summary or full record that are used here. Most may be missing."""

    id: int
    title: str
    path: str
    primary_artist: Artist
    lyrics_state: str | None = None
    language: str | None = None
    instrumental: bool | None = None
    release_date: str | None = None
    release_date_components: _Date | None = None
    song_relationships: list[_Relationship] | None = None

    @property
    def year(self) -> int | None:
        if self.release_date_components and self.release_date_components.year:
            return self.release_date_components.year
        digits = (self.release_date or "")[:4]
        return int(digits) if digits.isdecimal() else None

    @property
    def variations(self) -> list[Variation]:
        """What Genius says this song is of another one."""
        links = [link for link in self.song_relationships or [] if link.songs]
        kinds = [link.relationship_type or link.type or "" for link in links]
        return [_RELATIONS[kind] for kind in kinds if kind in _RELATIONS]


class _Hit(BaseModel):
    result: Listing


class _Answer(BaseModel):
    """Any of the API's responses, cut down so that the cache stays small."""

    hits: list[_Hit] = []
    songs: list[Listing] = []
    next_page: int | None = None
    artist: Artist | None = None
    song: Listing | None = None


class _NotFoundError(Exception):
    pass


class Genius:
    """Cached access to Genius. The token is needed only once something is not in the cache."""

    def __init__(
        self, cache: Path, *, pace: Pace, api_root: str = API_ROOT, web_root: str = WEB_ROOT
    ) -> None:
        self._service = Service("Genius", cache, pace)
        self._timeout = pace.timeout
        self._api_root, self._web_root = api_root, web_root

    def find_artist(self, name: str, *, genius_id: int | None = None) -> Artist:
        """The artist with this id, or else with exactly this folded name or alias."""
        if genius_id:
            if artist := self._artist(genius_id):
                return artist
            raise GhostError(
                f"Genius has no artist {genius_id}. Check fetch.genius_ids for {name!r}."
            )
        seen: dict[int, Artist] = {}
        for page in range(1, _SEARCH_PAGES + 1):
            search = self._api("hits", "search_songs", name, per_page=20, page=page)
            seen |= {hit.result.primary_artist.id: hit.result.primary_artist for hit in search.hits}
            found = [artist for artist in seen.values() if fold(artist.name) == fold(name)]
            if found or not search.hits:
                break
        if len(found) > 1:  # "HER" and "H.E.R." fold alike.
            found = [a for a in found if tidy(a.name).lower() == tidy(name).lower()] or found
        if not found:
            records = filter(None, map(self._artist, list(seen)[:_ALIAS_CANDIDATES]))
            found = [a for a in records if fold(name) in map(fold, a.alternate_names or [])]
        if len(found) == 1:
            return self._artist(found[0].id) or found[0]
        near = ", ".join(f"{tidy(a.name)} ({a.id})" for a in (found or list(seen.values()))[:5])
        raise GhostError(
            f"Genius has {'several artists' if found else 'no artist'} named {name!r}"
            + (f"; its search offers {near}" if near else "")
            + ".\nGive its id in fetch.genius_ids, or null there to skip it. Finished work is kept."
        )

    def songs_by_popularity(self, artist: Artist) -> Iterator[Listing]:
        """An artist's songs, guest appearances among them, each once. Pages load on demand."""
        seen: set[int] = set()
        page = 1
        while True:
            answer = self._api(
                "songs", "artist_songs", artist.id, per_page=50, page=page, sort="popularity"
            )
            fresh = {song.id: song for song in answer.songs if song.id not in seen}
            seen.update(fresh)
            yield from fresh.values()
            if not answer.next_page or (answer.songs and not fresh) or answer.next_page <= page:
                return
            page = answer.next_page

    def song(self, song_id: int) -> Listing | None:
        """A song's full record, or None if it has been removed."""
        return self._api("song", "song", song_id).song

    def lyrics(self, song: Listing) -> str | None:
        """A song's lyrics: empty if its page keeps coming without any, None if it has no page."""
        empty_pages = count(1)

        def ask() -> str:
            html = self._client._make_request(song.path.lstrip("/"), web=True)["html"]
            if not is_song_page(html):
                raise TransientError("it sends a page that is not the song's, perhaps a block")
            lyrics = page_lyrics(html)
            if not lyrics and next(empty_pages) < _EMPTY_PAGE_TRIES:
                raise TransientError("an empty page")
            return lyrics

        return self._service.answer(f"lyrics {song.id}", partial(_attempt, ask))

    def _artist(self, artist_id: int) -> Artist | None:
        return self._api("artist", "artist", artist_id).artist

    def _api(self, field: str, method: str, subject: str | int, **options: Any) -> _Answer:
        def ask() -> dict[str, Any]:
            response = getattr(self._client, method)(subject, **options)
            if field not in response:
                raise TransientError("an unreadable answer")
            return _Answer.model_validate(response).model_dump(exclude_defaults=True)

        question = f"{method} {subject} {options}"
        return _Answer.model_validate(self._service.answer(question, partial(_attempt, ask)) or {})

    @cached_property
    def _client(self) -> lyricsgenius.Genius:
        token = environment_key(GENIUS_KEY, page=_KEY_PAGE)
        client = lyricsgenius.Genius(
            token, timeout=self._timeout, sleep_time=0, user_agent=USER_AGENT
        )
        client.API_ROOT, client.WEB_ROOT = self._api_root, self._web_root
        # lyricsgenius never looks at a page's status, and would take a block for "no lyrics".
        client._session.hooks["response"].append(_check_response)
        return client


def _attempt(ask: Callable[[], Any]) -> Any:
    """One try at a request. Libraries' messages are dropped, as they quote whole responses."""
    try:
        return ask()
    except _NotFoundError:
        return None
    except (requests.JSONDecodeError, ValidationError, AssertionError, AttributeError):
        raise TransientError("an unreadable answer") from None
    except requests.RequestException:
        raise TransientError("the connection failed") from None


def _check_response(response: requests.Response, **_: Any) -> None:
    status = response.status_code
    if status == 403 or response.headers.get("cf-mitigated") == "challenge":
        raise GhostError(
            f"Genius blocks this address (HTTP {status}), as it does many servers and VPNs; your "
            "token is not the cause.\nFinished work is kept. To go on, import lyrics that you "
            "have: set fetch.source to their path."
        )
    if status == 401:
        raise GhostError(f"Genius refused {GENIUS_KEY} (HTTP 401). Check it at {_KEY_PAGE}.")
    if status in (404, 410):
        raise _NotFoundError
    check_status(status, retry_after=response.headers.get("Retry-After", ""))
    if status >= 400:
        raise GhostError(f"Genius refused a request (HTTP {status}). Finished work is kept.")
