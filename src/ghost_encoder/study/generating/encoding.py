"""Runs ACE-Step's encoders alone, for the sites that need no generation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ghost_encoder.acestep.layout import ENCODER_FILES
from ghost_encoder.acestep.request import Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.checkpoints import Checkpoint, ModelCard
from ghost_encoder.execution.job import Job
from ghost_encoder.fingerprint import code_fingerprint
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Entry, content_key
from ghost_encoder.study.generating.activations import encode_activations
from ghost_encoder.study.generating.songs import run_on_songs

if TYPE_CHECKING:
    from ghost_encoder.acestep.model import Activations, Encoders

_UNTRAINED_SEED = 0


@dataclass(frozen=True)
class Encoding(Job["Encoders"]):
    """With `untrained`, the lyric encoder has random weights: a rung of the baseline ladder."""

    description = "Encoding"
    suffixes = ("safetensors",)

    acestep: Checkpoint
    settings: GenerateSettings
    untrained: bool = False

    def card(self) -> ModelCard:
        return self.acestep.card(*ENCODER_FILES)

    def identity(self) -> str:
        """A key for the model and the settings, on which a saved probe depends."""
        used = self.settings.model_dump(include={"duration", "language", "dit_layers", "dtype"})
        return content_key(self.card()["revision"], used, self.untrained)

    def run(self, songs: pd.DataFrame, runtime: Runtime) -> dict[str, Entry]:
        recipe = content_key(self.identity(), code_fingerprint(__file__))
        work = {
            song: (content_key(recipe, lyrics), Request(lyrics))
            for song, lyrics in zip(songs["id"], songs["lyrics"], strict=True)
        }
        return run_on_songs(self, songs, work, runtime)

    def load(self, device: str) -> "Encoders":
        from ghost_encoder.acestep.model import Encoders

        encoders = Encoders(self.acestep.locate(*ENCODER_FILES), self.settings, device)
        if self.untrained:
            encoders.forget(_UNTRAINED_SEED)
        return encoders

    def compute(self, model: "Encoders", inputs: list[Request]) -> list["Activations"]:
        return model.encode(inputs)

    def encode(self, result: "Activations") -> dict[str, bytes]:
        kept = {"lyric_output": result["lyric_output"]} if self.untrained else result
        return {"safetensors": encode_activations(kept)}
