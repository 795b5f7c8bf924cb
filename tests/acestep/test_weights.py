import json
import shutil

import pytest
import torch
from accelerate import init_empty_weights
from safetensors.torch import load_file, save_file

from ghost_encoder.acestep import layout
from ghost_encoder.acestep.model import Encoders, Generator
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.acestep.weights import build_turbo, official_state
from ghost_encoder.errors import GhostError
from tests.acestep import oracle

SETTINGS = GenerateSettings(duration=10, dtype="float32")
WEIGHT_FILES = [
    layout.TURBO_WEIGHTS,
    layout.VAE_WEIGHTS,
    f"{layout.TEXT_ENCODER}/model.safetensors",
]


@pytest.fixture
def copy(official, tmp_path):
    return shutil.copytree(official, tmp_path / "copy")


def test_the_full_size_model_has_exactly_the_official_keys_and_shapes():
    with init_empty_weights():
        state = official_state(build_turbo({}))
    assert len(state) == 677
    assert {key: list(tensor.shape) for key, tensor in state.items()} == oracle.SHAPES["full"]


@pytest.mark.parametrize("file", WEIGHT_FILES)
@pytest.mark.parametrize("fault", ["missing", "unexpected", "misshapen"])
def test_one_wrong_tensor_in_any_file_is_refused(copy, file, fault):
    state = {key: tensor.clone() for key, tensor in load_file(copy / file).items()}
    key = "stray" if fault == "unexpected" else max(state)
    state[key] = torch.zeros(3)
    if fault == "missing":
        del state[key]
    save_file(state, copy / file, metadata={"format": "pt"})
    with pytest.raises(GhostError, match=f"1 {fault}"):
        Generator(copy, SETTINGS, "cpu")


def test_a_cut_off_download_is_named(copy):
    path = copy / layout.TURBO_WEIGHTS
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(GhostError, match="damaged"):
        Encoders(copy, SETTINGS, "cpu")


def test_a_zero_silence_latent_is_refused(copy):
    torch.save(torch.zeros(1, 64, 15000), copy / layout.SILENCE)
    with pytest.raises(GhostError, match="non-zero"):
        Encoders(copy, SETTINGS, "cpu")


def test_a_tokenizer_without_the_second_end_token_is_refused(copy):
    path = copy / layout.TEXT_ENCODER / "tokenizer.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"post_processor": None}))
    with pytest.raises(GhostError, match="does not append"):
        Encoders(copy, SETTINGS, "cpu")


def test_a_layer_that_the_model_lacks_is_refused(official):
    with pytest.raises(GhostError, match="layers 0 to 23"):
        Encoders(official, GenerateSettings(dit_layers=(24,)), "cpu")


def test_the_encoders_read_no_vae_and_of_the_dit_only_its_projections(copy):
    shutil.rmtree(copy / layout.VAE)
    skeleton = Encoders(copy, SETTINGS, "cpu").weights.skeleton
    loaded = {key for key, tensor in official_state(skeleton).items() if not tensor.is_meta}
    beyond = {key.split(".")[-2] for key in loaded if not key.startswith(("encoder", "null"))}
    assert beyond == {"condition_embedder", "k_proj", "v_proj"}
