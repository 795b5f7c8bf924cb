"""Resident memory while the miniature generates 2,000 songs. Run `python -m benchmarks.memory`."""

import tempfile
from pathlib import Path

import psutil

from ghost_encoder.acestep.request import Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.demo.artists import invented_songs
from ghost_encoder.demo.miniatures import write_miniatures
from ghost_encoder.demo.settings import DemoSettings
from ghost_encoder.execution.job import Task
from ghost_encoder.execution.local import Worker
from ghost_encoder.store import Store, content_key
from ghost_encoder.study.generating.generation import Generation


def main():
    lyrics = invented_songs(DemoSettings(artists=100, songs=20))["lyrics"]
    tasks = [Task(content_key(text), "", Request(text)) for text in lyrics]
    settings = GenerateSettings(duration=10, dit_layers=tuple(range(10)), dtype="float32")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_miniatures(folder, DemoSettings(), training_steps=0)
        job = Generation(Checkpoint(folder=folder / "acestep"), settings)
        worker = Worker(job, Store(folder / "store"), "cpu", batch_size=16, threads=4)
        print("| Songs | Resident MB |\n|--:|--:|")
        for done, outcome in enumerate(worker.run(tasks), 1):
            outcome.complete()
            if done % 400 == 0:
                print(f"| {done:,} | {psutil.Process().memory_info().rss / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    main()
