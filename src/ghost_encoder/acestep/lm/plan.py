"""What the language model decides about a song."""

import json
from dataclasses import asdict, dataclass
from typing import Self


@dataclass(frozen=True)
class Plan:
    """One song's chain of thought.

    Attributes:
        caption: A description of the music, on one line.
        bpm: Beats per minute.
        keyscale: Such as `F# minor`.
        timesignature: Beats per bar.
        language: The code of the sung language, or `unknown`.
        codes: Five audio codes per second; empty in the caption-only variant.
    """

    caption: str
    bpm: int
    keyscale: str
    timesignature: int
    language: str
    codes: tuple[int, ...] = ()

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"codes": tuple(fields["codes"])})
