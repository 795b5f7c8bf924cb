"""The `intervene` section of `params.yaml`."""

from pydantic import Field, NonNegativeInt

from ghost_encoder.acestep.settings import Condition
from ghost_encoder.settings import Settings


class InterveneSettings(Settings):
    """Where to intervene.

    Attributes:
        enabled: The stage generates about twice as many songs as one condition, so it is opt-in.
        site: The conditioning site that is edited.
        condition: The generation that is repeated, with its noise and its plans.
        swaps: Artist to the artist it is moved to. Others get a random partner.
        seed: Seeds the split of the songs, the partners and the random controls.
    """

    enabled: bool = False
    site: str = Field("lyric_output", pattern=r"^(lyric_output|merged|lyric_layer/\d+)$")
    condition: Condition = "nocot"
    swaps: dict[str, str] = Field(default_factory=dict)
    seed: NonNegativeInt = 0
