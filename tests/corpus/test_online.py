import json
import logging
import subprocess
import sys
import threading
import traceback
from functools import partial

import pandas as pd
import pytest

from ghost_encoder.corpus import web
from ghost_encoder.corpus.anonymize import anonymize
from ghost_encoder.corpus.manifest import write_manifest
from ghost_encoder.corpus.online import fetch_charts, fetch_manifest
from ghost_encoder.corpus.settings import AnonymizeSettings, FetchSettings, required_keys
from ghost_encoder.errors import GhostError
from tests.corpus.services import BLOCK_PAGE, KEYS, lastfm_error, page, sites_at
from tests.corpus.verses import verse

FETCH = """
import pathlib, sys
from ghost_encoder.corpus.online import FetchSettings, Pace, Sites, fetch_charts
_, root, cache = sys.argv
sites = Sites(root, root + "api/", root + "web/", Pace(interval=0, backoff=0))
fetch_charts(FetchSettings(), pathlib.Path(cache), sites=sites)
"""


@pytest.fixture
def fetch(services, tmp_path):
    def run(*, cache="cache", pace=None, **settings):
        sites = sites_at(services.root, pace) if pace else sites_at(services.root)
        small = {"tags": ["rock"], "artists_per_genre": 1, "songs_per_artist": 2}
        return fetch_charts(FetchSettings(**small | settings), tmp_path / cache, sites=sites)

    return run


def reasons(corpus):
    return dict(zip(corpus.dropped["title"], corpus.dropped["reason"], strict=True))


