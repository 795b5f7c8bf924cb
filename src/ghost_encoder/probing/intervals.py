"""95% intervals on accuracies and on their paired differences."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.959964


@dataclass(frozen=True)
class Interval:
    """An estimate with the bounds of its 95% interval."""

    estimate: float
    low: float
    high: float


def accuracy_interval(
    correct: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cross_validated: bool = True,
) -> Interval:
    """Estimate the accuracy on further songs by the same artists.

    Args:
        correct: Whether each song was predicted, shape (songs,).
        labels: Each song's true label, shape (songs,).
        groups: Each song's group of near-duplicates.
        cross_validated: False where the scored songs took no part in any fit.
    """
    hits = np.asarray(correct, float)
    share, pull = hits.mean(), _Z**2 * (1.4 if cross_validated else 1) / len(hits)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(float(share), float(max(centre - half, 0)), float(min(centre + half, 1)))


def difference_interval(
    correct: ArrayLike,
    baseline: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cross_validated: bool = True,
) -> Interval:
    """Estimate the accuracy of `correct` less that of `baseline`, scored on the same songs."""
    gains = np.asarray(correct, float) - np.asarray(baseline, float)
    half = _Z * np.sqrt(gains.var() * (1.4 if cross_validated else 1) / len(gains))
    return Interval(float(gains.mean()), float(gains.mean() - half), float(gains.mean() + half))
