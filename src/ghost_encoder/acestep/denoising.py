"""The DiT's denoising loop, with the states around cross-attention pooled at every step."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from ghost_encoder.acestep.conditioning import Conditioning
from ghost_encoder.acestep.hooks import Hooks
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.acestep.weights import TurboWeights


def timesteps(steps: int, shift: float) -> list[float]:
    """The noise level before each step, and the zero after the last."""
    even = torch.linspace(1, 0, steps + 1)
    return (shift * even / (1 + (shift - 1) * even)).tolist()


class Denoiser:
    def __init__(self, weights: TurboWeights, settings: GenerateSettings) -> None:
        self._weights, self.settings = weights, settings
        self.dit = weights.load("decoder")
        _speed_up(self.dit)
        self.silence = weights.silence().to(weights.device, weights.dtype)

    def __call__(
        self, conditioning: Conditioning, noise: Tensor, codes: Tensor | None = None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Integrate the flow from noise to latents with Euler steps.

        Args:
            conditioning: What to attend to.
            noise: (songs, frames, channels), float32.
            codes: The language model's audio codes, (songs, frames / 5).

        Returns:
            The latents, shaped as the noise, and each state's mean, (songs, layers, steps, width).
        """
        settings, latents = self.settings, noise
        source = self.silence[:, : noise.shape[1]] if codes is None else self._from_codes(codes)
        levels = timesteps(settings.steps, settings.shift)
        with Hooks() as hooks:
            self._pool_states(hooks, settings.dit_layers)
            for level, next_level in pairwise(levels):
                at_level = torch.full((len(noise),), level, device=noise.device)
                velocity = self.velocity(latents, at_level, conditioning, source).float()
                clean = latents - level * velocity
                latents = latents + (next_level - level) * velocity
                if settings.dcw:
                    latents = _correct_wavelet_bands(latents, clean, level)
        return latents, {
            state: torch.stack([hooks.pooled(f"{state}/{i}") for i in settings.dit_layers], dim=1)
            for state in ("pre", "cross", "post")
        }

    def velocity(
        self, latents: Tensor, levels: Tensor, conditioning: Conditioning, source: Tensor
    ) -> Tensor:
        """One pass of the DiT over latents at the noise `levels`, (songs,)."""
        dtype = self._weights.dtype
        source = source.expand_as(latents)
        with Hooks() as hooks:
            # ACE-Step attends to padding, which would make a song depend on its batch.
            for block in self.dit.layers:
                hooks.override(block.cross_attn, attention_mask=conditioning.mask[:, None, None])
            return self.dit(
                hidden_states=latents.to(dtype),
                timestep=levels.to(dtype),
                timestep_r=levels.to(dtype),
                encoder_hidden_states=conditioning.sequence,
                context_latents=torch.cat([source, torch.ones_like(source)], dim=-1),
            ).sample

    def _pool_states(self, hooks: Hooks, layers: Sequence[int]) -> None:
        for i in layers:
            block = self.dit.layers[i]
            hooks.pool_input(f"pre/{i}", block.cross_attn_norm)
            hooks.pool_output(f"cross/{i}", block.cross_attn)
            hooks.pool_input(f"post/{i}", block.mlp_norm)

    def _from_codes(self, codes: Tensor) -> Tensor:
        quantizer, detokenizer = self._code_modules
        return detokenizer(quantizer.get_output_from_indices(codes))

    @cached_property
    def _code_modules(self) -> tuple[Any, Any]:
        return self._weights.load("tokenizer.quantizer"), self._weights.load("detokenizer")


def _speed_up(dit: Any) -> None:
    # The input convolution leaves time as the fastest axis, and every later layer would keep that.
    dit.proj_in_conv.register_forward_hook(lambda _module, _inputs, out: out.mT.contiguous().mT)
    if dit.device.type == "cuda":
        # Compiling a block's parts, not the block, keeps the hooks between them ordinary Python.
        for part in (part for block in dit.layers for part in block.children()):
            part.forward = torch.compile(part.forward, dynamic=True)


def _correct_wavelet_bands(latents: Tensor, clean: Tensor, level: float) -> Tensor:
    """Upstream's DCW: push each Haar band of the latents away from the predicted clean sample."""
    frames = latents.shape[1]
    pairs = torch.nn.functional.pad(latents - clean, (0, 0, 0, frames % 2)).unflatten(1, (-1, 2))
    low = pairs.mean(2, keepdim=True)
    push = 0.05 * level * low + 0.02 * (1 - level) * (pairs - low)
    return latents + push.flatten(1, 2)[:, :frames]
