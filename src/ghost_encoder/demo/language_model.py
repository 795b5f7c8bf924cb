"""Qwen tokenizers and ACE-Step's language model with random weights, in the official layout."""

import json
import string
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import Qwen2Tokenizer, Qwen3Config, Qwen3Model

MINIATURE: Mapping[str, Any] = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
}
# acestep-5Hz-lm-1.7B, which goes with 64,000 codes.
FULL_SIZE: Mapping[str, Any] = {
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "vocab_size": 217_204,
}

_N_MERGES = 1500
_END_OF_TEXT, _END_OF_TURN = "<|endoftext|>", "<|im_end|>"
# The official tokenizer, too, has code tokens that the DiT does not know.
_SPARE_CODES = 3
_CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def write_tokenizer(
    folder: Path,
    texts: Iterable[str],
    *,
    language_model: bool,
    n_codes: int = 64,
    vocab_size: int | None = None,
) -> Tokenizer:
    """Train a small byte-level BPE with Qwen's rules on `texts`, save it and return it.

    Args:
        folder: Receives the files that `AutoTokenizer.from_pretrained` opens.
        texts: What the merges are learnt from.
        language_model: Add a chat template, think tokens and audio codes. Otherwise it is the text
            encoder's tokenizer, which ends every text with `<|endoftext|>`.
        n_codes: The number of valid audio codes.
        vocab_size: Fill up to this size with made-up words, so that timings are realistic.
    """
    added = [
        AddedToken(name, special=True) for name in (_END_OF_TEXT, "<|im_start|>", _END_OF_TURN)
    ]
    if language_model:
        added += [AddedToken(name, normalized=False) for name in ("<think>", "</think>")]
        codes = range(n_codes + _SPARE_CODES)
        added += [AddedToken(f"<|audio_code_{code}|>", special=True) for code in codes]
    tokenizer = _trained(texts, n_tokens=vocab_size - len(added) if vocab_size else 0)
    tokenizer.add_tokens(added)

    config = {"tokenizer_class": "Qwen2Tokenizer", "eos_token": _END_OF_TURN, "unk_token": None}
    folder.mkdir(parents=True, exist_ok=True)
    if language_model:
        (folder / "chat_template.jinja").write_text(_CHAT_TEMPLATE)
    else:
        tokenizer.post_processor = processors.TemplateProcessing(
            single=f"$A {_END_OF_TEXT}",
            special_tokens=[(_END_OF_TEXT, tokenizer.token_to_id(_END_OF_TEXT))],
        )
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"pad_token": _END_OF_TEXT}))
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return tokenizer


def write_language_model(
    folder: Path,
    texts: Iterable[str],
    *,
    seed: int,
    config_overrides: Mapping[str, Any] | None = None,
    n_codes: int = 64,
) -> None:
    """Save a language model and its tokenizer. The same arguments give the same bytes.

    Args:
        folder: Receives the files that `Planner.load` opens.
        texts: What the tokenizer is trained on.
        seed: Fixes the weights.
        config_overrides: Replaces entries of `MINIATURE`; `FULL_SIZE` gives the real shapes.
        n_codes: The number of valid audio codes.
    """
    shape = {**MINIATURE, **(config_overrides or {})}
    tokenizer = write_tokenizer(
        folder, texts, language_model=True, n_codes=n_codes, vocab_size=shape.get("vocab_size")
    )
    config = Qwen3Config(
        **{"vocab_size": tokenizer.get_vocab_size(), **shape},
        architectures=["Qwen3Model"],
        dtype="bfloat16",
        tie_word_embeddings=True,
        max_position_embeddings=40_960,
        rope_parameters={"rope_type": "default", "rope_theta": 1_000_000},
        eos_token_id=tokenizer.token_to_id(_END_OF_TURN),
        pad_token_id=tokenizer.token_to_id(_END_OF_TEXT),
    )
    # A fixed version, so that the bytes do not change with the library's.
    entries = config.to_diff_dict() | {"transformers_version": "5.17.0"}
    (folder / "config.json").write_text(json.dumps(entries, indent=2, sort_keys=True))

    with torch.device("meta"):
        layout = Qwen3Model(config).state_dict()
    generator = np.random.default_rng(seed)
    weights = {name: _random_weight(layout[name].shape, generator) for name in sorted(layout)}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def _trained(texts: Iterable[str], *, n_tokens: int) -> Tokenizer:
    """A BPE with no added tokens, and at least `n_tokens` others."""
    tokenizer = Tokenizer(models.BPE())
    qwen = Qwen2Tokenizer().backend_tokenizer
    tokenizer.normalizer, tokenizer.pre_tokenizer = qwen.normalizer, qwen.pre_tokenizer
    tokenizer.decoder = qwen.decoder
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + _N_MERGES, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)

    model = json.loads(tokenizer.to_str())["model"]
    vocabulary, merges = model["vocab"], [tuple(pair) for pair in model["merges"]]
    stems = ["Ġ"]  # A space. Trained merges seldom cut across the capitals that are added to it.
    for stem, letter in ((stem, letter) for stem in stems for letter in string.ascii_uppercase):
        if len(vocabulary) >= n_tokens:
            break
        stems.append(stem + letter)
        if stem + letter not in vocabulary:
            vocabulary[stem + letter] = len(vocabulary)
            merges.append((stem, letter))
    tokenizer.model = models.BPE(vocabulary, merges)
    return tokenizer


def _random_weight(shape: torch.Size, generator: np.random.Generator) -> torch.Tensor:
    """Made from random bytes, which are quick to draw and the same on every machine."""
    octets = generator.bit_generator.random_raw(-(-shape.numel() // 8)).view(np.int8)
    noise = torch.from_numpy(octets[: shape.numel()]).view(shape).bfloat16()
    if len(shape) == 1:  # A norm's gains.
        return noise.div_(512).add_(1)
    return noise.div_(74 * shape[1] ** 0.5)  # A random byte has a standard deviation of 74.
