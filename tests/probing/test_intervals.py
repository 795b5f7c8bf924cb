import numpy as np
import pytest
from scipy import stats

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import (
    accuracy_interval,
    assign_folds,
    cross_validate,
    difference_interval,
)


def coverage(intervals):
    truth = np.mean([interval.estimate for interval in intervals])
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


@pytest.mark.parametrize(
    ("artists", "songs", "signal", "copies"), [(2, 40, 0, 1), (5, 15, 0.5, 3), (12, 10, 0.7, 1)]
)
def test_intervals_cover_the_expected_accuracy_and_gain(artists, songs, signal, copies):
    rng = np.random.default_rng(0)
    centres = signal * rng.normal(size=(artists, 10))
    distinct = np.repeat(np.arange(artists), songs)
    groups = np.repeat(np.arange(len(distinct)), copies)
    labels = distinct[groups]
    fold = assign_folds(labels, groups=groups)
    accuracies, gains = [], []
    for _ in range(250):
        features = centres[distinct] + rng.normal(size=(len(distinct), 10))
        blurred = features + 0.7 * rng.normal(size=features.shape)
        ours, baseline = (cross_validate(x[groups], labels, fold) for x in (features, blurred))
        accuracies.append(accuracy_interval(ours.correct, labels, groups=groups))
        gains.append(difference_interval(ours.correct, baseline.correct, labels, groups=groups))
    assert 0.91 <= coverage(accuracies) <= 0.985
    assert 0.91 <= coverage(gains) <= 0.985


@pytest.mark.parametrize("hits", [0, 7, 200, 400])
def test_independent_songs_get_wilsons_interval(hits):
    interval = accuracy_interval(np.arange(400) < hits, np.zeros(400), cross_validated=False)
    expected = stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(tuple(expected), abs=2e-4)


def test_pairing_finds_a_gain_that_separate_intervals_hide():
    labels = np.arange(400) % 10
    ours, baseline = np.arange(400) < 215, np.arange(400) < 200
    assert accuracy_interval(ours, labels).low < accuracy_interval(baseline, labels).high
    assert difference_interval(ours, baseline, labels).low > 0
    same = difference_interval(ours, ours, labels)
    assert same.low < same.estimate == 0 < same.high


def test_unpaired_scores_are_refused():
    with pytest.raises(GhostError, match="Cannot pair 3 songs with 2"):
        difference_interval([1, 0, 1], [1, 0], list("aab"))
