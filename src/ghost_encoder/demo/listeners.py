"""Miniatures of CLAP, MuQ-MuLan and CLEWS: real architectures and file layouts, no training.

The weights are random, but for those that carry the spectrum through CLAP and MuQ. Each of the
two gives a random function of the notes that sound, which tells the demo's artists apart.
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

CLAP = {
    "projection_dim": 128,
    "hidden_act": "relu",
    "depths": [1, 1, 1, 1],
    "num_attention_heads": [1, 1, 1, 1],
    "patch_embeds_hidden_size": 8,
    "hidden_size": 64,
    "mlp_ratio": 1.0,
    "window_size": 2,
    "enable_patch_layer_norm": False,
}
CLAP_FEATURES = {
    "feature_extractor_type": "ClapFeatureExtractor",
    "frequency_min": 50,
    "truncation": "rand_trunc",
}
MULAN = {
    "mulan": {"sr": mulan.RATE, "clip_secs": 10, "dim_latent": 128},
    "audio_model": {"name": "muq_backbone", "model_dim": 64, "use_layer_idx": -1},
    "audio_transformer": {"dim": 128, "tf_depth": 0},
}
MUQ: dict[str, Any] = {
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
# Between the demo's notes and its noise floor: in dB, and in MuQ's standardised units.
_CLAP_THRESHOLD_DB = -12
_MUQ_THRESHOLD = 0.4
_BALLAST = 1000


def write_listeners(folder: Path, seed: int) -> None:
    """Write `clap`, `muq`, `muq_backbone` and `clews` below `folder`."""
    weights = random_weights(clap_tower(CLAP), seed)
    _wire_clap(weights)
    write_clap(folder / "clap", CLAP, weights)
    weights = random_weights(mulan.Mulan(MULAN, MUQ), seed)
    _wire_muq(weights)
    write_mulan(folder / "muq", folder / "muq_backbone", MULAN, MUQ, weights)
    write_clews(folder / "clews", random_weights(clews.Clews(CLEWS), seed))


def clap_tower(config: Mapping[str, Any]) -> nn.Module:
    from transformers import ClapAudioConfig, ClapAudioModelWithProjection

    return ClapAudioModelWithProjection(ClapAudioConfig(**config))


def write_clap(folder: Path, config: Mapping[str, Any], weights: Weights) -> None:
    whole = {
        "model_type": "clap",
        "projection_dim": config["projection_dim"],
        "audio_config": config,
    }
    _write_folder(
        folder,
        {
            "config.json": whole,
            "preprocessor_config.json": CLAP_FEATURES,
            "pytorch_model.bin": weights,
        },
    )


def write_mulan(
    folder: Path,
    backbone_folder: Path,
    config: Mapping[str, Any],
    backbone: Mapping[str, Any],
    weights: Weights,
) -> None:
    """Save the weights of a `Mulan` under their official names."""
    renamed = {
        official + key.removeprefix(ours): tensor
        for key, tensor in weights.items()
        for ours, official in mulan.PREFIXES.items()
        if key.startswith(ours)
    }
    _write_folder(folder, {"config.json": config, "pytorch_model.bin": renamed})
    _write_folder(backbone_folder, {"config.json": backbone})


def write_clews(folder: Path, weights: Weights) -> None:
    _write_folder(folder, {clews.FILES[0]: {"model": weights}})


def random_weights(model: nn.Module, seed: int) -> Weights:
    """Draw every matrix and kernel from its own generator. Norms keep their neutral values."""
    weights = dict(model.state_dict())
    for key, tensor in model.named_parameters():
        if key.endswith(".weight") and tensor.ndim > 1:
            rng = np.random.default_rng([seed, zlib.crc32(key.encode())])
            scale = _BRANCH_SCALE if key.removesuffix(".weight").endswith(_BRANCH_ENDS) else 1
            values = rng.standard_normal(tensor.shape, np.float32)
            weights[key] = torch.from_numpy(values * (scale / tensor[0].numel() ** 0.5))
        elif key.endswith(".gain"):
            weights[key] = torch.ones(tensor.shape)
        elif "bias" in key:
            weights[key] = torch.zeros(tensor.shape)
    return weights


def _wire_clap(weights: Weights) -> None:
    """Make the encoder pass on how far each mel band rises above `_CLAP_THRESHOLD_DB`.

    Half of a token's channels hold bands. The rest hold large constants, which turn every layer
    norm into a fixed scaling.
    """
    encoder = {key.removeprefix("audio_model.audio_encoder."): w for key, w in weights.items()}
    for key, tensor in encoder.items():
        if key.endswith("dense.weight"):
            tensor.zero_()
    encoder["batch_norm.running_mean"].fill_(_CLAP_THRESHOLD_DB)
    bands = torch.eye(8)[:, :4]
    encoder["patch_embed.proj.weight"][:] = bands[:, None, :, None] / 4
    encoder["patch_embed.proj.bias"][4:] = torch.tensor([1, -1, 1, -1]) * _BALLAST
    # x + relu(-x) = relu(x). Adding the constants' mean undoes the norm's centring.
    mlp = "layers.0.blocks.0.{}.dense.weight"
    encoder[mlp.format("intermediate")][:4] = torch.cat([-torch.eye(4), torch.ones(4, 4) / 4], 1)
    encoder[mlp.format("output")][:, :4] = bands * _BALLAST / 2**0.5
    for stage in range(3):
        # Axes: out (kind, frequency, channel); in (time, frequency, kind, channel).
        merge = encoder[f"layers.{stage}.downsample.reduction.weight"]
        same = torch.eye(len(merge)).view(len(merge), 2, 2, -1).transpose(1, 2).flatten(1)
        merge[:] = same.repeat(1, 2) / 2
    weights["audio_projection.linear1.weight"].chunk(2, dim=1)[1].zero_()


def _wire_muq(weights: Weights) -> None:
    """Make the convolutions deal mel bands out to channels. Their ReLUs drop the noise floor."""
    for block, inputs in enumerate((1, 2)):
        weights[f"muq.conv.conv.{block}.conv2.weight"].zero_()
        shortcut = weights[f"muq.conv.conv.{block}.conv3.weight"].zero_()
        for channel in range(2 * inputs):
            shortcut[channel, channel // 2, 1 + channel % 2, 1] = 1
    weights["muq.conv.conv.0.bn3.running_mean"].fill_(_MUQ_THRESHOLD)


def _write_folder(folder: Path, files: Mapping[str, Any]) -> None:
    for name, content in files.items():
        if name.endswith(".json"):
            write_text(folder / name, json.dumps(content, indent=2) + "\n")
        else:
            # Given a path, torch would write the temporary name into the archive.
            with atomic(folder / name) as partial, partial.open("wb") as file:
                torch.save(content, file)
    write_text(folder / MINIATURE_MARKER, "The real architecture at a small size, untrained.\n")
