import pytest

from ghost_encoder.checkpoints import MINIATURE_MARKER, Checkpoint, provenance
from ghost_encoder.errors import GhostError

COMMIT = "0123456789" * 4


def test_a_folders_revision_follows_the_files_that_are_used(tmp_path):
    checkpoint = Checkpoint(folder=tmp_path)
    (tmp_path / "model.bin").write_text("one")
    before = checkpoint.card("*.bin")
    (tmp_path / "notes.txt").write_text("unused")
    assert checkpoint.card("*.bin") == before
    (tmp_path / "model.bin").write_text("other")
    assert checkpoint.card("*.bin")["revision"] != before["revision"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GhostError, match=r"has no config\.json"):
        Checkpoint(folder=tmp_path).locate("config.json")


def test_only_a_miniature_gets_the_notice(tmp_path):
    (tmp_path / MINIATURE_MARKER).touch()
    real = {"acestep": Checkpoint(hub=f"a/b@{COMMIT}").card("*")}
    assert provenance(real) == {"models": {"acestep": f"a/b@{COMMIT}"}}
    mixed = real | {"clap": Checkpoint(folder=tmp_path).card("*")}
    assert "not findings about ACE-Step" in provenance(mixed)["notice"]


def test_a_hub_model_is_read_from_its_pinned_snapshot_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / "models--a--b" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").touch()
    assert Checkpoint(hub=f"a/b@{COMMIT}").locate("config.json", download=False) == snapshot
    with pytest.raises(GhostError, match="Could not get a/b"):
        Checkpoint(hub=f"a/b@{'f' * 40}").locate("config.json", download=False)
