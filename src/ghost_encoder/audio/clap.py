"""LAION-CLAP's audio tower, on transformers' classes, with its features computed in torch."""

from typing import Any

import torch
from torch.nn import functional

from ghost_encoder.audio.inference import Listener
from ghost_encoder.audio.mel import LogMel
from ghost_encoder.audio.weights import HUB_WEIGHTS
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError
from ghost_encoder.strict import damaged, load_pretrained

FILES = ("config.json", "preprocessor_config.json", HUB_WEIGHTS)
RATE = 48_000
WINDOW = 10 * RATE
_BROKEN = "laion/larger_clap_music@"


class Clap(Listener):
    """Gives each 10 s window a unit vector."""

    rate, window = RATE, WINDOW

    def __init__(self, tower: Any, extractor: Any) -> None:
        super().__init__()
        self.tower = tower
        self.mel = LogMel(torch.from_numpy(extractor.mel_filters_slaney), extractor.hop_length)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return functional.normalize(self.tower(self.mel(windows).unsqueeze(1)).audio_embeds, dim=-1)


def load_clap(checkpoint: Checkpoint, device: str = "cpu") -> Clap:
    """Open a checkpoint in the layout of `laion/clap-htsat-unfused`."""
    from transformers import ClapAudioConfig, ClapAudioModelWithProjection, ClapFeatureExtractor

    if (checkpoint.hub or "").lower().startswith(_BROKEN):
        raise GhostError(
            "The published weights of laion/larger_clap_music are broken. "
            "Use laion/larger_clap_music_and_speech or laion/clap-htsat-unfused."
        )
    root = checkpoint.locate(*FILES)
    try:
        extractor = ClapFeatureExtractor.from_pretrained(root)
        config = ClapAudioConfig.from_pretrained(root)
    except (OSError, ValueError) as error:
        raise damaged(root, error) from error
    if config.enable_fusion or extractor.sampling_rate != RATE:
        raise GhostError(
            f"{checkpoint.hub or root} is not an unfused 48 kHz CLAP. Use laion/clap-htsat-unfused."
        )
    tower = load_pretrained(ClapAudioModelWithProjection, root, ours="audio_", dtype=torch.float32)
    return Clap(tower, extractor).to(device).eval()
