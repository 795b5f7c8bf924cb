"""Runs whatever part of a job the store does not hold yet."""

import sys
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Job, Outcome, Task
from ghost_encoder.execution.local import Worker
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store

_HOPELESS = 16


def run_job(
    job: Job,
    tasks: Iterable[Task],
    store: Store,
    runtime: Runtime,
    *,
    batch_size: int | None = None,
) -> Outcome:
    """Compute the missing tasks in the given order, once for each key."""
    unique = {task.key: task for task in tasks}
    outcome = Outcome(entries=store.find(unique, job.suffixes))
    missing = [task for key, task in unique.items() if key not in outcome.entries]
    print(
        f"{job.description}: {len(missing)} to compute, {len(outcome.entries)} in the store",
        file=sys.stderr,
    )
    if missing:
        with tqdm(total=len(missing), desc=job.description, unit="song", mininterval=1) as progress:
            for part in _execute(job, missing, store, runtime, batch_size or runtime.batch_size):
                outcome.merge(part)
                for failure in part.failures.values():
                    progress.write(f"Failed: {failure.label}: {failure.reason}", file=sys.stderr)
                if len(outcome.failures) >= _HOPELESS and not outcome.entries:
                    raise GhostError(
                        f"The first {_HOPELESS} songs all failed, so the cause is hardly theirs. "
                        "Their errors are above; `ghost doctor` checks the models and the machine."
                    )
                progress.update(len(part.entries) + len(part.failures))
    return outcome


def _execute(
    job: Job, tasks: list[Task], store: Store, runtime: Runtime, batch_size: int
) -> Iterator[Outcome]:
    if runtime.executor == "ray":
        from ghost_encoder.execution.cluster import run_on_ray

        return run_on_ray(job, tasks, store, runtime, batch_size)
    return Worker(job, store, runtime.resolve_device(), batch_size, runtime.workers).run(tasks)
