"""Last.fm and Genius on loopback, with their response shapes and an invented catalogue."""

import json
import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ghost_encoder.corpus.online import Sites
from ghost_encoder.corpus.web import Pace
from tests.corpus.verses import verse

KEYS = {"LASTFM_API_KEY": "lastfm-test-key-0451", "GENIUS_ACCESS_TOKEN": "genius-test-token-0451"}
HURRIED = Pace(interval=0, backoff=0)
RELATIONS = ("samples", "cover_of", "covered_by", "remix_of", "live_version_of", "translation_of")
DETAIL_ONLY = ("language", "song_relationships", "release_date")
BLOCK_PAGE = "<html><head><title>Just a moment...</title></head><body>Checking</body></html>"


def sites_at(root, pace=HURRIED):
    return Sites(root, f"{root}api/", f"{root}web/", pace)


def page(lyrics):
    lines = "<br/>".join(escape(line) for line in lyrics.split("\n"))
    return (
        '<html><body><div data-lyrics-container="true" class="Lyrics__Container-sc-1">'
        '<div data-exclude-from-selection="true" class="LyricsHeader__Container-sc-2">'
        f"7 Contributors<h2>Some Lyrics</h2></div>{lines}</div></body></html>"
    )


class Services(ThreadingHTTPServer):
    """A catalogue to fill. `fault(number, path)` may give a reply in place of the right one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}/"
        self.charts, self.artists, self.listings, self.songs, self.pages = {}, {}, {}, {}, {}
        self.searches = {}
        self.chart_page_size = 50
        self.requests = []
        self.fault = lambda number, path: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def add_artist(self, name, *, tag=None, aliases=(), songs=0):
        artist = len(self.artists) + 1
        self.artists[artist] = {"id": artist, "name": name, "alternate_names": list(aliases)}
        self.listings[artist] = []
        if tag:
            self.charts.setdefault(tag, []).append(name)
        for number in range(songs):
            self.add_song(artist, f"Song {number}")
        return artist

    def add_song(self, artist, title, *, lyrics=None, listed_under=None, related=None, **fields):
        song = 1000 + len(self.songs)
        stub = {"id": artist, "name": self.artists[artist]["name"], "is_verified": False}
        self.songs[song] = {
            "id": song,
            "title": title,
            "full_title": f"{title} by\u00a0{stub['name']}",
            "path": f"/{song}-lyrics",
            "url": f"https://genius.com/{song}-lyrics",
            "lyrics_state": "complete",
            "primary_artist": stub,
            "release_date_components": {"year": 2019, "month": None, "day": None},
            "release_date": None,
            "stats": {"hot": False, "unreviewed_annotations": 0},
            "language": "en",
            "song_relationships": [
                {"relationship_type": kind, "type": kind, "songs": [{"id": 1}] * (kind == related)}
                for kind in RELATIONS
            ],
        } | fields
        self.pages[song] = page(verse(song) if lyrics is None else lyrics)
        self.listings[listed_under or artist].append(song)
        return song

    def summary(self, song):
        return {key: value for key, value in self.songs[song].items() if key not in DETAIL_ONLY}

    def lastfm(self, form):
        if form.get("api_key") != KEYS["LASTFM_API_KEY"]:
            return 403, lastfm_error(10, f"Invalid API key {form.get('api_key')}")
        assert form["method"] == "tag.getTopArtists"
        start = (int(form["page"]) - 1) * self.chart_page_size
        names = self.charts.get(form["tag"], [])[start : start + self.chart_page_size]
        artists = "".join(
            f'<artist rank="{rank}"><name>{escape(name)}</name><mbid/><url>x</url>'
            '<streamable>0</streamable><image size="small">x</image></artist>'
            for rank, name in enumerate(names, start + 1)
        )
        chart = f'<topartists tag="{escape(form["tag"])}" page="{form["page"]}">{artists}'
        return (
            200,
            f'<?xml version="1.0" encoding="UTF-8"?><lfm status="ok">{chart}</topartists></lfm>',
        )

    def genius(self, parts, query, authorization):
        if authorization != f"Bearer {KEYS['GENIUS_ACCESS_TOKEN']}":
            return 401, json.dumps({"error": "invalid_token", "error_description": authorization})
        number, size = int(query.get("page", 1)), min(int(query.get("per_page", 20)), 20)
        window = slice((number - 1) * size, number * size)
        match parts:
            case ["search"]:
                named = [
                    key for key, artist in self.artists.items() if artist["name"] == query["q"]
                ]
                artists = self.searches.get(query["q"], named)
                songs = [song for artist in artists for song in self.listings[artist][:2]]
                response = {
                    "hits": [{"type": "song", "result": self.summary(s)} for s in songs[window]]
                }
            case ["artists", artist] if int(artist) in self.artists:
                response = {"artist": self.artists[int(artist)]}
            case ["artists", artist, "songs"]:
                songs = self.listings[int(artist)]
                songs = songs if query["sort"] == "popularity" else songs[::-1]
                response = {
                    "songs": [self.summary(song) for song in songs[window]],
                    "next_page": number + 1 if window.stop < len(songs) else None,
                }
            case ["songs", song] if int(song) in self.songs:
                response = {"song": self.songs[int(song)]}
            case _:
                return 404, json.dumps({"meta": {"status": 404, "message": "Not found"}})
        return 200, json.dumps({"meta": {"status": 200}, "response": response})


def lastfm_error(code, message):
    return f'<lfm status="failed"><error code="{code}">{message}</error></lfm>'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        server.requests.append(self.path)
        root, *parts = url.path.strip("/").split("/")
        reply = server.fault(len(server.requests), self.path)
        if reply == "drop":
            self.close_connection = True
        elif reply == "cut short":
            self.close_connection = True
            self.send(200, page("half a song"), {"Content-Length": "99999"})
        elif reply:
            self.send(*reply)
        elif root == "2.0":
            self.send(*server.lastfm(dict(parse_qsl(form))))
        elif root == "api":
            self.send(
                *server.genius(parts, dict(parse_qsl(url.query)), self.headers["Authorization"])
            )
        else:
            assert "Authorization" not in self.headers
            html = server.pages.get(int(parts[0].removesuffix("-lyrics")))
            self.send(404 if html is None else 200, html or "Page not found")

    do_POST = do_GET  # noqa: N815

    def send(self, status, text, headers=None):
        body = text.encode()
        self.send_response(status)
        usual = {"Content-Length": len(body), "Content-Type": "text/html; charset=utf-8"}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
