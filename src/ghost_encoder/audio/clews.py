"""CLEWS, the version-matching model of Serrà et al. (2025), for inference.

Modules are named and numbered as in the official checkpoint, from which their sizes are read.
"""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from ghost_encoder.audio.cqt import RATE, ConstantQ
from ghost_encoder.audio.inference import Listener
from ghost_encoder.audio.weights import load_strictly, read_weights
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError

FILES = ("checkpoint_best.ckpt",)
WINDOW = 20 * RATE
STAGE_STRIDES = (1, 2, 2, 1)
_FRAMES_AVERAGED = 5
_EPSILON = 1e-6


@dataclass(frozen=True)
class Sizes:
    """Channels of the two first convolutions, blocks and channels by stage, and output width."""

    frontend: tuple[int, int] = (128, 256)
    blocks: tuple[int, ...] = (3, 4, 6, 3)
    widths: tuple[int, ...] = (256, 512, 1024, 2048)
    output: int = 1024

    @classmethod
    def of(cls, weights: Mapping[str, torch.Tensor]) -> "Sizes":
        count = sum(key.startswith("backbone.") and key.endswith(".gain") for key in weights)
        widths = [len(weights[f"backbone.{i}.convs.5.conv.weight"]) for i in range(count)]
        stages = tuple(dict.fromkeys(widths))
        return cls(
            frontend=(len(weights["frontend.1.weight"]), len(weights["frontend.4.weight"])),
            blocks=tuple(widths.count(width) for width in stages),
            widths=stages,
            output=len(weights["proj.1.weight"]),
        )


class Clews(Listener):
    """Gives each 20 s shingle a vector, which is not normalised."""

    rate, window = RATE, WINDOW

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        first, width = sizes.frontend
        self.cqt = nn.Sequential(ConstantQ(), nn.AvgPool1d(_FRAMES_AVERAGED))
        self.frontend = nn.Sequential(
            _Rescale(),
            nn.Conv2d(1, first, (12, 3), stride=(1, 2), bias=False),
            nn.BatchNorm2d(first),
            nn.ReLU(inplace=True),
            nn.Conv2d(first, width, (12, 3), stride=2, bias=False),
        )
        self.backbone = nn.Sequential()
        for count, out, stride in zip(sizes.blocks, sizes.widths, STAGE_STRIDES, strict=True):
            self.backbone.append(_Block(width, out, stride))
            self.backbone.extend(_Block(out, out, 1) for _ in range(count - 1))
            width = out
        self.pool = _GeneralisedMean()
        self.proj = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, sizes.output, bias=False))

    def forward(self, shingles: torch.Tensor) -> torch.Tensor:
        return self.proj(self.pool(self.backbone(self.frontend(self.cqt(shingles)))))


def load_clews(checkpoint: Checkpoint, device: str = "cpu") -> Clews:
    """Open a folder such as the official `dvi-clews`."""
    file = checkpoint.locate(*FILES) / FILES[0]
    try:
        weights = read_weights(file)["model"]
        model = Clews(Sizes.of(weights))
    except (KeyError, TypeError, ValueError) as error:
        raise GhostError(
            f"{file} is not a CLEWS checkpoint ({type(error).__name__}: {error}). "
            "Use the one in the official dvi-clews folder."
        ) from error
    load_strictly(model, weights, file)
    return model.to(device)


class _Rescale(nn.Module):
    """Compresses each shingle to the range 0 to 1, which makes its level irrelevant.

    The original also adds noise of 1e-6 here, even at inference. That is left out.
    """

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1))
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, magnitudes: torch.Tensor) -> torch.Tensor:
        image = magnitudes.sqrt().unsqueeze(1)
        image = image - image.amin(dim=(2, 3), keepdim=True)
        return self.gain * image / (image.amax(dim=(2, 3), keepdim=True) + _EPSILON) + self.bias


class _SplitNorm(nn.Module):
    """Batch normalisation on half of the channels, and instance normalisation on the rest."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.bn = nn.BatchNorm2d(channels // 2)
        self.inst = nn.InstanceNorm2d(channels // 2, affine=True)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        first, second = image.chunk(2, dim=1)
        return torch.cat([self.bn(first), self.inst(second)], dim=1)


class _Block(nn.Module):
    def __init__(self, width: int, out: int, stride: int) -> None:
        super().__init__()
        middle = max(width, out) // 2
        middle += middle % 2
        self.gain = nn.Parameter(torch.zeros(1))
        self.convs = nn.Sequential(
            _SplitNorm(width),
            nn.ReLU(inplace=True),
            _convolution(width, middle, stride),
            nn.BatchNorm2d(middle),
            nn.ReLU(inplace=True),
            _convolution(middle, out, 1),
        )
        self.skip = nn.Sequential()
        if width != out or stride != 1:
            self.skip.extend([nn.BatchNorm2d(width), nn.ReLU(), _convolution(width, out, stride)])

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(self.skip(image), self.convs(image), self.gain)


class _GeneralisedMean(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.p = nn.Parameter(torch.ones(1, 1, 1))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        power = 1 + functional.softplus(self.p).squeeze()
        return image.clamp_min(_EPSILON).pow(power).mean(dim=(2, 3)).pow(1 / power)


def _convolution(width: int, out: int, stride: int) -> nn.Module:
    return nn.Sequential(OrderedDict(conv=nn.Conv2d(width, out, 3, stride, 1, bias=False)))
