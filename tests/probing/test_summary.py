import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Estimator, TfIdf, probe
from tests.probing.problems import clusters

FEATURES, CODES = clusters([10] * 4, 12, signal=20)
ARTISTS = np.array(["Zed", "Åsa", "Al", "007"])[CODES]


def test_the_summary_is_json_and_nothing_is_printed(capfd):
    result = probe(FEATURES, pd.Series(ARTISTS), genres=list(CODES // 2), permutations=19)
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert summary["accuracy"] == 1
    assert summary["chance"] == 0.25
    assert summary["p_value"] == summary["p_value_within_genre"] == 0.05
    assert summary["converged"] is True
    assert list(result.predicted) == list(ARTISTS)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("genres", [None, ["pop"] * 40, [""] * 40])
def test_one_genre_or_none_has_no_test_within_genre(genres):
    result = probe(FEATURES, ARTISTS, genres=genres, permutations=4)
    assert (result.p_value, result.p_value_within_genre) == (0.2, None)


def test_no_permutations_give_no_p_value():
    assert probe(FEATURES, ARTISTS).p_value is None


@pytest.mark.parametrize("width", [12, 100])
def test_artists_with_fewer_songs_than_folds(width):
    features, labels = clusters([10, 10, 3, 1], width, signal=60)
    result = probe(features, labels)
    assert result.converged
    assert result.correct.tolist() == [True] * 23 + [False]
    assert np.isfinite(result.log_loss)


def test_groups_stop_duplicates_from_leaking():
    features, labels = clusters([10] * 4, 100, signal=0)
    groups = np.repeat(np.arange(40), 3)
    assert probe(features[groups], labels[groups]).accuracy > 0.9
    assert probe(features[groups], labels[groups], groups=groups).accuracy < 0.45


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int16, ">f4"])
def test_any_numbers_will_do_and_are_left_alone(dtype):
    features = np.asfortranarray((100 * FEATURES).astype(dtype))
    features.flags.writeable = False
    assert probe(features, ARTISTS).accuracy == 1


def spoiled(value):
    features = np.abs(FEATURES)
    features[7, 2] = value
    return features


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": spoiled(np.nan)}, "NaN or infinity in 1 of 40 rows, first in row 7"),
        ({"features": sparse.csr_matrix(spoiled(np.inf))}, "first in row 7"),
        ({"features": FEATURES[:30]}, "30 rows of features but 40 labels"),
        ({"features": FEATURES[:, 0]}, "one row per song"),
        ({"features": FEATURES.astype(str)}, "matrix of numbers"),
        ({"artists": ["one"] * 40}, "two or more different labels"),
        ({"artists": np.arange(40)}, "Every artist has one song"),
        ({"artists": [*ARTISTS[:39], None]}, "no value in row 39"),
        ({"artists": [*ARTISTS[:39], np.nan]}, "no value in row 39"),
        ({"artists": pd.array([*ARTISTS[:39], None], "string")}, "no value in row 39"),
        ({"genres": ["pop"] * 3}, "one per song, 40 in all"),
        ({"groups": [0] * 40}, "near-duplicates"),
        ({"permutations": -1}, "0 or more"),
        ({"seed": -1}, "seed is -1"),
        ({"device": "tpu"}, "Use cpu or cuda"),
        ({"device": "cuda:99"}, "sees no device"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(GhostError, match=message):
        probe(**{"features": FEATURES, "artists": ARTISTS, **change})


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Estimator, {"c": 0}),
        (Estimator, {"c": ()}),
        (Estimator, {"max_iterations": 0}),
        (TfIdf, {"components": 0}),
    ],
)
def test_bad_options_are_named(kind, options):
    with pytest.raises(GhostError, match=next(iter(options))):
        kind(**options)


def test_a_probe_on_the_cpu_imports_nothing_heavy():
    script = (
        "import sys, numpy; from ghost_encoder.probing import probe;"
        "probe(numpy.eye(10), numpy.arange(10) % 2, permutations=2);"
        "print(sorted({'torch', 'sklearn', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
