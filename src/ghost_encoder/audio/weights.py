"""Opens weight files without running pickled code, and loads them strictly."""

import json
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ghost_encoder.errors import GhostError
from ghost_encoder.strict import check_keys, damaged

# Matches both `pytorch_model.bin` and `model.safetensors`.
HUB_WEIGHTS = "*model.[bs]*"
UNREADABLE = (OSError, RuntimeError, ValueError, EOFError, pickle.UnpicklingError, SafetensorError)


class _Inert:
    """Stands in for every class and function that a pickle names, and does nothing."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...


def read_weights(path: Path) -> dict[str, Any]:
    """A file's tensors, mapped from disk. Any pickled object beside them comes back empty."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in names]):
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except UNREADABLE as error:
        raise damaged(path, error) from error
    if not isinstance(content, dict):
        raise GhostError(f"{path} holds no named weights. Use the official file.")
    return content


def read_config(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error) from error


def load_strictly(model: nn.Module, weights: Mapping[str, torch.Tensor], source: Path) -> None:
    """Fill `model` in float32, or fail if any key or shape differs."""
    expected = model.state_dict()
    check_keys(
        source,
        missing=expected.keys() - weights.keys(),
        unexpected=weights.keys() - expected.keys(),
        misshapen=[k for k in expected.keys() & weights if weights[k].shape != expected[k].shape],
    )
    model.load_state_dict(weights, assign=True)
    model.float().eval()
