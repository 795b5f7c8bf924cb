import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from ghost_encoder.audio.clap import load_clap
from ghost_encoder.audio.weights import read_weights
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError
from tests.audio.miniatures import clews_job, embed_job, miniature

# Each model's file, and the prefix of its last layer.
MODELS = {
    "clap": ("pytorch_model.bin", "audio_projection.linear2."),
    "muq": ("pytorch_model.bin", "mulan.audio_to_latents."),
    "clews": ("checkpoint_best.ckpt", "proj.1."),
}
each_model = pytest.mark.parametrize("name", MODELS)


def copied(name, tmp_path):
    """A job that loads a copy of one miniature, and the copy's folder."""
    folder = shutil.copytree(miniature(name).folder, tmp_path / name)
    job, field = (clews_job(), "checkpoint") if name == "clews" else (embed_job(), name)
    return replace(job, **{field: Checkpoint(folder=folder)}), folder


def edited(name, tmp_path, edit):
    job, folder = copied(name, tmp_path)
    file, last_layer = MODELS[name]
    content = torch.load(folder / file)
    edit(content.get("model", content), last_layer)
    torch.save(content, folder / file)
    return job


def drop_a_key(weights, _):
    del weights[next(key for key in weights if key.endswith("running_var"))]


def add_a_key(weights, layer):
    weights[layer + "extra"] = torch.zeros(1)


def change_a_shape(weights, layer):
    weights[layer + "weight"] = weights[layer + "weight"][:, :3]


def collapse(weights, layer):
    weights[layer + "weight"][:] = weights[layer + "weight"][:1].abs() * 1e-9
    if layer + "bias" in weights:
        weights[layer + "bias"].fill_(1)


def spoil(weights, layer):
    weights[layer + "weight"][0, 0] = torch.nan


@each_model
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (drop_a_key, "1 missing, such as .*running_var"),
        (add_a_key, "1 unexpected, such as .*extra"),
        (change_a_shape, "1 misshapen"),
        (collapse, "nearly the same vector"),
        (spoil, "not finite"),
    ],
)
def test_wrong_weights_are_refused(tmp_path, name, edit, message):
    with pytest.raises(GhostError, match=message):
        edited(name, tmp_path, edit).load("cpu")


@each_model
@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_unfinished_download_is_refused(tmp_path, name, kept):
    job, folder = copied(name, tmp_path)
    file = folder / MODELS[name][0]
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    with pytest.raises(GhostError, match="damaged"):
        job.load("cpu")


@each_model
def test_another_models_weights_are_refused(tmp_path, name):
    job, folder = copied(name, tmp_path)
    torch.save({"junk": torch.zeros(1)}, folder / MODELS[name][0])
    with pytest.raises(GhostError, match="official"):
        job.load("cpu")


class Marker:
    """Unpickling it in the ordinary way makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickled_calls_are_not_made(tmp_path):
    torch.save(
        {"model": {"a": torch.ones(2)}, "conf": Marker(tmp_path / "ran")}, tmp_path / "a.ckpt"
    )
    assert read_weights(tmp_path / "a.ckpt")["model"]["a"].tolist() == [1, 1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "section", "change", "message"),
    [
        ("muq", "audio_model", {"use_layer_idx": 6}, "last layer"),
        ("muq", "audio_transformer", {"tf_depth": 2}, "missing"),
        ("muq_backbone", "w2v2_config", {"num_attention_heads": None}, "models.muq_backbone"),
        ("clap", "audio_config", {"enable_fusion": True}, "unfused"),
    ],
)
def test_other_configurations_are_refused(tmp_path, name, section, change, message):
    job, folder = copied(name, tmp_path)
    config = json.loads((folder / "config.json").read_text())
    config[section] |= change
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(GhostError, match=message):
        job.load("cpu")


def test_the_broken_clap_is_refused_before_any_download(monkeypatch):
    monkeypatch.delattr(Checkpoint, "locate")
    with pytest.raises(GhostError, match="broken"):
        load_clap(Checkpoint(hub="laion/larger_clap_music@" + "0" * 40))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GhostError, match=r"checkpoint_best\.ckpt"):
        replace(clews_job(), checkpoint=Checkpoint(folder=Path(tmp_path))).cards()
