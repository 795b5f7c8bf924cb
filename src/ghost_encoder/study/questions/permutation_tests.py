"""The permutation tests of a study, over sites and over artists, as tables."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ghost_encoder.probing import artist_recalls, corrected_p_values, p_value
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.measurements import Measurements
from ghost_encoder.study.questions.plan import FREE, WITHIN_GENRE, Plan, Probe
from ghost_encoder.study.questions.scores import Scores, best_baseline, bounds
from ghost_encoder.study.site_names import ENCODER

_CONFUSIONS_KEPT = 3


def significance_table(plan: Plan, measurements: Measurements, scores: Scores) -> pd.DataFrame:
    """A row for each site and kind of shuffle, with its p-value alone and corrected."""
    families: dict[str, dict[Cohort, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (site, kind), measurement in plan.nulls.items():
        families[kind][measurement.cohort].append(site)
    rows = []
    for kind, family in families.items():
        for sites in family.values():
            observed = [scores[Probe(site)] for site in sites]
            nulls = [measurements.null(plan.nulls[site, kind]) for site in sites]
            # Only sites of the same songs share shuffles. Bonferroni's factor joins the sets.
            corrected = len(family) * corrected_p_values(
                [score.accuracy for score in observed], [null.accuracies for null in nulls]
            )
            for site, score, null, bound in zip(sites, observed, nulls, corrected, strict=True):
                rows.append(
                    {
                        "site": site,
                        "shuffle": kind,
                        "accuracy": score.accuracy,
                        "null_mean": null.accuracies.mean(),
                        "p_value": p_value(score.accuracy, null.accuracies),
                        "corrected_p_value": min(bound, 1.0),
                        "permutations": len(null.hits),
                        "converged": score.converged and null.converged,
                    }
                )
    return pd.DataFrame(rows)


def null_table(plan: Plan, measurements: Measurements) -> pd.DataFrame:
    """How many shuffles of each test gave each accuracy."""
    return pd.DataFrame(
        {"site": site, "shuffle": kind, "accuracy": accuracy, "count": count}
        for (site, kind), measurement in plan.nulls.items()
        for accuracy, count in zip(
            *np.unique_counts(measurements.null(measurement).accuracies), strict=True
        )
    )


def artist_table(plan: Plan, measurements: Measurements, scores: Scores) -> pd.DataFrame:
    """Each artist's recall at the lyric encoder, beside the best baseline's and that at K/V.

    P-values come from the shuffle within genre where there is one.
    """
    encoder = plan.probes[Probe(ENCODER)]
    run, cohort = measurements.validation(encoder), encoder.cohort
    tested = plan.nulls.get((ENCODER, WITHIN_GENRE)) or plan.nulls.get((ENCODER, FREE))
    null = None if tested is None else measurements.null(tested)
    songs = pd.DataFrame({"genre": cohort.genre, "predicted": run.predicted}).groupby(cohort.artist)
    table = pd.DataFrame(
        {
            "artist": recall.artist,
            "genre": songs.get_group(recall.artist)["genre"].mode()[0],
            "songs": recall.songs,
            **bounds(recall.recall, "recall"),
            "p_value": recall.p_value,
            "corrected_p_value": recall.corrected_p_value,
            "confused_with": _confusions(
                songs.get_group(recall.artist)["predicted"], recall.artist
            ),
        }
        for recall in artist_recalls(run, null, groups=cohort.group)
    )
    for column, site in (("baseline_recall", best_baseline(scores)), ("kv_recall", "nocot/kv")):
        score = scores.get(Probe(site or ""))
        table[column] = table["artist"].map(score.recalls) if score else None
    return table


def _confusions(predicted: pd.Series, artist: str) -> dict[str, int]:
    counts = predicted[predicted != artist].value_counts().sort_index()
    return counts.nlargest(_CONFUSIONS_KEPT).to_dict()
