"""What a per-song job is, and what comes of running it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from ghost_encoder.errors import GhostError
from ghost_encoder.store import Entry

Model = TypeVar("Model")


@dataclass(frozen=True)
class Task:
    """One song's share of a job: its store key, its name in messages, and its input."""

    key: str
    label: str
    item: Any


class Job(ABC, Generic[Model]):
    """Costly work on songs. Instances are small and picklable; `load` brings the weights.

    `read` and `encode` run on threads beside `compute`, so the device does not wait for them.
    """

    description: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def load(self, device: str) -> Model:
        """Load the model. Not called when the store already holds every result."""

    def read(self, item: Any) -> Any:
        """Turn a task's item into an input of `compute`."""
        return item

    @abstractmethod
    def compute(self, model: Model, inputs: list[Any]) -> list[Any]:
        """One result for each input, which must not depend on the rest of the batch."""

    @abstractmethod
    def encode(self, result: Any) -> dict[str, bytes]:
        """The content of the entry's files, by suffix."""


@dataclass(frozen=True)
class Failure:
    label: str
    reason: str


@dataclass
class Outcome:
    """Entries of the tasks that succeeded and failures of the rest, both by key."""

    entries: dict[str, Entry] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    def merge(self, other: "Outcome") -> None:
        self.entries.update(other.entries)
        self.failures.update(other.failures)

    def complete(self) -> dict[str, Entry]:
        """The entries, or an error that lists the songs that failed."""
        if not self.failures:
            return self.entries
        lines = sorted(f"  {failure.label}: {failure.reason}" for failure in self.failures.values())
        raise GhostError(
            f"{len(lines)} of {len(lines) + len(self.entries)} songs failed. The others are kept: "
            "fix or remove these and run again.\n" + "\n".join(lines)
        )
