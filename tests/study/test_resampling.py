import numpy as np
import pytest
from scipy import stats

from ghost_encoder.study.resampling import accuracy_over_artists, spearman_over_artists

ARTISTS = np.repeat(np.arange(20), 10)


def test_accuracy_intervals_cover_the_truth_when_songs_move_with_their_artist():
    random = np.random.default_rng(0)
    covered = []
    for seed in range(200):
        correct = random.random(200) < random.beta(0.4, 0.6, 20)[ARTISTS]
        interval = accuracy_over_artists(correct, ARTISTS, seed=seed)
        covered.append(interval.low <= 0.4 <= interval.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_no_hit_at_all_still_leaves_doubt():
    interval = accuracy_over_artists(np.zeros(200, bool), ARTISTS)
    assert interval.estimate == 0
    assert interval.high > 0.01


def test_spearman_equals_scipy_and_finds_a_planted_relation():
    random = np.random.default_rng(0)
    first = random.integers(10, size=200)
    second = first + 5 * random.normal(size=200)
    interval = spearman_over_artists(first, second, ARTISTS)
    assert interval.estimate == pytest.approx(stats.spearmanr(first, second).statistic)
    assert interval.low > 0.2


def test_spearman_finds_nothing_between_unrelated_traits_of_artists():
    random = np.random.default_rng(0)
    found = []
    for seed in range(100):
        first, second = random.normal(size=(2, 20))[:, ARTISTS] + random.normal(size=(2, 200))
        interval = spearman_over_artists(first, second, ARTISTS, seed=seed)
        found.append(interval.low > 0 or interval.high < 0)
    assert np.mean(found) <= 0.1


def test_a_constant_has_no_correlation():
    assert spearman_over_artists(np.ones(200), np.arange(200), ARTISTS) is None
