"""Runs tasks in this process: read ahead, compute in batches, write behind."""

import gc
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Failure, Job, Outcome, Task
from ghost_encoder.store import Store


class Worker:
    """A job with its model loaded, and the largest batch that has not run out of memory."""

    def __init__(self, job: Job, store: Store, device: str, batch_size: int, threads: int) -> None:
        self.job, self.store, self.batch_size, self.threads = job, store, batch_size, threads
        gc.collect()  # An earlier job's model may still hold memory through a reference cycle.
        self.model = job.load(device)

    def run(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        """Yield each task's outcome once it is in the store."""
        waiting = iter(tasks)
        reads: deque[tuple[Task, Future]] = deque()
        writes: list[Future[Outcome]] = []
        with ThreadPoolExecutor(self.threads) as readers, ThreadPoolExecutor(self.threads) as pool:
            while True:
                for task in islice(waiting, max(2 * self.batch_size - len(reads), 0)):
                    reads.append((task, readers.submit(self.job.read, task.item)))
                if not reads:
                    break
                batch = []
                for task, read in [reads.popleft() for _ in range(len(reads))[: self.batch_size]]:
                    try:
                        batch.append((task, read.result()))
                    except Exception as error:
                        yield _failed(task, error)
                results = list(self._compute(batch))
                # At most one batch waits to be written, which bounds memory and what a kill loses.
                yield from (write.result() for write in writes)
                writes = [pool.submit(self._write, task, result) for task, result in results]
            yield from (write.result() for write in writes)

    def _compute(self, batch: list[tuple[Task, Any]]) -> Iterator[tuple[Task, Any]]:
        """Yield each task with its result or error, halving batches that fail."""
        import torch

        size = self.batch_size
        while batch:
            tasks, inputs = zip(*batch[:size], strict=True)
            try:
                results = self.job.compute(self.model, list(inputs))
            except torch.OutOfMemoryError:
                if len(tasks) == 1:
                    raise GhostError(
                        f"The GPU has too little memory for one song ({tasks[0].label}). "
                        "Free it or use a larger one; finished songs are kept."
                    ) from None
                size = self.batch_size = len(tasks) // 2
                print(f"Out of GPU memory: batches now hold {size}.", file=sys.stderr)
                continue
            except Exception as error:
                if len(tasks) > 1:
                    size = len(tasks) // 2
                    continue
                results = [error]
            yield from zip(tasks, results, strict=True)
            batch = batch[len(tasks) :]

    def _write(self, task: Task, result: Any) -> Outcome:
        if isinstance(result, Exception):
            return _failed(task, result)
        try:
            contents = self.job.encode(result)
        except Exception as error:
            return _failed(task, error)
        # A full disk is no fault of this song: it stops the run.
        return Outcome(entries={task.key: self.store.put(task.key, contents)})


def _failed(task: Task, error: Exception) -> Outcome:
    reason = str(error) if isinstance(error, GhostError) else f"{type(error).__name__}: {error}"
    return Outcome(failures={task.key: Failure(task.label, reason)})
