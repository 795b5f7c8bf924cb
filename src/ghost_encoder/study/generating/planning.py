"""Chain-of-thought: the language model plans every song."""

import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from ghost_encoder.acestep.layout import TURBO_CONFIG, transformers_files
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.checkpoints import Checkpoint, ModelCard
from ghost_encoder.execution.job import Job
from ghost_encoder.fingerprint import code_fingerprint
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Entry, content_key
from ghost_encoder.study.generating.songs import run_on_songs, song_seed

if TYPE_CHECKING:
    from ghost_encoder.acestep.lm.planner import Planner
    from ghost_encoder.params import Params

_OFFICIAL_FSQ_LEVELS = [8, 8, 8, 5, 5, 5]


@dataclass(frozen=True)
class Planning(Job["Planner"]):
    description = "Planning"
    suffixes = ("json",)

    lm: Checkpoint
    subfolder: str
    acestep: Checkpoint
    settings: CotSettings
    duration: int
    dtype: str

    @classmethod
    def from_params(cls, params: "Params") -> Self:
        models, generate = params.models, params.generate
        return cls(
            models.lm,
            models.lm_subfolder,
            models.acestep,
            params.cot,
            generate.duration,
            generate.dtype,
        )

    def card(self) -> ModelCard:
        card = self.lm.card(*transformers_files(self.subfolder))
        return card | {"name": f"{card['name']}/{self.subfolder}".rstrip("/")}

    def run(self, songs: pd.DataFrame, runtime: Runtime) -> dict[str, Entry]:
        recipe = content_key(
            self.card()["revision"],
            self.subfolder,
            self.acestep.card(TURBO_CONFIG)["revision"],
            self.settings.model_dump(),
            self.duration,
            self.dtype,
            code_fingerprint(__file__),
        )
        work = {
            song: (content_key(recipe, lyrics), lyrics)
            for song, lyrics in zip(songs["id"], songs["lyrics"], strict=True)
        }
        return run_on_songs(self, songs, work, runtime, batch_size=runtime.lm_batch_size)

    def load(self, device: str) -> "Planner":
        import torch

        from ghost_encoder.acestep.lm.planner import Planner

        turbo = json.loads((self.acestep.locate(TURBO_CONFIG) / TURBO_CONFIG).read_bytes())
        return Planner.load(
            self.lm.locate(*transformers_files(self.subfolder)) / self.subfolder,
            device=device,
            dtype=getattr(torch, self.dtype),
            n_codes=math.prod(turbo.get("fsq_input_levels", _OFFICIAL_FSQ_LEVELS)),
        )

    def compute(self, model: "Planner", inputs: list[str]) -> list[Plan]:
        seeds = [song_seed(self.settings.seed, lyrics) for lyrics in inputs]
        return model.plan(inputs, seeds, duration=self.duration, settings=self.settings)

    def encode(self, result: Plan) -> dict[str, bytes]:
        return {"json": result.to_json().encode()}
