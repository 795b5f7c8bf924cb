"""CLAP and MuQ-MuLan vectors of generated and original audio, as sites (RQ4)."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_encoder.audio.embed_job import EMBEDDERS, EmbedJob
from ghost_encoder.audio.listening import Heard
from ghost_encoder.checkpoints import provenance
from ghost_encoder.files import write_table
from ghost_encoder.settings import Runtime
from ghost_encoder.sites import SiteWriter
from ghost_encoder.store import Store, publish
from ghost_encoder.study.listening.song_audio import Name, SongAudio, listen, listen_to_songs

MEASURES_TABLE = "audio.parquet"


def embed_files(
    paths: Mapping[Name, Path],
    job: EmbedJob,
    store: Store,
    runtime: Runtime,
    *,
    publish_to: Path | None = None,
) -> dict[str, np.ndarray]:
    """For each embedder, an array shaped (files, width) in the order of `paths`.

    Args:
        publish_to: A stage's output folder, into which the store's entries are linked.

    Raises:
        GhostError: If any file is unusable.
    """
    listened = listen(job, paths, store, runtime)
    if publish_to:
        publish(listened.all_entries, publish_to)
    return _by_embedder([Heard.read(entry) for entry in listened.entries.values()])


def embed_songs(
    audio: SongAudio,
    job: EmbedJob,
    store: Store,
    runtime: Runtime,
    *,
    folder: Path,
    publish_to: Path,
) -> dict[str, Any]:
    """Write the sites `audio/<source>/<embedder>` and two tables to `folder`. Returns metrics."""
    listened = listen_to_songs(job, audio, store, runtime)
    audio = audio.without(listened.problems)
    publish(listened.all_entries, publish_to)
    writer = SiteWriter(folder)
    writer.models = audio.models | listened.models
    metrics: dict[str, Any] = {}
    measures = []
    for source, paths in audio.paths.items():
        if not paths:
            writer.skipped[f"audio/{source}"] = audio.skipped[source]
            metrics[source] = {"skipped": audio.skipped[source]}
            continue
        heard = {song: Heard.read(listened.entries[source, song]) for song in paths}
        for embedder, vectors in _by_embedder(list(heard.values())).items():
            writer.add(f"audio/{source}/{embedder}", list(heard), vectors)
        measures += [(song, source, h.seconds, h.level_db) for song, h in heard.items()]
        metrics[source] = {
            "songs": len(heard),
            "median_seconds": round(float(np.median([h.seconds for h in heard.values()])), 1),
            "median_level_db": round(float(np.median([h.level_db for h in heard.values()])), 1),
        }
    writer.finish()
    columns = ["id", "source", "seconds", "level_db"]
    write_table(folder / MEASURES_TABLE, pd.DataFrame(measures, columns=columns))
    audio.write_problems(folder)
    return {**provenance(writer.models), **metrics, "recordings": audio.recording_counts()}


def _by_embedder(heard: list[Heard]) -> dict[str, np.ndarray]:
    return {name: np.array([song.vectors[name] for song in heard]) for name in EMBEDDERS}
