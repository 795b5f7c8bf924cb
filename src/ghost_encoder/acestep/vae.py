"""The VAE's decoder: latents to waveforms."""

import json
import warnings
from functools import partial
from pathlib import Path

import torch
from diffusers import AutoencoderOobleck
from diffusers.models.autoencoders.autoencoder_oobleck import Snake1d
from safetensors.torch import load_file
from torch import Tensor, nn

from ghost_encoder.acestep.layout import VAE_CONFIG, VAE_WEIGHTS
from ghost_encoder.acestep.weights import check_tensors

_TILE_FRAMES = 1024
# The decoder sees under 10 frames to either side, so tiles join without a seam.
_MARGIN_FRAMES = 16


def load_vae(root: Path) -> AutoencoderOobleck:
    config = json.loads((root / VAE_CONFIG).read_text(encoding="utf-8"))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        vae = AutoencoderOobleck.from_config(config)
    check_tensors(root / VAE_WEIGHTS, vae.state_dict())
    vae.load_state_dict(load_file(root / VAE_WEIGHTS))
    return vae.requires_grad_(False).eval()


class WaveformDecoder:
    def __init__(self, root: Path, *, device: str, dtype: torch.dtype) -> None:
        vae = load_vae(root)
        self.sample_rate: int = vae.sampling_rate
        self.hop: int = vae.hop_length
        self.dtype = dtype
        _make_planar(vae.decoder)
        self.decoder = vae.decoder.to(device, dtype)
        snake = _snake if device == "cpu" else torch.compile(_snake, dynamic=True)
        for module in self.decoder.modules():
            if isinstance(module, Snake1d):
                rate, size = module.alpha.exp(), (module.beta.exp() + 1e-9).reciprocal()
                module.forward = partial(snake, rate=rate[..., None], size=size[..., None])

    def __call__(self, latents: Tensor) -> Tensor:
        """Decode one song's (frames, channels) to float32 (audio channels, samples)."""
        image = latents.to(self.dtype)[None, None].permute(0, 3, 1, 2)
        tiles = []
        for start in range(0, len(latents), _TILE_FRAMES):
            before = min(start, _MARGIN_FRAMES)
            tile = self.decoder(image[..., start - before : start + _TILE_FRAMES + _MARGIN_FRAMES])
            tiles.append(tile[0, :, 0, before * self.hop : (before + _TILE_FRAMES) * self.hop])
        return torch.cat(tiles, dim=1).float()


def _snake(signal: Tensor, rate: Tensor, size: Tensor) -> Tensor:
    """The decoder's activation. Left unfused, it takes most of the decoder's time on a GPU."""
    return signal + size * torch.sin(rate * signal).square()


def _make_planar(module: nn.Module) -> None:
    """Turn weight-normalised 1-d convolutions into plain 2-d ones of height 1.

    Only those can keep channels last in memory, which spares two transposes at each of them.
    """
    for name, child in module.named_children():
        if not isinstance(child, nn.Conv1d | nn.ConvTranspose1d):
            _make_planar(child)
            continue
        nn.utils.remove_weight_norm(child)
        kind = nn.Conv2d if isinstance(child, nn.Conv1d) else nn.ConvTranspose2d
        planar = kind(
            child.in_channels,
            child.out_channels,
            (1, child.kernel_size[0]),
            stride=(1, child.stride[0]),
            padding=(0, int(child.padding[0])),
            dilation=(1, child.dilation[0]),
            device="meta",
        )
        weight = child.weight[:, :, None].contiguous(memory_format=torch.channels_last)
        planar.weight, planar.bias = nn.Parameter(weight, requires_grad=False), child.bias
        setattr(module, name, planar)
