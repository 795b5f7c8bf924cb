"""The `report` section of `params.yaml`."""

from pydantic import NonNegativeInt

from ghost_encoder.settings import Settings


class ReportSettings(Settings):
    """What the page shows.

    Attributes:
        title: The page's heading.
        examples_per_genre: The most listening examples for one genre.
    """

    title: str = "Ghost in the Encoder"
    examples_per_genre: NonNegativeInt = 2
