"""Turns the songs of a table into tasks, for the jobs that read lyrics."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ghost_encoder.execution.job import Job, Task
from ghost_encoder.execution.run import run_job
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Entry, Store, content_key


def run_on_songs(
    job: Job,
    songs: pd.DataFrame,
    work: Mapping[str, tuple[str, Any]],
    runtime: Runtime,
    *,
    batch_size: int | None = None,
) -> dict[str, Entry]:
    """Run a job on each song id's (store key, item), and give the entries by id, in table order.

    The longest lyrics go first: batches then need little padding, and memory runs out early if
    it ever does.
    """
    longest_first = songs.sort_values("lyrics", key=lambda s: -s.str.len(), kind="stable")
    tasks = [
        Task(work[song][0], f"{artist} - {title}", work[song][1])
        for song, artist, title in longest_first[["id", "artist", "title"]].to_numpy()
    ]
    entries = run_job(job, tasks, Store.of_project(), runtime, batch_size=batch_size).complete()
    return {song: entries[work[song][0]] for song in songs["id"]}


def song_seed(seed: int, lyrics: str) -> int:
    """A 60-bit seed that depends on a song's words alone, never on its artist or its row."""
    return int(content_key(seed, lyrics)[:15], 16)
