"""What a check says."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's report. A `problem` would stop the run."""

    level: Literal["ok", "note", "problem"]
    topic: str
    text: str
