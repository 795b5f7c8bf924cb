"""The product's loaders and jobs against figures from the models' own code."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from ghost_encoder.audio import clews
from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.audio.cqt import ConstantQ
from ghost_encoder.audio.distances import reduce_shingles, song_distances
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.audio.io import Audio
from ghost_encoder.audio.mulan import load_mulan
from ghost_encoder.audio.settings import ClewsSettings, EmbedSettings
from ghost_encoder.checkpoints import Checkpoint
from tests.audio.sounds import relative_error

ORACLES = Path(__file__).parents[1] / "oracles"
CLEWS = np.load(ORACLES / "clews_oracle.npz")
CLEWS_KEYS = json.loads((ORACLES / "clews_state_dict.json").read_text())
TOLERANCE = 1e-4
SIGNALS = {
    "a": (432_000, 4000, 48, 5, 1),
    "b": (320_000, 11_200, 36, 7, 2),
    "c": (112_000, 2400, 66, 11, 3),
}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def signal(name):
    length, note_length, base, step, seed = SIGNALS[name]
    note, position = np.divmod(np.arange(length), note_length)
    pitch = 440 * 2 ** ((base + step * note % 24 - 69) / 12)
    tone = sum(np.sin(2 * np.pi * h * pitch * position / 16_000) / h for h in (1, 2, 3))
    noise = 2 * np.random.default_rng(seed).random(length) - 1
    return (0.3 * np.exp(-3 * position / note_length) * tone + 0.01 * noise).astype(np.float32)


def weight(key, shape):
    drawn = 2 * np.random.default_rng(zlib.crc32(key.encode())).random(shape) - 1
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    if key == "pool.p":
        value = 1.5 + 0.3 * drawn
    elif key.endswith(".gain"):
        value = 0.5 + 0.2 * drawn
    elif key.endswith(".weight") and len(shape) > 1:
        value = drawn * np.sqrt(6 / np.prod(shape[1:]))
    elif key.endswith((".weight", ".running_var")):
        value = 1 + 0.3 * drawn
    else:
        value = 0.1 * drawn
    return torch.from_numpy(value.astype(np.float32))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("size", "names"), [("tiny", "abc"), ("full", "ab")])
def test_clews(tmp_path, size, names, device):
    weights = {key: weight(key, shape) for key, shape in CLEWS_KEYS[size].items()}
    weights |= ConstantQ().state_dict(prefix="cqt.0.")
    # Like the official file, this one holds a pickled configuration beside the weights.
    configuration = None
    if device == "cpu":
        omegaconf = pytest.importorskip("omegaconf")  # It comes with DVC.
        configuration = omegaconf.OmegaConf.create({"model": {"name": "clews", "blocks": [3, 4]}})
    file = tmp_path / "checkpoint_best.ckpt"
    torch.save({"model": weights, "conf": configuration, "epoch": 3}, file)
    job = ClewsJob(ClewsSettings(), Checkpoint(folder=tmp_path))
    model = clews.load_clews(job.checkpoint, device)
    file.unlink()

    heard = job.hear(model, [job.cut(Audio(signal(name), 16_000)) for name in names])

    for name, song in zip(names, heard, strict=True):
        assert relative_error(song["clews"], CLEWS[f"{size}_z_{name}"]) < TOLERANCE
    shingles = [row[None] for song in heard for row in song["clews"]]
    distances = song_distances(shingles, shingles, device=device)
    assert (
        relative_error(distances, CLEWS[f"{size}_dist"][: len(shingles), : len(shingles)])
        < TOLERANCE
    )


def test_constant_q():
    samples = signal("a")
    np.testing.assert_allclose(samples[:256], CLEWS["signal_head_a"], atol=1e-7)
    magnitudes = ConstantQ()(torch.from_numpy(samples[None, :320_000]))
    assert relative_error(torch.avg_pool1d(magnitudes, 5)[0], CLEWS["cqt_a"][0]) < 1e-5


@pytest.mark.parametrize("shape", ["wide", "tall", "small"])
def test_reductions(shape):
    distances = torch.from_numpy(CLEWS[f"redux_in_{shape}"]).permute(0, 2, 3, 1)
    for name, expected in zip(CLEWS["redux_names"], CLEWS[f"redux_out_{shape}"], strict=True):
        ClewsSettings(reduction=str(name))
        np.testing.assert_allclose(reduce_shingles(distances.clone(), name), expected, atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
def test_mulan(tmp_path, device):
    pytest.importorskip("muq")
    oracle = np.load(ORACLES / "mulan_oracle.npz")
    keys = json.loads((ORACLES / "mulan_state_dict.json").read_text())
    weights = {key: weight(key, shape) for key, shape in (keys["filled"] | keys["unused"]).items()}
    frequencies = "mulan.audio.model.model.conformer.embed_positions.inv_freq"
    weights[frequencies] = 10_000 ** -(torch.arange(4) / 4)
    weights["mulan.text_to_latents.weight"] = torch.zeros(16, 24)
    config = {
        "mulan": {"sr": 24_000, "clip_secs": 10, "dim_latent": 16},
        "audio_model": {"name": "OpenMuQ/MuQ-large-msd-iter", "model_dim": 32, "use_layer_idx": -1},
        "audio_transformer": {"dim": 24, "tf_depth": 0, "heads": 8, "dim_head": 64},
    }
    for name, content in {"muq": config, "backbone": keys["muq_config"]}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps(content))
    torch.save(weights, tmp_path / "muq" / "pytorch_model.bin")
    as_upstream = EmbedSettings(level_db=None, windows=None, unit_length=False)
    muq, backbone = (Checkpoint(folder=tmp_path / name) for name in ("muq", "backbone"))
    job = EmbedJob(as_upstream, Checkpoint(), muq, backbone)
    model = load_mulan(muq, backbone, device)

    a, b = job.hear({"muq": model}, [job.cut(Audio(signal(name), 24_000)) for name in "ab"])

    assert relative_error(a["muq"], oracle["z_a"]) < TOLERANCE
    assert relative_error(b["muq"], oracle["z_b"]) < TOLERANCE
    mel = model.features(torch.from_numpy(signal("a")[None, :240_000]).to(device)).cpu()
    assert relative_error(mel[0, :, :50], oracle["mel_a_head"]) < TOLERANCE


@pytest.mark.parametrize("device", DEVICES)
def test_clap_equals_the_whole_model_on_its_own_features(tmp_path, device):
    from transformers import ClapConfig, ClapFeatureExtractor, ClapModel

    from ghost_encoder.audio.clap import load_clap
    from ghost_encoder.audio.inference import embed_windows

    torch.manual_seed(0)
    audio = {"depths": [2, 1, 1, 1], "patch_embeds_hidden_size": 8, "hidden_size": 64}
    text = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 8, "vocab_size": 9}
    whole = ClapModel(ClapConfig(text_config=text, audio_config=audio, projection_dim=24)).eval()
    extractor = ClapFeatureExtractor(truncation="rand_trunc", frequency_min=50)
    whole.save_pretrained(tmp_path)
    extractor.save_pretrained(tmp_path)
    window = np.resize(signal("a"), 480_000)
    with torch.no_grad():
        features = extractor(window, sampling_rate=48_000, return_tensors="pt")
        expected = whole.get_audio_features(**features).pooler_output.numpy()

    [vectors] = embed_windows(load_clap(Checkpoint(folder=tmp_path), device), [[window]])

    assert relative_error(vectors, expected) < TOLERANCE
