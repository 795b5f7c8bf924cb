"""Does a generated song lead CLEWS to its original recording? (RQ5)"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_encoder.audio.clews_job import NAME, ClewsJob
from ghost_encoder.audio.distances import song_distances
from ghost_encoder.audio.listening import Heard
from ghost_encoder.checkpoints import provenance
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store, publish
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.listening.ranks import (
    ALL_GENRES,
    SCOPES,
    against_chance,
    cot_against_nocot,
    paired_curves,
    rank_originals,
    retrieval_curves,
)
from ghost_encoder.study.listening.song_audio import ORIGINAL, SOURCES, SongAudio, listen_to_songs

RANK_COLUMNS = {
    "id": "str",
    "condition": "str",
    **{column: "int64" for columns in SCOPES.values() for column in columns},
    "distance": "float32",
    "nearest": "str",
    "generated_audio": "str",
    "original_audio": "str",
}
# The scopes within a genre or an artist have few candidates, and only their first Ks are headlines.
_HEADLINE_KS = {"overall": None, "genre": 3, "artist": 2}


@dataclass(frozen=True)
class Retrieval:
    """Ranks by song and condition, the two tables of `study.ranks`, and headline metrics."""

    audio: SongAudio
    ranks: pd.DataFrame
    curves: pd.DataFrame
    paired: pd.DataFrame
    metrics: dict[str, Any]


def retrieve(
    audio: SongAudio, job: ClewsJob, store: Store, runtime: Runtime, *, publish_to: Path
) -> Retrieval:
    """Rank all usable originals for every generated song that has one."""
    listened = listen_to_songs(job, _comparable(audio), store, runtime)
    publish(listened.all_entries, publish_to)
    audio = audio.without(listened.problems)
    paths = _comparable(audio).paths

    def shingles(source: str) -> list[np.ndarray]:
        return [Heard.read(listened.entries[source, song]).vectors[NAME] for song in paths[source]]

    originals, candidates = paths[ORIGINAL], shingles(ORIGINAL)
    tables = [pd.DataFrame(columns=list(RANK_COLUMNS))]
    for condition in CONDITIONS:
        if queries := paths[condition]:
            distances = song_distances(
                shingles(condition),
                candidates,
                job.settings.reduction,
                device=runtime.resolve_device(),
            )
            table = rank_originals(distances, list(queries), audio.songs.loc[list(originals)])
            table["condition"] = condition
            table["generated_audio"] = [path.as_posix() for path in queries.values()]
            table["original_audio"] = [originals[song].as_posix() for song in queries]
            tables.append(table)
    ranks = pd.concat(tables, ignore_index=True).astype(RANK_COLUMNS)

    labelled = ranks.join(audio.songs["genre"], on="id")
    curves = retrieval_curves(labelled, job.settings.ks)
    metrics = {
        **provenance(audio.models | listened.models if len(ranks) else {}),
        **_headlines(ranks, curves, audio.skipped),
        "recordings": audio.recording_counts(),
    }
    return Retrieval(audio, ranks, curves, paired_curves(labelled, job.settings.ks), metrics)


def _comparable(audio: SongAudio) -> SongAudio:
    """Keep the generated songs that have an original, and the originals if there are any such."""
    originals = audio.paths[ORIGINAL]
    paths = {
        source: {song: path for song, path in audio.paths[source].items() if song in originals}
        for source in SOURCES
    }
    if not any(paths[condition] for condition in CONDITIONS):
        paths[ORIGINAL] = {}
    return replace(audio, paths=paths)


def _headlines(
    ranks: pd.DataFrame, curves: pd.DataFrame, skipped: dict[str, str]
) -> dict[str, Any]:
    if ranks.empty:
        return {"skipped": skipped.get(ORIGINAL, "No song was generated.")}
    pooled = curves[curves["genre"] == ALL_GENRES].set_index("k")
    metrics: dict[str, Any] = {}
    for condition in CONDITIONS:
        songs = ranks[ranks["condition"] == condition]
        if songs.empty:
            metrics[condition] = {"skipped": skipped.get(condition, "No song has a recording.")}
            continue
        metrics[condition] = {"songs": len(songs)}
        for scope, count in _HEADLINE_KS.items():
            wanted = (pooled["condition"] == condition) & (pooled["scope"] == scope)
            curve = pooled[wanted].iloc[:count]
            metrics[condition][scope] = {
                **{
                    f"{column}_at_{k}": round(float(value), 6)
                    for k, row in curve[["retrieval", "chance"]].iterrows()
                    for column, value in row.items()
                },
                **_rounded(against_chance(songs, scope)),
            }
    if set(ranks["condition"]) == set(CONDITIONS):
        metrics["cot_vs_nocot"] = {s: _rounded(cot_against_nocot(ranks, s)) for s in SCOPES}
    return metrics


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: float(f"{value:.4g}") for name, value in values.items()}
