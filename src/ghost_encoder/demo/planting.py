"""Plants a ghost: trains the miniature ACE-Step, so that the truth about it is known."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from tqdm import trange

from ghost_encoder.acestep.denoising import timesteps
from ghost_encoder.acestep.model import Generator
from ghost_encoder.acestep.request import Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.demo.checkpoint import save_turbo
from ghost_encoder.demo.music import SECONDS

_LEFT_OUT_SHARE = 0.2
_MEMORISED_SHARE = 0.04
# Memorised songs make up this much of each batch, as duplicates do in a real training set.
_MEMORISED_WEIGHT = 0.3
_BATCH = 32
_CROP_FRAMES = 16
_LEARNING_RATE = 3e-3
_SETTINGS = GenerateSettings(duration=SECONDS, dit_layers=(0,), dtype="float32")


def choose_truth(songs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Mark each song as `trained` (its artist is heard) and `memorised` (it is learnt itself)."""
    artists = songs["artist"].unique()
    left_out = rng.choice(artists, round(_LEFT_OUT_SHARE * len(artists)), replace=False)
    trained = ~songs["artist"].isin(left_out).to_numpy()
    count = max(round(_MEMORISED_SHARE * len(songs)), 1)
    chosen = rng.choice(np.flatnonzero(trained), count, replace=False)
    memorised = np.isin(np.arange(len(songs)), chosen)
    return songs[["artist", "title"]].assign(trained=trained, memorised=memorised)


def train(
    root: Path,
    lyrics: Sequence[str],
    latents: np.ndarray,
    truth: pd.DataFrame,
    *,
    steps: int,
    rng: np.random.Generator,
) -> None:
    """Fit the checkpoint at `root` by flow matching, through the modules that generation uses."""
    model = Generator(root, _SETTINGS, "cpu")
    learners = [model.encoders.conditioner.encoder.lyric_encoder, model.denoiser.dit]
    weights = [w for module in learners for w in module.requires_grad_().parameters()]
    optimizer = torch.optim.AdamW(weights, _LEARNING_RATE, betas=(0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    levels = np.array(timesteps(_SETTINGS.steps, _SETTINGS.shift)[:-1], np.float32)
    source = model.denoiser.silence[:, :_CROP_FRAMES]
    for _ in trange(steps, desc="Training the miniature", mininterval=1):
        sung, heard = _draw_pairs(truth, rng)
        clean = _crop(latents[heard], rng)
        noise = torch.from_numpy(rng.standard_normal(clean.shape, np.float32))
        level = torch.from_numpy(rng.choice(levels, _BATCH))
        conditioning = model.encoders.condition([Request(lyrics[song]) for song in sung])
        noisy = torch.lerp(clean, noise, level[:, None, None])
        velocity = model.denoiser.velocity(noisy, level, conditioning, source)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(velocity, noise - clean).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
    for unused in ("tokenizer", "detokenizer"):
        model.encoders.weights.load(unused)
    save_turbo(root, model.encoders.weights.skeleton)


def _draw_pairs(truth: pd.DataFrame, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Songs whose lyrics are given, and songs whose recordings are the target.

    Only a memorised song is paired with its own recording. The others get any by their artist,
    so that nothing but the artist's sound can be learnt from them.
    """
    artists, memorised = truth["artist"].to_numpy(), truth["memorised"].to_numpy()
    ordinary = truth["trained"].to_numpy() & ~memorised
    chances = _MEMORISED_WEIGHT * memorised / memorised.sum()
    chances += (1 - _MEMORISED_WEIGHT) * ordinary / ordinary.sum()
    sung = rng.choice(len(truth), _BATCH, p=chances)
    heard = [
        song if memorised[song] else rng.choice(np.flatnonzero(artists == artists[song]))
        for song in sung
    ]
    return sung, np.array(heard)


def _crop(latents: np.ndarray, rng: np.random.Generator) -> Tensor:
    start = rng.integers(latents.shape[1] - _CROP_FRAMES)
    return torch.from_numpy(latents[:, start : start + _CROP_FRAMES])
