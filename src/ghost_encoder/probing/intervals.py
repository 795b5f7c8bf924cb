"""95% intervals on accuracies and on their paired differences.

They describe other songs by the same artists, so only the variation within artists counts.
Near-duplicates count as one draw. Cross-validated predictions are correlated, since each song
trains the probes that score the others, and no estimate of that from one run is unbiased. The
variance is widened by the factor that simulations give; docs/probing.md has their coverage.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.inputs import Floats, encode, encode_groups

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
    """Return the accuracy with a Wilson interval on the effective number of songs.

    Args:
        correct: Whether each song was predicted, shape (songs,).
        labels: Each song's true label, shape (songs,).
        groups: Each song's group of near-duplicates.
        cross_validated: False where the scored songs took no part in any fit.
    """
    hits = _scores(correct)
    share, variance = float(hits.mean()), _variance_of_mean(hits, labels, groups)
    if variance > 0:
        songs = share * (1 - share) / variance
    else:
        songs = encode_groups(groups, len(hits)).max() + 1
    pull = _Z**2 * (1 + cross_validated * _excess_variance(labels)) / float(songs)
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(share, min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share))


def difference_interval(
    correct: ArrayLike,
    baseline: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cross_validated: bool = True,
) -> Interval:
    """Return the accuracy of `correct` less that of `baseline`, both scored on the same songs.

    The other arguments are those of `accuracy_interval`.
    """
    ours, theirs = _scores(correct), _scores(baseline)
    if len(ours) != len(theirs):
        raise GhostError(f"Cannot pair {len(ours)} songs with {len(theirs)}. Score the same songs.")
    gains = ours - theirs
    # Pairing cancels about half of the correlation.
    widening = 1 + cross_validated * _excess_variance(labels) / 2
    # One imagined disagreement each way keeps a few songs that agree from seeming certain.
    variance = widening * _variance_of_mean(gains, labels, groups) + 2 / len(gains) ** 2
    gain, half = float(gains.mean()), _Z * math.sqrt(variance)
    return Interval(gain, max(gain - half, -1.0), min(gain + half, 1.0))


def _scores(correct: ArrayLike) -> Floats:
    scores = np.asarray(correct, float)
    if scores.ndim != 1 or not scores.size:
        raise GhostError(f"The scores have shape {scores.shape}. Give one for each of the songs.")
    return scores


def _excess_variance(labels: ArrayLike) -> float:
    """Return the share that cross-validation adds. With few classes, more songs share a fate."""
    return 0.3 + 0.8 / max(len(encode(labels, "labels")[0]), 2)


def _variance_of_mean(scores: Floats, labels: ArrayLike, groups: ArrayLike | None) -> float:
    songs = len(scores)
    label, group = encode(labels, "labels", songs)[1], encode_groups(groups, songs)
    draws = np.bincount(np.unique(label * songs + group) // songs)[label]
    overall = scores - scores.mean()
    own = scores - (np.bincount(label, scores) / np.bincount(label))[label]
    within = np.where(draws > 1, own * np.sqrt(draws / np.maximum(draws - 1, 1)), overall)
    # A few songs can all be right, or all wrong, by luck: labels explain half at the most.
    squares = max(np.square(np.bincount(group, within)).sum(), np.square(overall).sum() / 2)
    return float(squares / songs**2)
