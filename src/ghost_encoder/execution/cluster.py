"""Spreads tasks over the GPUs, or else the CPUs, of a Ray cluster.

Each Ray task runs the local `Worker` on a few batches, so all nodes must see the project at the
same path. A task whose worker dies is run again elsewhere.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Job, Outcome, Task
from ghost_encoder.execution.local import Worker
from ghost_encoder.fingerprint import PACKAGE
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store

_MAX_BATCHES_PER_TASK = 8
_RETRIES = 5
# Lives in each Ray worker process, which ends with the job that started it.
_worker: Worker | None = None


@contextmanager
def private_ray() -> Iterator[Any]:
    """Yield the `ray` module, such that a cluster started in this block stays on this machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if "RAY_ADDRESS" not in os.environ:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Use loopback, on Linux too.
    try:
        import ray
    except ImportError as error:
        raise GhostError(
            'runtime.executor is ray, but Ray is not installed. Run `pip install "ray>=2.50"`.'
        ) from error
    # Even with the dashboard and usage statistics off, this process would start and query the
    # clouds' metadata services. Tasks do not need it.
    with patch("ray._private.node.Node.start_api_server"):
        yield ray


def run_on_ray(
    job: Job, tasks: list[Task], store: Store, runtime: Runtime, batch_size: int
) -> Iterator[Outcome]:
    """Use the cluster at `RAY_ADDRESS` or, without one, start Ray on this machine."""
    address = os.environ.get("RAY_ADDRESS", "local")
    environment = {"env_vars": {"PYTHONPATH": _python_path()}}
    with private_ray() as ray, ray.init(address, include_dashboard=False, runtime_env=environment):
        available = ray.cluster_resources()
        on_gpus = runtime.device != "cpu" and "GPU" in available
        if runtime.device.startswith("cuda") and not on_gpus:
            raise GhostError("runtime.device is cuda, but the Ray cluster has no GPU.")
        slots = int(available["GPU" if on_gpus else "CPU"])
        # Ray would otherwise end a GPU worker, and drop its model, after each task.
        remote = ray.remote(num_gpus=int(on_gpus), max_calls=0, max_retries=_RETRIES)(_run_share)
        device = "cuda" if on_gpus else "cpu"
        size = batch_size * min(
            max(len(tasks) // (4 * slots * batch_size), 1), _MAX_BATCHES_PER_TASK
        )
        pending = [
            remote.remote(
                job, tasks[i : i + size], store, device, batch_size, runtime.workers, Path.cwd()
            )
            for i in range(0, len(tasks), size)
        ]
        while pending:
            (finished,), pending = ray.wait(pending)
            try:
                yield ray.get(finished)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
            except ray.exceptions.RayError as error:
                raise GhostError(
                    f"Ray lost a task {_RETRIES + 1} times ({type(error).__name__}). "
                    "Check the nodes' memory and run again; finished songs are kept."
                ) from error


def _python_path() -> str:
    """Workers import the very code that keyed the tasks."""
    return os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))


def _run_share(
    job: Job,
    tasks: list[Task],
    store: Store,
    device: str,
    batch_size: int,
    threads: int,
    project: Path,
) -> Outcome:
    global _worker
    if _worker is None:
        os.chdir(project)
        _worker = Worker(job, store, device, batch_size, threads)
    # A worker that died may have finished some of these.
    outcome = Outcome(entries=store.find((task.key for task in tasks), job.suffixes))
    for part in _worker.run([task for task in tasks if task.key not in outcome.entries]):
        outcome.merge(part)
    return outcome
