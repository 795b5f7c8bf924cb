"""The `probe` section of `params.yaml`."""

from pydantic import Field, NonNegativeInt, PositiveFloat

from ghost_encoder.settings import Settings


class ProbeSettings(Settings):
    """How sites are probed and tested.

    Attributes:
        folds: Cross-validation folds, shared by all sites.
        permutations: Shuffles for each null distribution; 0 turns the tests off.
        tested: Patterns (`*` matches anything) of the sites that get permutation tests. Each
            such site is refitted for every free and every within-genre shuffle.
        c: The inverse strength of the penalty, as in scikit-learn. With several values, one is
            chosen inside each training fold.
        alpha: The level at which a test counts as significant.
        seed: Seeds the folds, shuffles and resamples.
    """

    folds: int = Field(5, ge=2)
    permutations: NonNegativeInt = 1000
    tested: tuple[str, ...] = ("nocot/lyric_output", "audio/nocot/*", "audio/cot/*")
    c: tuple[PositiveFloat, ...] = Field((1.0,), min_length=1)
    alpha: float = Field(0.05, gt=0, lt=1)
    seed: NonNegativeInt = 0
