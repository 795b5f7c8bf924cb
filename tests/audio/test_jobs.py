import numpy as np
import pytest

from ghost_encoder.audio.io import Audio
from tests.audio.miniatures import clews_job, embed_job
from tests.audio.sounds import RATE, chord, relative_error


def hear(job, *songs):
    return job.hear(job.load("cpu"), [job.cut(Audio(song, RATE)) for song in songs])


def mixed_songs():
    lengths = (3, 12, 31, 10, 26)
    return [chord([300 + 70 * i, 1500], seconds, seed=i) for i, seconds in enumerate(lengths)]


@pytest.mark.parametrize("make_job", [lambda: embed_job(windows=3), clews_job])
def test_a_song_gives_the_same_bits_in_any_batch(make_job):
    job, songs = make_job(), mixed_songs()
    model, cuts = job.load("cpu"), [job.cut(Audio(song, RATE)) for song in songs]
    for cut, together in zip(cuts, job.hear(model, cuts), strict=True):
        [alone] = job.hear(model, [cut])
        for name, vectors in together.items():
            np.testing.assert_array_equal(vectors, alone[name])


@pytest.mark.gpu
def test_a_gpu_agrees_with_the_cpu_in_any_batch():
    job, songs = clews_job(), [chord([300 + 70 * i, 1500], 15 * i, 16_000) for i in (1, 2, 3)]
    cuts = [job.cut(Audio(song, 16_000)) for song in songs]
    expected, model = job.hear(job.load("cpu"), cuts), job.load("cuda")
    for on_gpu in (job.hear(model, cuts), job.hear(model, cuts[:1])):
        for actual, wanted in zip(on_gpu, expected, strict=False):
            assert relative_error(actual["clews"], wanted["clews"]) < 1e-4


@pytest.mark.parametrize("name", ["clap", "muq"])
def test_loudness_is_no_cue_unless_asked_for(name):
    songs = [chord([400, 900], gain=gain) for gain in (0.3, 0.02)]
    loud, quiet = hear(embed_job(), *songs)
    assert relative_error(quiet[name], loud[name]) < 1e-3
    loud, quiet = hear(embed_job(level_db=None), *songs)
    assert relative_error(quiet[name], loud[name]) > 0.05


def test_length_does_not_show_in_a_vectors_norm_unless_asked_for():
    verses = [chord([pitch]) for pitch in (400, 900, 1700)]
    songs = verses[0], np.concatenate(verses)
    norms = [np.linalg.norm(song["muq"]) for song in hear(embed_job(windows=3), *songs)]
    assert norms == pytest.approx([1, 1])
    _, long = hear(embed_job(windows=3, unit_length=False), *songs)
    assert np.linalg.norm(long["muq"]) < 0.9


def test_the_end_of_a_long_song_is_heard():
    start = chord([400], 60)
    same, changed = hear(embed_job(windows=2), start, np.concatenate([start, chord([1300])]))
    assert relative_error(changed["clap"], same["clap"]) > 0.3


def test_clews_hears_at_most_max_seconds_and_no_pause():
    song = chord([400], 60)
    job = clews_job(max_seconds=40)
    assert len(job.cut(Audio(song, RATE))["clews"]) == 5
    song[15 * RATE :] = 0
    assert len(job.cut(Audio(song, RATE))["clews"]) == 3
