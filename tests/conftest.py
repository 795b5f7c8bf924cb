import os

import pytest
from hypothesis import settings

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # Keeps Ray on loopback.
    RAY_USAGE_STATS_ENABLED="0",
)
os.environ.pop("RAY_ADDRESS", None)
# Tests run side by side, and OpenMP's threads crawl when they have to share cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a whole study stay in one process, and the two studies run side by side."""
    for item in items:
        if item.path.parent.name == "pipeline":
            planted = item.path.name == "test_planted_ghost.py"
            item.add_marker(pytest.mark.xdist_group("planted" if planted else "pipeline"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def miniatures(tmp_path_factory):
    """The folder of a small demo's untrained models and recordings."""
    from ghost_encoder.demo.miniatures import write_miniatures
    from ghost_encoder.demo.settings import DemoSettings

    folder = tmp_path_factory.mktemp("miniatures")
    write_miniatures(folder, DemoSettings(artists=4, songs=7), training_steps=0)
    return folder
