"""Opens the official turbo checkpoint on diffusers' classes, accounting for every tensor."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from diffusers import (
    AceStepAudioTokenDetokenizer,
    AceStepAudioTokenizer,
    AceStepConditionEncoder,
    AceStepTransformer1DModel,
)
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from ghost_encoder.acestep.layout import SILENCE, TURBO_CONFIG, TURBO_WEIGHTS
from ghost_encoder.errors import GhostError
from ghost_encoder.strict import check_keys, damaged

_PARTS = {
    "decoder": AceStepTransformer1DModel,
    "encoder": AceStepConditionEncoder,
    "tokenizer": AceStepAudioTokenizer,
    "detokenizer": AceStepAudioTokenDetokenizer,
}
_OFFICIAL_NAMES = {
    ".to_q.": ".q_proj.",
    ".to_k.": ".k_proj.",
    ".to_v.": ".v_proj.",
    ".to_out.0.": ".o_proj.",
    ".norm_q.": ".q_norm.",
    ".norm_k.": ".k_norm.",
    ".proj_in_conv.": ".proj_in.1.",
    ".proj_out_conv.": ".proj_out.1.",
    "encoder.null_condition_emb": "null_condition_emb",
}
_SILENCE_KEY = "encoder.silence_latent"


def build_turbo(config: Mapping[str, Any]) -> nn.ModuleDict:
    """The four parts of the model, from an official `config.json`."""
    return nn.ModuleDict(
        {
            name: part(**{k: config[k] for k in inspect.signature(part).parameters if k in config})
            for name, part in _PARTS.items()
        }
    )


def official_state(turbo: nn.ModuleDict) -> dict[str, Tensor]:
    """The model's tensors as the official `model.safetensors` names them."""
    return {_official(key): tensor for key, tensor in turbo.named_parameters()}


def check_tensors(path: Path, expected: Mapping[str, Tensor]) -> None:
    """Refuse a safetensors file whose names or shapes differ at all from those expected."""
    try:
        with safe_open(path, "pt") as file:
            found = {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise damaged(path, error) from error
    shapes = {key: list(tensor.shape) for key, tensor in expected.items()}
    check_keys(
        path,
        missing=shapes.keys() - found.keys(),
        unexpected=found.keys() - shapes.keys(),
        misshapen={key for key in shapes.keys() & found.keys() if shapes[key] != found[key]},
    )


class TurboWeights:
    """A checked checkpoint, of which only the modules that are asked for are read."""

    def __init__(self, root: Path, *, device: str, dtype: torch.dtype) -> None:
        self.root, self.device, self.dtype = root, device, dtype
        config = json.loads((root / TURBO_CONFIG).read_text(encoding="utf-8"))
        if not config.get("is_turbo", True):
            raise GhostError(
                f"{root / TURBO_CONFIG} is not a turbo model, and the others need guidance, "
                "which is not implemented. Use acestep-v15-turbo."
            )
        with init_empty_weights():
            self.skeleton = build_turbo(config)
        check_tensors(root / TURBO_WEIGHTS, official_state(self.skeleton))

    def load(self, name: str) -> Any:
        """Fill a module of the skeleton, such as `encoder` or `decoder.condition_embedder`."""
        module = self.skeleton.get_submodule(name)
        with safe_open(self.root / TURBO_WEIGHTS, "pt") as file:

            def read(key: str) -> Tensor:
                tensor = self.silence() if key == _SILENCE_KEY else file.get_tensor(_official(key))
                return tensor.to(self.device, self.dtype)

            state = {key: read(f"{name}.{key}") for key in module.state_dict()}
        module.load_state_dict(state, assign=True)
        return module.to(self.device).requires_grad_(False).eval()

    def silence(self) -> Tensor:
        """The latent of silence, (1, frames, channels), which stands in for absent audio."""
        latent = torch.load(self.root / SILENCE, map_location="cpu", weights_only=True)
        expected = self.skeleton.get_buffer(_SILENCE_KEY).mT.shape
        if latent.shape != expected or not latent.any():
            raise GhostError(
                f"{self.root / SILENCE} should hold a non-zero tensor of shape {tuple(expected)}. "
                "Download it again."
            )
        return latent.mT.contiguous()


def _official(key: str) -> str:
    for ours, official in _OFFICIAL_NAMES.items():
        key = key.replace(ours, official)
    return key
