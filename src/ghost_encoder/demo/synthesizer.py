"""The miniature VAE, with weights set so that each latent channel plays one pitch."""

from typing import Any

import numpy as np
import torch
from diffusers import AutoencoderOobleck
from torch import Tensor, nn

SAMPLE_RATE = 8000
FRAME_RATE = 25
N_PITCHES = 24
_HOP = SAMPLE_RATE // FRAME_RATE
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
_LOWEST_HZ = 300


def pitches() -> np.ndarray:
    """A major scale in Hz, rounded to whole cycles per frame so that frames join in phase."""
    octave, degree = np.divmod(np.arange(N_PITCHES), len(_MAJOR_SCALE))
    exact = _LOWEST_HZ * 2 ** (octave + np.take(_MAJOR_SCALE, degree) / 12)
    return np.round(exact / FRAME_RATE) * FRAME_RATE


@torch.no_grad()
def build_synthesizer() -> AutoencoderOobleck:
    vae = AutoencoderOobleck(
        encoder_hidden_size=1,
        downsampling_ratios=[_HOP],
        channel_multiples=[N_PITCHES],
        decoder_channels=1,
        decoder_input_channels=N_PITCHES,
        audio_channels=1,
        sampling_rate=SAMPLE_RATE,
    )
    # Switch off every residual branch and every snake, which leaves three linear layers.
    for name, parameter in vae.named_parameters():
        parameter.fill_({"beta": 30.0, "weight_v": 1.0}.get(name.rpartition(".")[2], 0.0))
    phases = 2 * np.pi * pitches()[:, None] * np.arange(2 * _HOP) / SAMPLE_RATE
    tones = torch.from_numpy(np.sin(phases)).float() * torch.hann_window(2 * _HOP)
    _set_weight(vae.decoder.conv1, nn.init.dirac_(torch.empty(N_PITCHES, N_PITCHES, 7)))
    _set_weight(vae.decoder.block[0].conv_t1, tones[:, None] / N_PITCHES)
    _set_weight(vae.decoder.conv2, nn.init.dirac_(torch.empty(1, 1, 7)))
    return vae


def _set_weight(layer: Any, weight: Tensor) -> None:
    layer.weight_v.copy_(weight)
    layer.weight_g.copy_(weight.norm(dim=(1, 2), keepdim=True))
