"""What ACE-Step is asked for. Plain data, so that a task can be keyed without loading torch."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ghost_encoder.acestep.lm.plan import Plan


@dataclass(frozen=True)
class Edit:
    """The map x -> x - x @ reader @ writer + offset, applied to each token at a site.

    Attributes:
        site: `lyric_layer/<i>`, `lyric_output` or `merged`.
        reader: (width, rank).
        writer: (rank, width).
        offset: (width,).
    """

    site: str
    reader: np.ndarray
    writer: np.ndarray
    offset: np.ndarray

    @cached_property
    def digest(self) -> str:
        arrays = b"".join(array.tobytes() for array in (self.reader, self.writer, self.offset))
        return hashlib.sha256(self.site.encode() + arrays).hexdigest()


@dataclass(frozen=True)
class Request:
    """A song to generate. The requests of a batch all have audio codes, or none has."""

    lyrics: str
    plan: Plan | None = None
    noise_seed: int = 0
    edit: Edit | None = None

    def identity(self) -> list[object]:
        """JSON values that differ whenever two requests do."""
        plan, edit = self.plan and self.plan.to_json(), self.edit and self.edit.digest
        return [self.lyrics, plan, self.noise_seed, edit]
