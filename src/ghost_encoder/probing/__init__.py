"""Linear probes and their statistics: arrays in, frozen results out. See docs/probing.md."""

from ghost_encoder.probing.classifier import Classifier, fit
from ghost_encoder.probing.estimator import Estimator, Standardize, TfIdf
from ghost_encoder.probing.folds import assign_folds, draw_shuffles
from ghost_encoder.probing.inputs import Features
from ghost_encoder.probing.intervals import Interval, accuracy_interval, difference_interval
from ghost_encoder.probing.results import CrossValidation, Null
from ghost_encoder.probing.significance import (
    ArtistRecall,
    artist_recalls,
    chance_level,
    corrected_p_values,
    p_value,
)
from ghost_encoder.probing.summary import ProbeResult, probe
from ghost_encoder.probing.validation import cross_validate, null_distribution

__all__ = [
    "ArtistRecall",
    "Classifier",
    "CrossValidation",
    "Estimator",
    "Features",
    "Interval",
    "Null",
    "ProbeResult",
    "Standardize",
    "TfIdf",
    "accuracy_interval",
    "artist_recalls",
    "assign_folds",
    "chance_level",
    "corrected_p_values",
    "cross_validate",
    "difference_interval",
    "draw_shuffles",
    "fit",
    "null_distribution",
    "p_value",
    "probe",
]
