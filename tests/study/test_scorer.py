import numpy as np
import pandas as pd

from ghost_encoder.study.scorer import Scorer
from ghost_encoder.study.settings import ProbeSettings


def songs_by(centres, each, rng):
    return np.repeat(centres, each, axis=0) + rng.normal(
        size=(len(centres) * each, centres.shape[1])
    )


def test_known_artists_are_named_and_strangers_at_about_the_stated_rate(tmp_path):
    rng = np.random.default_rng(0)
    known, strangers = rng.normal(size=(40, 60)), rng.normal(size=(400, 60))
    labels = pd.DataFrame({"artist": np.repeat(np.arange(40), 15), "group": range(600)})
    Scorer.fit(songs_by(known, 15, rng), labels, ProbeSettings(), encoder="x").write(tmp_path / "s")
    scorer = Scorer.read(tmp_path / "s")

    new = songs_by(known, 5, rng)
    assert (scorer.classifier.predict(new) == np.repeat(np.arange(40), 5).astype(str)).mean() > 0.95
    assert (scorer.false_alarm_rates(new) <= 0.05).mean() > 0.9
    rates = scorer.false_alarm_rates(songs_by(strangers, 5, rng))
    assert 0.02 < (rates <= 0.05).mean() < 0.08
    assert 0.4 < (rates <= 0.5).mean() < 0.6


def test_artists_far_apart_are_named_though_the_probe_is_as_sure_of_strangers():
    rng = np.random.default_rng(0)
    known = 20 * rng.normal(size=(20, 6))
    labels = pd.DataFrame({"artist": np.repeat(np.arange(20), 10), "group": range(200)})
    scorer = Scorer.fit(songs_by(known, 10, rng), labels, ProbeSettings(), encoder="x")
    assert (scorer.false_alarm_rates(songs_by(known, 5, rng)) <= 0.05).mean() > 0.9
