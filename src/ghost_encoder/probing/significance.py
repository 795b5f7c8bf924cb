"""Permutation p-values, alone and corrected for many tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.probing.inputs import Floats, encode
from ghost_encoder.probing.intervals import Interval, accuracy_interval
from ghost_encoder.probing.results import CrossValidation, Null

# Equal scores must count as ties whatever arithmetic produced them.
_TIE = 1e-9


@dataclass(frozen=True)
class ArtistRecall:
    """How often one artist's songs were recognised.

    Attributes:
        artist: The label.
        songs: How many songs carry it.
        recall: The share of them that were predicted, with its interval.
        p_value: Against the shuffles, for this artist alone. None without shuffles.
        corrected_p_value: The same, corrected for testing every artist.
    """

    artist: Any
    songs: int
    recall: Interval
    p_value: float | None
    corrected_p_value: float | None


def chance_level(labels: ArrayLike) -> float:
    """Return the best accuracy to be had without features: the largest class's share."""
    _, codes = encode(labels, "labels")
    return float(np.bincount(codes).max() / len(codes))


def p_value(observed: float, null: ArrayLike) -> float:
    """Return (b + 1) / (n + 1), where b of the n null scores reach the observed one."""
    scores = np.asarray(null)
    return float((np.sum(scores >= observed - _TIE) + 1) / (scores.size + 1))


def corrected_p_values(observed: ArrayLike, null: ArrayLike) -> Floats:
    """Correct for many tests by comparing each with the best of all tests under each shuffle.

    Scores are standardised per test first, so that one with a high or wide null does not mask
    the others. The chance of any false finding stays below the level at which these are read.

    Args:
        observed: One score per test, shape (tests,).
        null: The scores under the same shuffles for every test, shape (tests, shuffles).

    Returns:
        The p-values, shape (tests,).
    """
    # The observed score shares in the mean and spread, or it would not be one among equals.
    scores = np.column_stack([observed, null]).astype(np.float64)
    scores -= scores.mean(axis=1, keepdims=True)
    spread = scores.std(axis=1, keepdims=True)
    standard = np.divide(scores, spread, out=np.full_like(scores, -np.inf), where=spread > _TIE)
    best = standard[:, 1:].max(axis=0, initial=-np.inf)
    return np.array([p_value(score, best) for score in standard[:, 0]])


def artist_recalls(
    validation: CrossValidation, null: Null | None = None, *, groups: ArrayLike | None = None
) -> list[ArtistRecall]:
    """Return each artist's recall, in the order of `validation.classes`."""
    correct = validation.correct
    songs_of = [validation.labels == artist for artist in validation.classes]
    hits = [int(correct[songs].sum()) for songs in songs_of]
    corrected = None if null is None else corrected_p_values(hits, null.hits.T)
    return [
        ArtistRecall(
            artist=validation.classes[index].item(),
            songs=int(songs.sum()),
            recall=accuracy_interval(
                correct[songs],
                validation.labels[songs],
                groups=None if groups is None else np.asarray(groups)[songs],
                # The correlation lies mostly between artists, and hardly widens one recall.
                cross_validated=False,
            ),
            p_value=None if null is None else p_value(hits[index], null.hits[:, index]),
            corrected_p_value=None if corrected is None else float(corrected[index]),
        )
        for index, songs in enumerate(songs_of)
    ]
