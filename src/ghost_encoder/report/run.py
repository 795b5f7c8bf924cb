"""The results of one run, as the earlier stages left them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ghost_encoder import layout
from ghost_encoder.files import file_digest, read_json, read_records, read_table
from ghost_encoder.params import Params
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.site_names import HASHES_FILE, PREDICTIONS_FILE, SONGS_FILE

Row = Any
"""A table's record, with its columns as attributes."""

_TABLES = {
    "probe": (
        "sites",
        "layers",
        "dit_states",
        "comparisons",
        "tests",
        "nulls",
        "artists",
        "transfer",
        "transfer_artists",
        "replication",
        "skipped",
    ),
    "clews": ("retrieval", "paired"),
    "intervene": ("arms",),
}


@dataclass(frozen=True)
class Run:
    """Everything that the report shows. None of it is lyrics or audio.

    Attributes:
        metrics: The metrics of `probe`, `clews` and `intervene`, by stage.
        tables: Their plot tables by name, and CLEWS's `ranks`. A skipped table is empty.
        songs: `id, artist, genre, title` for each song.
        hashes: Of the data behind the results, by what it is.
    """

    params: Params
    metrics: dict[str, dict[str, Any]]
    tables: dict[str, pd.DataFrame]
    songs: pd.DataFrame
    hashes: dict[str, str]

    @classmethod
    def read(cls, root: Path, params: Params) -> Self:
        metrics = {stage: read_json(root / layout.METRICS / f"{stage}.json") for stage in _TABLES}
        tables = {
            name: read_records(root / layout.PLOTS / stage / f"{name}.json")
            for stage, names in _TABLES.items()
            for name in names
        }
        probes, ranks = root / layout.PROBES, root / layout.RETRIEVAL / "ranks.parquet"
        hashes = read_json(probes / HASHES_FILE) | {
            "predictions": file_digest(probes / PREDICTIONS_FILE),
            "CLEWS ranks": file_digest(ranks),
        }
        songs = read_table(probes / SONGS_FILE)
        return cls(params, metrics, tables | {"ranks": read_table(ranks)}, songs, hashes)

    def select(self, table: str, **where: object) -> pd.DataFrame:
        """The part of a table whose columns have these values."""
        part = self.tables[table]
        for column, value in where.items():
            part = part if part.empty else part[part[column] == value]
        return part

    def rows(self, table: str, **where: object) -> list[Row]:
        return list(self.select(table, **where).itertuples(index=False))

    def row(self, table: str, **where: object) -> Row | None:
        return next(iter(self.rows(table, **where)), None)

    def site(self, site: str, genre: str = "", target: str = "artist") -> Row | None:
        """A probe's accuracy, `low`, `high` and `chance`, among one genre's songs or all."""
        return self.row("sites", site=site, genre=genre, target=target)

    def comparison(self, site: str, baseline: str, genre: str = "") -> Row | None:
        return self.row("comparisons", site=site, baseline=baseline, genre=genre)

    def why_skipped(self, *parts: str) -> str:
        """The reasons why these parts of the probe stage did not run, as sentences."""
        reasons = (row.reason for part in parts for row in self.rows("skipped", part=part))
        return " ".join(dict.fromkeys(map(sentence, reasons)))

    @property
    def alpha(self) -> float:
        return self.params.probe.alpha

    @property
    def chance(self) -> float:
        return self.metrics["probe"]["chance"]

    @property
    def best_baseline(self) -> str | None:
        return self.metrics["probe"]["rq1"].get("best_baseline")

    @property
    def genres(self) -> list[str]:
        """The genres inside which artists were probed."""
        return sorted(set(self.tables["sites"]["genre"]) - {""})

    @property
    def conditions(self) -> list[str]:
        """The conditions that have DiT states, and so generated audio."""
        return [name for name in CONDITIONS if self.rows("dit_states", condition=name)]

    @property
    def identity_measures(self) -> tuple[str, str]:
        """The intervention's measures of whose the audio is: its own artist's, or the target's."""
        if any(row.measure.startswith("transfer/") for row in self.rows("arms")):
            return "transfer", "taken_for_target"
        return "probe", "probe_takes_for_target"

    @property
    def models(self) -> dict[str, str]:
        """`name@revision` by role."""
        return {k: v for stage in self.metrics.values() for k, v in stage.get("models", {}).items()}

    @property
    def warnings(self) -> list[str]:
        """What must be said wherever a result is shown."""
        notices = {stage["notice"] for stage in self.metrics.values() if "notice" in stage}
        converged = all(stage.get("converged", True) for stage in self.metrics.values())
        return sorted(notices) + ([] if converged else ["Some fits did not converge."])


def sentence(reason: str) -> str:
    """End a stage's reason with a full stop. Its first word may be a parameter, so it stays."""
    return reason.rstrip(".") + "."
