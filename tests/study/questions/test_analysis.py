from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.synthetic_sites import RANKS, invent_labels
from ghost_encoder import layout
from ghost_encoder.errors import GhostError
from ghost_encoder.files import read_json, read_records, read_table, write_table
from ghost_encoder.probing import probe
from ghost_encoder.sites import Sites, SiteWriter
from ghost_encoder.study.questions import measurements
from ghost_encoder.study.site_names import ENCODER, LADDER
from tests.study.studies import SMALL, analyse_folder, write_findings, write_small

LABELS = invent_labels(SMALL)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_small(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def findings(root):
    return analyse_folder(root)


def lyrics_only(root, labels=LABELS, **settings):
    write_small(root, labels, conditions=(), recorded=slice(0))
    return analyse_folder(root, **{"permutations": 3, **settings})


def skipped(findings):
    return dict(findings.tables["skipped"].to_numpy())


def test_the_encoder_scores_as_in_the_probe_command(root, findings):
    features = Sites(root / layout.FEATURES)[ENCODER].features
    alone = probe(features, LABELS["artist"], genres=LABELS["genre"], folds=3, permutations=39)
    rq1 = findings.metrics["rq1"]
    assert rq1["lyric_encoder"] == pytest.approx(alone.accuracy, abs=1e-6)
    assert rq1["p_value"] == alone.p_value == 1 / 40
    assert rq1["p_value_within_genre"] == alone.p_value_within_genre
    row = findings.tables["sites"].set_index(["site", "genre", "target"]).loc[ENCODER, "", "artist"]
    assert (row.low, row.high) == pytest.approx((alone.interval.low, alone.interval.high))
    assert (row.top5_accuracy, row.log_loss) == pytest.approx((alone.top5_accuracy, alone.log_loss))


def test_headlines_follow_from_the_saved_predictions(findings):
    songs = findings.predictions.query("genre == '' and target == 'artist'").merge(
        LABELS[["id", "artist"]]
    )
    songs["hit"] = songs["predicted"] == songs["artist"]
    accuracy, metrics = songs.groupby("site")["hit"].mean(), findings.metrics
    assert metrics["chance"] == 0.1
    assert metrics["rq1"]["tfidf"] == pytest.approx(accuracy["text/words"], abs=1e-6)
    gain = accuracy[ENCODER] - accuracy.reindex(LADDER).max()
    assert metrics["rq1"]["gain"] == pytest.approx(gain, abs=1e-6)
    assert 0 < metrics["rq1"]["gain_low"] < gain < metrics["rq1"]["gain_high"]
    for part, prefix in (("rq4", "audio"), ("transfer", "transfer")):
        for condition in ("nocot", "cot"):
            expected = {name: accuracy[f"{prefix}/{condition}/{name}"] for name in ("clap", "muq")}
            assert metrics[part][condition] == pytest.approx(expected, abs=1e-6)

    at_kv = songs[songs["site"].str.match(r"nocot/(key|value)/")].groupby("artist")["hit"].mean()
    at_encoder = songs[songs["site"] == ENCODER].groupby("artist")["hit"].mean()
    expected = {
        "kv": at_kv.mean(),
        "spearman": stats.spearmanr(at_encoder, at_kv).statistic,
        "pearson": stats.pearsonr(at_encoder, at_kv).statistic,
    }
    assert metrics["rq3"] == pytest.approx(expected, abs=1e-6)


def test_every_probe_uses_the_same_folds(findings):
    assert findings.predictions.groupby("id")["fold"].nunique().eq(1).all()


def test_constant_sites_score_chance_and_dilution_shows(findings):
    accuracy = findings.tables["sites"].query("genre == ''").set_index("site")["accuracy"]
    assert accuracy["nocot/timbre"] == pytest.approx(0.1)
    change = findings.tables["comparisons"].set_index("site")
    assert change.loc["cot/merged", "high"] < 0
    assert change.loc["cot/merged_lyric", "difference"] == 0


def test_tested_sites_get_both_shuffles_and_a_correction(findings):
    tests = findings.tables["tests"]
    assert tests.groupby("site")["shuffle"].agg(sorted).tolist() == [["free", "within_genre"]] * 5
    assert (tests["corrected_p_value"] >= tests["p_value"]).all()
    null = tests.groupby("shuffle")["null_mean"].mean()
    assert null["within_genre"] > null["free"] == pytest.approx(0.1, abs=0.02)
    assert findings.tables["nulls"].groupby(["site", "shuffle"])["count"].sum().eq(39).all()


def test_a_second_run_fits_nothing_and_writes_the_same_bytes(root, findings, tmp_path, capsys):
    write_findings(findings, tmp_path / "first")
    write_findings(analyse_folder(root), tmp_path / "second")
    assert "probes: 0 to compute" in capsys.readouterr().err
    first, second = (
        {path.name: path.read_bytes() for path in (tmp_path / run).rglob("*.*")}
        for run in ("first", "second")
    )
    assert first == second
    plots = tmp_path / "first/plots/probe"
    assert read_records(plots / "layers.json")["layer"].tolist() == [0, 1]
    states = read_records(plots / "dit_states.json")
    assert states.groupby(["condition", "state", "layer", "step"])["accuracy"].count().size == 24
    assert "miniature" in read_json(tmp_path / "first/metrics/probe.json")["notice"]


def test_songs_that_clews_retrieves_are_related_to_their_decodability(root, findings):
    heard = findings.predictions.query("site == 'audio/cot/muq' and genre == ''")
    ranks = heard[["id"]].assign(
        condition="cot", rank=heard["log_probability"].rank(ascending=False)
    )
    before = read_table(root / RANKS)
    write_table(root / RANKS, ranks)
    table = analyse_folder(root).tables["replication"].set_index(["site", "measure"])
    write_table(root / RANKS, before)
    assert table.loc[("audio/cot/muq", "spearman"), "value"] == pytest.approx(1)
    assert table.loc[("audio/cot/muq", "retrieved"), ["value", "songs"]].tolist() == [1, 1]


def test_without_audio_the_rest_runs_and_each_gap_has_its_reason(tmp_path):
    findings = lyrics_only(tmp_path)
    metrics = findings.metrics
    assert metrics["rq3"]["kv"] > 0.5
    assert metrics["rq4"]["cot"] == {"skipped": "Add cot to generate.conditions."}
    assert metrics["rq5"] == {"skipped": "Add cot to generate.conditions."}
    assert "recordings" in metrics["rq4"]["original"]["skipped"]
    assert "skipped" in metrics["transfer"]["nocot"]
    write_findings(findings, tmp_path)
    assert read_records(tmp_path / "plots/probe/dit_states.json").empty


@pytest.mark.parametrize(("genre", "reason"), [("", "no genres"), ("folk", "one genre")])
def test_without_two_genres_there_is_no_genre_control(tmp_path, genre, reason):
    findings = lyrics_only(tmp_path, LABELS.assign(genre=genre))
    assert reason in findings.metrics["rq2"]["skipped"]
    assert findings.tables["tests"]["shuffle"].tolist() == ["free"]


def test_a_ragged_corpus_is_probed_against_its_own_chance_level(tmp_path):
    labels = LABELS.iloc[np.r_[0:6, 6:8, 12:13, 18:24, 30:36, 36:42]].copy()
    labels.loc[labels["artist"] == "Artist 007", "genre"] = ""
    labels.loc[:2, "group"] = 0
    findings = lyrics_only(tmp_path, labels, tested=["nocot/lyric_output", "nocot/lyrics"])
    assert findings.metrics["chance"] == pytest.approx(6 / 27, abs=1e-6)
    assert findings.songs["fold"][:3].nunique() == 1
    assert findings.tables["artists"].set_index("artist").loc["Artist 003", "recall"] == 0
    assert skipped(findings)["lone_artists"].startswith("1 of the artists")
    assert "fewer than two artists" in skipped(findings)["rq2/genre 2"]
    assert "probe.tested" in skipped(findings)["tests/nocot/lyrics"]


@pytest.mark.parametrize(("recorded", "scored"), [(slice(0, 24), 24), (slice(0, 60, 6), 0)])
def test_transfer_uses_whatever_recordings_allow_it(tmp_path, recorded, scored):
    write_small(tmp_path, conditions=("nocot",), recorded=recorded)
    findings = analyse_folder(tmp_path, permutations=0)
    if scored:
        overall = findings.tables["transfer"].query("genre == ''")
        assert overall[["songs", "chance"]].to_numpy().tolist() == [[scored, 0.25]] * 2
    else:
        assert "two folds" in findings.metrics["transfer"]["nocot"]["skipped"]
    assert "probe.permutations" in skipped(findings)["tests"]


def test_a_fit_that_did_not_converge_is_marked_everywhere(tmp_path, monkeypatch, capsys):
    real = measurements.cross_validate

    def failing(*arguments, **options):
        return replace(real(*arguments, **options), converged=False)

    monkeypatch.setattr(measurements, "cross_validate", failing)
    findings = lyrics_only(tmp_path)
    assert findings.metrics["converged"] is False
    assert not any(
        findings.tables[name]["converged"].any() for name in ("sites", "tests", "layers")
    )
    assert "did not converge" in capsys.readouterr().err


def test_a_corpus_of_single_songs_is_refused(tmp_path):
    with pytest.raises(GhostError, match="no artist has distinct songs in two folds"):
        lyrics_only(tmp_path, LABELS.drop_duplicates("artist"))


def test_sites_from_another_corpus_are_refused(tmp_path):
    write_small(tmp_path, conditions=())
    writer = SiteWriter(tmp_path / layout.EMBEDDINGS)
    writer.add("audio/original/muq", ["stranger"], np.ones((1, 4)))
    writer.finish()
    with pytest.raises(GhostError, match="different runs"):
        analyse_folder(tmp_path)
