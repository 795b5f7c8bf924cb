"""The `cot` section of `params.yaml`."""

from pydantic import Field

from ghost_encoder.settings import Settings


class CotSettings(Settings):
    """How the language model plans a song. The paper fixes none of this; these are upstream's.

    Attributes:
        codes: Write audio codes after the metadata. False is the caption-only variant.
        seed: Mixed into each song's own seed.
        temperature: Divides the logits in both phases.
        top_p: Sample among the likeliest tokens that together hold this much probability.
        guidance: Classifier-free guidance on the audio codes; 1 turns it off.
        max_caption_tokens: A longer caption is cut here.
    """

    codes: bool = True
    seed: int = Field(0, ge=0)
    temperature: float = Field(0.85, gt=0)
    top_p: float = Field(0.9, gt=0, le=1)
    guidance: float = Field(2.0, ge=1)
    max_caption_tokens: int = Field(512, ge=1, le=1024)