def test_the_papers_corpus_is_the_same_through_faults_and_a_kill(services, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    settings = FetchSettings()
    services.chart_page_size = 8
    for tag in settings.tags:
        for rank in range(21):
            artist = services.add_artist(f"{tag} act {rank}", tag=tag)
            services.add_song(artist, "Opener (Club Remix)")
            for number in range(21):
                services.add_song(artist, f"Song {number}")
    run = partial(fetch_charts, settings, sites=sites_at(services.root))
    expected = run(tmp_path / "calm")
    assert expected.songs.groupby(["genre", "artist"]).size().tolist() == [20] * 100
    assert set(expected.songs["title"]) == {f"Song {number}" for number in range(20)}
    calm_requests = len(services.requests)

    echo = " ".join(KEYS.values())
    faults = [(429, echo, {"Retry-After": "0"}), "drop", (503, echo), "cut short", (200, echo)]
    midway, killed = threading.Event(), threading.Event()
    injected = []

    def fault(number, path):
        if number == 1500:
            midway.set()
            killed.wait(60)
        if number % (2 if path == "/2.0/" else 23) == 0:
            injected.append(path)
            return faults[len(injected) % len(faults)]
        return None

    services.requests.clear()
    services.fault = fault
    command = [sys.executable, "-c", FETCH, services.root, tmp_path / "stormy"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not midway.wait(0.1):
            pass
        process.kill()
        output = process.stderr.read().decode()
    killed.set()
    assert midway.is_set(), output

    resumed = run(tmp_path / "stormy")
    pd.testing.assert_frame_equal(resumed.songs, expected.songs)
    pd.testing.assert_frame_equal(resumed.dropped, expected.dropped)
    assert injected.count("/2.0/") >= len(faults)
    assert len(services.requests) == calm_requests + len(injected) + 1

    services.requests.clear()
    pd.testing.assert_frame_equal(run(tmp_path / "stormy").songs, expected.songs)
    assert services.requests == []

    write_manifest(tmp_path / "manifest.json", resumed.songs)
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    assert not any(key in stored + output + caplog.text for key in KEYS.values())


def test_songs_are_filtered_first_and_each_drop_has_its_own_reason(services, fetch):
    other = services.add_artist("Genius English Translations")
    artist = services.add_artist("Tin Lantern", tag="rock")
    add = partial(services.add_song, artist)
    spanish = "Las ventanas del pueblo se cierran despacio\nY nadie pregunta por qué te has ido"
    add("Alive", lyrics=verse("alive", 12), related="covered_by")
    expected = {
        "Tour Setlist": ("not a song", {}),
        "Alive (Live at the Pier)": ("live", {}),
        "Alive - Radio Edit": ("edit", {}),
        "Borrowed": ("cover", {"related": "cover_of"}),
        "Reworked": ("remix", {"related": "remix_of"}),
        "Vivo": ("translation", {"related": "translation_of"}),
        "Too New": ("released after 2024", {"release_date_components": {"year": 2025}}),
        "Newer": (
            "released after 2024",
            {"release_date_components": None, "release_date": "2026-01-02"},
        ),
        "Tagged": ("other language", {"language": "es"}),
        "Untagged": ("other language", {"language": None, "lyrics": spanish}),
        "Leaked": ("lyrics incomplete", {"lyrics_state": "unreleased"}),
        "Wordless": ("instrumental", {"lyrics": "[Instrumental]"}),
        "Blank": ("no lyrics", {"lyrics": ""}),
        "ALIVE (feat. Someone)": ("same title as a more popular song", {}),
        "Alive Again": ("near-duplicate", {"lyrics": verse("alive", 11)}),
    }
    for title, (_, fields) in expected.items():
        add(title, **fields)
    services.add_song(other, "Alive (English)", listed_under=artist)
    del services.pages[add("Removed")]
    services.listings[artist].append(services.listings[artist][0])
    add("Skittles\u200b", release_date_components=None, language=None, song_relationships=None)
    add("End Credits")
    add("Never Reached")

    corpus = fetch(songs_per_artist=3)
    assert corpus.songs["title"].tolist() == ["Alive", "Skittles", "End Credits"]
    assert reasons(corpus) == {title: reason for title, (reason, _) in expected.items()} | {
        "Alive (English)": "not the primary artist",
        "Removed": "not found",
    }


def test_the_filters_are_parameters(services, fetch):
    artist = services.add_artist("Tin Lantern", tag="rock")
    services.add_song(artist, "One (Live)", language="fr", release_date_components={"year": 2026})
    services.add_song(artist, "Two", related="cover_of", lyrics=verse(1000))
    corpus = fetch(exclude=[], language=None, latest_year=None, drop_near_duplicates=False)
    assert corpus.songs["title"].tolist() == ["One (Live)", "Two"]


def test_an_artist_has_one_genre_and_a_short_one_yields_to_the_next(services, fetch):
    for name, songs in {"Ash": 2, "Birch": 1, "Cedar": 2, "Dogwood": 2, "Elm": 2}.items():
        services.add_artist(name, songs=songs)
    services.charts = {"rock": ["Ash", "Birch", "Cedar", "Dogwood"], "pop": ["Cedar", "Ash", "Elm"]}
    corpus = fetch(tags=["rock", "pop"], artists_per_genre=2)
    genres = dict(zip(corpus.songs["artist"], corpus.songs["genre"], strict=True))
    assert genres == {"Ash": "rock", "Dogwood": "rock", "Cedar": "pop", "Elm": "pop"}
    assert ["Birch", "", "artist has too few songs"] in corpus.dropped.to_numpy().tolist()


def test_a_listed_artist_needs_no_chart_and_is_reported_when_short(services, fetch, monkeypatch):
    monkeypatch.delenv("LASTFM_API_KEY")
    services.add_artist("Birch", songs=1)
    corpus = fetch(artists={"Birch": "folk"})
    assert corpus.songs[["artist", "genre"]].to_numpy().tolist() == [["Birch", "folk"]]
    assert corpus.notes == ("Birch has 1 of 2 songs.",)


def test_the_top_hit_is_never_trusted(services, fetch):
    famous = services.add_artist("Duchess Marigold", songs=2)
    meant = services.add_artist("Duchéss\u200b", songs=2)
    services.searches = {"Duchess": [famous, meant], "D.U.": [famous]}
    assert fetch(artists={"Duchess": ""}).songs["genius_id"].tolist() == services.listings[meant]

    with pytest.raises(GhostError, match=r"(?s)no artist named 'D.U.'.*Marigold \(1\).*genius_ids"):
        fetch(artists={"D.U.": ""})
    by_id = fetch(artists={"D.U.": "", "Unknown": ""}, genius_ids={"D.U.": meant, "Unknown": None})
    assert by_id.songs["genius_id"].tolist() == services.listings[meant]
    with pytest.raises(GhostError, match="no artist 99"):
        fetch(artists={"D.U.": ""}, genius_ids={"D.U.": 99})


def test_namesakes_are_not_guessed_between(services, fetch):
    services.add_artist("Birch", tag="rock", songs=2)
    services.add_artist("Birch", songs=2)
    with pytest.raises(GhostError, match="several artists named 'Birch'"):
        fetch()


def test_an_alias_finds_the_artist_and_both_names_are_hidden(services, fetch):
    artist = services.add_artist("4Lorn", aliases=["Forlorn Kessmer"])
    services.add_song(artist, "One", lyrics=f"{verse(1)}\nthey call me 4Lorn, mister kessmer")
    services.searches = {"Forlorn Kessmer": [artist], "4Lorn": [artist]}
    corpus = fetch(artists={"Forlorn Kessmer": "", "4Lorn": ""})
    assert reasons(corpus) == {"": "same artist as another entry"}
    found = anonymize(corpus.songs, AnonymizeSettings()).replacements["found"]
    assert found.tolist() == ["4Lorn", "kessmer"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, BLOCK_PAGE), r"(?s)blocks this address.*token is not the cause.*fetch.source"),
        ((503, BLOCK_PAGE, {"cf-mitigated": "challenge"}), "blocks this address"),
        ((200, BLOCK_PAGE), "perhaps a block"),
    ],
)
def test_a_block_stops_the_run_and_is_not_remembered(services, fetch, reply, message):
    services.add_artist("Birch", tag="rock", songs=2)
    services.fault = lambda _, path: reply if path == "/web/1001-lyrics" else None
    with pytest.raises(GhostError, match=message):
        fetch()
    assert services.requests.count("/web/1001-lyrics") == (6 if reply[0] == 200 else 1)

    services.fault = lambda *_: None
    services.requests.clear()
    assert len(fetch().songs) == 2
    assert services.requests == ["/web/1001-lyrics"]


