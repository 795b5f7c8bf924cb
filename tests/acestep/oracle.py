"""The rule that made the weights and inputs on which upstream's own code was run."""

import json
import math
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file

from ghost_encoder.acestep import layout

FOLDER = Path(__file__).parent.parent / "oracles"
SHAPES = json.loads((FOLDER / "acestep_state_dict.json").read_text())
EXPECTED = np.load(FOLDER / "acestep_oracle.npz")
CODES = [i * 1237 % 64000 for i in range(50)]


def signed(name, shape):
    return 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape) - 1


def tensor(name, shape):
    return torch.from_numpy(signed(name, shape).astype(np.float32))


def weight(key, shape):
    values = signed(key, shape)
    if not key.endswith(".weight"):
        return 0.1 * values
    return values * math.sqrt(1.5 / math.prod(shape[1:])) if len(shape) > 1 else 1 + 0.3 * values


def write_checkpoint(root):
    (root / layout.TURBO).mkdir(exist_ok=True)
    (root / layout.TURBO_CONFIG).write_text(json.dumps(SHAPES["tiny_config"]))
    state = {key: weight(key, shape).astype(np.float32) for key, shape in SHAPES["tiny"].items()}
    save_file(state, root / layout.TURBO_WEIGHTS)
    torch.save(tensor("silence", (1, 64, 15000)), root / layout.SILENCE)


def relative_error(actual, expected):
    return np.linalg.norm(np.asarray(actual) - np.asarray(expected)) / np.linalg.norm(expected)
