"""The few scalars of `metrics/probe.json`, each a column of `dvc exp show`."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ghost_encoder.probing import chance_level
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.questions.plan import FREE, WITHIN_GENRE, Probe
from ghost_encoder.study.questions.scores import Scores, best_baseline
from ghost_encoder.study.site_names import (
    CAPTION_TFIDF,
    EMBEDDERS,
    ENCODER,
    PAPER_TFIDF,
    TOKEN_EMBEDDINGS,
)

_ACCURACIES = {
    "rq1/lyric_encoder": Probe(ENCODER),
    "rq1/tfidf": Probe(PAPER_TFIDF),
    "rq1/token_embeddings": Probe(TOKEN_EMBEDDINGS),
    "rq1/genre": Probe(ENCODER, target="genre"),
    "rq3/kv": Probe("nocot/kv"),
    **{
        f"rq4/{domain}/{embedder}": Probe(f"audio/{domain}/{embedder}")
        for domain, embedder in product((*CONDITIONS, "original"), EMBEDDERS)
    },
    **{f"rq5/{site}": Probe(f"cot/{site}") for site in ("text", "merged", "merged_lyric", "kv")},
    "rq5/caption_tfidf": Probe(CAPTION_TFIDF),
}


def headlines(
    scores: Scores, tables: Mapping[str, pd.DataFrame], skipped: Mapping[str, str]
) -> dict[str, Any]:
    """Nest the headline figures. A part that did not run holds `skipped`, with the reason."""
    artists = scores[Probe(ENCODER)].labels
    flat: dict[str, Any] = {
        "chance": chance_level(artists),
        "converged": all(bool(t["converged"].all()) for t in tables.values() if "converged" in t),
        **{path: scores[probe].accuracy for path, probe in _ACCURACIES.items() if probe in scores},
        **dict(_derived(scores, tables)),
    }
    for part in (
        "rq2",
        *(f"rq4/{d}" for d in (*CONDITIONS, "original")),
        "rq5",
        *(f"transfer/{c}" for c in CONDITIONS),
    ):
        if part in skipped:
            flat[f"{part}/skipped"] = skipped[part]
    nested: dict[str, Any] = {}
    for path in sorted(flat, key=lambda path: path.split("/")[0]):
        *parents, name = path.split("/")
        node = nested
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = round(float(flat[path]), 6) if isinstance(flat[path], float) else flat[path]
    return nested


def _derived(scores: Scores, tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Any]]:
    best = best_baseline(scores)
    for row in tables["comparisons"].itertuples():
        if (row.site, row.baseline, row.genre) == (ENCODER, best, ""):
            yield "rq1/best_baseline", best
            yield from {
                "rq1/gain": row.difference,
                "rq1/gain_low": row.low,
                "rq1/gain_high": row.high,
            }.items()
    names = {FREE: "rq1/p_value", WITHIN_GENRE: "rq1/p_value_within_genre"}
    for row in tables["tests"].itertuples():
        if row.site == ENCODER:
            yield names[row.shuffle], row.p_value

    for name, site in (("lyric_encoder", ENCODER), ("tfidf", PAPER_TFIDF)):
        if inside := [
            s.accuracy for probe, s in scores.items() if probe.site == site and probe.genre
        ]:
            yield f"rq2/{name}", np.mean(inside)

    if kv := scores.get(Probe("nocot/kv")):
        recalls = pd.concat([scores[Probe(ENCODER)].recalls, kv.recalls], axis=1)
        for method in ("spearman", "pearson"):
            # Equal recalls for all artists have no correlation.
            if np.isfinite(correlation := recalls.corr(method).iloc[0, 1]):
                yield f"rq3/{method}", correlation

    for row in tables["transfer"].itertuples():
        if not row.genre:
            yield f"transfer/{row.condition}/{row.embedder}", row.accuracy
            yield f"transfer_p_value/{row.condition}/{row.embedder}", row.corrected_p_value
