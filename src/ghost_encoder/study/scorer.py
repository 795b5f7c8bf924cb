"""The saved probe, with what it takes to answer "none of these artists"."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ghost_encoder.files import read_json, write_json
from ghost_encoder.probing import Classifier, Estimator, fit
from ghost_encoder.study.settings import ProbeSettings

SITE = "nocot/lyric_output"
SCORER_FILE = "scorer.json"
_ARTIST_FOLDS = 10
_CLASSIFIER_FIELDS = ("classes", "weights", "bias", "c", "converged")


@dataclass(frozen=True, eq=False)
class Scorer:
    """A probe fitted on the whole corpus.

    Attributes:
        strangers: For each song, the confidence of a probe that was fitted without its artist.
            Empty if there are too few artists to leave one out.
        encoder: Identifies the model and the settings that made the features.
    """

    classifier: Classifier
    strangers: np.ndarray
    encoder: str

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        labels: pd.DataFrame,
        settings: ProbeSettings,
        *,
        encoder: str,
        device: str = "cpu",
    ) -> Self:
        """Fit on (songs, width) features, whose `labels` have `artist` and `group`."""
        artists = labels["artist"].to_numpy(str)
        whole = fit(
            features,
            artists,
            groups=labels["group"],
            seed=settings.seed,
            estimator=Estimator(c=settings.c),
            device=device,
        )
        strangers, converged = [np.empty(0)], whole.converged
        names = np.random.default_rng(settings.seed).permutation(whole.classes)
        turns = min(_ARTIST_FOLDS, len(names)) if len(names) > 2 else 0
        for turn in range(turns):
            unseen = np.isin(artists, names[turn::turns])
            probe = fit(
                features[~unseen], artists[~unseen], estimator=Estimator(c=whole.c), device=device
            )
            strangers.append(probe.log_probabilities(features[unseen]).max(axis=1))
            converged &= probe.converged
        return cls(replace(whole, converged=converged), np.concatenate(strangers), encoder)

    def false_alarm_rates(self, features: np.ndarray) -> np.ndarray:
        """For each song, the share of strangers' songs that were named at least as confidently."""
        confidence = self.classifier.log_probabilities(features).max(axis=1)
        return (1 + (self.strangers >= confidence[:, None]).sum(axis=1)) / (1 + len(self.strangers))

    def write(self, path: Path) -> None:
        fields = {name: getattr(self.classifier, name) for name in _CLASSIFIER_FIELDS}
        fields |= {"strangers": self.strangers, "encoder": self.encoder}
        write_json(path, {name: np.asarray(value).tolist() for name, value in fields.items()})

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = read_json(path)
        classes, weights, bias = (np.array(saved[name]) for name in _CLASSIFIER_FIELDS[:3])
        classifier = Classifier(classes, weights, bias, saved["c"], saved["converged"])
        return cls(classifier, np.array(saved["strangers"]), saved["encoder"])
