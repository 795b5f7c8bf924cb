import numpy as np
import pytest
from scipy import stats

from ghost_encoder.probing import (
    artist_recalls,
    assign_folds,
    chance_level,
    corrected_p_values,
    cross_validate,
    draw_shuffles,
    null_distribution,
    p_value,
    probe,
)
from tests.probing.problems import clusters


def test_p_values_count_ties_and_the_observation():
    assert p_value(0.3, [0.1, 0.1 + 0.2, 0.5, 0.2]) == 3 / 5
    assert p_value(0.1 + 0.2, [0.3]) == 1
    assert p_value(0.9, np.zeros(999)) == 0.001


def test_chance_is_the_largest_share():
    assert chance_level(list("aaab")) == 0.75


@pytest.mark.parametrize("copies", [1, 3])
def test_p_values_are_uniform_on_noise(copies):
    """With copies, each song is there several times, as a group."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(42), copies)
    labels = np.repeat([0, 1, 2], [20, 13, 9])[groups]
    ranks = []
    for seed in range(150):
        features = rng.normal(size=(42, 6))[groups]
        fold = assign_folds(labels, groups=groups, folds=3, seed=seed)
        shuffles = [np.arange(len(labels)), *draw_shuffles(fold, 9, groups=groups, seed=seed)]
        observed, *null = null_distribution(features, labels, fold, np.array(shuffles)).accuracies
        # Ties make p conservative. Broken at random, they leave it exactly uniform.
        above = np.sum(np.array(null) > observed) / 10
        ranks.append(rng.uniform(above, p_value(observed, null)))
    assert stats.kstest(ranks, "uniform").pvalue > 0.05
    assert np.var(ranks) == pytest.approx(1 / 12, rel=0.2)


def test_a_genre_signal_passes_the_free_test_and_fails_within_genre():
    artists = np.arange(120) // 10
    results = [
        probe(clusters([30] * 4, 8, 8, seed)[0], artists, genres=artists // 3, permutations=19)
        for seed in range(12)
    ]
    assert all(result.p_value == 0.05 for result in results)
    assert 0.3 < np.mean([result.p_value_within_genre for result in results]) < 0.75


def test_an_artist_signal_passes_both_tests():
    features, artists = clusters([10] * 12, 8, signal=6)
    result = probe(features, artists, genres=artists // 3, permutations=39)
    assert result.p_value == result.p_value_within_genre == 1 / 40


def test_the_correction_holds_false_findings_to_its_level():
    rng = np.random.default_rng(0)
    found, uncorrected = [], []
    for _ in range(1000):
        scores = (rng.normal(size=(20, 40)) + rng.normal(size=40)) * np.arange(1, 21)[:, None]
        found.append(corrected_p_values(scores[:, 0], scores[:, 1:]).min() <= 0.05)
        uncorrected.append(min(p_value(row[0], row[1:]) for row in scores) <= 0.05)
    assert 0.035 < np.mean(found) < 0.065
    assert np.mean(uncorrected) > 0.25


def test_copies_and_constant_or_wide_sites_cost_a_finding_nothing():
    null = np.random.default_rng(0).normal(size=99)
    assert corrected_p_values([1.5], [null]) == [p_value(1.5, null)]
    corrected = corrected_p_values([9, 9, 0.2, 0], [null, null, np.full(99, 0.2), 100 * null])
    assert corrected[:3].tolist() == [0.01, 0.01, 1]


def test_only_the_recognisable_artist_is_found():
    features, labels = clusters([20] * 8, 6, signal=0)
    features = np.column_stack([features, labels == 5])
    fold = assign_folds(labels)
    result = cross_validate(features, labels, fold)
    recalls = artist_recalls(
        result, null_distribution(features, labels, fold, draw_shuffles(fold, 99))
    )
    assert [row.artist for row in recalls if row.corrected_p_value <= 0.05] == [5]
    assert all(row.p_value <= row.corrected_p_value for row in recalls)
    assert np.mean([row.recall.estimate for row in recalls]) == pytest.approx(result.accuracy)
    assert artist_recalls(result)[5].p_value is None
