"""MuQ-MuLan's audio tower, assembled from the `muq` package's modules.

`MuQMuLan.from_pretrained` is not used: it accepts a file of junk, cannot run on transformers 5,
and downloads 2.4 GB of weights that it then overwrites.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ghost_encoder.audio.inference import Listener
from ghost_encoder.audio.mel import LogMel
from ghost_encoder.audio.weights import (
    HUB_WEIGHTS,
    load_strictly,
    read_config,
    read_weights,
)
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError

FILES = ("config.json", HUB_WEIGHTS)
BACKBONE_FILES = ("config.json",)
RATE = 24_000
WINDOW = 10 * RATE

_MEL = "melspec_2048"
# The prefix of each part's keys in the official file. Its other keys serve text or training.
PREFIXES = {
    "muq.conv.": "mulan.audio.model.model.conv.",
    "muq.conformer.": "mulan.audio.model.model.conformer.",
    "proj.": "mulan.audio.proj.",
    "transformer.": "mulan.audio.transformer.",
    "to_latents.": "mulan.audio_to_latents.",
}
# The rest of MuQ's configuration builds training heads, and can name a pickle to open.
_BACKBONE_OPTIONS = (
    "hop_length",
    "n_mels",
    "conv_dim",
    "encoder_dim",
    "encoder_depth",
    "label_rate",
    "stat",
)


class Mulan(Listener):
    """Gives each 10 s window a unit vector. Takes the contents of the two `config.json` files."""

    rate, window = RATE, WINDOW

    def __init__(self, config: dict[str, Any], backbone: dict[str, Any]) -> None:
        from muq.muq.models.muq_model import MuQModel
        from muq.muq_mulan.modules.transformer import Transformer

        super().__init__()
        self.muq = MuQModel(
            num_codebooks=0,
            w2v2_config=backbone["w2v2_config"] | {"_attn_implementation": "sdpa"},
            **{name: backbone[name] for name in _BACKBONE_OPTIONS if name in backbone},
        )
        del self.muq.linear, self.muq.cls_token, self.muq.conformer.pos_conv_embed
        self.mel = LogMel(
            self.muq.preprocessor_melspec_2048.mel_stft.mel_scale.fb, self.muq.hop_length
        )
        adapter = {"dim": 768, **config["audio_transformer"]}
        self.proj = nn.Linear(self.muq.conv.linear.out_features, adapter["dim"])
        self.transformer = Transformer(depth=adapter.pop("tf_depth"), **adapter)
        self.to_latents = nn.Linear(adapter["dim"], config["mulan"]["dim_latent"])

    def features(self, windows: torch.Tensor) -> torch.Tensor:
        """Standardised mel power in dB, shaped (batch, mels, frames)."""
        return self.muq.normalize({_MEL: self.mel(windows)[:, :-1].mT})[_MEL]

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        frames = self.muq.conformer(self.muq.conv(self.features(windows))).last_hidden_state
        pooled = self.transformer(self.proj(frames)).mean(dim=1)
        return functional.normalize(self.to_latents(pooled), dim=-1)


def load_mulan(checkpoint: Checkpoint, backbone: Checkpoint, device: str = "cpu") -> Mulan:
    """Open `OpenMuQ/MuQ-MuLan-large`, given the configuration of `OpenMuQ/MuQ-large-msd-iter`."""
    root = checkpoint.locate(*FILES)
    config = read_config(root / "config.json")
    backbone_file = backbone.locate(*BACKBONE_FILES) / "config.json"
    try:
        layer, mulan = config["audio_model"].get("use_layer_idx", -1), config["mulan"]
        model = Mulan(config, read_config(backbone_file))
    except (KeyError, TypeError, AttributeError) as error:
        raise GhostError(
            f"{root / 'config.json'} or {backbone_file} is not as MuQ-MuLan and MuQ publish it "
            f"({type(error).__name__}: {error}). Check models.muq and models.muq_backbone."
        ) from error
    if (layer, mulan.get("sr", RATE), mulan.get("clip_secs", 10)) != (-1, RATE, 10):
        raise GhostError(
            f"{root} does not read MuQ's last layer on 10 s clips at 24 kHz. "
            "Use OpenMuQ/MuQ-MuLan-large."
        )
    file = min(root.glob(HUB_WEIGHTS))
    weights = {
        ours + key.removeprefix(official): tensor
        for key, tensor in read_weights(file).items()
        for ours, official in PREFIXES.items()
        if key.startswith(official) and ".pos_conv_embed." not in key
    }
    load_strictly(model, weights, file)
    return model.to(device)
