"""The top artists of a Last.fm tag, through pylast."""

from functools import partial
from itertools import count
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpx2
import pylast

from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.settings import LASTFM_KEY
from ghost_encoder.corpus.web import (
    USER_AGENT,
    Pace,
    Service,
    TransientError,
    check_status,
    environment_key,
)
from ghost_encoder.errors import GhostError

ROOT = "https://ws.audioscrobbler.com/"
_PAGE_SIZE = 50
_KEY_PAGE = "https://www.last.fm/api/account/create"
_PASSING_ERRORS = {"8", "11", "16", "29"}
_KEY_ERRORS = {"10", "26"}


class LastFm:
    """Tag charts. They are cached, since Last.fm cannot give a past day's chart again."""

    def __init__(self, cache: Path, *, pace: Pace, root: str = ROOT) -> None:
        self._service = Service("Last.fm", cache, pace)
        self._root = httpx2.URL(root)

    def top_artists(self, tag: str, *, at_least: int) -> list[str]:
        """Distinct names in chart order: `at_least` of them, unless the chart is shorter."""
        names: dict[str, str] = {}
        for page in count(1):
            known = len(names)
            for name in self._service.answer(f"{tag}, page {page}", partial(self._page, tag, page)):
                names.setdefault(fold(name), tidy(name))
            if len(names) >= at_least or len(names) == known:
                break
        return list(names.values())[:at_least]

    def _page(self, tag: str, page: int) -> list[str]:
        transport = _Transport(self._root)
        network = pylast.LastFMNetwork(
            api_key=environment_key(LASTFM_KEY, page=_KEY_PAGE), proxy={"https://": transport}
        )
        parameters = {"tag": tag, "limit": _PAGE_SIZE, "page": page}
        try:
            # pylast's public `get_top_artists` cannot page, and Last.fm may ignore its `limit`.
            document = network.get_tag(tag)._request("tag.getTopArtists", params=parameters)
        except pylast.WSError as error:
            code = str(error.status)
            if code in _KEY_ERRORS:
                raise GhostError(
                    f"Last.fm refused {LASTFM_KEY}. Check it at {_KEY_PAGE}."
                ) from None
            transport.check()
            if code in _PASSING_ERRORS:
                raise TransientError(f"error {code}") from None
            raise GhostError(f"Last.fm refused the tag {tag!r}. Check fetch.tags.") from None
        except pylast.NetworkError:
            raise TransientError("the connection failed") from None
        except (pylast.MalformedResponseError, IndexError):  # IndexError: XML, but not Last.fm's.
            transport.check()
            if transport.status == 403:
                raise GhostError(
                    "Last.fm blocks this address (HTTP 403). List the artists in fetch.artists, "
                    "or set fetch.source to your own files."
                ) from None
            raise TransientError("an unreadable answer") from None
        elements = document.getElementsByTagName("name")
        names = [element.firstChild.nodeValue for element in elements if element.firstChild]
        if not names and page == 1:
            raise GhostError(f"Last.fm has no artists under the tag {tag!r}. Check fetch.tags.")
        return names


class _Transport(httpx2.HTTPTransport):
    """Sends pylast's request to `root`, and notes the status, which pylast does not pass on."""

    def __init__(self, root: httpx2.URL) -> None:
        proxy = None if proxy_bypass(root.host) else getproxies().get(root.scheme)
        super().__init__(verify=pylast.SSL_CONTEXT, proxy=proxy)
        self._root = root
        self._retry_after = ""
        self.status = 0

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.url = self._root.join(request.url.path)
        request.headers["User-Agent"] = USER_AGENT
        response = super().handle_request(request)
        self.status = response.status_code
        self._retry_after = response.headers.get("Retry-After", "")
        return response

    def check(self) -> None:
        check_status(self.status, retry_after=self._retry_after)
