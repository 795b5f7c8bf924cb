"""Each probe's score, song by song and in sum, and paired differences between probes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ghost_encoder.probing import Interval, accuracy_interval, chance_level, difference_interval
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.measurements import Measurements
from ghost_encoder.study.questions.plan import Plan, Probe
from ghost_encoder.study.site_names import (
    CAPTION_TFIDF,
    COT_CONTRASTS,
    ENCODER,
    LADDER,
    PAPER_TFIDF,
)


@dataclass(frozen=True, eq=False)
class Score:
    """What is kept of a cross-validation. Arrays are shaped (songs,), in the cohort's order.

    Attributes:
        correct: 1 or 0 for each song, or the share of the probes in a mean that were right.
        log_probability: The natural logarithm of the probability given to the true label.
        predicted: The label that each song was taken for. A mean of probes has none.
    """

    cohort: Cohort
    labels: np.ndarray
    correct: np.ndarray
    log_probability: np.ndarray
    predicted: pd.Categorical | None
    top5_accuracy: float
    converged: bool

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def recalls(self) -> pd.Series:
        """The accuracy on each label's songs, by label."""
        return pd.Series(self.correct).groupby(self.labels).mean()

    def correct_on(self, cohort: Cohort) -> np.ndarray:
        """`correct` for a part of this score's cohort."""
        return self.correct[pd.Index(self.cohort.id).get_indexer(cohort.id)]


Scores = dict[Probe, Score]


def collect_scores(plan: Plan, measurements: Measurements) -> Scores:
    """Score every probe, and add each condition's mean over keys and values as `kv`."""
    scores: Scores = {}
    for probe, measurement in plan.probes.items():
        run = measurements.validation(measurement)
        own = np.searchsorted(run.classes, run.labels)
        scores[probe] = Score(
            cohort=measurement.cohort,
            labels=run.labels,
            correct=run.correct,
            log_probability=run.log_probabilities[np.arange(len(own)), own],
            predicted=pd.Categorical(run.predicted),
            top5_accuracy=run.top5_accuracy,
            converged=run.converged,
        )
    for condition in CONDITIONS:
        for pooling in ("", "_lyric"):
            pattern = rf"{condition}/(key|value){pooling}/\d+"
            if parts := [s for probe, s in scores.items() if re.fullmatch(pattern, probe.site)]:
                scores[Probe(f"{condition}/kv{pooling}")] = _mean(parts)
    return scores


def bounds(interval: Interval, name: str = "accuracy") -> dict[str, float]:
    """An interval as the columns of a table."""
    return {name: interval.estimate, "low": interval.low, "high": interval.high}


def site_table(scores: Scores) -> pd.DataFrame:
    """A row for each probe: its accuracy and interval, chance, top-5 accuracy and log loss."""
    return pd.DataFrame(
        {
            **probe._asdict(),
            **bounds(accuracy_interval(score.correct, score.labels, groups=score.cohort.group)),
            "chance": chance_level(score.labels),
            "top5_accuracy": score.top5_accuracy,
            "log_loss": -score.log_probability.mean(dtype=np.float64),
            "songs": len(score.cohort),
            "converged": score.converged,
        }
        for probe, score in scores.items()
    )


def prediction_table(scores: Scores) -> pd.DataFrame:
    """A row for each song of each probe, with what it was taken for when it was held out."""
    return pd.concat(
        pd.DataFrame(
            {
                **probe._asdict(),
                "id": score.cohort.id,
                "fold": score.cohort.fold,
                "predicted": score.predicted.astype(str),
                "correct": score.correct,
                "log_probability": score.log_probability,
            }
        )
        for probe, score in scores.items()
        if score.predicted is not None
    )


def best_baseline(scores: Scores, genre: str = "") -> str | None:
    """The rung of the ladder with the highest accuracy."""
    rungs = [site for site in LADDER if Probe(site, genre) in scores]
    return max(rungs, key=lambda site: scores[Probe(site, genre)].accuracy, default=None)


def comparison_table(scores: Scores) -> pd.DataFrame:
    """The accuracy at `site` less that at `baseline`, on the songs that both cover."""
    pairs = [(ENCODER, rung, "") for rung in LADDER]
    for genre in scores[Probe(ENCODER)].cohort.genres:
        rungs = dict.fromkeys([PAPER_TFIDF, best_baseline(scores, genre) or PAPER_TFIDF])
        pairs += [(ENCODER, rung, genre) for rung in rungs]
    pairs += [("nocot/kv", ENCODER, ""), (CAPTION_TFIDF, PAPER_TFIDF, "")]
    pairs += [(site.format("cot"), site.format("nocot"), "") for site in COT_CONTRASTS]
    rows: list[dict[str, Any]] = []
    for site, baseline, genre in pairs:
        first, second = scores.get(Probe(site, genre)), scores.get(Probe(baseline, genre))
        if first and second:
            both = first.cohort.among(second.cohort.id)
            gain = difference_interval(
                first.correct_on(both), second.correct_on(both), both.artist, groups=both.group
            )
            rows.append(
                {"site": site, "baseline": baseline, "genre": genre}
                | bounds(gain, "difference")
                | {"converged": first.converged and second.converged}
            )
    return pd.DataFrame(rows)


def _mean(parts: list[Score]) -> Score:
    return Score(
        cohort=parts[0].cohort,
        labels=parts[0].labels,
        correct=np.mean([part.correct for part in parts], axis=0),
        log_probability=np.mean([part.log_probability for part in parts], axis=0),
        predicted=None,
        top5_accuracy=float(np.mean([part.top5_accuracy for part in parts])),
        converged=all(part.converged for part in parts),
    )
