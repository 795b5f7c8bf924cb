import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.demo.artists import invented_songs
from ghost_encoder.demo.settings import DemoSettings
from ghost_encoder.errors import GhostError
from ghost_encoder.execution.cluster import private_ray
from ghost_encoder.execution.run import run_job
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store
from ghost_encoder.study.generating.generation import Generation
from tests.execution.jobs import Squares, tasks, values

ON_RAY = Runtime(device="cpu", batch_size=1, executor="ray")


@pytest.fixture
def cluster(monkeypatch):
    with private_ray():
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        cluster.add_node(**node)
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
    yield cluster
    cluster.shutdown()


def test_a_run_that_loses_a_node_equals_the_local_run(cluster, miniatures, tmp_path, monkeypatch):
    songs = invented_songs(DemoSettings(artists=4, songs=8))
    songs["id"] = songs["title"]
    settings = GenerateSettings(duration=10, dit_layers=(0, 9), dtype="float32")
    generation = Generation(Checkpoint(folder=miniatures / "acestep"), settings)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "local"))
    local = generation.run(songs, ON_RAY.model_copy(update={"executor": "local"}))
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "ray"))

    def stored():
        return len(list(Store.of_project().folder.glob("*.flac")))

    def lose_a_node():
        deadline = time.monotonic() + 300
        while stored() < 6 and time.monotonic() < deadline:
            time.sleep(0.01)
        done = stored()
        (node,) = cluster.worker_nodes
        node.kill_all_processes(check_alive=False, allow_graceful=False)
        return done

    with ThreadPoolExecutor() as pool:
        done_at_the_loss = pool.submit(lose_a_node)
        spread = generation.run(songs, ON_RAY)
    assert 6 <= done_at_the_loss.result() < len(songs)
    for song, entry in local.items():
        for suffix, path in entry.items():
            assert spread[song][suffix].read_bytes() == path.read_bytes()


def test_without_an_address_ray_starts_here_and_failures_come_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    outcome = run_job(Squares(faults={("compute", 2): None}), tasks(5), Store(tmp_path), ON_RAY)
    assert values(outcome) == [0, 1, 9, 16]
    with pytest.raises(GhostError, match="song 2: bad compute"):
        outcome.complete()
