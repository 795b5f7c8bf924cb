"""The `embed` and `clews` stages, on a project of six short songs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ghost_encoder import layout
from ghost_encoder.audio import listening
from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.checkpoints import MINIATURE_NOTICE
from ghost_encoder.demo.listeners import write_listeners
from ghost_encoder.errors import GhostError
from ghost_encoder.files import read_json, read_records, read_table, write_table
from ghost_encoder.params import Params
from ghost_encoder.settings import Runtime
from ghost_encoder.sites import Sites
from ghost_encoder.store import Store
from ghost_encoder.study.generating.generated import Generated
from ghost_encoder.study.listening.embedding import embed_files
from ghost_encoder.study.listening.retrieval import RANK_COLUMNS
from stages import clews, embed
from tests.audio.miniatures import embed_job, miniature
from tests.audio.sounds import chord, write_flac

SONGS = pd.DataFrame(
    {
        "id": [f"s{i}" for i in range(6)],
        "artist": ["Ash", "Ash", "Birch", "Birch", "Cedar", "Cedar"],
        "genre": ["folk"] * 4 + ["pop"] * 2,
        "title": ["One", "Two", "Three", "Four", "Five", "Six"],
    }
)
RECORDINGS = Path("recordings")
both_stages = pytest.mark.parametrize("stage", [embed, clews])


def tune(song, seed):
    return chord([300, 300 * 1.2 ** (song + 1), 2400 - 90 * song], seconds=2, seed=seed)


def generate(condition, tunes):
    folder = layout.GENERATED / condition
    files = {
        song: {"flac": write_flac(folder / f"{song}.flac", samples)}
        for song, samples in zip(SONGS["id"], tunes, strict=False)
    }
    Generated(files, {}, None if files else "Not asked for.").write(folder)


def params(*, models=True, **sections):
    names = ("clap", "muq", "muq_backbone", "clews") if models else ()
    given = {"recordings": RECORDINGS, "runtime": {"device": "cpu"}} | sections
    return Params(models={name: miniature(name) for name in names}, **given)


def metrics(stage):
    return read_json(layout.METRICS / f"{stage.__name__.removeprefix('stages.')}.json")


def outputs():
    folders = (layout.EMBEDDINGS, layout.RETRIEVAL, layout.PER_SONG, layout.METRICS, layout.PLOTS)
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    """With CoT each song is covered. Without it, each sounds like the next."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    write_table(layout.PROMPTS_TABLE, SONGS)
    for position, song in enumerate(SONGS.itertuples()):
        write_flac(RECORDINGS / song.artist / f"{song.title}.flac", tune(position, seed=0))
    generate("cot", [tune(song, seed=1) for song in range(6)])
    generate("nocot", [tune((song + 1) % 6, seed=2) for song in range(6)])


@pytest.fixture
def reads(monkeypatch):
    paths, read_audio = [], listening.read_audio
    monkeypatch.setattr(listening, "read_audio", lambda p: paths.append(p) or read_audio(p))
    return paths


def test_embed_writes_each_songs_own_vectors_and_reads_each_file_once(reads):
    embed.main(params())
    assert len(reads) == len(set(reads)) == 18
    sites = Sites(layout.EMBEDDINGS)
    for name in ("clap", "muq"):
        original, cot, nocot = (sites[f"audio/{s}/{name}"] for s in ("original", "cot", "nocot"))
        assert original.songs == cot.songs == list(SONGS["id"])
        assert (cot.features @ original.features.T).argmax(1).tolist() == [0, 1, 2, 3, 4, 5]
        assert (nocot.features @ original.features.T).argmax(1).tolist() == [1, 2, 3, 4, 5, 0]
    assert metrics(embed)["notice"] == MINIATURE_NOTICE
    assert metrics(embed)["original"]["median_seconds"] == 2
    assert len(list((layout.PER_SONG / "embed").glob("*.safetensors"))) == 18

    paths = {"b": RECORDINGS / "Birch/Four.flac", "a": RECORDINGS / "Ash/One.flac"}
    vectors = embed_files(paths, embed_job(), Store.of_project(), Runtime())
    np.testing.assert_array_equal(vectors["muq"], original.features[[3, 0]])
    assert len(reads) == 18
    with pytest.raises(GhostError, match="c: It cannot be opened"):
        embed_files(paths | {"c": Path("gone.flac")}, embed_job(), Store.of_project(), Runtime())


def test_clews_finds_the_covers():
    clews.main(params())
    ranks = read_table(layout.RETRIEVAL / "ranks.parquet").set_index(["condition", "id"])
    assert ranks.loc["nocot", "nearest"].tolist() == ["s1", "s2", "s3", "s4", "s5", "s0"]
    assert ranks.loc["cot", "s2"].drop("distance").tolist() == [
        *(1, 6, 1, 4, 1, 2),
        *("s2", "data/generated/cot/s2.flac", "recordings/Birch/Three.flac"),
    ]
    result = metrics(clews)
    assert result["cot"]["overall"]["retrieval_at_1"] == 1
    assert result["nocot"]["overall"]["retrieval_at_1"] == 0
    assert result["cot"]["overall"]["chance_at_1"] == pytest.approx(1 / 6, abs=1e-6)
    assert result["cot"]["artist"]["chance_at_1"] == 0.5
    assert result["cot_vs_nocot"]["overall"]["p_value"] == pytest.approx(2 / 2**6)
    curves = read_records(layout.PLOTS / "clews" / "retrieval.json")
    assert set(curves["genre"]) == {"all", "folk", "pop"}


