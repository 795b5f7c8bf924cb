"""The index of a `generate_*` stage's output."""

from dataclasses import dataclass
from pathlib import Path

from ghost_encoder.checkpoints import ModelCard
from ghost_encoder.files import read_json, write_json
from ghost_encoder.store import publish

CONDITIONS = ("nocot", "cot")


@dataclass(frozen=True)
class Generated:
    """The songs of one condition.

    Attributes:
        files: For each song id, its files by suffix: `flac` (audio), `safetensors` (pooled
            activations) and, with CoT, `json` (the language model's plan).
        models: The models that made them, by role.
        skipped: Why there are none, if the condition was not run.
    """

    files: dict[str, dict[str, Path]]
    models: dict[str, ModelCard]
    skipped: str | None = None

    @property
    def audio(self) -> dict[str, Path]:
        return {song: files["flac"] for song, files in self.files.items()}

    @classmethod
    def not_run(cls, condition: str) -> "Generated":
        return cls({}, {}, skipped=f"Add {condition} to generate.conditions.")

    def write(self, folder: Path) -> None:
        """Link the songs' files into the folder, beside an index."""
        publish(self.files.values(), folder)
        songs = {song: sorted(p.name for p in files.values()) for song, files in self.files.items()}
        index = {"models": self.models, "skipped": self.skipped, "songs": songs}
        write_json(folder / "index.json", index)

    @classmethod
    def read(cls, folder: Path) -> "Generated":
        index = read_json(folder / "index.json")
        files = {
            song: {Path(name).suffix[1:]: folder / name for name in names}
            for song, names in index["songs"].items()
        }
        return cls(files, index["models"], index["skipped"])
