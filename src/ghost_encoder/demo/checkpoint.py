"""Writes ACE-Step with random weights, at any size, in the official layout and key names."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderOobleck
from safetensors.torch import save_file
from torch import nn
from transformers import Qwen3Config, Qwen3Model

from ghost_encoder.acestep import layout
from ghost_encoder.acestep.weights import build_turbo, official_state
from ghost_encoder.checkpoints import MINIATURE_MARKER
from ghost_encoder.demo.language_model import write_tokenizer
from ghost_encoder.files import atomic, write_text

_SILENCE_FRAMES = 15000


def write_acestep(
    root: Path,
    *,
    turbo_config: Mapping[str, Any],
    text_config: Mapping[str, Any],
    vae: AutoencoderOobleck,
    texts: Sequence[str],
    dtype: torch.dtype = torch.float32,
) -> None:
    """Draw weights from torch's global generator, and train the tokenizer on `texts`."""
    write_text(root / MINIATURE_MARKER, "These are not ACE-Step's weights.\n")
    write_text(root / layout.TURBO_CONFIG, json.dumps({**turbo_config, "is_turbo": True}, indent=2))
    turbo = build_turbo(turbo_config)
    save_turbo(root, turbo, dtype)
    channels = turbo.get_buffer("encoder.silence_latent").shape[-1]
    silence = torch.randn(1, channels, 1).repeat(1, 1, _SILENCE_FRAMES) * 0.1
    torch.save(silence, root / layout.SILENCE)
    del turbo

    write_tokenizer(root / layout.TEXT_ENCODER, texts, language_model=False)
    Qwen3Model(Qwen3Config(**text_config)).to(dtype).save_pretrained(root / layout.TEXT_ENCODER)
    vae.save_config(root / layout.VAE)
    save_file({k: v.to(dtype) for k, v in vae.state_dict().items()}, root / layout.VAE_WEIGHTS)


def save_turbo(root: Path, turbo: nn.ModuleDict, dtype: torch.dtype = torch.float32) -> None:
    state = {key: tensor.detach().to(dtype) for key, tensor in official_state(turbo).items()}
    with atomic(root / layout.TURBO_WEIGHTS) as partial:
        save_file(state, partial)
