"""The narrow interface to ACE-Step: songs in, pooled activations and audio out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ghost_encoder.acestep.conditioning import Conditioner, Conditioning
from ghost_encoder.acestep.denoising import Denoiser
from ghost_encoder.acestep.layout import TEXT_ENCODER
from ghost_encoder.acestep.prompts import lyric_prompt, text_prompt
from ghost_encoder.acestep.request import Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.acestep.text import TextEncoder
from ghost_encoder.acestep.vae import WaveformDecoder
from ghost_encoder.acestep.weights import TurboWeights
from ghost_encoder.errors import GhostError

_PEAK = 10 ** (-1 / 20)
_SILENT_RMS = 1e-5
_INITIAL_WEIGHT_SCALE = 0.02

Activations = dict[str, np.ndarray]
"""One song's float32 means by family of sites, each ([layers, [steps,]] width)."""


@dataclass(frozen=True)
class Song:
    """A generation. `waveform` is (channels, samples), as the decoder gave it."""

    activations: Activations
    waveform: np.ndarray
    sample_rate: int

    def mastered(self) -> np.ndarray:
        """The waveform with its peak at -1 dBFS, as upstream writes it."""
        if not np.isfinite(self.waveform).all():
            raise GhostError("the generated audio is not finite; try generate.dtype: float32")
        if self.waveform.std() < _SILENT_RMS:
            raise GhostError("the generated audio is silent; check the weights with `ghost doctor`")
        return self.waveform * (_PEAK / np.abs(self.waveform).max())


class Encoders:
    """Everything ahead of the DiT, which is enough for the sites up to keys and values."""

    def __init__(self, root: Path, settings: GenerateSettings, device: str) -> None:
        dtype = getattr(torch, settings.dtype)
        self.settings = settings
        self.weights = TurboWeights(root, device=device, dtype=dtype)
        self.conditioner = Conditioner(self.weights, settings.dit_layers)
        self.text_encoder = TextEncoder(root / TEXT_ENCODER, device=device, dtype=dtype)

    def condition(self, requests: Sequence[Request]) -> Conditioning:
        texts = [text_prompt(request.plan, self.settings.duration) for request in requests]
        lyrics = [lyric_prompt(request.lyrics, self.settings.language) for request in requests]
        return self.conditioner(
            self.text_encoder.read(texts),
            self.text_encoder.embed(lyrics),
            [request.edit for request in requests],
        )

    @torch.no_grad()
    def encode(self, requests: Sequence[Request]) -> list[Activations]:
        return _by_song(self.condition(requests).activations)

    def forget(self, seed: int) -> None:
        """Give the lyric encoder the weights that it would have before any training."""
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.conditioner.encoder.lyric_encoder.named_parameters():
            if weight.ndim > 1:
                fresh = torch.randn(weight.shape, generator=generator) * _INITIAL_WEIGHT_SCALE
            else:
                fresh = torch.full(weight.shape, 0.0 if name.endswith("bias") else 1.0)
            weight.data = fresh.to(weight)


class Generator:
    def __init__(self, root: Path, settings: GenerateSettings, device: str) -> None:
        self.settings, self.device = settings, device
        self.encoders = Encoders(root, settings, device)
        self.denoiser = Denoiser(self.encoders.weights, settings)
        self.decoder = WaveformDecoder(root, device=device, dtype=self.encoders.weights.dtype)

    @torch.no_grad()
    # By default a GPU's float32 convolutions keep 10 bits, and round differently in each batch.
    @torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    def generate(self, requests: Sequence[Request]) -> list[Song]:
        conditioning = self.encoders.condition(requests)
        noise = torch.stack([self.noise(request.noise_seed) for request in requests])
        codes = [request.plan.codes for request in requests if request.plan and request.plan.codes]
        latents, states = self.denoiser(
            conditioning,
            noise.to(self.device),
            torch.tensor(codes, device=self.device) if codes else None,
        )
        waveforms = [self.decoder(song) for song in latents]
        return [
            Song(activations, waveform.cpu().numpy(), self.decoder.sample_rate)
            for activations, waveform in zip(
                _by_song(conditioning.activations | states), waveforms, strict=True
            )
        ]

    def noise(self, seed: int) -> Tensor:
        """Drawn on the CPU in float32, so that it is the same on every device."""
        frames = self.settings.duration * self.decoder.sample_rate // self.decoder.hop
        channels = self.denoiser.silence.shape[-1]
        return torch.randn(frames, channels, generator=torch.Generator().manual_seed(seed))


def _by_song(activations: dict[str, Tensor]) -> list[Activations]:
    arrays = [np.ascontiguousarray(tensor.cpu()) for tensor in activations.values()]
    return [dict(zip(activations, song, strict=True)) for song in zip(*arrays, strict=True)]
