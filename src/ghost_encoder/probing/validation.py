"""Cross-validate one site, on its true labels or on many shuffles of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.probing.classifier import fit
from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR, Estimator
from ghost_encoder.probing.inputs import Features, Integers, checked_features, encode_classes
from ghost_encoder.probing.results import CrossValidation, Null


def cross_validate(
    features: Features,
    labels: ArrayLike,
    fold: ArrayLike,
    *,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
) -> CrossValidation:
    """Predict each song's label with a probe fitted on the other folds."""
    classes, codes = encode_classes(labels)
    features, fold = checked_features(features, len(codes)), np.asarray(fold)
    scores = np.full((len(codes), len(classes)), -30.0)
    fits = []
    for held in np.unique(fold):
        fits.append(model := fit(features[fold != held], codes[fold != held], estimator=estimator))
        scores[np.ix_(fold == held, model.classes)] = model.log_probabilities(
            features[fold == held]
        )
    converged = all(model.converged for model in fits)
    return CrossValidation(
        classes, classes[codes], fold, scores, tuple(m.c for m in fits), converged
    )


def null_distribution(
    features: Features,
    labels: ArrayLike,
    fold: ArrayLike,
    shuffles: Integers,
    *,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
    progress: Callable[[int, int], object] | None = None,
) -> Null:
    """Repeat `cross_validate` on each of `draw_shuffles`' shuffles.

    `progress` is called with the fits done and their total.
    """
    classes, codes = encode_classes(labels)
    runs = [cross_validate(features, codes[order], fold, estimator=estimator) for order in shuffles]
    hits = np.array([np.bincount(run.labels[run.correct], minlength=len(classes)) for run in runs])
    return Null(hits.reshape(-1, len(classes)), len(codes), all(run.converged for run in runs))
