"""One 10 s song in each condition through a full-size checkpoint with random weights.

Run `python -m benchmarks.real_size FOLDER`. It checks the sites' widths and gives time and memory.
"""

import argparse
import os
import resource
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import soundfile

from benchmarks.full_size import LM_SUBFOLDER, full_size_checkpoint, songs_table
from benchmarks.language_model import made_up_lyrics
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.settings import Runtime
from ghost_encoder.study.generating.activations import DIT_STATES, ENCODER_FAMILIES, read_family
from ghost_encoder.study.generating.generation import Generation
from ghost_encoder.study.generating.planning import Planning

PAPERS_WIDTHS = {2048: 252, 1024: 20}
SETTINGS = GenerateSettings(duration=10, dtype="float32")


def generate(checkpoint, condition, runtime):
    songs, start, plans = songs_table(made_up_lyrics(1, 200)), perf_counter(), None
    if condition == "cot":
        cot = CotSettings(max_caption_tokens=24)
        planning = Planning(checkpoint, LM_SUBFOLDER, checkpoint, cot, 10, SETTINGS.dtype)
        plans = planning.run(songs, runtime)
    (entry,) = Generation(checkpoint, SETTINGS).run(songs, runtime, plans=plans).values()
    seconds, widths = perf_counter() - start, Counter()
    for family in (*ENCODER_FAMILIES, *DIT_STATES):
        if not family.endswith("_lyric"):
            vectors = read_family(entry["safetensors"], family)
            widths[vectors.shape[-1]] += vectors.size // vectors.shape[-1]
    if widths != PAPERS_WIDTHS:
        raise SystemExit(f"Sites by width are {dict(widths)}, not {PAPERS_WIDTHS}.")
    audio = soundfile.info(entry["flac"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    heard = f"{audio.duration:g} s, {audio.channels} × {audio.samplerate} Hz"
    return f"| {condition} | {widths.total()} | {heard} | {seconds:.0f} | {peak:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="the 10 GB of weights are kept in this folder")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    runtime = Runtime(device=arguments.device)
    # A process for each step, so that each has a peak of its own.
    processes = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as project, processes:
        os.environ["DVC_ROOT"] = project
        checkpoint = processes.submit(full_size_checkpoint, arguments.weights, "cpu").result()
        print(
            "| Condition | Sites | Audio | Seconds, with loading | Peak GB |\n|---|--:|---|--:|--:|"
        )
        for condition in SETTINGS.conditions:
            print(processes.submit(generate, checkpoint, condition, runtime).result(), flush=True)


if __name__ == "__main__":
    main()
