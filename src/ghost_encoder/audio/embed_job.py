"""The job that gives each audio file one CLAP and one MuQ-MuLan vector."""

from dataclasses import dataclass

import numpy as np

from ghost_encoder.audio import clap, mulan
from ghost_encoder.audio.inference import Listener, check_hearing, embed_windows
from ghost_encoder.audio.io import Audio
from ghost_encoder.audio.listening import ListeningJob, Windows
from ghost_encoder.audio.settings import EmbedSettings
from ghost_encoder.audio.windows import audible, sliding, spread
from ghost_encoder.checkpoints import Checkpoint, ModelCard
from ghost_encoder.fingerprint import code_fingerprint

EMBEDDERS: dict[str, type[Listener]] = {"clap": clap.Clap, "muq": mulan.Mulan}


@dataclass(frozen=True)
class EmbedJob(ListeningJob[dict[str, Listener]]):
    settings: EmbedSettings
    clap: Checkpoint
    muq: Checkpoint
    muq_backbone: Checkpoint

    description = "Embedding"

    def cards(self) -> dict[str, ModelCard]:
        return {
            "clap": self.clap.card(*clap.FILES),
            "muq": self.muq.card(*mulan.FILES),
            "muq_backbone": self.muq_backbone.card(*mulan.BACKBONE_FILES),
        }

    def recipe(self) -> list[object]:
        return [self.settings.model_dump(), code_fingerprint(__file__)]

    def load(self, device: str) -> dict[str, Listener]:
        models: dict[str, Listener] = {
            "clap": clap.load_clap(self.clap, device),
            "muq": mulan.load_mulan(self.muq, self.muq_backbone, device),
        }
        for name, model in models.items():
            check_hearing(model, f"models.{name}")
        return models

    def cut(self, audio: Audio) -> Windows:
        return {name: self._cut(audio, kind.rate, kind.window) for name, kind in EMBEDDERS.items()}

    def hear(self, model: dict[str, Listener], songs: list[Windows]) -> list[dict[str, np.ndarray]]:
        results: list[dict[str, np.ndarray]] = [{} for _ in songs]
        for name, embedder in model.items():
            heard = embed_windows(embedder, [song[name] for song in songs], tf32=self.settings.tf32)
            for result, vectors in zip(results, heard, strict=True):
                mean = vectors.mean(axis=0)
                result[name] = mean / np.linalg.norm(mean) if self.settings.unit_length else mean
        return results

    def _cut(self, audio: Audio, rate: int, length: int) -> list[np.ndarray]:
        samples, count = audio.resampled(rate), self.settings.windows
        windows = (
            spread(samples, length, count, rate) if count else sliding(samples, length, length)
        )
        return audible(windows, level_db=self.settings.level_db)
