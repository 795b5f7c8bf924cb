"""CLEWS's constant-Q transform: 7 octaves of 12 bins from C1, 50 frames a second at 16 kHz."""

from functools import cached_property

import numpy as np
import torch
from torch import nn
from torch.nn import functional

RATE = 16_000
HOP = 320
BINS_PER_OCTAVE = 12
OCTAVES = 7
LOWEST_HZ = 32.70
KERNEL_SIZE = 16_384


class ConstantQ(nn.Module):
    """nnAudio's `CQT1992v2`, with its buffer names, at about a sixth of its arithmetic.

    Its kernels are mostly zeros: each octave's are half as long as those of the one below.
    """

    lenghts: torch.Tensor  # Spelt as in the checkpoint.
    cqt_kernels_real: torch.Tensor
    cqt_kernels_imag: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        pitches = LOWEST_HZ * 2 ** (np.arange(OCTAVES * BINS_PER_OCTAVE) / BINS_PER_OCTAVE)
        lengths = np.ceil(RATE / (2 ** (1 / BINS_PER_OCTAVE) - 1) / pitches).astype(int)
        kernels = np.zeros((len(pitches), 1, KERNEL_SIZE), np.complex64)
        for kernel, pitch, length in zip(kernels, pitches, lengths, strict=True):
            taper = np.hanning(length + 1)[:-1]
            offsets = np.arange(length) - (length + 1) // 2
            wave = np.exp(2j * np.pi * pitch * offsets / RATE)
            kernel[0, KERNEL_SIZE // 2 + offsets] = taper * wave / taper.sum()
        self.register_buffer("lenghts", torch.tensor(lengths, dtype=torch.float32))
        self.register_buffer("cqt_kernels_real", torch.tensor(kernels.real))
        self.register_buffer("cqt_kernels_imag", torch.tensor(kernels.imag))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """Magnitudes shaped (batch, 84, frames), from samples shaped (batch, length)."""
        frames = windows.shape[1] // HOP + 1
        padded = functional.pad(windows, (KERNEL_SIZE // 2,) * 2, mode="reflect")
        hops = functional.pad(padded, (0, HOP))[:, : (frames + KERNEL_SIZE // HOP) * HOP]
        hops = hops.unflatten(1, (-1, HOP)).contiguous()
        magnitudes = []
        for first, pieces in self._octaves:
            # Every hop meets every hop-long piece of the kernels in one matrix product. A frame
            # is then the sum, over p, of piece p with the p-th hop after the frame's start.
            products = functional.linear(hops, pieces.flatten(0, 1).to(hops.device))
            runs = products.unflatten(2, pieces.shape[:2])[:, first:].unfold(1, len(pieces), 1)
            parts = runs[:, :frames].diagonal(dim1=2, dim2=4).sum(dim=-1)
            magnitudes.append(torch.hypot(*parts.chunk(2, dim=2)))
        return (torch.cat(magnitudes, dim=2) * self.lenghts.sqrt()).mT

    @cached_property
    def _octaves(self) -> list[tuple[int, torch.Tensor]]:
        """For each octave, its first nonzero hop and its kernels' pieces, (pieces, 24, `HOP`)."""
        octaves = []
        for real, imaginary in zip(
            self.cqt_kernels_real.chunk(OCTAVES), self.cqt_kernels_imag.chunk(OCTAVES), strict=True
        ):
            kernels = functional.pad(torch.cat([real, imaginary])[:, 0], (0, -KERNEL_SIZE % HOP))
            pieces = kernels.unflatten(1, (-1, HOP)).transpose(0, 1)
            first, last = pieces.flatten(1).any(dim=1).nonzero()[[0, -1], 0].tolist()
            octaves.append((first, pieces[first : last + 1].contiguous()))
        return octaves
