"""A job with faults on demand, in a module that Ray's workers can import."""

from dataclasses import dataclass, field

import torch

from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Job, Task
from ghost_encoder.store import content_key


@dataclass
class Squares(Job):
    description = "Squaring"
    suffixes = ("txt",)

    fits: int = 100
    faults: dict = field(default_factory=dict)
    batches: list = field(default_factory=list)

    def load(self, device):
        self.trip("load", None)

    def read(self, item):
        return self.trip("read", item)

    def compute(self, model, inputs):
        if len(inputs) > self.fits:
            raise torch.OutOfMemoryError
        results = [self.trip("compute", number) for number in inputs]
        self.batches.append(inputs)
        return results

    def encode(self, result):
        return {"txt": b"%d" % self.trip("encode", result) ** 2}

    def trip(self, step, number):
        if (step, number) in self.faults:
            raise self.faults[step, number] or GhostError(f"bad {step}")
        return number


def tasks(count):
    return [Task(content_key(number), f"song {number}", number) for number in range(count)]


def values(outcome):
    return sorted(int(entry["txt"].read_text()) for entry in outcome.entries.values())
