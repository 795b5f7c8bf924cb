import pytest

from benchmarks.synthetic_sites import invent_labels
from ghost_encoder.params import Params
from ghost_encoder.report.run import Run
from ghost_encoder.report.writing import write_page, write_paper
from tests.report.runs import AWKWARD_ARTISTS, AWKWARD_GENRES, write_run
from tests.study.studies import SMALL


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A whole run with awkward names, and its report."""
    labels = invent_labels(SMALL)
    labels["artist"] = labels["artist"].replace(
        dict(zip(labels["artist"].unique(), AWKWARD_ARTISTS, strict=False))
    )
    labels["genre"] = labels["genre"].map(
        dict(zip(labels["genre"].unique(), AWKWARD_GENRES, strict=True))
    )
    labels["title"] = "@<img src=x onerror=alert(2)> " + labels["title"]
    root = write_run(tmp_path_factory.mktemp("project"), labels, SMALL)
    run = Run.read(root, Params())
    write_page(root / "plots/report.html", run, "0123abc")
    write_paper(root / "plots/paper", run)
    return root


@pytest.fixture
def run(project):
    return Run.read(project, Params())
