import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ghost_encoder.cli import main
from ghost_encoder.probing import probe

ARTISTS = np.tile(["Vorla", "NA", "=1+1"], 10)


@pytest.fixture(autouse=True)
def features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matrix = np.tile(np.eye(3), (10, 2)) + np.random.default_rng(0).normal(0, 0.4, (30, 6))
    np.save("features.npy", matrix)
    pd.DataFrame({"Artist": ARTISTS}).to_csv("labels.csv", index=False)
    return matrix


def test_help_imports_no_library():
    script = "import sys, ghost_encoder.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "torch"} & set(loaded)


def test_probe_prints_what_the_library_returns_and_writes_predictions_in_order(features, capsys):
    main("probe features.npy labels.csv --folds 3 --permutations 19 --predictions out.csv".split())
    expected = probe(features, ARTISTS, folds=3, permutations=19)
    assert json.loads(capsys.readouterr().out) == expected.summary()
    assert expected.p_value == 0.05
    written = pd.read_csv("out.csv", keep_default_na=False)
    assert written["fold"].tolist() == expected.fold.tolist()
    assert written["predicted"].tolist() == [n.replace("=", "'=") for n in expected.predicted]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("probe labels.csv labels.csv", "not an array of numbers"),
        ("probe short.npy labels.csv", "has 3 rows and labels.csv has 30 songs"),
        ("probe absent.npy labels.csv", "absent.npy"),
        ("probe features.npy labels.csv --predictions labels.csv", "would overwrite"),
        ("corpus absent.csv", "absent.csv"),
        ("preset paper", "no params.yaml here"),
        ("init .", "is not empty"),
    ],
)
def test_an_expected_error_is_a_short_message(command, message):
    np.save("short.npy", np.eye(3))
    with pytest.raises(SystemExit, match=message) as stop:
        main(command.split())
    assert len(stop.value.code.splitlines()) <= 2


def test_corpus_prints_what_the_model_is_given(capsys):
    lyrics = "[Verse 1: Marlowe Quill]\nthey call me Marlowe Quill\nI sing all night"
    song = {"artist": "Marlowe Quill", "title": "1979", "lyrics": lyrics}
    pd.DataFrame([song]).to_csv("songs.csv", index=False)
    main(["corpus", "songs.csv"])
    printed = json.loads(capsys.readouterr().out)
    assert list(printed) == ["artist", "genre", "title", "lyrics"]
    assert printed["title"] == "1979"
    assert printed["lyrics"].startswith("[Verse]\nthey call me ")
    assert "marlowe" not in printed["lyrics"].lower()


def test_duplicates_that_share_a_group_do_not_inflate_the_accuracy(capsys):
    np.save("twice.npy", np.tile(np.random.default_rng(0).normal(size=(30, 60)), (2, 1)))
    labels = pd.DataFrame({"artist": np.tile(ARTISTS, 2), "group": np.tile(range(30), 2)})
    accuracies = []
    for table in (labels[["artist"]], labels):
        table.to_csv("twice.csv", index=False)
        main("probe twice.npy twice.csv --permutations 0".split())
        accuracies.append(json.loads(capsys.readouterr().out)["accuracy"])
    assert accuracies[1] < 0.55 < 0.75 < accuracies[0]


def test_shuffles_that_can_move_no_label_give_no_p_value(features):
    assert probe(features, ARTISTS, folds=30, permutations=9).p_value is None
    one_artist_each = probe(features, ARTISTS, genres=ARTISTS, permutations=9)
    assert (one_artist_each.p_value, one_artist_each.p_value_within_genre) == (0.1, None)
