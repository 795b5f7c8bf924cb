"""One song's pooled activations as a store file, and the sites that they hold."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ghost_encoder.errors import GhostError

STREAMS = ("lyric_output", "text", "timbre", "merged", "merged_lyric")
PROJECTIONS = ("key", "value", "key_lyric", "value_lyric")
DIT_STATES = ("pre", "cross", "post")
ENCODER_FAMILIES = ("lyric_layer", *STREAMS, *PROJECTIONS)


def encode_activations(activations: Mapping[str, np.ndarray]) -> bytes:
    for family, values in activations.items():
        if not np.isfinite(values).all():
            raise GhostError(
                f"its {family} activations are not finite; try generate.dtype: float32"
            )
    return save(dict(activations))


def read_family(path: Path, family: str) -> np.ndarray:
    """One family of a song's sites, ([layers, [steps,]] width)."""
    with safe_open(path, "np") as file:
        return file.get_tensor(family)


def site_names(family: str, shape: tuple[int, ...], dit_layers: Sequence[int]) -> list[str]:
    """Names such as `post/12/3` for the vectors of a family, in the order of its axes."""
    axes: list[Sequence[int]] = [range(size) for size in shape[:-1]]
    if family in PROJECTIONS + DIT_STATES:
        axes[0] = dit_layers
    return ["/".join(map(str, (family, *place))) for place in product(*axes)]