@both_stages
def test_only_changed_audio_is_computed_and_outputs_repeat(stage, reads, monkeypatch):
    stage.main(params())
    first = outputs()
    shutil.rmtree(".store")
    stage.main(params(runtime={"device": "cpu", "batch_size": 5}))
    assert outputs() == first

    reads.clear()
    write_flac(RECORDINGS / "Ash/One.flac", tune(0, seed=9))
    stage.main(params())
    assert [path.name for path in reads] == ["One.flac"]

    for job in (EmbedJob, ClewsJob):
        monkeypatch.setattr(job, "load", None)
    stage.main(params(clews={"reduction": "min", "ks": [2]}))
    assert len(reads) == 1


@both_stages
def test_other_settings_or_weights_compute_again(stage, reads, tmp_path):
    generate("nocot", [])
    generate("cot", [tune(0, seed=1)])
    for artist in ("Birch", "Cedar"):
        shutil.rmtree(RECORDINGS / artist)
    stage.main(params())
    stage.main(params(embed={"level_db": -30}, clews={"hop_seconds": 10}))
    assert len(reads) == 6
    names = ("clap", "muq", "muq_backbone", "clews")
    for seed, expected in ((0, 6), (1, 9)):
        write_listeners(tmp_path / str(seed), seed)
        models = {name: {"folder": tmp_path / str(seed) / name} for name in names}
        stage.main(Params(**params().model_dump() | {"models": models}))
        assert len(reads) == expected


@pytest.mark.parametrize(
    ("stage", "folder"), [(embed, layout.EMBEDDINGS), (clews, layout.RETRIEVAL)]
)
def test_bad_recordings_are_listed_and_the_rest_runs(stage, folder):
    (RECORDINGS / "Ash/One.flac").write_text("not audio")
    write_flac(RECORDINGS / "Ash/Two.flac", np.zeros(16_000))
    write_flac(RECORDINGS / "Birch - Three.flac", tune(2, seed=5))
    write_flac(RECORDINGS / "Oak/Seven.flac", tune(7, seed=0))
    stage.main(params())
    counts = {"used": 3, "songs_without": 3, "unmatched": 1, "ambiguous": 2, "unusable": 2}
    assert metrics(stage)["recordings"] == counts
    reasons = read_records(folder / "recording_problems.json").set_index("file")["reason"]
    assert "cannot be read" in reasons["Ash/One.flac"]
    assert "silent" in reasons["Ash/Two.flac"]
    if stage is embed:
        assert Sites(folder)["audio/original/clap"].songs == ["s3", "s4", "s5"]
    else:
        assert read_table(folder / "ranks.parquet")["candidates"].tolist() == [3] * 6


@both_stages
def test_bad_generated_songs_are_an_error_that_keeps_the_others(stage, reads):
    silence = np.zeros(16_000)
    generate("nocot", [silence, silence, *(tune(song, seed=2) for song in range(2, 6))])
    with pytest.raises(
        GhostError, match=r"2 of 18 .*\n.*Ash - One \(nocot\): It is silent.\n.*Two"
    ):
        stage.main(params())
    reads.clear()
    generate("nocot", [tune(song, seed=2) for song in range(6)])
    stage.main(params())
    assert len(reads) == 2


def test_a_failing_model_is_not_blamed_on_the_recordings(monkeypatch):
    for condition in ("nocot", "cot"):
        generate(condition, [])
    monkeypatch.setattr(EmbedJob, "hear", lambda *_: 1 / 0)
    with pytest.raises(GhostError, match="6 of 6 songs failed"):
        embed.main(params())


def test_without_audio_no_model_is_needed():
    shutil.rmtree(RECORDINGS)
    for condition in ("nocot", "cot"):
        generate(condition, [])
    embed.main(params(models=False))
    sites = Sites(layout.EMBEDDINGS)
    assert not sites.names
    assert sites.skipped["audio/cot"] == "Not asked for."
    assert "no original recordings" in sites.skipped["audio/original"]
    assert (layout.PER_SONG / "embed").is_dir()


@pytest.mark.parametrize("lacking", ["recordings", "usable recordings", "generated songs"])
def test_clews_says_why_it_was_skipped(lacking):
    if lacking == "generated songs":
        for condition in ("nocot", "cot"):
            generate(condition, [])
    else:
        for path in list(RECORDINGS.rglob("*.flac")):
            path.unlink() if lacking == "recordings" else path.write_text("not audio")
    clews.main(params(models=lacking == "usable recordings"))
    reason = {"rec": "no original", "usa": "usable", "gen": "No song was generated"}[lacking[:3]]
    assert reason in metrics(clews)["skipped"]
    ranks = read_table(layout.RETRIEVAL / "ranks.parquet")
    assert ranks.empty
    assert list(ranks) == list(RANK_COLUMNS)
    assert read_records(layout.PLOTS / "clews" / "retrieval.json").empty
    assert (layout.PER_SONG / "clews").is_dir()


def test_one_condition_is_ranked_alone():
    generate("cot", [])
    clews.main(params())
    assert metrics(clews)["cot"] == {"skipped": "Not asked for."}
    assert metrics(clews)["nocot"]["songs"] == 6
    assert "cot_vs_nocot" not in metrics(clews)


def test_recordings_without_clews_say_where_to_get_it():
    with pytest.raises(GhostError, match="dvi-clews"):
        clews.main(params(models=False))


@both_stages
def test_recordings_missing_from_an_experiments_copy_stop_it(stage, tmp_path, monkeypatch):
    shutil.move(RECORDINGS, tmp_path / "real" / RECORDINGS)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "real"))
    with pytest.raises(GhostError, match="dvc add recordings"):
        stage.main(params())
    stage.main(params(recordings=tmp_path / "real" / RECORDINGS))
    assert metrics(stage)["recordings"]["used"] == 6
