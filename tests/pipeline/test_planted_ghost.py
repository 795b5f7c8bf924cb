"""The whole demo from an installed wheel, on a model whose truth is known."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.planted_ghost import planted_criteria, untrained_criteria
from ghost_encoder.files import read_records
from ghost_encoder.sites import Sites
from tests.pipeline.project import Project

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    Project(folder, {"PYTHONPATH": str(folder / "site")}).run("ghost init demo")
    assert (folder / "site/ghost_encoder/template/dvc.yaml.in").exists()
    project = Project(folder / "demo")
    project.set({"intervene.enabled": True})
    project.run("dvc repro")
    return project


def test_the_planted_ghost_is_found_and_erased(demo):
    assert [criterion for criterion in planted_criteria(demo.root) if not criterion.met] == []


def test_the_demo_has_the_papers_sites_and_says_what_it_is(demo):
    names = Sites(demo.root / "data/features").names
    assert sum(name.startswith("cot/") and "_lyric" not in name for name in names) == 272 + 1
    states = read_records(demo.root / "plots/probe/dit_states.json")
    first = states.query("condition == 'nocot' and state == 'pre' and layer == 0 and step == 0")
    assert first["accuracy"].item() == demo.metrics("probe")["chance"] == 0.05
    for stage in ("extract", "embed", "clews", "probe", "intervene"):
        assert "not findings about ACE-Step" in demo.metrics(stage)["notice"]


def test_the_untrained_model_shows_no_transfer(demo, tmp_path):
    control = demo.copy_to(tmp_path / "control")
    control.set({"miniatures.training_steps": 0, "generate.conditions": ["nocot"]})
    control.run("dvc repro probe")
    assert [criterion for criterion in untrained_criteria(control.root) if not criterion.met] == []
