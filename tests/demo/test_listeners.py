import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from ghost_encoder.audio.distances import song_distances
from ghost_encoder.audio.io import Audio
from ghost_encoder.demo.listeners import write_listeners
from tests.audio.miniatures import clews_job, embed_job, miniature
from tests.audio.sounds import RATE, chord

PITCHES = np.geomspace(300, 2500, 24)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def test_the_seed_decides_every_byte(tmp_path):
    write_listeners(tmp_path / "same", seed=0)
    write_listeners(tmp_path / "other", seed=1)
    expected = contents(miniature("clap").folder.parent)
    assert contents(tmp_path / "same") == expected
    other = contents(tmp_path / "other")
    assert sum(other[path] != expected[path] for path in expected) == 3


def test_results_are_marked_as_made_by_miniatures():
    cards = embed_job().cards() | clews_job().cards()
    assert [card["miniature"] for card in cards.values()] == [True] * 4


@pytest.fixture(scope="module")
def songs():
    """Six songs by each of six artists, and then a noisier copy of each."""
    rng = np.random.default_rng(0)
    sounds = [rng.choice(PITCHES, 4, replace=False) for _ in range(6)]
    notes = [{*sound, *rng.choice(PITCHES, 2)} for sound in sounds for _ in range(6)]
    return [Audio(chord(n, noise=noise), RATE) for noise in (0.002, 0.01) for n in notes]


def test_a_probe_knows_the_artist_of_a_noisier_unseen_song(songs):
    job = embed_job()
    heard = job.hear(job.load("cpu"), [job.cut(song) for song in songs])
    artists, seen = np.arange(36) // 6, np.arange(36) % 6 < 4
    for name in ("clap", "muq"):
        clean, noisy = np.split(scale([song[name] for song in heard]), 2)
        probe = LogisticRegression().fit(clean[seen], artists[seen])
        assert probe.score(noisy[~seen], artists[~seen]) > 0.8


def test_clews_finds_a_song_from_its_noisier_copy(songs):
    job = clews_job()
    heard = [song["clews"] for song in job.hear(job.load("cpu"), [job.cut(s) for s in songs])]
    nearest = song_distances(heard[36:], heard[:36]).argmin(axis=1)
    assert np.mean(nearest == np.arange(36)) > 0.7
