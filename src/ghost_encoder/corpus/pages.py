"""The lyrics on a Genius song page."""

import json
import re

from bs4 import BeautifulSoup, NavigableString, SoupStrainer, Tag
from lyricsgenius.utils import decode_js_string

_STATE = re.compile(
    r"window\.__PRELOADED_STATE__\s*=\s*JSON\.parse\('((?:[^'\\]++|\\.)*+)'\)", re.S
)
_NOT_LYRICS = '[data-exclude-from-selection="true"], [class*="LyricsHeader"], script, style'
_PLACEHOLDER = re.compile(r'class="[^"]*LyricsPlaceholder')


def page_lyrics(html: str) -> str | None:
    """A page's lyrics: empty if it says that there are none, and None if it is not a song page.

    lyricsgenius' own reader glues containers together and keeps nested adverts.
    """
    only = SoupStrainer("div", attrs={"data-lyrics-container": "true"})
    containers = BeautifulSoup(html, "html.parser", parse_only=only).find_all(recursive=False)
    lyrics = ""
    for container in containers:
        lyrics += ("\n" if lyrics and not lyrics.endswith("\n") else "") + _text(container)
    if not lyrics.strip():
        lyrics = _text(BeautifulSoup(_embedded_html(html), "html.parser"))
    return lyrics.strip() or ("" if _PLACEHOLDER.search(html) else None)


def _text(element: Tag) -> str:
    for unwanted in element.select(_NOT_LYRICS):
        unwanted.extract()
    # Only <br> breaks a line. Line breaks in the markup are its layout.
    pieces = (
        "\n" if isinstance(node, Tag) else re.sub(r"\n\s*", "", str(node))
        for node in element.descendants
        if getattr(node, "name", None) == "br" or type(node) is NavigableString
    )
    return "".join(pieces)


def _embedded_html(html: str) -> str:
    if not (state := _STATE.search(html)):
        return ""
    try:
        return (
            json.loads(decode_js_string(state[1]))["songPage"]["lyricsData"]["body"]["html"] or ""
        )
    except (ValueError, KeyError, TypeError):
        return ""
