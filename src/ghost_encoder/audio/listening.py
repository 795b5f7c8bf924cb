"""What the per-song jobs on audio files share: reading, and the entry that they store."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ghost_encoder.audio.io import Audio, read_audio
from ghost_encoder.checkpoints import ModelCard
from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Job, Model
from ghost_encoder.store import Entry

MIN_SECONDS = 1
SUFFIX = "safetensors"

Windows = dict[str, list[np.ndarray]]
"""A song's windows for each model."""


@dataclass(frozen=True)
class Heard:
    """What came of one file: `vectors` by model, or the `problem` that makes it unusable.

    A bad file is a result like any other, so that it is never confused with a failure of the
    machine, which must stop the stage.
    """

    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    seconds: float = np.nan
    level_db: float = np.nan
    problem: str | None = None

    @classmethod
    def read(cls, entry: Entry) -> "Heard":
        with safe_open(entry[SUFFIX], "numpy") as file:
            vectors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            seconds, level_db = vectors.pop("measures")
            return cls(vectors, seconds, level_db, (file.metadata() or {}).get("problem"))


class ListeningJob(Job[Model], Generic[Model]):
    """Decodes each file once, however many models hear it."""

    suffixes = (SUFFIX,)

    @abstractmethod
    def cards(self) -> dict[str, ModelCard]:
        """The models, by role."""

    @abstractmethod
    def recipe(self) -> list[object]:
        """The settings and code on which a result depends, as JSON values."""

    @abstractmethod
    def cut(self, audio: Audio) -> Windows:
        """The windows that each model is to hear."""

    @abstractmethod
    def hear(self, model: Model, songs: list[Windows]) -> list[dict[str, np.ndarray]]:
        """Each song's vectors, by model."""

    def read(self, item: Path) -> tuple[Heard, Windows]:
        try:
            audio = read_audio(item)
            if audio.seconds < MIN_SECONDS:
                raise GhostError(f"It lasts under {MIN_SECONDS} s. Replace it.")
            windows = self.cut(audio)
        except GhostError as error:
            return Heard(problem=str(error)), {}
        return Heard(seconds=audio.seconds, level_db=20 * np.log10(audio.samples.std())), windows

    def compute(self, model: Model, inputs: list[tuple[Heard, Windows]]) -> list[Heard]:
        usable = [windows for _, windows in inputs if windows]
        vectors = iter(self.hear(model, usable) if usable else [])
        return [replace(song, vectors=next(vectors)) if cut else song for song, cut in inputs]

    def encode(self, result: Heard) -> dict[str, bytes]:
        tensors = result.vectors | {"measures": np.array([result.seconds, result.level_db])}
        return {SUFFIX: save(tensors, {"problem": result.problem} if result.problem else None)}
