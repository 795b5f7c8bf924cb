"""Multinomial logistic regression for a batch of labellings of the same songs.

The objective `c * sum(cross-entropy) + ||W||² / 2` is split in two (Douglas-Rachford). One half
pulls each song's logits towards its label and never sees the features. The other is a ridge
regression of those logits, which never sees the labels. Each is solved outright, so neither the
features' spectrum nor the spread of the probabilities holds the fit back as it does a gradient
method. The optimum is where the halves agree, which takes a few dozen rounds.

Arrays have shape (sets, labellings, classes, songs).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghost_encoder.probing.backend import Array, Backend
from ghost_encoder.probing.mixing import Mixer
from ghost_encoder.probing.ridge import Ridge, Solution

# The halves' disagreement, relative to the size of the fit, at which it has converged.
TOLERANCE = 2e-4
# The log probability that a class with no training song starts from, and in effect keeps.
_ABSENT = -30.0
# Newton's steps up into the steep part of exp overshoot, so they are kept this short.
_MAX_RISE = 2.0
_MAX_NEWTON_STEPS = 30
# The stiffness is reviewed after 12, 24, 48, ... rounds: ever more rarely, so the fit converges.
_FIRST_REVIEW = 12
# A fit that is still running after this many rounds gets float64 and a longer memory.
_SLOW_ROUNDS = 96


class Fit(NamedTuple):
    """A batch of fits.

    Attributes:
        solution: The logits as a regression on the features, one target per labelling and class.
        converged: Whether each fit reached its optimum, shape (sets, labellings).
    """

    solution: Solution
    converged: NDArray[np.bool_]


class _Gear(NamedTuple):
    """What sets the pace of a fit, and not its answer."""

    stiffness: float  # How tightly the halves are tied. Best near the loss's curvature.
    dtype: Any
    memory: int


def solve(ridge: Ridge, labels: Array, classes: int, *, c: float, max_iterations: int) -> Fit:
    """Fit every labelling of every training set.

    Args:
        ridge: The training sets.
        labels: Class numbers on the ridge's backend, shape (sets, labellings, songs).
        classes: How many classes there are. Some may have no song.
        c: The inverse of the penalty.
        max_iterations: After how many rounds to give up, at least 1.
    """
    backend = ridge.backend
    if classes == 2:
        c /= 2  # By convention two classes share one weight vector, twice as long as either.
    # The mean of p (1 - p) falls from its value at even odds as the features grow stronger.
    even_odds = (classes - 1) / classes**2
    gear = _gear(ridge, c, even_odds / (1 + c * ridge.energy / 32), rounds=0)
    loss = _Loss(ridge, labels, classes)
    point = backend.array(loss.logits + loss.gradient() / even_odds, gear.dtype)
    mixer, solution, review, rounds = Mixer(backend, point, gear.memory), None, _FIRST_REVIEW, 0

    while True:
        rounds += 1
        settled = loss.pull(point, gear.stiffness)
        targets = 2 * loss.logits
        targets -= point
        rows = targets.reshape(len(targets), -1, targets.shape[-1])
        solution = ridge.solve(rows, c * gear.stiffness, solution)
        fitted = solution.fitted.reshape(targets.shape)
        gap, allowance = mixer.record(fitted, loss.logits), _allowance(backend, targets, fitted)
        converged = settled & (gap <= allowance)
        if converged.all() or rounds >= max_iterations:
            return Fit(solution, converged)
        point = mixer.advance(point)

        if rounds == review:
            review *= 2
            wanted = _gear(ridge, c, _revised(gear.stiffness, loss.curvature_since_mark()), rounds)
            # A change costs a factorisation, which a fit in its last rounds would not earn back.
            if wanted != gear and (rounds >= _SLOW_ROUNDS or np.any(gap > 30 * allowance)):
                point = loss.logits + (point - loss.logits) * (gear.stiffness / wanted.stiffness)
                gear, point = wanted, backend.array(point, wanted.dtype)
                mixer = Mixer(backend, point, gear.memory)
        if rounds == review // 2:
            loss.mark()


class _Loss:
    """The cross-entropy half, which keeps its last answer as the start of the next.

    Attributes:
        logits: That answer, with mean 0 over classes.
    """

    def __init__(self, ridge: Ridge, labels: Array, classes: int) -> None:
        self._backend = backend = ridge.backend
        present = ridge.present[:, None]
        truth = backend.one_hot(labels, classes) * present
        shares = truth.sum(axis=-1, keepdims=True) / present.sum(axis=-1, keepdims=True)
        # Padding is given even odds, for which logits of 0 are exact in both halves.
        even = (1 - present) / classes
        self._truth = truth + even
        p = (shares + math.exp(_ABSENT)) * present + even
        self._keep(backend.xp.log(p), p)
        self.mark()

    def pull(self, point: Array, stiffness: float) -> NDArray[np.bool_]:
        """Minimise `cross-entropy + stiffness * ||logits - point||² / 2` for each song.

        The condition is `p + stiffness * (log p + shift) = truth + stiffness * point`, with the
        shift that makes p sum to 1. Newton's method on log p usually needs a single step.

        Returns:
            Whether each fit's last step was small enough to leave no error of note.
        """
        xp = self._backend.xp
        log_p, p = (self._backend.array(state, point.dtype) for state in (self._log_p, self._p))
        for _ in range(_MAX_NEWTON_STEPS):
            step = point - log_p
            step *= stiffness
            step += self._truth - p
            slope = p + stiffness
            bend = p / slope  # The share of the slope that is not constant.
            excess = (bend * step).sum(axis=-2, keepdims=True) + (p.sum(axis=-2, keepdims=True) - 1)
            step -= excess / bend.sum(axis=-2, keepdims=True)
            step /= slope
            ceiling = xp.clip(log_p, math.log(stiffness) - _MAX_RISE / 2, -_MAX_RISE)
            ceiling += _MAX_RISE
            log_p = xp.minimum(log_p + step, ceiling, out=ceiling)
            p = xp.exp(log_p)
            # What a Newton step leaves undone is of second order.
            bend += p / slope
            bend *= step
            bend *= step
            error = self._backend.host(xp.amax(bend, axis=(-2, -1)))
            if error.max() < 1:
                break
        self._keep(log_p, p)
        return error < 0.01

    def gradient(self) -> Array:
        """Return the cross-entropy's gradient at the current answer."""
        return self._p - self._truth

    def mark(self) -> None:
        """Remember the current answer."""
        self._marked = self._p, self.logits

    def curvature_since_mark(self) -> float:
        """Return how far the probabilities have moved for each unit that the logits have."""
        p, logits = self._marked
        distance = self._backend.xp.linalg.vector_norm
        return float(distance(self._p - p) / (distance(self.logits - logits) + 1e-30))

    def _keep(self, log_p: Array, p: Array) -> None:
        self._log_p, self._p = log_p, p
        self.logits = log_p - log_p.mean(axis=-2, keepdims=True)