def test_a_page_that_comes_empty_once_is_asked_for_again(services, fetch):
    services.add_artist("Birch", tag="rock", songs=2)
    services.fault = lambda _, path: (
        (200, page("")) if "web" in path and services.requests.count(path) == 1 else None
    )
    assert fetch().songs["lyrics"].tolist() == [verse(1000), verse(1001)]


def test_a_request_that_hangs_is_given_up_and_repeated(services, fetch):
    services.add_artist("Birch", songs=2)
    repeated = threading.Event()

    def hang_once(number, _):
        if number == 1:
            repeated.wait(60)
        repeated.set()

    services.fault = hang_once
    corpus = fetch(artists={"Birch": ""}, pace=web.Pace(interval=0, backoff=0, timeout=1))
    assert len(corpus.songs) == 2
    assert services.requests[0] == services.requests[1]


def test_requests_are_paced_and_retries_back_off_and_end(services, fetch, monkeypatch):
    waits = []
    monkeypatch.setattr(web, "time", type("Clock", (), {"sleep": waits.append, "monotonic": float}))
    services.add_artist("Birch", songs=2)
    replies = {4: (429, "", {"Retry-After": "30"})}
    services.fault = lambda number, _: replies.get(number, (500, "")) if number > 2 else None
    with pytest.raises(GhostError, match=r"Genius is not answering \(HTTP 500\)"):
        fetch(artists={"Birch": ""}, pace=web.Pace())
    assert waits == [0, 0.5, 0.5, 2, 30, 8, 16, 32]

    services.requests.clear()
    services.fault = lambda *_: (429, "", {"Retry-After": "86400"})
    with pytest.raises(GhostError, match="HTTP 429"):
        fetch(artists={"Birch": ""})
    assert len(services.requests) == 1


