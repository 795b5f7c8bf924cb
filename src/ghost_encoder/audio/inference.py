"""Runs a model over the windows of several songs, and checks that it can hear at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from ghost_encoder.errors import GhostError

COLLAPSED_COSINE = 0.995
_CHUNK = 4


class Listener(nn.Module):
    """Maps windows shaped (batch, `window`), sampled at `rate` Hz, to (batch, width)."""

    rate: int
    window: int


@torch.inference_mode()
def embed_windows(
    model: Listener, songs: Sequence[Sequence[np.ndarray]], *, tf32: bool = False
) -> list[np.ndarray]:
    """One (windows, width) array for each song, from chunks that run across songs.

    On a CPU every chunk has one shape, so a song's result is the same in any company. On a GPU
    chunks grow with the number of songs, so that a smaller batch needs less memory.
    """
    device = next(model.parameters()).device
    size = _CHUNK if device.type == "cpu" else _CHUNK * len(songs)
    windows = [window for song in songs for window in song]
    parts = []
    with float32_precision(tf32=tf32):
        for start in range(0, len(windows), size):
            chunk = [torch.from_numpy(w).to(device) for w in windows[start : start + size]]
            filler = chunk[-1:] * (-len(chunk) % _CHUNK)
            parts.append(model(torch.stack(chunk + filler))[: len(chunk)])
    vectors = torch.cat(parts).cpu().numpy()
    if not np.isfinite(vectors).all():
        raise GhostError("The model gave values that are not finite. Check its weights.")
    return np.split(vectors, np.cumsum([len(song) for song in songs])[:-1])


def check_hearing(model: Listener, name: str) -> None:
    """Refuse weights that give one vector to a low tone, a high chord, clicks and noise.

    This tests the checkpoint, so a corpus of songs that all sound alike passes.
    """
    time = np.arange(model.window) / model.rate
    sounds = [
        np.sin(2 * np.pi * 220 * time),
        sum(np.sin(2 * np.pi * pitch * time) for pitch in (1047, 1319, 1568, 1976)) / 2,
        (time % 0.5 < 0.002) * 8.0,
        np.random.default_rng(0).standard_normal(model.window),
    ]
    [vectors] = embed_windows(model, [[np.asarray(0.1 * sound, np.float32) for sound in sounds]])
    lengths = np.linalg.norm(vectors, axis=1)
    if (vectors @ vectors.T >= COLLAPSED_COSINE * np.outer(lengths, lengths)).all():
        raise GhostError(
            f"{name} gives nearly the same vector to tones, clicks and noise, so its weights are "
            "broken. Use the official checkpoint."
        )


@contextmanager
def float32_precision(*, tf32: bool) -> Iterator[None]:
    """Choose how a GPU multiplies float32. Left alone, its convolutions keep only 10 bits."""
    backends = [torch.backends.cuda.matmul, torch.backends.cudnn.conv]  # type: ignore[attr-defined]
    before = [backend.fp32_precision for backend in backends]
    try:
        for backend in backends:
            backend.fp32_precision = "tf32" if tf32 else "ieee"
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision
