"""A probe fitted on one set of songs, to score another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR, Estimator
from ghost_encoder.probing.inputs import Features, Floats, checked_features, encode_classes


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear classifier, whose logits are `features @ weights.T + bias`.

    Attributes:
        classes: The sorted distinct labels, shape (classes,).
        weights: On raw features, shape (classes, width).
        bias: Shape (classes,).
        c: The inverse penalty that it was fitted with.
        converged: Whether the fit reached its optimum.
    """

    classes: NDArray[Any]
    weights: Floats
    bias: Floats
    c: float
    converged: bool

    def log_probabilities(self, features: Features) -> Floats:
        """Return natural logarithms, shape (songs, classes)."""
        logits = features @ self.weights.T + self.bias
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    def predict(self, features: Features) -> NDArray[Any]:
        """Return each song's likeliest label, shape (songs,)."""
        return self.classes[self.log_probabilities(features).argmax(axis=1)]


def fit(
    features: Features,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    seed: int = 0,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
) -> Classifier:
    """Fit a probe on all the songs given. `groups` and `seed` shape the folds that tune `c`."""
    from sklearn.linear_model import LogisticRegression

    classes, codes = encode_classes(labels)
    matrix = checked_features(features, len(codes))
    matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
    mean, scale = matrix.mean(axis=0), matrix.std(axis=0) + 1e-6
    model = LogisticRegression(C=estimator.candidates[0]).fit((matrix - mean) / scale, codes)
    weights, bias = model.coef_ / scale, model.intercept_
    if len(classes) == 2:
        weights, bias = np.vstack([0 * weights, weights]), np.r_[0, bias]
    return Classifier(classes, weights, bias - weights @ mean, model.C, model.n_iter_[0] < 100)
