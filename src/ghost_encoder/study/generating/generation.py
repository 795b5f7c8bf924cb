"""Generates every song, keeping its audio and the activations pooled on the way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ghost_encoder.acestep.layout import GENERATOR_FILES
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.request import Edit, Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.audio.flac import encode_flac
from ghost_encoder.checkpoints import Checkpoint, ModelCard
from ghost_encoder.execution.job import Job
from ghost_encoder.fingerprint import code_fingerprint
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Entry, content_key
from ghost_encoder.study.generating.activations import encode_activations
from ghost_encoder.study.generating.songs import run_on_songs, song_seed

if TYPE_CHECKING:
    from ghost_encoder.acestep.model import Generator, Song


@dataclass(frozen=True)
class Generation(Job["Generator"]):
    description = "Generating"
    suffixes = ("flac", "safetensors")

    acestep: Checkpoint
    settings: GenerateSettings

    def card(self) -> ModelCard:
        return self.acestep.card(*GENERATOR_FILES)

    def run(
        self,
        songs: pd.DataFrame,
        runtime: Runtime,
        *,
        plans: Mapping[str, Entry] | None = None,
        edits: Mapping[str, Edit] | None = None,
    ) -> dict[str, Entry]:
        """Each song's files by id. `plans` and `edits` are by id too."""
        recipe = content_key(
            self.card()["revision"],
            self.settings.model_dump(exclude={"conditions"}),
            code_fingerprint(__file__),
        )
        work = {}
        for song, lyrics in zip(songs["id"], songs["lyrics"], strict=True):
            plan = Plan.from_json(plans[song]["json"].read_text("utf-8")) if plans else None
            request = Request(lyrics, plan, self._noise_seed(lyrics), (edits or {}).get(song))
            work[song] = (content_key(recipe, request.identity()), request)
        return run_on_songs(self, songs, work, runtime)

    def load(self, device: str) -> "Generator":
        from ghost_encoder.acestep.model import Generator

        return Generator(self.acestep.locate(*GENERATOR_FILES), self.settings, device)

    def compute(self, model: "Generator", inputs: list[Request]) -> list["Song"]:
        return model.generate(inputs)

    def encode(self, result: "Song") -> dict[str, bytes]:
        return {
            "safetensors": encode_activations(result.activations),
            "flac": encode_flac(result.mastered(), result.sample_rate),
        }

    def _noise_seed(self, lyrics: str) -> int:
        seed = self.settings.noise_seed
        return seed if self.settings.shared_noise else song_seed(seed, lyrics)
