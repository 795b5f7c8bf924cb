"""Fit many labellings on many splits of one site, in batches that suit the device."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from ghost_encoder.probing.backend import Array
from ghost_encoder.probing.inputs import Floats, Integers
from ghost_encoder.probing.preparation import Preparer
from ghost_encoder.probing.ridge import Ridge, make_ridge
from ghost_encoder.probing.solver import solve

# How many numbers the threads' prepared splits may hold together. Each is copied several times.
_THREADS_CELLS = 60_000_000


class Split(NamedTuple):
    """The songs to fit on, and those to score."""

    train: Integers
    held: Integers


class Scores(NamedTuple):
    """What a batch of labellings scored on one split.

    Attributes:
        split: The split's position.
        labellings: The labellings' positions.
        predicted: Class numbers, shape (labellings, held-out songs).
        losses: Negative log probabilities of the labels, of the same shape.
        log_probabilities: Shape (held-out songs, classes), if there is one labelling in all.
        converged: Whether each fit reached its optimum, shape (labellings,).
    """

    split: int
    labellings: slice
    predicted: Integers
    losses: Floats
    log_probabilities: Floats | None
    converged: Array


def score_splits(
    preparer: Preparer,
    labellings: Integers,
    splits: Sequence[Split],
    *,
    classes: int,
    c: float,
    max_iterations: int,
) -> Iterator[Scores]:
    """Fit each labelling, a row of class numbers, on each split, and yield the held-out scores."""
    count, songs = labellings.shape
    budget, cells = preparer.backend.batch_cells, preparer.cells + songs * classes
    # Small splits are solved together, so that each array operation has enough to do.
    together = min(max(budget // cells, 1), len(splits))
    size = max(budget // (together * songs * classes), 1)

    def tasks() -> Iterator[tuple["_Stack", slice]]:
        for first in range(0, len(splits), together):
            stack = _Stack(preparer, splits[first : first + together], first)
            for start in range(0, count, size):
                yield stack, slice(start, start + size)

    def run(task: tuple[_Stack, slice]) -> list[Scores]:
        stack, batch = task
        return stack.score(labellings, batch, classes, c, max_iterations)

    jobs = -(-len(splits) // together) * -(-count // size)
    threads = min(jobs, _THREADS_CELLS // cells) if preparer.backend.xp is np else 1
    with _mapper(threads, small=cells < budget) as mapped:
        for scores in mapped(run, tasks()):
            yield from scores


class _Stack:
    """Splits that are solved together. They are prepared when the first batch needs them."""

    def __init__(self, preparer: Preparer, splits: Sequence[Split], first: int) -> None:
        self._preparer, self._splits, self._first = preparer, splits, first
        self._ridge: Ridge | None = None
        self._lock = Lock()

    def score(
        self, labellings: Integers, batch: slice, classes: int, c: float, max_iterations: int
    ) -> list[Scores]:
        with self._lock:
            if self._ridge is None:
                prepared = [self._preparer(*split) for split in self._splits]
                train, held = [p.train for p in prepared], [p.held for p in prepared]
                self._ridge = make_ridge(train, held, self._preparer.backend)
        ridge, backend, xp = self._ridge, self._ridge.backend, self._ridge.backend.xp
        train_labels, held_labels = (
            backend.stack([labellings[batch, songs] for songs in side], xp.int64)
            for side in zip(*self._splits, strict=True)
        )
        fit = solve(ridge, train_labels, classes, c=c, max_iterations=max_iterations)

        logits = ridge.predict(fit.solution).reshape(*fit.converged.shape, classes, -1)
        logits -= xp.amax(logits, axis=2, keepdims=True)
        logits -= xp.log(xp.exp(logits).sum(axis=2, keepdims=True))
        predicted = backend.host(logits.argmax(axis=2))
        losses = backend.host(-(logits * backend.one_hot(held_labels, classes)).sum(axis=2))
        whole = backend.host(logits[:, 0]) if len(labellings) == 1 else None
        return [
            Scores(
                self._first + index,
                batch,
                predicted[index, :, : len(held)],
                losses[index, :, : len(held)],
                None if whole is None else whole[index, :, : len(held)].T,
                fit.converged[index],
            )
            for index, (_, held) in enumerate(self._splits)
        ]


@contextmanager
def _mapper(threads: int, *, small: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that gives BLAS's cores to whole tasks, so element-wise work gets them too."""
    cores = max((library["num_threads"] for library in _blas().info()), default=1)
    # BLAS runs one threaded product at a time, so it gets all the cores or one in each task.
    threads = min(threads, cores) if 4 * threads > cores else 1
    with _blas().limit(limits=1 if small or threads > 1 else cores):
        if threads == 1:
            yield map
            return
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
