"""ACE-Step at its real size with random weights, in the official layout, and songs to give it."""

import warnings

import pandas as pd
import torch
from diffusers import AutoencoderOobleck

from benchmarks.language_model import N_CODES, PROTOCOL_WORDS, made_up_lyrics
from ghost_encoder.acestep.prompts import lyric_prompt, text_prompt
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.demo.checkpoint import write_acestep
from ghost_encoder.demo.language_model import FULL_SIZE, write_language_model

TEXT_ENCODER = {
    "vocab_size": 151_669,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
}
LM_SUBFOLDER = "acestep-5Hz-lm-1.7B"


def full_size_checkpoint(root, device, *, with_lm=True):
    """Write about 10 GB to `root`, unless they are there from an earlier run."""
    texts = made_up_lyrics(8, 600)
    if not (root / "vae").exists():
        torch.manual_seed(0)
        with torch.device(device), warnings.catch_warnings(action="ignore"):
            write_acestep(
                root,
                turbo_config={},
                text_config=TEXT_ENCODER,
                vae=AutoencoderOobleck(downsampling_ratios=[2, 4, 4, 6, 10], sampling_rate=48_000),
                texts=[*texts, *[text_prompt(None, 180) + lyric_prompt("", "unknown")] * 50],
                dtype=torch.bfloat16,
            )
    if with_lm and not (root / LM_SUBFOLDER).exists():
        texts = [*texts, PROTOCOL_WORDS]
        write_language_model(
            root / LM_SUBFOLDER, texts, seed=0, config_overrides=FULL_SIZE, n_codes=N_CODES
        )
    return Checkpoint(folder=root)


def songs_table(lyrics):
    names = [str(number) for number in range(len(lyrics))]
    return pd.DataFrame({"id": names, "artist": "nobody", "title": names, "lyrics": lyrics})
