"""The `generate` section of `params.yaml`. Defaults are the paper's values or upstream's."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from ghost_encoder.settings import Settings

Condition = Literal["nocot", "cot"]


class GenerateSettings(Settings):
    conditions: tuple[Condition, ...] = ("nocot", "cot")
    duration: int = Field(180, ge=10, le=600)
    language: str = Field("unknown", pattern=r"^([a-z]{2,3}|unknown)$")
    steps: PositiveInt = 8
    shift: PositiveFloat = 3.0
    dcw: bool = False
    noise_seed: NonNegativeInt = 0
    shared_noise: bool = True
    dit_layers: tuple[NonNegativeInt, ...] = Field(
        (0, 1, 6, 7, 12, 13, 18, 19, 22, 23), min_length=1
    )
    dtype: Literal["float32", "bfloat16"] = "bfloat16"

    @field_validator("conditions", "dit_layers")
    @classmethod
    def _distinct(cls, values: tuple) -> tuple:
        if len(set(values)) < len(values):
            raise ValueError("lists an entry twice")
        return values
