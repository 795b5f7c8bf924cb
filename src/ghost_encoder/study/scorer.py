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
        profiles: Each artist's mean scores for all artists, (artists, artists).
        strangers: The `_evidence` for each song from a probe that was fitted without its artist,
            (songs, 2). Empty if there are too few artists to leave one out.
        encoder: Identifies the model and the settings that made the features.
    """

    classifier: Classifier
    profiles: np.ndarray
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
        strangers, converged = [np.empty((0, 2))], whole.converged
        names = np.random.default_rng(settings.seed).permutation(whole.classes)
        turns = min(_ARTIST_FOLDS, len(names)) if len(names) > 2 else 0
        for turn in range(turns):
            unseen = np.isin(artists, names[turn::turns])
            known = features[~unseen], artists[~unseen]
            probe = fit(*known, estimator=Estimator(c=whole.c), device=device)
            strangers.append(_evidence(probe, _profiles(probe, *known), features[unseen]))
            converged &= probe.converged
        profiles = _profiles(whole, features, artists)
        return cls(replace(whole, converged=converged), profiles, np.vstack(strangers), encoder)

    def false_alarm_rates(self, features: np.ndarray) -> np.ndarray:
        """For each song, the share of strangers' songs that made at least as strong a case."""
        songs = self._rarity(_evidence(self.classifier, self.profiles, features))
        as_strong = self._rarity(self.strangers) <= songs[:, None]
        return (1 + as_strong.sum(axis=1)) / (1 + len(self.strangers))

    def _rarity(self, evidence: np.ndarray) -> np.ndarray:
        """How many strangers' songs exceed each song, on the measure where fewer do."""
        ordered = np.sort(self.strangers, axis=0)
        below = [np.searchsorted(ordered[:, i], evidence[:, i], side="right") for i in range(2)]
        return len(ordered) - np.max(below, axis=0)

    def write(self, path: Path) -> None:
        fields = {name: getattr(self.classifier, name) for name in _CLASSIFIER_FIELDS}
        fields |= {"profiles": self.profiles, "strangers": self.strangers, "encoder": self.encoder}
        write_json(path, {name: np.asarray(value).tolist() for name, value in fields.items()})

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = read_json(path)
        classes, weights, bias = (np.array(saved[name]) for name in _CLASSIFIER_FIELDS[:3])
        classifier = Classifier(classes, weights, bias, saved["c"], saved["converged"])
        profiles, strangers = np.array(saved["profiles"]), np.array(saved["strangers"])
        return cls(classifier, profiles, strangers, saved["encoder"])


def _profiles(probe: Classifier, features: np.ndarray, artists: np.ndarray) -> np.ndarray:
    scores = probe.log_probabilities(features)
    return np.stack([scores[artists == artist].mean(axis=0) for artist in probe.classes])


def _evidence(probe: Classifier, profiles: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Two measures of each song's claim to its likeliest artist, (songs, 2).

    The probe's confidence serves where artists overlap. Where they lie far apart it is sure of
    strangers too, and the likeness of a song's scores to that artist's profile tells them apart.
    """
    scores = probe.log_probabilities(features)
    own, usual = (x - x.mean(axis=1, keepdims=True) for x in (scores, profiles[scores.argmax(1)]))
    lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(usual, axis=1)
    return np.column_stack([scores.max(axis=1), np.vecdot(own, usual) / np.maximum(lengths, 1e-12)])
