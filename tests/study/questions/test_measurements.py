from dataclasses import replace

import numpy as np
import pytest

from benchmarks.synthetic_sites import invent_labels
from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Estimator, cross_validate, draw_shuffles, null_distribution
from ghost_encoder.sites import Sites, SiteWriter
from ghost_encoder.store import Store
from ghost_encoder.study.questions import measurements
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.measurements import Measurement, Measurements
from ghost_encoder.study.settings import ProbeSettings
from tests.study.studies import SMALL

COHORT = Cohort.of(invent_labels(SMALL), ProbeSettings(folds=3))
FEATURES = np.random.default_rng(0).normal(size=(len(COHORT), 8)).astype(np.float32)
PLAIN = Measurement("plain", COHORT, Estimator())


@pytest.fixture
def measure(tmp_path):
    writer = SiteWriter(tmp_path / "sites")
    writer.add("plain", COHORT.id.tolist(), FEATURES)
    writer.add("reversed", COHORT.id.tolist()[::-1], FEATURES[::-1])
    writer.add("other", COHORT.id.tolist(), FEATURES**2)
    writer.add("broken", COHORT.id.tolist(), FEATURES * np.nan)
    writer.finish()
    return lambda *wanted: Measurements(
        wanted, Sites(writer.folder), Store(tmp_path / "store"), "cpu"
    )


def test_results_equal_those_of_the_library(measure):
    stored = measure(PLAIN).validation(PLAIN)
    direct = cross_validate(FEATURES, COHORT.artist, COHORT.fold)
    np.testing.assert_array_equal(stored.log_probabilities, direct.log_probabilities)
    np.testing.assert_array_equal(stored.predicted, direct.predicted)


def test_equal_sites_cost_once_whatever_their_name_and_row_order(measure, capsys):
    measure(PLAIN, replace(PLAIN, site="reversed"))
    assert "1 to compute, 0 in the store" in capsys.readouterr().err


@pytest.mark.parametrize(
    "change",
    [
        {"site": "other"},
        {"target": "genre"},
        {"estimator": Estimator(c=0.1)},
        {"cohort": replace(COHORT, fold=np.roll(COHORT.fold, 1))},
    ],
)
def test_whatever_changes_a_result_changes_its_key(measure, capsys, change):
    measure(PLAIN)
    measure(PLAIN, replace(PLAIN, **change))
    assert "1 to compute, 1 in the store" in capsys.readouterr().err


def test_a_stopped_permutation_test_resumes_and_gives_the_same_null(measure, monkeypatch, capsys):
    shuffles = draw_shuffles(COHORT.fold, 8)
    wanted = replace(PLAIN, shuffles=shuffles)
    calls = []

    def stop_at_third(*arguments, **options):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return null_distribution(*arguments, **options)

    monkeypatch.setattr(measurements, "SHUFFLES_PER_CHUNK", 3)
    monkeypatch.setattr(measurements, "null_distribution", stop_at_third)
    with pytest.raises(KeyboardInterrupt):
        measure(wanted)
    resumed = measure(wanted).null(wanted)
    assert "1 to compute, 2 in the store" in capsys.readouterr().err
    whole = null_distribution(FEATURES, COHORT.artist, COHORT.fold, shuffles)
    np.testing.assert_array_equal(resumed.hits, whole.hits)


def test_features_that_are_not_finite_are_refused_by_name(measure):
    with pytest.raises(GhostError, match=r"Site broken: .*NaN"):
        measure(replace(PLAIN, site="broken"))


def test_more_permutations_reuse_the_first_ones(measure, monkeypatch, capsys):
    monkeypatch.setattr(measurements, "SHUFFLES_PER_CHUNK", 3)
    for count in (3, 6):
        measure(replace(PLAIN, shuffles=draw_shuffles(COHORT.fold, count)))
    assert "1 to compute, 1 in the store" in capsys.readouterr().err
