"""The lyrics on a Genius song page."""

import json
import re

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from bs4.filter import SoupStrainer
from lyricsgenius.utils import decode_js_string

_STATE = re.compile(
    r"window\.__PRELOADED_STATE__\s*=\s*JSON\.parse\('((?:[^'\\]++|\\.)*+)'\)", re.S
)
_SONG_PAGE_MARKS = ("data-lyrics-container", "__PRELOADED_STATE__", "LyricsPlaceholder")
_NOT_LYRICS = '[data-exclude-from-selection="true"], [class*="LyricsHeader"], script, style'
_PLACEHOLDER = re.compile(r'<div class="LyricsPlaceholder__Message[^>]*>([^<]*)')


def is_song_page(html: str) -> bool:
    """Whether Genius sent a song's page at all, and not a proxy's or a firewall's."""
    return any(mark in html for mark in _SONG_PAGE_MARKS)


def page_lyrics(html: str) -> str:
    """A page's lyrics, which may be empty. An instrumental's are `[Instrumental]`.

    lyricsgenius' own reader glues containers together and keeps nested adverts.
    """
    only = SoupStrainer("div", attrs={"data-lyrics-container": "true"})
    containers = BeautifulSoup(html, "html.parser", parse_only=only).find_all(recursive=False)
    lyrics = ""
    for container in containers:
        lyrics += ("\n" if lyrics and not lyrics.endswith("\n") else "") + _text(container)
    if not lyrics.strip():
        lyrics = _text(BeautifulSoup(_embedded_html(html), "html.parser"))
    if not lyrics.strip() and (message := _PLACEHOLDER.search(html)):
        return "[Instrumental]" if "instrumental" in message[1].lower() else ""
    return lyrics.strip()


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
