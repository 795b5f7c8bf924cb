"""Where arrays live: numpy on the CPU, torch on CUDA.

The solver keeps to operations that both spell alike. numpy multiplies matrices as fast as torch
does on a CPU, and spares its import.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs

from ghost_encoder.errors import GhostError

Array: TypeAlias = Any
"""A numpy array or a torch tensor, as the backend has it."""


@dataclass(frozen=True)
class Backend:
    """An array library and a device.

    Attributes:
        xp: numpy or torch.
        device: The device's name.
        batch_cells: How many numbers an array of a batch should hold: few enough for a CPU's
            cache, or enough to keep a GPU busy.
    """

    xp: ModuleType
    device: str
    batch_cells: int

    def array(self, values: Array, dtype: Any = None) -> Array:
        """Bring `values` to the device, without a copy if they are there in this type."""
        if self.xp is not np and isinstance(values, np.ndarray):
            values = np.require(values, requirements=["C", "W"])  # torch refuses other memory.
        return self.xp.asarray(values, dtype=dtype, device=self.device)

    def host(self, values: Array) -> NDArray[Any]:
        """Bring `values` back as a numpy array."""
        return values if self.xp is np else values.cpu().numpy()

    def zeros(self, shape: Sequence[int], dtype: Any) -> Array:
        """Return zeros on the device."""
        return self.xp.zeros(tuple(shape), dtype=dtype, device=self.device)

    def stack(self, arrays: Sequence[Array], dtype: Any) -> Array:
        """Stack arrays along a new first axis, padding the smaller ones with zeros."""
        if len(arrays) == 1:
            return self.array(arrays[0], dtype)[None]
        shape = np.max([array.shape for array in arrays], axis=0).tolist()
        stacked = self.zeros([len(arrays), *shape], dtype)
        for index, array in enumerate(arrays):
            stacked[index, *map(slice, array.shape)] = self.array(array)
        return stacked

    def one_hot(self, labels: Array, classes: int) -> Array:
        """Turn class numbers (..., songs) into booleans (..., classes, songs)."""
        return labels[..., None, :] == self.xp.arange(classes, device=self.device)[:, None]

    def add_to_diagonal(self, matrices: Array, value: float) -> None:
        """Add `value` in place to the diagonal of each matrix of a stack."""
        diagonals = self.xp.einsum("...ii->...i", matrices)
        diagonals += value

    def inverse_root(self, matrices: Array) -> Array:
        """Return R with `R.mT @ R` the inverse of each positive definite matrix, which is lost."""
        if self.xp is not np:
            factor = self.xp.linalg.cholesky_ex(matrices).L
            identity = self.xp.eye(factor.shape[-1], dtype=factor.dtype, device=self.device)
            return self.xp.linalg.solve_triangular(factor, identity, upper=False)
        cholesky, invert = get_lapack_funcs(("potrf", "trtri"), (matrices,))
        for matrix in matrices:
            # LAPACK works in place on the transpose, whose upper triangle is our lower one.
            factor, _ = cholesky(matrix.T, overwrite_a=True)
            matrix.T[...], _ = invert(factor, overwrite_c=True)
        return matrices


CPU = Backend(np, "cpu", batch_cells=400_000)


def open_backend(device: str) -> Backend:
    """Return the backend for "cpu", "cuda" or "cuda:N"."""
    if device == "cpu":
        return CPU
    kind, _, index = device.partition(":")
    if kind != "cuda" or (index and not index.isdecimal()):
        raise GhostError(f"Probes cannot run on the device {device!r}. Use cpu or cuda.")
    import torch

    if int(index or 0) >= torch.cuda.device_count():
        raise GhostError(f"PyTorch sees no device {device!r} on this machine. Use cpu.")
    return Backend(torch, device, batch_cells=25_000_000)
