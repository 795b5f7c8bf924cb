import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import assign_folds, draw_shuffles


@given(st.lists(st.integers(3, 25), min_size=2, max_size=12), st.integers(2, 6), st.integers(0, 9))
def test_folds_are_even_overall_and_for_each_label(sizes, folds, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    counts = np.zeros((len(sizes), folds), int)
    np.add.at(counts, (labels, assign_folds(labels, folds=folds, seed=seed)), 1)
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


def test_folds_follow_the_seed():
    labels = np.arange(60) % 4
    assert np.array_equal(assign_folds(labels, seed=1), assign_folds(labels, seed=1))
    assert not np.array_equal(assign_folds(labels, seed=1), assign_folds(labels, seed=2))


@given(st.lists(st.integers(0, 70), min_size=80, max_size=80).filter(lambda g: len(set(g)) >= 5))
def test_groups_stay_whole_and_shuffles_stay_in_fold_and_genre(groups):
    labels, groups = np.arange(80) // 10, np.array(groups)
    genres = labels // 4
    fold = assign_folds(labels, groups=groups)
    assert set(fold) == set(range(5))
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    for order in draw_shuffles(fold, 5, within=genres, groups=groups):
        assert sorted(order) == list(range(80))
        assert np.array_equal(fold[order], fold)
        assert np.array_equal(genres[order], genres)
        assert len(set(zip(groups, groups[order], strict=True))) == len(set(groups))


def test_every_order_within_a_fold_is_equally_likely():
    _, counts = np.unique(draw_shuffles([0, 0, 0, 1, 1], 6000), axis=0, return_counts=True)
    assert len(counts) == 6 * 2
    assert np.abs(counts - 500).max() < 80


def test_more_shuffles_extend_fewer():
    fold = np.arange(40) % 5
    assert np.array_equal(draw_shuffles(fold, 20)[:7], draw_shuffles(fold, 7))


@pytest.mark.parametrize("folds", [-1, 1, 7])
def test_impossible_folds_are_refused(folds):
    with pytest.raises(GhostError, match="2 to 6 folds"):
        assign_folds(list("aaabbb"), folds=folds)
