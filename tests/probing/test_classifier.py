import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Estimator, fit, ridge
from tests.probing.problems import clusters, reference, word_counts


@pytest.mark.parametrize("width", [6, 200])
def test_weights_apply_to_raw_features(width):
    features, codes = clusters([40] * 4, width)
    features, labels = 7 * features + 300, np.array(list("dacb"))[codes]
    classifier = fit(features[::2], labels[::2])
    theirs = reference().fit(features[::2].astype(float), labels[::2])
    logits = features[1::2] @ classifier.weights.T + classifier.bias
    assert classifier.converged
    assert logits == pytest.approx(theirs.decision_function(features[1::2]), abs=0.02)
    assert np.array_equal(classifier.predict(features[1::2]), theirs.predict(features[1::2]))


@pytest.mark.parametrize("limit", [0, 6000])
def test_counts_are_weighted_as_in_training(limit, monkeypatch):
    monkeypatch.setattr(ridge, "MAX_SPARSE_GRAM_SONGS", limit)
    counts, labels = word_counts([40] * 4, 60)
    expected = reference(TfidfTransformer()).fit(counts[::2], labels[::2])
    assert fit(counts[::2], labels[::2]).log_probabilities(counts[1::2]) == pytest.approx(
        expected.predict_log_proba(counts[1::2]), abs=0.002
    )


@pytest.mark.parametrize(("signal", "best"), [(0, 0.001), (30, 10.0)])
def test_tuning_trusts_signal_and_not_noise(signal, best):
    assert fit(*clusters([20] * 3, 20, signal), estimator=Estimator(c=(10.0, 0.001))).c == best


def test_constant_features_predict_the_largest_class():
    assert list(fit(np.ones((5, 2)), list("abbbc")).predict(np.eye(2))) == ["b", "b"]


def test_features_of_another_width_are_refused():
    with pytest.raises(GhostError, match="have 4 columns, but the probe was fitted on 6"):
        fit(*clusters([10] * 2, 6)).predict(np.zeros((3, 4)))
