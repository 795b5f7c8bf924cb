"""Miniatures of CLAP, MuQ-MuLan and CLEWS: real architectures and file layouts, random weights.

They have learnt nothing. Their vectors are random functions of a sound's spectrum, which is
enough to tell the demo's artists and songs apart.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ghost_encoder.audio import clews, mulan
from ghost_encoder.checkpoints import MINIATURE_MARKER
from ghost_encoder.files import atomic, write_text

Weights = dict[str, torch.Tensor]

CLAP_AUDIO = {
    "depths": [1, 1, 1, 1],
    "num_attention_heads": [1, 1, 1, 1],
    "patch_embeds_hidden_size": 8,
    "hidden_size": 64,
    "mlp_ratio": 1.0,
    "window_size": 4,
    "enable_patch_layer_norm": False,
}
CLAP_FEATURES = {
    "feature_extractor_type": "ClapFeatureExtractor",
    "frequency_min": 50,
    "truncation": "rand_trunc",
}
MULAN = {
    "mulan": {"sr": mulan.RATE, "clip_secs": 10, "dim_latent": 64},
    "audio_model": {"name": "muq_backbone", "model_dim": 64, "use_layer_idx": -1},
    "audio_transformer": {"dim": 64, "tf_depth": 0},
}
MUQ = {
    "conv_dim": 4,
    "encoder_dim": 64,
    "encoder_depth": 1,
    "stat": {"melspec_2048_mean": 6.768444971712967, "melspec_2048_std": 18.417922652295623},
    "w2v2_config": {
        "position_embeddings_type": "rotary",
        "rotary_embedding_base": 10_000,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "hidden_act": "swish",
        "conv_depthwise_kernel_size": 7,
        "layer_norm_eps": 1e-5,
        "num_conv_pos_embeddings": 16,
        "num_conv_pos_embedding_groups": 4,
        "feat_extract_activation": "gelu",
        "hidden_dropout": 0.0,
        "attention_dropout": 0.0,
        "activation_dropout": 0.0,
        "conformer_conv_dropout": 0.0,
        "layerdrop": 0.0,
    },
}
CLEWS = clews.Sizes(frontend=(4, 16), blocks=(1, 1, 1, 1), widths=(16, 24, 32, 64), output=64)

# The last layer of each residual branch. Kept small, they leave the spectrum in view.
_BRANCH_ENDS = ("output.dense", "output_dense", "linear_out", "pointwise_conv2", "convs.5.conv")
_BRANCH_SCALE = 0.1


def write_listeners(folder: Path, seed: int) -> None:
    """Write `clap`, `muq`, `muq_backbone` and `clews` below `folder`."""
    write_clap(folder / "clap", CLAP_AUDIO, seed, width=64)
    write_mulan(folder / "muq", folder / "muq_backbone", MULAN, MUQ, seed)
    write_clews(folder / "clews", CLEWS, seed)


def write_clap(folder: Path, sizes: Mapping[str, Any], seed: int, *, width: int) -> None:
    from transformers import ClapAudioConfig, ClapAudioModelWithProjection

    audio = {**sizes, "projection_dim": width}
    weights = _random_weights(ClapAudioModelWithProjection(ClapAudioConfig(**audio)), seed)
    # The level of a quiet band in dB, and the range that counts as one unit.
    weights["audio_model.audio_encoder.batch_norm.running_mean"].fill_(-30)
    weights["audio_model.audio_encoder.batch_norm.running_var"].fill_(20**2)
    _write_folder(
        folder,
        {
            "config.json": {"model_type": "clap", "projection_dim": width, "audio_config": audio},
            "preprocessor_config.json": CLAP_FEATURES,
            "pytorch_model.bin": weights,
        },
    )


def write_mulan(
    folder: Path, backbone_folder: Path, config: dict[str, Any], backbone: dict[str, Any], seed: int
) -> None:
    weights = {
        official + key.removeprefix(ours): tensor
        for key, tensor in _random_weights(mulan.Mulan(config, backbone), seed).items()
        for ours, official in mulan.PREFIXES.items()
        if key.startswith(ours)
    }
    _write_folder(folder, {"config.json": config, "pytorch_model.bin": weights})
    _write_folder(backbone_folder, {"config.json": backbone})


def write_clews(folder: Path, sizes: clews.Sizes, seed: int) -> None:
    weights = _random_weights(clews.Clews(sizes), seed)
    for key in weights:
        if key.endswith(".gain"):
            weights[key].fill_(1)
    _write_folder(folder, {clews.FILES[0]: {"model": weights}})


def _random_weights(model: nn.Module, seed: int) -> Weights:
    """Draw every matrix and kernel from its own generator. Norms keep their neutral values."""
    weights = dict(model.state_dict())
    for key, tensor in model.named_parameters():
        if key.endswith(".weight") and tensor.ndim > 1:
            rng = np.random.default_rng([seed, zlib.crc32(key.encode())])
            scale = _BRANCH_SCALE if key.removesuffix(".weight").endswith(_BRANCH_ENDS) else 1
            values = rng.standard_normal(tensor.shape, np.float32)
            weights[key] = torch.from_numpy(values * (scale / tensor[0].numel() ** 0.5))
        elif "bias" in key:
            weights[key] = torch.zeros(tensor.shape)
    return weights


def _write_folder(folder: Path, files: Mapping[str, Any]) -> None:
    for name, content in files.items():
        if name.endswith(".json"):
            write_text(folder / name, json.dumps(content, indent=2) + "\n")
        else:
            # Given a path, torch would write the temporary name into the archive.
            with atomic(folder / name) as partial, partial.open("wb") as file:
                torch.save(content, file)
    write_text(folder / MINIATURE_MARKER, "Random weights in the real model's architecture.\n")
