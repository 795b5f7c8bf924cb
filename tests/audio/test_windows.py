import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_encoder.audio.windows import audible, sliding, spread
from ghost_encoder.errors import GhostError
from tests.audio.sounds import chord


@given(st.integers(1, 200), st.integers(1, 20))
def test_sliding_windows_just_cover_the_song(size, hop):
    windows = sliding(np.arange(size), 20, hop)
    for index, window in enumerate(windows):
        assert window.tolist() == [(index * hop + offset) % size for offset in range(20)]
    end = (len(windows) - 1) * hop + 20
    assert end >= size
    assert len(windows) == 1 or end - hop < size


@pytest.mark.parametrize("seconds", [30, 180, 400])
def test_spread_windows_are_as_many_whatever_the_length(seconds):
    windows = spread(np.arange(seconds * 100), 1000, 18, rate=100)
    assert [len(window) for window in windows] == [1000] * 18
    assert (windows[0][0], windows[-1][-1]) == (0, seconds * 100 - 1)


def test_the_papers_length_gives_consecutive_windows():
    samples = np.arange(18_000)
    np.testing.assert_array_equal(np.concatenate(spread(samples, 1000, 18, rate=100)), samples)


@pytest.mark.parametrize("size", [300, 1000, 1012])
def test_a_song_of_about_one_window_is_heard_once(size):
    assert [len(window) for window in spread(np.arange(size), 1000, 18, rate=100)] == [1000]


def test_pauses_are_dropped_and_the_rest_share_one_gain():
    loud = chord([440], 1)
    kept = audible([loud, loud * 1e-4, loud / 10, loud * 0], level_db=-20)
    assert np.std(kept) == pytest.approx(0.1, rel=1e-3)
    np.testing.assert_allclose(kept[0] / 10, kept[1], rtol=1e-5)


@pytest.mark.parametrize("value", [0.0, 0.3])
def test_a_constant_is_silence(value):
    with pytest.raises(GhostError, match="silent"):
        audible([np.full(8000, value, np.float32)])
