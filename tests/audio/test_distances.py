import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial.distance import cdist

from ghost_encoder.audio import distances
from ghost_encoder.audio.settings import ClewsSettings


def best_pairs(query, candidate):
    left, taken = cdist(query, candidate, "sqeuclidean") / query.shape[1], []
    while left.size and len(taken) < 10:
        row, column = np.unravel_index(left.argmin(), left.shape)
        taken.append(left[row, column])
        left = np.delete(np.delete(left, row, 0), column, 1)
    return np.mean(taken)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("offset", [0, 300])
def test_songs_of_mixed_lengths_match_a_plain_loop(monkeypatch, offset, device):
    monkeypatch.setitem(distances._BLOCK_SHINGLES, device, 1)
    rng = np.random.default_rng(0)
    queries, candidates = (
        [(rng.normal(offset, 1, (n, 16))).astype(np.float32) for n in rng.permutation(lengths)]
        for lengths in ([12] * 35 + [1, 4], [14] * 40 + [1, 3, 11, 11])
    )
    expected = [[best_pairs(query, candidate) for candidate in candidates] for query in queries]
    actual = distances.song_distances(queries, candidates, device=device)
    np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_a_repeated_shingle_is_used_once():
    query = np.zeros((3, 2), np.float32)
    candidate = np.array([[0, 0], [0, 0], [3, 3]], np.float32)
    assert distances.song_distances([query], [candidate]).item() == pytest.approx(3)


@pytest.mark.parametrize("name", ["bpwr-0", "best", "worst-3", "cosine", "min-2"])
def test_an_unknown_reduction_is_refused(name):
    with pytest.raises(ValidationError, match="use bpwr-N"):
        ClewsSettings(reduction=name)
