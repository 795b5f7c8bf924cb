"""What cross-validation and its permutations return."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ghost_encoder.probing.inputs import Floats, Integers


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """One site's out-of-fold predictions. Per-song arrays are in input order.

    Attributes:
        classes: The sorted distinct labels, shape (classes,).
        labels: The true labels, shape (songs,).
        fold: The fold that held each song out, shape (songs,).
        log_probabilities: Natural logarithms, shape (songs, classes).
        c: The inverse penalty that each fold used.
        converged: Whether every fit reached its optimum.
    """

    classes: NDArray[Any]
    labels: NDArray[Any]
    fold: Integers
    log_probabilities: Floats
    c: tuple[float, ...]
    converged: bool

    @property
    def predicted(self) -> NDArray[Any]:
        """The likeliest label of each song. A tie goes to the first in `classes`."""
        return self.classes[self.log_probabilities.argmax(axis=1)]

    @property
    def correct(self) -> NDArray[np.bool_]:
        """Whether each song's label was predicted."""
        return self.predicted == self.labels

    @property
    def accuracy(self) -> float:
        """The share of all songs whose label was predicted."""
        return float(self.correct.mean())

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls. Its chance level is 1 / classes."""
        return float(np.mean(np.bincount(self._codes, self.correct) / np.bincount(self._codes)))

    @property
    def chance(self) -> float:
        """The best accuracy to be had without features: the largest class's share."""
        return float(np.bincount(self._codes).max() / len(self.labels))

    @property
    def top5_accuracy(self) -> float:
        """The share of songs whose label is among the five likeliest."""
        best = np.argsort(-self.log_probabilities, axis=1, kind="stable")[:, :5]
        return float((best == self._codes[:, None]).any(axis=1).mean())

    @property
    def log_loss(self) -> float:
        """The mean negative log probability of the true label, in nats."""
        truth = self.log_probabilities[np.arange(len(self.labels)), self._codes]
        return float(-truth.mean(dtype=np.float64))

    @property
    def _codes(self) -> Integers:
        return np.searchsorted(self.classes, self.labels)


@dataclass(frozen=True, eq=False)
class Null:
    """How the same probe scores when it is refitted on shuffled labels.

    Attributes:
        hits: Correct predictions per shuffle and class, shape (shuffles, classes).
        songs: How many songs each shuffle was scored on.
        converged: Whether every fit reached its optimum.
    """

    hits: Integers
    songs: int
    converged: bool

    @property
    def accuracies(self) -> Floats:
        """Each shuffle's accuracy, shape (shuffles,)."""
        return self.hits.sum(axis=1) / self.songs