def test_lastfm_errors_under_http_200_are_retried(services, fetch):
    services.add_artist("Birch", tag="rock", songs=2)
    services.fault = lambda number, _: (200, lastfm_error(29, "Slow down")) if number < 3 else None
    assert len(fetch().songs) == 2


def test_lastfm_names_a_block_and_an_unknown_tag(services, fetch):
    with pytest.raises(GhostError, match="no artists under the tag 'rock'"):
        fetch()
    services.fault = lambda *_: (403, BLOCK_PAGE)
    with pytest.raises(GhostError, match=r"Last\.fm blocks this address"):
        fetch()


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize("key", ["mistyped-key", "mistyped\nkey", ""])
def test_a_bad_key_is_named_but_never_shown(services, fetch, monkeypatch, name, key):
    services.add_artist("Birch", tag="rock", songs=2)
    monkeypatch.setenv(name, key)
    with pytest.raises(GhostError, match=name) as error:
        fetch()
    assert "mistyped" not in "".join(traceback.format_exception(error.value))


def test_a_damaged_cache_entry_is_fetched_again(services, fetch, tmp_path):
    services.add_artist("Birch", tag="rock", songs=2)
    before = fetch().songs
    for path in (tmp_path / "cache").rglob("*.json"):
        path.write_text("")
    pd.testing.assert_frame_equal(fetch().songs, before)


def test_a_manifest_rebuilds_the_corpus_and_lists_changes(services, fetch, tmp_path):
    services.add_artist("Birch", tag="rock", aliases=["Betula"], songs=4)
    original = fetch(songs_per_artist=4).songs
    path = tmp_path / "manifest.json"
    write_manifest(path, original)
    assert " with our " not in path.read_text()

    rebuild = partial(fetch_manifest, path, sites=sites_at(services.root))
    same = rebuild(tmp_path / "second")
    pd.testing.assert_frame_equal(same.songs, original)
    assert same.changes.empty

    services.pages[1000] = page(verse("rewritten"))
    services.pages[1001] = page(verse(1001).replace(" ", "\u2005").replace("the", "th\u0435"))
    del services.songs[1002]
    later = rebuild(tmp_path / "third")
    assert later.changes.to_numpy().tolist() == [
        ["Birch", "Song 0", "edited"],
        ["Birch", "Song 2", "gone"],
    ]
    assert later.songs["id"].tolist()[1:] == original["id"][[1, 3]].tolist()


def test_a_manifest_that_cannot_be_fetched_says_why(services, fetch, tmp_path):
    services.add_artist("Birch", tag="rock", songs=2)
    path = tmp_path / "manifest.json"
    write_manifest(path, fetch().songs.assign(genius_id=0))
    with pytest.raises(GhostError, match="did not come from Genius"):
        fetch_manifest(path, tmp_path, sites=sites_at(services.root))
    path.write_text(json.dumps([{"artist": "Birch"}]))
    with pytest.raises(GhostError, match="is not a manifest"):
        fetch_manifest(path, tmp_path, sites=sites_at(services.root))


@pytest.mark.parametrize(
    ("settings", "keys"),
    [
        ({"source": "demo"}, []),
        ({"source": "songs.json"}, []),
        ({"source": "genius"}, list(KEYS)),
        ({"source": "genius", "artists": {"Birch": ""}}, ["GENIUS_ACCESS_TOKEN"]),
        ({"source": "papers/april-manifest.json"}, ["GENIUS_ACCESS_TOKEN"]),
    ],
)
def test_required_keys(settings, keys):
    assert required_keys(FetchSettings(**settings)) == keys
