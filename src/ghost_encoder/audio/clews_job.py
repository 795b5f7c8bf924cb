"""The job that gives each audio file its CLEWS vectors, one for each shingle."""

from dataclasses import dataclass

import numpy as np

from ghost_encoder.audio.clews import FILES, Clews, load_clews
from ghost_encoder.audio.inference import check_hearing, embed_windows
from ghost_encoder.audio.io import Audio
from ghost_encoder.audio.listening import ListeningJob, Windows
from ghost_encoder.audio.settings import HOW_TO_GET_CLEWS, ClewsSettings
from ghost_encoder.audio.windows import audible, sliding
from ghost_encoder.checkpoints import Checkpoint, ModelCard
from ghost_encoder.errors import GhostError
from ghost_encoder.fingerprint import code_fingerprint

NAME = "clews"


@dataclass(frozen=True)
class ClewsJob(ListeningJob[Clews]):
    settings: ClewsSettings
    checkpoint: Checkpoint

    description = "Shingling"

    def cards(self) -> dict[str, ModelCard]:
        if not self.checkpoint.is_named:
            raise GhostError(f"Comparing with recordings needs CLEWS. {HOW_TO_GET_CLEWS}")
        return {NAME: self.checkpoint.card(*FILES)}

    def recipe(self) -> list[object]:
        return [self.settings.model_dump(exclude={"reduction", "ks"}), code_fingerprint(__file__)]

    def load(self, device: str) -> Clews:
        model = load_clews(self.checkpoint, device)
        check_hearing(model, "models.clews")
        return model

    def cut(self, audio: Audio) -> Windows:
        samples = audio.resampled(Clews.rate)[: round(self.settings.max_seconds * Clews.rate)]
        hop = round(self.settings.hop_seconds * Clews.rate)
        return {NAME: audible(sliding(samples, Clews.window, hop))}

    def hear(self, model: Clews, songs: list[Windows]) -> list[dict[str, np.ndarray]]:
        heard = embed_windows(model, [song[NAME] for song in songs], tf32=self.settings.tf32)
        return [{NAME: vectors} for vectors in heard]
