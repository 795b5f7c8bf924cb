"""Anderson mixing, which speeds up a batch of independent fixed-point iterations."""

import numpy as np
from numpy.typing import NDArray

from ghost_encoder.probing.backend import Array, Backend

# A plain step moves this many gaps. Anything below 2 converges.
_RELAXATION = 1.9
_REGULARIZATION = 1e-4
# A plain step never widens the gap. A blend may double it before it is taken back.
_MAX_SQUARED_GROWTH = 4


class Mixer:
    """Steps to the blend of recent plain steps whose blended gap is least.

    Points and gaps have shape (sets, labellings, classes, songs). The small systems that give
    each blend are solved on the host.
    """

    def __init__(self, backend: Backend, point: Array, memory: int) -> None:
        self._backend, self._memory, self._slot = backend, memory, -1
        batch, cells = tuple(point.shape[:2]), point.shape[2] * point.shape[3]
        self._gaps = backend.zeros((*batch, memory, cells), point.dtype)
        self._steps = backend.zeros((*batch, memory, cells), point.dtype)
        self._products = np.zeros((*batch, memory, memory))
        self._usable = np.zeros((*batch, memory), bool)

    def record(self, image: Array, origin: Array) -> NDArray[np.float64]:
        """Note the current point's gap, `image - origin`, and return its squared lengths."""
        xp = self._backend.xp
        self._slot = slot = (self._slot + 1) % self._memory
        gap = self._gaps[:, :, slot]
        xp.subtract(image.reshape(gap.shape), origin.reshape(gap.shape), out=gap)
        products = self._backend.host(xp.linalg.vecdot(self._gaps, gap[:, :, None]))
        self._products[..., slot, :] = self._products[..., :, slot] = products
        return self._products[..., slot, slot].copy()

    def advance(self, point: Array) -> Array:
        """Return the point to try after the one whose gap was just recorded."""
        slot, last, usable = self._slot, (self._slot - 1) % self._memory, self._usable
        step = self._steps[:, :, slot]
        self._backend.xp.multiply(self._gaps[:, :, slot], _RELAXATION, out=step)
        step += point.reshape(step.shape)

        lengths = np.einsum("...ii->...i", self._products)
        grew = lengths[..., slot] > _MAX_SQUARED_GROWTH * lengths[..., last]
        failed = grew & (usable.sum(axis=-1) > 1)
        usable[..., slot] = True
        usable[failed] = np.arange(self._memory) == last

        system = self._products * (usable[..., None] & usable[..., None, :])
        system /= system.max(axis=(-2, -1), keepdims=True) + np.finfo(float).tiny
        diagonal = np.einsum("...ii->...i", system)
        diagonal += _REGULARIZATION * diagonal + ~usable + np.finfo(float).eps
        blend = np.linalg.solve(system, usable[..., None].astype(float)).mT
        blend /= blend.sum(axis=-1, keepdims=True)
        usable[failed] = False
        return (self._backend.array(blend, point.dtype) @ self._steps).reshape(point.shape)
