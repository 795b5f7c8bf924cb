import pytest

from ghost_encoder.demo.artists import invented_songs
from ghost_encoder.demo.settings import DemoSettings
from ghost_encoder.scaffold import create_project
from tests.pipeline.project import Project

MODELS = ("acestep", "lm", "clap", "muq", "muq_backbone", "clews")


@pytest.fixture(scope="session")
def songs():
    """28 songs with recordings. The study starts with the first 18."""
    table = invented_songs(DemoSettings(artists=4, songs=7))
    return table.iloc[table.groupby("artist").cumcount().argsort(kind="stable")]


@pytest.fixture(scope="session")
def finished(tmp_path_factory, miniatures, songs):
    """A committed study of a user's CSV with models in folders. Tests work on copies of it."""
    project = Project(tmp_path_factory.mktemp("finished") / "project")
    create_project(project.root, "demo")
    songs[:18].to_csv(project.root / "lyrics.csv", index=False)
    project.set(
        {
            "miniatures.build": False,
            "fetch.source": "lyrics.csv",
            "recordings": str(miniatures / "recordings"),
            **{f"models.{name}.folder": str(miniatures / name) for name in MODELS},
            "generate.dit_layers": [0, 9],
            "probe.folds": 3,
            "probe.permutations": 20,
            "runtime.batch_size": 1,
        }
    )
    project.run("dvc repro")
    project.commit()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy_to(tmp_path / "project")
