import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

from ghost_encoder.probing import Estimator, assign_folds, cross_validate, fit, ridge
from tests.probing.problems import clusters, reference, word_counts


def ill_scaled():
    features, labels = clusters([30] * 8, 60)
    return (features.astype(float) + 1e3) * np.logspace(-9, 9, 60), labels


def low_rank():
    features, labels = clusters([25] * 6, 4)
    return features @ np.random.default_rng(1).normal(size=(4, 200)), labels


PROBLEMS = {
    "wide": lambda: clusters([15] * 20, 600, signal=8),
    "square": lambda: clusters([25] * 10, 190),
    "tall": lambda: clusters([100] * 8, 24),
    "one column": lambda: clusters([50] * 4, 1),
    "low rank": low_rank,
    "ill-scaled": ill_scaled,
    "unbalanced": lambda: clusters([150, 60, 23, 11, 6, 3], 40),
    "two classes, wide": lambda: clusters([70, 131], 300),
    "two classes, tall": lambda: clusters([150, 150], 10, signal=1),
    "separable": lambda: clusters([40] * 3, 20, signal=40),
    "noise": lambda: clusters([20] * 10, 100, signal=0),
}


def assert_equals_reference(features, labels, model, c=1.0):
    fold = assign_folds(labels)
    result = cross_validate(features, labels, fold, estimator=Estimator(c=c))
    expected = cross_val_predict(
        model, features.astype(float), labels, cv=PredefinedSplit(fold), method="predict_proba"
    )
    assert result.converged
    assert np.mean(result.predicted == expected.argmax(axis=1)) >= 0.99
    assert np.abs(np.exp(result.log_probabilities) - expected).max() < 0.02


@pytest.mark.parametrize("name", PROBLEMS)
def test_dense_predictions_equal_scikit_learns(name):
    assert_equals_reference(*PROBLEMS[name](), reference())


@pytest.mark.parametrize("c", [1e-4, 0.05, 100.0])
@pytest.mark.parametrize("width", [20, 200])
def test_other_penalties_equal_scikit_learns(c, width):
    assert_equals_reference(*clusters([20] * 6, width), reference(c=c), c)


@pytest.mark.parametrize("c", [1.0, 100.0])
@pytest.mark.parametrize("with_gram", [True, False])
def test_sparse_predictions_equal_scikit_learns(c, with_gram, monkeypatch):
    if not with_gram:
        monkeypatch.setattr(ridge, "MAX_SPARSE_GRAM_SONGS", 0)
        monkeypatch.setattr(ridge, "GramRidge", None)
    counts, labels = word_counts([60] * 8, 150)  # Every term is in every training set.
    assert_equals_reference(counts, labels, reference(TfidfTransformer(), c=c), c)


@given(
    sizes=st.lists(st.integers(1, 30), min_size=3, max_size=8),
    width=st.sampled_from([1, 5, 40, 150]),
    signal=st.sampled_from([0, 3, 30]),
    c=st.sampled_from([0.01, 1.0, 30.0]),
)
def test_a_converged_fit_has_the_least_objective(sizes, width, signal, c):
    features, labels = clusters(sizes, width, signal)
    rows = StandardScaler().fit_transform(features.astype(float))
    ours, theirs = fit(rows, labels, estimator=Estimator(c=c)), reference(c=c).fit(rows, labels)[-1]

    def objective(weights, bias):
        p = softmax(rows @ weights.T + bias, axis=1)[np.arange(len(labels)), labels]
        return -c * np.log(p).sum() + np.square(weights).sum() / 2

    assert ours.converged
    assert objective(ours.weights, ours.bias) <= 1.0001 * objective(theirs.coef_, theirs.intercept_)


@pytest.mark.parametrize("c", [1.0, (0.1, 1.0)])
def test_a_fit_that_is_cut_short_says_so(c):
    features, labels = clusters([20] * 5, 50)
    estimator = Estimator(c=c, max_iterations=3)
    assert not cross_validate(features, labels, assign_folds(labels), estimator=estimator).converged
    assert not fit(features, labels, estimator=estimator).converged
