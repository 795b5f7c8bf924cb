"""A probe fitted on one set of songs, to score another."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.backend import open_backend
from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR, Estimator
from ghost_encoder.probing.folds import assign_folds
from ghost_encoder.probing.inputs import Features, Floats, checked_features, encode_classes
from ghost_encoder.probing.preparation import Preparer
from ghost_encoder.probing.ridge import make_ridge
from ghost_encoder.probing.solver import solve
from ghost_encoder.probing.terms import TermWeights, checked_counts
from ghost_encoder.probing.validation import cross_validate

_TUNING_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear classifier, whose logits are `features @ weights.T + bias`.

    Attributes:
        classes: The sorted distinct labels, shape (classes,).
        weights: On raw dense features, or on the rows that `terms` gives, shape (classes, width).
        bias: Shape (classes,).
        c: The inverse penalty that it was fitted with.
        converged: Whether the fit reached its optimum.
        terms: Turns raw counts into TF-IDF rows. None for standardised features.
    """

    classes: NDArray[Any]
    weights: Floats
    bias: Floats
    c: float
    converged: bool
    terms: TermWeights | None = None

    def log_probabilities(self, features: Features) -> Floats:
        """Return natural logarithms, shape (songs, classes)."""
        rows = checked_features(features)
        width = self.weights.shape[1] if self.terms is None else self.terms.width
        if rows.shape[1] != width:
            raise GhostError(
                f"These features have {rows.shape[1]} columns, but the probe was fitted on "
                f"{width}. Compute them with the same model and site."
            )
        if self.terms is not None:
            rows = self.terms(checked_counts(rows))
        logits = rows @ self.weights.T + self.bias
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
    """Fit a probe on all the songs given.

    Args:
        features: Dense numbers or sparse term counts, shape (songs, width).
        labels: Shape (songs,).
        groups: Near-duplicates, which share a fold when `c` is tuned.
        seed: Seeds those folds.
        estimator: The preparation and the penalty.
        device: "cpu", or a CUDA device such as "cuda".
    """
    classes, codes = encode_classes(labels)
    features = checked_features(features, len(codes))
    c, converged = estimator.candidates[0], True
    if len(estimator.candidates) > 1:
        fold = assign_folds(codes, groups=groups, folds=_TUNING_FOLDS, seed=seed)
        trials = [
            cross_validate(features, codes, fold, estimator=replace(estimator, c=c), device=device)
            for c in estimator.candidates
        ]
        c = min(trials, key=lambda trial: trial.log_loss).c[0]
        converged = all(trial.converged for trial in trials)

    backend = open_backend(device)
    preparer = Preparer(features, estimator.preparation, backend)
    if preparer.is_constant():
        weights = np.zeros((len(classes), features.shape[1]))
        return Classifier(classes, weights, np.log(np.bincount(codes) / len(codes)), c, converged)
    prepared = preparer(np.arange(len(codes)), np.arange(0))
    ridge = make_ridge([prepared.train], [prepared.held], backend)
    labelling = ridge.backend.array(codes[None, None])
    result = solve(ridge, labelling, len(classes), c=c, max_iterations=estimator.max_iterations)

    weights = ridge.weights(result.solution).astype(np.float64)
    bias = ridge.backend.host(result.solution.intercepts).ravel().astype(np.float64)
    if prepared.gain is not None:
        weights *= backend.host(prepared.gain)
        bias -= weights @ backend.host(prepared.mean)
    if prepared.axes is not None:
        weights = weights @ prepared.axes.T
    converged &= bool(result.converged.all())
    return Classifier(classes, weights, bias, c, converged, prepared.terms)
