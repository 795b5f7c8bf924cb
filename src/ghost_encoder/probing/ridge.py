"""Ridge regression on fixed rows, for many targets: the half of the solver that reads features.

A solve minimises `gain * ||X w + b - target||² + ||w||²`. The factorisation behind it depends on
the rows and not on the labels, so one serves every class, iteration and shuffle. Each class here
holds a stack of training sets, padded with empty rows to one size.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ghost_encoder.probing.backend import CPU, Array, Backend

# With more sparse rows than this, a songs x songs matrix is too large to be worth having.
MAX_SPARSE_GRAM_SONGS = 6000
# A term in more than this share of the songs is multiplied faster as a dense column.
_DENSE_TERM_SHARE = 0.04
_CACHED_RESULTS = 4
_MAX_CONJUGATE_STEPS = 200


class Solution(NamedTuple):
    """The regressions of many targets.

    Attributes:
        fitted: The values at the training songs, shape (sets, targets, songs).
        coefficients: In the `Ridge`'s own basis, shape (sets, targets, basis).
        intercepts: Shape (sets, targets, 1).
        gain: The gain that they were solved for.
    """

    fitted: Array
    coefficients: Array
    intercepts: Array
    gain: float


class Ridge(ABC):
    """Training rows, and the held-out rows that their fits will score.

    Attributes:
        backend: Where the arithmetic runs.
        present: 1 for a song and 0 for padding, shape (sets, 1, songs).
        energy: The mean squared length of a row.
    """

    def __init__(self, train: Sequence[Array], held: Sequence[Array], backend: Backend) -> None:
        self.backend = backend
        self._train, self._held = train, held
        sizes = [rows.shape[0] for rows in train]
        self.present = backend.stack([np.ones((1, size)) for size in sizes], backend.xp.float32)
        self.energy = float(sum((rows * rows).sum() for rows in train)) / sum(sizes)
        self._cache: dict[tuple[Any, ...], Any] = {}
        self._lock = RLock()

    @abstractmethod
    def solve(self, targets: Array, gain: float, start: Solution | None) -> Solution:
        """Regress targets of shape (sets, targets, songs). `start` solved similar ones."""

    @abstractmethod
    def predict(self, solution: Solution) -> Array:
        """Return the values at the held-out rows, shape (sets, targets, held-out songs)."""

    @abstractmethod
    def weights(self, solution: Solution) -> Array:
        """Return the weights of a stack of one set on the host, shape (targets, width)."""

    def _once(self, build: Callable[..., Any], *arguments: Any) -> Any:
        """Return `build(*arguments)`, computed by the first thread to ask and kept for a while."""
        key = (build.__name__, *arguments)
        with self._lock:
            value = self._cache.pop(key) if key in self._cache else build(*arguments)
            self._cache[key] = value
            if len(self._cache) > _CACHED_RESULTS:
                del self._cache[next(iter(self._cache))]
            return value


class GramRidge(Ridge):
    """For few songs: one product with a songs x songs matrix, and a coefficient per song."""

    def solve(self, targets: Array, gain: float, start: Solution | None) -> Solution:
        to_residuals, to_intercept = self._once(self._factor, gain, targets.dtype)
        residuals = targets @ to_residuals
        return Solution(targets - residuals, residuals, targets @ to_intercept, gain)

    def predict(self, solution: Solution) -> Array:
        _, across = self._once(self._grams, solution.fitted.dtype)
        return solution.gain * (solution.coefficients @ across) + solution.intercepts

    def weights(self, solution: Solution) -> Array:
        rows = self._train[0]
        rows = rows if sparse.issparse(rows) else self.backend.host(rows)
        return solution.gain * self.backend.host(solution.coefficients[0]).astype(float) @ rows

    def _grams(self, dtype: Any) -> tuple[Array, Array]:
        """Return the products of training rows with each other, and with held-out rows."""
        pairs = []
        for train, held in zip(self._train, self._held, strict=True):
            if sparse.issparse(train):
                pairs.append(_sparse_grams(train, held, double=dtype == self.backend.xp.float64))
            else:
                rows = self.backend.array(train, dtype)
                pairs.append((rows @ rows.T, rows @ self.backend.array(held, dtype).T))
        within, across = zip(*pairs, strict=True)
        return self.backend.stack(within, dtype), self.backend.stack(across, dtype)

    def _factor(self, gain: float, dtype: Any) -> tuple[Array, Array]:
        system = gain * self._once(self._grams, dtype)[0]
        self.backend.add_to_diagonal(system, 1)
        root = self.backend.inverse_root(system)
        inverse = root.mT @ root
        present = self.backend.array(self.present, dtype)
        # The free intercept is the mean of the targets, weighted by the inverse's column sums.
        sums = present @ inverse
        to_intercept = (sums / sums.sum(axis=-1, keepdims=True)).mT
        inverse -= to_intercept * sums
        return inverse, to_intercept


class FeatureRidge(Ridge):
    """For many dense songs: two products with the whitened rows, whose columns have mean 0."""

    def solve(self, targets: Array, gain: float, start: Solution | None) -> Solution:
        whitened, _, to_intercept = self._once(self._factor, gain, targets.dtype)
        coefficients = targets @ whitened
        return Solution(coefficients @ whitened.mT, coefficients, targets @ to_intercept, gain)

    def predict(self, solution: Solution) -> Array:
        held = self.backend.stack(self._held, solution.fitted.dtype)
        return self._unwhitened(solution) @ held.mT + solution.intercepts

    def weights(self, solution: Solution) -> Array:
        return self.backend.host(self._unwhitened(solution)[0])

    def _unwhitened(self, solution: Solution) -> Array:
        _, root, _ = self._once(self._factor, solution.gain, solution.fitted.dtype)
        return solution.coefficients[..., :-1] @ root

    def _scatter(self, dtype: Any) -> Array:
        rows = self.backend.stack(self._train, dtype)
        return rows.mT @ rows

    def _factor(self, gain: float, dtype: Any) -> tuple[Array, Array, Array]:
        system = gain * self._once(self._scatter, dtype)
        self.backend.add_to_diagonal(system, 1)
        root = gain**0.5 * self.backend.inverse_root(system)
        present = self.backend.array(self.present, dtype).mT
        songs = present.sum(axis=1, keepdims=True)
        # The last column, constant and of unit length, carries the intercept.
        columns = [self.backend.stack(self._train, dtype) @ root.mT, present / songs**0.5]
        return self.backend.xp.concatenate(columns, axis=-1), root, present / songs


class SparseRidge(Ridge):
    """For many sparse songs: conjugate gradients on one set, on the CPU, with nothing factored."""

    def solve(self, targets: Array, gain: float, start: Solution | None) -> Solution:
        rows, goal = self._train[0], np.ascontiguousarray(targets[0].T)
        weights = np.zeros((rows.shape[1], goal.shape[1]), goal.dtype)
        if start is not None:
            weights += start.coefficients[0].T
        values = rows @ weights
        downhill = gain * (rows.T @ _centred(goal - values)) - weights
        direction, size = downhill, _column_dots(downhill, downhill)
        # The caller's targets settle, so a fixed gain on each start converges along with them.
        enough = size.sum() / 1000
        for _ in range(_MAX_CONJUGATE_STEPS):
            if size.sum() <= enough:
                break
            moved = rows @ direction
            response = gain * (rows.T @ _centred(moved)) + direction
            length = _ratio(size, _column_dots(direction, response))
            weights += length * direction
            values += length * moved
            downhill = downhill - length * response
            previous, size = size, _column_dots(downhill, downhill)
            direction = downhill + _ratio(size, previous) * direction
        intercepts = (goal - values).mean(axis=0, dtype=np.float64).astype(goal.dtype)
        fitted = np.ascontiguousarray((values + intercepts).T)
        return Solution(fitted[None], weights.T[None], intercepts[None, :, None], gain)

    def predict(self, solution: Solution) -> Array:
        return (self.weights(solution) @ self._held[0].T)[None] + solution.intercepts

    def weights(self, solution: Solution) -> Array:
        return solution.coefficients[0]


def make_ridge(train: Sequence[Array], held: Sequence[Array], backend: Backend) -> Ridge:
    """Choose the cheapest form. Dense training columns must have mean 0."""
    songs, width = train[0].shape
    if not sparse.issparse(train[0]):
        return (GramRidge if songs <= 2 * width else FeatureRidge)(train, held, backend)
    if songs > MAX_SPARSE_GRAM_SONGS and len(train) == 1:
        return SparseRidge(train, held, CPU)
    return GramRidge(train, held, backend)


def _sparse_grams(train: Array, held: Array, *, double: bool) -> tuple[Array, Array]:
    songs = train.shape[0]
    rows = sparse.vstack([train, held], format="csr", dtype=np.float64 if double else np.float32)
    common = np.bincount(train.indices, minlength=train.shape[1]) > _DENSE_TERM_SHARE * songs
    dense, rare = rows[:, np.flatnonzero(common)].toarray(), rows[:, np.flatnonzero(~common)]
    products = (rare @ rare[:songs].T).toarray()
    products[:songs] += dense[:songs] @ dense[:songs].T
    products[songs:] += dense[songs:] @ dense[:songs].T
    return products[:songs], products[songs:].T


def _centred(columns: Array) -> Array:
    return columns - columns.mean(axis=0)


def _column_dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
