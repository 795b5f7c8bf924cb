"""What a probe is: a preparation of the features, then multinomial logistic regression.

The regression minimises `c * sum(cross-entropy) + ||weights||² / 2` with a free intercept, as
scikit-learn's `LogisticRegression(C=c)` does. Everything is fitted on training songs alone.
"""

import math
from dataclasses import dataclass

from ghost_encoder.errors import GhostError


@dataclass(frozen=True)
class Standardize:
    """Give each column of dense features mean 0 and variance 1. Constant columns are ignored."""


@dataclass(frozen=True, kw_only=True)
class TfIdf:
    """Turn raw term counts into TF-IDF rows of unit length, with smoothed IDF.

    Attributes:
        max_terms: Keep this many of the most frequent terms in each block. None keeps all.
        min_songs: Keep the terms that occur in at least this many training songs.
        sublinear: Replace a count by 1 + log(count).
        components: Reduce to this many principal components, which are then standardised.
        blocks: Widths of the vocabularies that stand side by side in the counts, such as word and
            character n-grams. Each is limited and normalised on its own. Empty means one block.
    """

    max_terms: int | None = None
    min_songs: int = 1
    sublinear: bool = False
    components: int | None = None
    blocks: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name in ("max_terms", "min_songs", "components"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise GhostError(f"TF-IDF's {name} is {value}. Give 1 or more.")


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """The choices that define a probe.

    Attributes:
        preparation: None means `Standardize()` for dense features and `TfIdf()` for sparse counts.
        c: The inverse of the penalty. Given several, each training set picks the one with the
            lowest log loss over its own folds, which needs 3 folds or more.
        max_iterations: A fit that needs more is reported as not converged.
    """

    preparation: Standardize | TfIdf | None = None
    c: float | tuple[float, ...] = 1.0
    max_iterations: int = 5000

    def __post_init__(self) -> None:
        if not self.candidates or not all(0 < c < math.inf for c in self.candidates):
            raise GhostError(f"The probe's c is {self.c}. Give one or more positive numbers.")
        if self.max_iterations < 1:
            raise GhostError(
                f"The probe's max_iterations is {self.max_iterations}. Give 1 or more."
            )

    @property
    def candidates(self) -> tuple[float, ...]:
        """The values of `c` to choose from, the strongest penalty first."""
        return tuple(sorted(self.c)) if isinstance(self.c, tuple | list) else (self.c,)


DEFAULT_ESTIMATOR = Estimator()
