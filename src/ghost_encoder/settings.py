"""The base of every section of `params.yaml`, and the section that all stages share."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from ghost_encoder.errors import GhostError


class Settings(BaseModel):
    """Frozen parameters that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Runtime(Settings):
    """Where and how fast work runs. No stage or store key depends on it."""

    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    batch_size: PositiveInt = 8
    lm_batch_size: PositiveInt = 64
    workers: PositiveInt = 4
    executor: Literal["local", "ray"] = "local"

    @model_validator(mode="after")
    def _ray_picks_devices(self) -> Self:
        if self.executor == "ray" and ":" in self.device:
            raise ValueError("Ray uses every GPU: set device to cuda, and CUDA_VISIBLE_DEVICES")
        return self

    def resolve_device(self) -> str:
        """The torch device to use in this process."""
        if self.device == "cpu":
            return "cpu"
        import torch

        if torch.cuda.is_available():
            return "cuda" if self.device == "auto" else self.device
        if self.device != "auto":
            raise GhostError(
                f"runtime.device is {self.device}, but torch sees no GPU. Set it to auto or cpu."
            )
        return "cpu"
