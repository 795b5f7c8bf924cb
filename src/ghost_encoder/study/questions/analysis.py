"""The whole `probe` stage: from labels and sites to metrics, tables and predictions."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_encoder.checkpoints import provenance
from ghost_encoder.files import write_json, write_records, write_table
from ghost_encoder.sites import Sites
from ghost_encoder.store import Store, content_key
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.headlines import headlines
from ghost_encoder.study.questions.imitation import replication_table, transfer_tables
from ghost_encoder.study.questions.measurements import Measurements
from ghost_encoder.study.questions.permutation_tests import (
    artist_table,
    null_table,
    significance_table,
)
from ghost_encoder.study.questions.plan import plan_study
from ghost_encoder.study.questions.scores import (
    collect_scores,
    comparison_table,
    prediction_table,
    site_table,
)
from ghost_encoder.study.settings import ProbeSettings
from ghost_encoder.study.site_names import (
    DIT_STATE_PATTERN,
    HASHES_FILE,
    PREDICTIONS_FILE,
    SONGS_FILE,
)


@dataclass(frozen=True)
class Findings:
    """What a study found. docs/methods.md lists the tables and their columns.

    Attributes:
        metrics: The headline figures, nested.
        tables: The long tables, by name.
        songs: The labels table with each song's fold.
        predictions: Every probe's out-of-fold prediction for every song.
        hashes: Of the content of the labels and of the features.
    """

    metrics: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    songs: pd.DataFrame
    predictions: pd.DataFrame
    hashes: dict[str, str]

    def write(self, metrics: Path, plots: Path, data: Path) -> None:
        """Write the metrics to a file, and the small and the bulky tables to two folders."""
        write_json(metrics, self.metrics)
        for name, table in self.tables.items():
            write_records(plots / f"{name}.json", table)
        write_table(data / SONGS_FILE, self.songs)
        write_table(data / PREDICTIONS_FILE, self.predictions)
        write_json(data / HASHES_FILE, self.hashes)


def analyse(
    labels: pd.DataFrame,
    sites: Sites,
    ranks: pd.DataFrame,
    settings: ProbeSettings,
    store: Store,
    *,
    device: str = "cpu",
) -> Findings:
    """Answer the research questions as far as the sites allow, and say what was skipped.

    Args:
        labels: A row for each song, with `id`, `artist`, `genre` and `group`.
        sites: The features. Only the lyric encoder's output must be among them.
        ranks: CLEWS's `rank` of each song's original, by `id` and `condition`. May be empty.
        settings: The folds, the penalty and the tests.
        store: Keeps each probe and each chunk of shuffles, so that a stopped run resumes.
        device: The torch device of the solver.
    """
    corpus = Cohort.of(labels, settings)
    plan = plan_study(corpus, sites, settings)
    measurements = Measurements([*plan.probes.values(), *plan.nulls.values()], sites, store, device)
    scores = collect_scores(plan, measurements)
    transfer = transfer_tables(plan, sites, settings, device)
    predictions = pd.concat([prediction_table(scores), transfer.predictions], ignore_index=True)
    tables = {
        **_split_sites(site_table(scores)),
        "comparisons": comparison_table(scores),
        "tests": significance_table(plan, measurements, scores),
        "nulls": null_table(plan, measurements),
        "artists": artist_table(plan, measurements, scores),
        "transfer": transfer.tests,
        "transfer_artists": transfer.artists,
        "replication": replication_table(predictions, ranks, corpus, settings.seed),
    }
    skipped = _skipped_parts(sites.skipped | plan.skipped, tables)
    tables["skipped"] = pd.DataFrame(skipped.items(), columns=["part", "reason"])
    metrics = headlines(scores, tables, skipped) | provenance(sites.models)
    if not metrics["converged"]:
        print(
            "warning: Some fits did not converge, and the tables mark them. Lower probe.c.",
            file=sys.stderr,
        )
    hashes = {
        "labels": content_key(labels.to_dict("list")),
        "features": content_key(measurements.digests),
    }
    return Findings(metrics, tables, labels.assign(fold=corpus.fold), predictions, hashes)


def _split_sites(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Give the DiT's many states a table of their own, and the encoder's layers one to plot."""
    state = (
        table["site"].str.extract(DIT_STATE_PATTERN).dropna().astype({"layer": int, "step": int})
    )
    layer = table["site"].str.extract(r"^nocot/lyric_layer/(?P<layer>\d+)$").dropna().astype(int)
    return {
        "sites": table.drop(state.index),
        "dit_states": state.join(
            table.drop(columns=["site", "genre", "target", "chance", "songs"])
        ),
        "layers": layer.join(table[["accuracy", "low", "high", "converged"]]).sort_values("layer"),
    }


def _skipped_parts(absent: dict[str, str], tables: dict[str, pd.DataFrame]) -> dict[str, str]:
    """Add to the absent sites the analyses that needed them, each with the sites' reason."""
    probed = tables["sites"]["site"]

    def why(*prefixes: str) -> str | None:
        for prefix in prefixes:
            if not probed.str.startswith(prefix).any():
                related = (
                    r for p, r in absent.items() if prefix.startswith(p) or p.startswith(prefix)
                )
                return next(related, f"The features have no {prefix} sites.")
        return None

    parts = {f"rq4/{domain}": why(f"audio/{domain}") for domain in (*CONDITIONS, "original")}
    parts["rq5"] = why("cot")
    for condition in CONDITIONS:
        parts[f"transfer/{condition}"] = why(f"audio/{condition}", "audio/original")
    if tables["replication"].empty:
        parts["replication"] = "It needs CLEWS's ranks, from generated audio and recordings."
    return absent | {part: reason for part, reason in parts.items() if reason}
