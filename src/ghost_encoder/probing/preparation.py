"""From raw features to the rows that the regression sees, fitted on training songs alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ghost_encoder.probing.backend import Array, Backend
from ghost_encoder.probing.estimator import Standardize, TfIdf
from ghost_encoder.probing.inputs import Features, Floats, Integers
from ghost_encoder.probing.terms import (
    TermWeights,
    checked_counts,
    fit_terms,
    is_repeated_row,
    principal_axes,
)

# Values within this many units of rounding of each other are the same value.
_ROUNDING = 16
# A held-out value may lie any number of deviations out, but its logits must fit in float32.
_FARTHEST = 1e20


@dataclass(frozen=True, eq=False)
class Prepared:
    """Prepared rows, and the steps that made them: terms, then axes, then `(x - mean) * gain`."""

    train: Array
    held: Array
    terms: TermWeights | None = None
    axes: Floats | None = None
    mean: Array | None = None
    gain: Array | None = None


class Preparer:
    """One site's features, ready to be prepared for any split of its songs."""

    def __init__(
        self, features: Features, preparation: Standardize | TfIdf | None, backend: Backend
    ) -> None:
        if preparation is None:
            preparation = TfIdf() if sparse.issparse(features) else Standardize()
        self.backend = backend
        self._options = preparation
        if isinstance(preparation, TfIdf):
            self._features = checked_counts(features)
        else:
            dense = features if isinstance(features, np.ndarray) else features.toarray()
            self._features = backend.array(dense)

    @property
    def cells(self) -> int:
        """About how many numbers a prepared split takes."""
        songs, width = self._features.shape
        return songs * (songs if isinstance(self._options, TfIdf) else width)

    def is_constant(self) -> bool:
        """Say whether all songs have the same features, but for rounding."""
        if isinstance(self._options, TfIdf):
            return is_repeated_row(self._features)
        xp, rows = self.backend.xp, self._features
        if not rows.shape[1]:
            return True
        spans = self.backend.host(xp.amax(rows, axis=0) - xp.amin(rows, axis=0))
        # A small activation is a sum of typical ones, and has their rounding error.
        sizes = np.abs(self.backend.host(rows[0]))
        sizes = np.maximum(sizes, np.median(sizes))
        return bool(np.all(spans <= 2 * _ROUNDING * np.finfo(sizes.dtype).eps * sizes))

    def __call__(self, train: Integers, held: Integers) -> Prepared:
        """Fit the preparation on the songs `train`, and apply it to them and to `held`."""
        if isinstance(self._options, Standardize):
            rows = [self._features[self.backend.array(songs)] for songs in (train, held)]
            return _standardized(rows[0], rows[1], self.backend)
        counts = self._features[train]
        terms = fit_terms(counts, self._options)
        rows = [terms(counts), terms(self._features[held])]
        if self._options.components is None:
            return Prepared(rows[0], rows[1], terms)
        axes = principal_axes(rows[0], self._options.components)
        scores = [self.backend.array(matrix @ axes) for matrix in rows]
        return replace(_standardized(scores[0], scores[1], self.backend), terms=terms, axes=axes)


def _standardized(train: Array, held: Array, backend: Backend) -> Prepared:
    """Standardise both by the columns of `train`, which is overwritten."""
    xp = backend.xp
    low, high = xp.amin(train, axis=0), xp.amax(train, axis=0)
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    limits = xp.finfo(train.dtype)
    varies = reach > _ROUNDING / 2 * float(limits.eps) * abs(middle) + float(limits.tiny)
    # Bringing each column within ±1 first keeps its sums from overflow, underflow and offsets.
    shrink = varies / xp.where(varies, reach, 1)
    train -= middle
    train *= shrink
    centre = train.mean(axis=0)
    train -= centre
    stretch = 1 / xp.sqrt(xp.where(varies, (train * train).mean(axis=0), 1))
    train *= stretch
    held = xp.clip(((held - middle) * shrink - centre) * stretch, -_FARTHEST, _FARTHEST)
    return Prepared(
        backend.array(train, xp.float32),
        backend.array(held, xp.float32),
        mean=backend.array(middle, xp.float64) + centre * reach,
        gain=backend.array(shrink, xp.float64) * stretch,
    )
