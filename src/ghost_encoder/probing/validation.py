"""Cross-validate one site, on its true labels or on many shuffles of them."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.backend import open_backend
from ghost_encoder.probing.batches import Scores, Split, score_splits
from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR, Estimator
from ghost_encoder.probing.inputs import (
    Features,
    Floats,
    Integers,
    checked_features,
    encode,
    encode_classes,
)
from ghost_encoder.probing.preparation import Preparer
from ghost_encoder.probing.results import CrossValidation, Null


def cross_validate(
    features: Features,
    labels: ArrayLike,
    fold: ArrayLike,
    *,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
) -> CrossValidation:
    """Predict each song's label with a probe fitted on the other folds.

    Features that are the same for all songs predict the largest class, and so score exactly chance.

    Args:
        features: Dense numbers or sparse term counts, shape (songs, width).
        labels: Shape (songs,).
        fold: Each song's fold, as from `assign_folds`, shape (songs,).
        estimator: The preparation and the penalty.
        device: "cpu", or a CUDA device such as "cuda".
    """
    classes, codes = encode_classes(labels)
    site = _Site(features, codes, fold, estimator, device)
    outcome = site.predict(codes[None], None)
    return CrossValidation(
        classes=classes,
        labels=classes[codes],
        fold=np.array(fold),
        log_probabilities=outcome.log_probabilities,
        c=tuple(outcome.c[0].tolist()),
        converged=outcome.converged,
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
    """Repeat `cross_validate` on shuffled labels, with any tuning of the penalty.

    Args:
        features: Dense numbers or sparse term counts, shape (songs, width).
        labels: The true labels, shape (songs,).
        fold: Each song's fold, shape (songs,).
        shuffles: From `draw_shuffles` on the same folds, shape (shuffles, songs).
        estimator: The preparation and the penalty.
        device: "cpu", or a CUDA device such as "cuda".
        progress: Called with the fits done and their total.
    """
    classes, codes = encode_classes(labels)
    if np.shape(shuffles)[1:] != codes.shape:
        raise GhostError(
            f"The shuffles have shape {np.shape(shuffles)}, but there are {len(codes)} songs. "
            "Draw them on the folds of these songs."
        )
    labellings = codes[shuffles]
    outcome = _Site(features, codes, fold, estimator, device).predict(labellings, progress)
    hits = np.zeros((len(labellings), len(classes)), np.intp)
    shuffle, song = np.nonzero(outcome.predicted == labellings)
    np.add.at(hits, (shuffle, labellings[shuffle, song]), 1)
    return Null(hits, len(codes), outcome.converged)


class _Outcome(NamedTuple):
    predicted: Integers  # (labellings, songs)
    log_probabilities: Floats  # (songs, classes), filled in for a single labelling
    c: Floats  # (labellings, folds)
    converged: bool


class _Site:
    """Features on their folds."""

    def __init__(
        self,
        features: Features,
        codes: Integers,
        fold: ArrayLike,
        estimator: Estimator,
        device: str,
    ) -> None:
        names, self._fold = encode(fold, "folds", len(codes))
        self._folds, self._estimator = len(names), estimator
        self._shares = np.bincount(codes) / len(codes)
        self._tuned = len(estimator.candidates) > 1
        if self._folds < 2 + self._tuned:
            work = "Tuning c needs 3" if self._tuned else "Cross-validation needs 2"
            raise GhostError(f"{work} folds or more, but these songs are in {self._folds}.")
        self._preparer = Preparer(
            checked_features(features, len(codes)), estimator.preparation, open_backend(device)
        )

    def predict(
        self, labellings: Integers, progress: Callable[[int, int], object] | None
    ) -> _Outcome:
        """Predict every labelling, a row of class numbers, out of fold."""
        count, songs = labellings.shape
        candidates = np.array(self._estimator.candidates, float)
        # Fitting to constant features would score below chance wherever the folds are uneven.
        predicted = np.full((count, songs), self._shares.argmax())
        log_probabilities = np.tile(np.log(self._shares).astype(np.float32), (songs, 1))
        chosen = np.full((count, self._folds), candidates[0])
        pairs = list(combinations(range(self._folds), 2)) if self._tuned else []
        done, total = 0, count * (self._folds + len(pairs) * len(candidates))
        converged = True

        def report(fits: int) -> None:
            nonlocal done
            done += fits
            if progress is not None:
                progress(done, total)

        if not count or self._preparer.is_constant():
            report(total)
            return _Outcome(predicted, log_probabilities, chosen, converged)

        if self._tuned:
            # A training set's inner folds are the outer ones that it holds. So a fit without two
            # folds serves both, and the inner folds keep groups and shuffles as the outer ones do.
            losses = np.zeros((count, self._folds, len(candidates)))
            splits = [self._split(pair) for pair in pairs]
            for index, c in enumerate(candidates):
                for scores in self._score(labellings, splits, c):
                    for outer in pairs[scores.split]:
                        inner = self._fold[splits[scores.split].held] != outer
                        losses[scores.labellings, outer, index] += scores.losses[:, inner].sum(1)
                    converged &= bool(scores.converged.all())
                    report(len(scores.converged))
            chosen = candidates[losses.argmin(axis=-1)]

        for c in np.unique(chosen):
            wanted = chosen == c
            rows, folds = np.flatnonzero(wanted.any(axis=1)), np.flatnonzero(wanted.any(axis=0))
            splits = [self._split([fold]) for fold in folds]
            for scores in self._score(labellings[rows], splits, c):
                batch, held = rows[scores.labellings], splits[scores.split].held
                used = wanted[batch, folds[scores.split]]
                predicted[np.ix_(batch[used], held)] = scores.predicted[used]
                if count == 1:
                    log_probabilities[held] = scores.log_probabilities
                converged &= bool(scores.converged[used].all())
                report(int(used.sum()))
        return _Outcome(predicted, log_probabilities, chosen, converged)

    def _split(self, held_folds: ArrayLike) -> Split:
        held = np.isin(self._fold, held_folds)
        return Split(np.flatnonzero(~held), np.flatnonzero(held))

    def _score(self, labellings: Integers, splits: list[Split], c: float) -> Iterator[Scores]:
        return score_splits(
            self._preparer,
            labellings,
            splits,
            classes=len(self._shares),
            c=float(c),
            max_iterations=self._estimator.max_iterations,
        )
