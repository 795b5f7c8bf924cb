import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, Qwen3Config, Qwen3Model

from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.demo.language_model import FULL_SIZE, write_language_model, write_tokenizer
from ghost_encoder.errors import GhostError
from tests.acestep.lm.songs import N_CODES, TEXTS


@pytest.fixture
def folder(lm_folder, tmp_path):
    return shutil.copytree(lm_folder, tmp_path / "lm")


def load(folder):
    return load_language_model(folder, device="cpu", dtype=torch.float32)[0]


@pytest.mark.parametrize("saved_as", ["Qwen3Model", "Qwen3Model in shards", "Qwen3ForCausalLM"])
def test_every_weight_is_loaded_and_the_head_is_tied(lm, folder, saved_as):
    weights = {name: w.float() for name, w in load_file(folder / "model.safetensors").items()}
    if saved_as != "Qwen3Model":
        (folder / "model.safetensors").unlink()
        source = lm[0] if saved_as == "Qwen3ForCausalLM" else lm[0].model
        source.save_pretrained(folder, max_shard_size="100KB")
        assert len(list(folder.glob("*.safetensors"))) > 1
    model = load(folder)
    torch.testing.assert_close(dict(model.model.state_dict()), weights, rtol=0, atol=0)
    assert torch.equal(model.lm_head.weight, weights["embed_tokens.weight"])


@pytest.mark.parametrize(
    ("fault", "name", "weight"),
    [
        ("missing", "norm.weight", None),
        ("missing", "embed_tokens.weight", None),
        ("unexpected", "layers.2.mlp.up_proj.weight", torch.ones(1)),
        ("misshapen", "norm.weight", torch.ones(3)),
    ],
)
def test_wrong_weights_are_refused(folder, fault, name, weight):
    weights = load_file(folder / "model.safetensors") | {name: weight}
    save_file({k: w.clone() for k, w in weights.items() if w is not None}, folder / "new")
    (folder / "new").replace(folder / "model.safetensors")
    with pytest.raises(GhostError, match=f"{fault}, such as"):
        load(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_cut_or_missing_file_is_refused(folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(GhostError, match=r"not an ACE-Step language model|damaged"):
        load(folder)
    path.unlink()
    with pytest.raises(GhostError, match=name):
        load(folder)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"model_type": "llama"}, "Qwen3"), ({"tie_word_embeddings": False}, "lm_head")],
)
def test_another_architecture_is_refused(folder, change, reason):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(GhostError, match=reason):
        load(folder)


def test_the_text_encoders_tokenizer_is_refused(folder):
    (folder / "chat_template.jinja").unlink()
    with pytest.raises(GhostError, match="chat template"):
        load(folder)


def test_a_seed_fixes_the_bytes_of_a_miniature(lm_folder, tmp_path):
    def differing(seed):
        write_language_model(tmp_path, TEXTS, seed=seed, n_codes=N_CODES)
        return [
            f.name
            for f in lm_folder.iterdir()
            if f.read_bytes() != (tmp_path / f.name).read_bytes()
        ]

    assert differing(seed=0) == []
    assert differing(seed=1) == ["model.safetensors"]


def test_the_full_size_has_as_many_parameters_as_the_official_file():
    with torch.device("meta"):
        assert Qwen3Model(Qwen3Config(**FULL_SIZE)).num_parameters() == 1_854_243_840


def test_a_filled_vocabulary_has_the_size_asked_for(tmp_path):
    write_tokenizer(tmp_path, TEXTS, language_model=True, vocab_size=3000)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert len(tokenizer) == 3000
    last = tokenizer.vocab_size - 1
    assert tokenizer.encode(tokenizer.decode([last])) == [last]


def test_the_text_encoders_tokenizer_appends_an_end(tmp_path):
    write_tokenizer(tmp_path, TEXTS, language_model=False)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert tokenizer.decode(tokenizer.encode("雨<|endoftext|>")) == "雨" + 2 * "<|endoftext|>"
