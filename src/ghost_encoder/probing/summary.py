"""The whole analysis of one site in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR, Estimator
from ghost_encoder.probing.folds import assign_folds, draw_shuffles
from ghost_encoder.probing.inputs import Features, encode
from ghost_encoder.probing.intervals import Interval, accuracy_interval
from ghost_encoder.probing.results import CrossValidation
from ghost_encoder.probing.significance import p_value
from ghost_encoder.probing.validation import cross_validate, null_distribution


@dataclass(frozen=True, eq=False)
class ProbeResult(CrossValidation):
    """A cross-validation with its interval and permutation tests.

    Attributes:
        interval: The accuracy with its 95% interval.
        permutations: How many shuffles each test used.
        p_value: Against labels shuffled freely. None without permutations, or if no label can
            move, as with one song in each fold.
        p_value_within_genre: Against labels shuffled within each genre. None without
            permutations, with fewer than two genres, or with one artist in each.
    """

    interval: Interval
    permutations: int
    p_value: float | None
    p_value_within_genre: float | None

    def summary(self) -> dict[str, Any]:
        """Return the headline figures as plain values, ready for `json.dumps`."""
        return {
            "accuracy": self.accuracy,
            "interval": [self.interval.low, self.interval.high],
            "chance": self.chance,
            "p_value": self.p_value,
            "p_value_within_genre": self.p_value_within_genre,
            "converged": self.converged,
            "balanced_accuracy": self.balanced_accuracy,
            "top5_accuracy": self.top5_accuracy,
            "log_loss": self.log_loss,
            "songs": len(self.labels),
            "artists": len(self.classes),
            "folds": len(self.c),
            "permutations": self.permutations,
        }


def probe(
    features: Features,
    artists: ArrayLike,
    *,
    genres: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    folds: int = 5,
    permutations: int = 0,
    seed: int = 0,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
    progress: Callable[[int, int], object] | None = None,
) -> ProbeResult:
    """Measure how well a linear probe names each song's artist from its features.

    Args:
        features: Dense numbers or sparse term counts, shape (songs, width).
        artists: Each song's label, shape (songs,).
        genres: Each song's genre. With two or more, a second test shuffles within genre.
        groups: Songs with the same value are near-duplicates, and share a fold.
        folds: How many folds to cross-validate on.
        permutations: How many shuffles each test refits the probe on.
        seed: Seeds the folds and the shuffles.
        estimator: The preparation and the penalty.
        device: "cpu", or a CUDA device such as "cuda".
        progress: Called with the shuffled fits done and their total.
    """
    fold = assign_folds(artists, groups=groups, folds=folds, seed=seed)
    if np.unique(artists).size == len(fold):
        raise GhostError("Every artist has one song. A probe needs several songs by each.")
    strata: list[ArrayLike | None] = [None]
    if genres is not None and len(encode(genres, "genres", len(fold))[0]) > 1:
        strata.append(genres)
    shuffles = np.concatenate(
        [draw_shuffles(fold, permutations, within=s, groups=groups, seed=seed) for s in strata]
    )
    validation = cross_validate(features, artists, fold, estimator=estimator, device=device)
    converged = validation.converged
    p_values: list[float | None] = [None, None]
    if permutations:
        null = null_distribution(
            features, artists, fold, shuffles, estimator=estimator, device=device, progress=progress
        )
        converged &= null.converged
        codes = encode(artists, "artists")[1]
        moved = (codes[shuffles] != codes).reshape(len(strata), -1).any(axis=1)
        for test, accuracies in enumerate(np.split(null.accuracies, len(strata))):
            # Shuffles that move no label test nothing, and p = 1 would read as "no signal".
            p_values[test] = p_value(validation.accuracy, accuracies) if moved[test] else None
    return ProbeResult(
        **{**vars(validation), "converged": converged},
        interval=accuracy_interval(validation.correct, validation.labels, groups=groups),
        permutations=permutations,
        p_value=p_values[0],
        p_value_within_genre=p_values[1],
    )