def _allowance(backend: Backend, targets: Array, fitted: Array) -> NDArray[np.floating]:
    """Return the squared gap between the halves that each fit may be left with."""
    xp, flat = backend.xp, (*targets.shape[:2], -1)
    targets, fitted = targets.reshape(flat), fitted.reshape(flat)
    pairs = (targets - fitted, fitted), (fitted, fitted), (targets, targets)
    # The first is the squared length of the weights, in the units of the gap.
    weights, logits, scale = backend.host(xp.stack([xp.linalg.vecdot(*pair) for pair in pairs]))
    rounding = 2 * float(xp.finfo(targets.dtype).eps)
    return TOLERANCE**2 * np.clip(weights, 0, 10 * logits) + rounding**2 * scale


def _revised(stiffness: float, curvature: float) -> float:
    """Move most of the way to the curvature, if that is worth a new factorisation.

    Moves are powers of two, so that batches share their factorisations.
    """
    octaves = math.log2(max(curvature / stiffness, 1e-9))
    return (
        stiffness if abs(octaves) < 2 else stiffness * 2.0 ** min(max(round(0.7 * octaves), -3), 3)
    )


def _gear(ridge: Ridge, c: float, stiffness: float, rounds: int) -> _Gear:
    """Use float32 while it resolves both the probabilities near 1 and the ridge's system."""
    xp, slow = ridge.backend.xp, rounds >= _SLOW_ROUNDS
    condition = stiffness * c * ridge.energy * ridge.present.shape[-1]
    single = stiffness > 2e-5 and condition < 5e4 and not slow
    return _Gear(stiffness, xp.float32 if single else xp.float64, 16 if slow else 6)
