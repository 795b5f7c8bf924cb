"""What reruns, what does not, and what survives an interruption."""

import json
import os
import shutil
import signal
import time

import pytest
import torch

from ghost_encoder.files import read_records
from ghost_encoder.sites import Sites
from tests.pipeline.project import computed, stages_run

SOURCE = "src/ghost_encoder"
NOCOT = "data/generated/nocot"


def test_nothing_reruns_a_second_time_or_for_runtime_settings(project):
    project.set({"runtime.batch_size": 5, "runtime.device": "cpu", "runtime.executor": "ray"})
    assert stages_run(project.run("dvc repro")) == []


def test_the_first_state_under_shared_noise_probes_at_exactly_chance(finished):
    states = read_records(finished.root / "plots/probe/dit_states.json")
    first = states.query("condition == 'nocot' and state == 'pre' and layer == 0 and step == 0")
    assert first["accuracy"].item() <= finished.metrics("probe")["chance"] + 1e-4
    features = Sites(finished.root / "data/features")["nocot/pre/0/0"].features
    assert (features == features[0]).all()


def test_an_experiment_on_the_folds_reruns_the_probe_alone_and_keeps_lyrics_out_of_git(project):
    assert stages_run(project.run("dvc exp run -S probe.folds=4")) == ["probe", "report"]
    assert "rq1.lyric_encoder" in project.run("dvc exp show --csv")
    drawn = json.loads(project.run("dvc plots diff --json"))["data"]
    assert [set(plot[0]["revisions"]) for plot in drawn.values()] == [{"HEAD", "workspace"}] * 3
    assert "lyrics.csv" not in project.run("git rev-list --all --objects")


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        ("acestep/hooks.py", "Hooks that pool", "Hooks which pool", set()),
        ("report/writing.py", "import Path", "import Path, PurePath", {"report"}),
        ("acestep/lm/planner.py", "import torch", "import torch, os", {"generate_cot"}),
        ("audio/distances.py", "import torch", "import torch, os", {"clews"}),
    ],
)
def test_a_code_edit_reaches_only_the_stages_that_run_it(project, file, old, new, stale):
    project.edit(f"{SOURCE}/{file}", old, new)
    project.run("dvc repro code")
    assert project.stale() == stale


def test_edited_lyrics_recompute_their_song_and_reordered_rows_nothing(project, songs):
    songs[:18][::-1].to_csv(project.root / "lyrics.csv", index=False)
    assert stages_run(project.run("dvc repro")) == ["fetch"]
    project.edit("lyrics.csv", "[Chorus]", "one more line\n[Chorus]")
    assert computed(project.run("dvc repro generate_nocot")) == [("Generating", 1)]


def test_changed_code_recomputes_every_song(project):
    project.edit(f"{SOURCE}/acestep/model.py", "10 ** (-1 / 20)", "0.5")
    assert computed(project.run("dvc repro generate_nocot")) == [("Generating", 18)]


def test_weights_changed_in_place_recompute_every_song(project, miniatures, tmp_path):
    folder = shutil.copytree(miniatures / "acestep", tmp_path / "moved")
    project.set({"models.acestep.folder": str(folder)})
    assert computed(project.run("dvc repro generate_nocot")) == [("Generating", 0)]
    silence = folder / "acestep-v15-turbo/silence_latent.pt"
    torch.save(torch.load(silence) * 2, silence)
    assert computed(project.run("dvc repro generate_nocot")) == [("Generating", 18)]


def test_a_damaged_song_is_noticed_and_recomputed_also_in_dvcs_cache(project, finished):
    again = "dvc repro --force --single-item"
    shutil.rmtree(project.root / ".store")
    project.run(f"{again} generate_nocot")
    song = next((project.root / NOCOT).glob("*.safetensors"))
    assert song.stat().st_nlink == 3, "the store, the cache and the output share one copy"
    # DVC trusts a read-only file in its cache.
    song.chmod(0o644)
    song.write_bytes(song.read_bytes()[:-4] + b"rot!")
    song.chmod(0o444)
    assert f"`{again} generate_nocot`" in project.run(f"{again} extract", fails=True)
    assert computed(project.run(f"{again} generate_nocot")) == [("Generating", 1)]
    assert project.files(NOCOT) == finished.files(NOCOT)


@pytest.fixture(scope="module")
def uninterrupted(finished, tmp_path_factory):
    project = finished.copy_to(tmp_path_factory.mktemp("uninterrupted") / "project")
    project.set({"generate.shift": 2.0})
    assert computed(project.run("dvc repro generate_nocot")) == [("Generating", 18)]
    return project


@pytest.mark.parametrize(
    ("command", "stop"),
    [("repro", signal.SIGKILL), ("exp run", signal.SIGINT), ("exp run --temp", signal.SIGKILL)],
)
def test_a_stopped_run_resumes_and_equals_an_uninterrupted_one(
    project, uninterrupted, command, stop
):
    def stored():
        return {path.name for path in (project.root / ".store").glob("*/*.flac")}

    project.run("dvc add lyrics.csv")  # A temporary copy holds tracked files only.
    project.commit()
    project.set({"generate.shift": 2.0})
    before = stored()
    process = project.start(f"dvc {command} generate_nocot")
    while len(stored() - before) < 3 and process.poll() is None:
        time.sleep(0.002)
    os.killpg(process.pid, stop)
    assert "Traceback" not in process.communicate()[0]
    done = len(stored() - before)
    assert 3 <= done < 18
    if "--temp" not in command:
        assert "unfinished run" in project.run("ghost prune", fails=True)

    assert computed(project.run(f"dvc {command} generate_nocot")) == [("Generating", 18 - done)]
    project.run("dvc repro generate_nocot")
    assert project.files(NOCOT) == uninterrupted.files(NOCOT)


def test_a_queued_experiment_fills_the_projects_store_and_pruning_empties_it(project):
    project.run("dvc add lyrics.csv")
    project.commit()
    project.run("dvc exp run --queue generate_nocot -S generate.shift=2.0")
    project.run("dvc exp run --run-all")
    project.run("dvc queue stop")
    assert len(list((project.root / ".store").glob("*/*.flac"))) == 3 * 18
    project.run("ghost prune")
    assert len(list((project.root / ".store").glob("*/*.flac"))) == 2 * 18
    assert project.stale() == set()


def test_without_generation_or_recordings_the_encoders_run_alone(project, miniatures, tmp_path):
    encoders = shutil.copytree(miniatures / "acestep", tmp_path / "encoders")
    shutil.rmtree(encoders / "vae")
    absent = ("lm", "clap", "muq", "muq_backbone", "clews")
    project.set({f"models.{name}.folder": "data/none" for name in absent})
    project.set({"generate.conditions": [], "recordings": "data/none"})
    project.set({"models.acestep.folder": str(encoders)})
    before = project.metrics("probe")["rq1"]
    jobs = {job for job, count in computed(project.run("dvc repro")) if count}
    assert jobs - {"probes"} == {"Encoding"}
    assert project.metrics("probe")["rq1"] == before
    assert "skipped" in json.dumps(project.metrics("clews"))


def test_a_misspelt_key_stops_the_first_stage_with_one_line(project):
    project.set({"probe.fold": 3, "anonymize.mode": "none"})
    output = project.run("dvc repro", fails=True)
    assert "error: params.yaml: probe.fold is not a parameter. Did you mean folds?\n" in output
    assert "Traceback" not in output
