"""The `demo` and `miniatures` sections of `params.yaml`."""

from pydantic import Field, NonNegativeInt

from ghost_encoder.settings import Settings


class DemoSettings(Settings):
    """The invented corpus: `artists` artists, spread over five genres, with `songs` songs each."""

    seed: NonNegativeInt = 0
    artists: int = Field(20, ge=2, le=500)
    songs: int = Field(10, ge=2, le=200)


class MiniatureSettings(Settings):
    """The miniature models and the invented artists' recordings.

    Attributes:
        build: Whether to make them at all.
        training_steps: How long the miniature ACE-Step is trained on the recordings. With 0 it
            has learnt nothing, which is the negative control.
    """

    build: bool = True
    training_steps: NonNegativeInt = 300
