"""ACE-Step at full size with random weights, against one song at a time through diffusers.

Run `python -m benchmarks.generation`. A GPU generates whole songs in both conditions. A CPU runs
the encoders alone, and measures what the hooks cost. Loading and a first batch are not timed.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import soundfile
import torch

from benchmarks import obvious
from benchmarks.full_size import LM_SUBFOLDER, full_size_checkpoint
from benchmarks.language_model import load_baseline, made_up_lyrics, upstream_dtype
from ghost_encoder.acestep import hooks
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.acestep.request import Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.execution.job import Outcome, Task
from ghost_encoder.execution.local import Worker
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store, content_key
from ghost_encoder.study.generating.encoding import Encoding
from ghost_encoder.study.generating.generation import Generation
from ghost_encoder.study.generating.planning import Planning

STUDY_SONGS = 2000
LYRIC_TOKENS = 600
# A random model never ends its caption; with the other fields this gives about 200 tokens.
COT = CotSettings(max_caption_tokens=160)
RUNTIME = Runtime()
ON_CPU = GenerateSettings(duration=10, dtype="float32")


def time_worker(worker, items):
    """Seconds per song from input to store, in the order in which a stage would take them."""
    tasks = [Task(content_key(perf_counter(), i), str(i), item) for i, item in enumerate(items)]
    outcome, start = Outcome(), perf_counter()
    for part in worker.run(tasks):
        outcome.merge(part)
    return (perf_counter() - start) / len(tasks), [outcome.complete()[task.key] for task in tasks]


def time_each(work, items):
    start = perf_counter()
    for item in items:
        work(item)
    return (perf_counter() - start) / len(items)


def lyrics_of(songs, tokens=LYRIC_TOKENS):
    return sorted(made_up_lyrics(songs, tokens), key=len, reverse=True)


def report(work, theirs, ours):
    print(f"| {work} | {theirs:.2f} | {ours:.3f} | {theirs / ours:.1f}× |", flush=True)


def hook_share(generator, requests):
    """The share of a generation that is spent pooling, timed call by call."""
    on_gpu, pool, spans = generator.device != "cpu", hooks.pool, []

    def now():
        if not on_gpu:
            return perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event

    def timed_pool(*arguments):
        start, pooled = now(), pool(*arguments)
        spans.append((start, now()))
        return pooled

    with patch.object(hooks, "pool", timed_pool):
        total = time_each(generator.generate, [requests])
    return sum(a.elapsed_time(b) / 1000 if on_gpu else b - a for a, b in spans) / total


def encoders_alone(checkpoint, store):
    pipeline = obvious.build_pipeline(checkpoint.folder, "cpu", torch.float32)
    encode = partial(obvious.encode_with_pipeline, pipeline, settings=ON_CPU)
    worker = Worker(Encoding(checkpoint, ON_CPU), store, "cpu", RUNTIME.batch_size, 1)
    encode("la")
    time_worker(worker, [Request("la")])
    for tokens in (250, LYRIC_TOKENS):
        # Sorted by length, the songs of a corpus of any size are close to their batch's.
        lyrics = lyrics_of(200, tokens)[96:104]
        theirs, ours = time_each(encode, lyrics[3:5]), time_worker(worker, map(Request, lyrics))[0]
        report(f"Encoders, {tokens} lyric tokens", theirs, ours)


def on_cpu(checkpoint, store):
    encoders_alone(checkpoint, store)
    share = hook_share(Generation(checkpoint, ON_CPU).load("cpu"), [Request(*lyrics_of(1))])
    print(f"\nHooks: {share:.2%} of a 10 s generation.")


def on_gpu(checkpoint, store, device):
    settings, root = GenerateSettings(), checkpoint.folder
    planning = Planning(
        checkpoint, LM_SUBFOLDER, checkpoint, COT, settings.duration, settings.dtype
    )
    planner = Worker(planning, store, device, RUNTIME.lm_batch_size, RUNTIME.workers)
    lyrics = lyrics_of(RUNTIME.lm_batch_size)
    planner.model.plan(["la"], [0], duration=1, settings=CotSettings(max_caption_tokens=1))
    planned, entries = time_worker(planner, lyrics)
    del planner
    plans = [Plan.from_json(entry["json"].read_text("utf-8")) for entry in entries]
    cot = [Request(text, plan) for text, plan in zip(lyrics, plans, strict=True)]
    nocot = [replace(request, plan=None) for request in cot]

    worker = Worker(
        Generation(checkpoint, settings), store, device, RUNTIME.batch_size, RUNTIME.workers
    )
    time_worker(worker, cot[1::8])
    torch.cuda.reset_peak_memory_stats()
    ours = {"nocot": time_worker(worker, nocot)[0], "cot": planned + time_worker(worker, cot)[0]}
    peak = torch.cuda.max_memory_allocated() / 1e9
    share, noise = hook_share(worker.model, nocot[: RUNTIME.batch_size]), worker.model.noise(0)
    del worker

    # cuDNN plans attention anew for every length, which would slow the baseline unfairly.
    torch.backends.cuda.enable_cudnn_sdp(False)
    plan_song = load_baseline(root / LM_SUBFOLDER, device=device)
    plan_song("la", 0, duration=1, settings=CotSettings(max_caption_tokens=1))
    typical = cot[len(cot) // 2 :][:4]
    # A quarter of its tokens are timed. The shorter context can only favour the baseline.
    quarter = partial(plan_song, seed=0, duration=45, settings=CotSettings(max_caption_tokens=10))
    planning = 4 * time_each(quarter, [typical[0].lyrics])
    torch.backends.cuda.enable_cudnn_sdp(True)
    pipeline = obvious.build_pipeline(root, device, upstream_dtype(device))

    def generate(request):
        audio, _ = obvious.generate_with_pipeline(pipeline, request, settings, noise)
        soundfile.write(store.folder / "obvious.flac", audio.T, pipeline.sample_rate)

    plain = [replace(request, plan=None) for request in typical]
    time_each(generate, plain + typical)  # The same lengths again spare it that planning here too.
    report("180 s song without CoT", time_each(generate, plain), ours["nocot"])
    report("180 s song with CoT", planning + time_each(generate, typical), ours["cot"])
    print(
        f"\nHooks: {share:.2%} of generation. Generation peaks at {peak:.1f} GB. Both conditions "
        f"of {STUDY_SONGS:,} songs would take {STUDY_SONGS * sum(ours.values()) / 60:.0f} minutes."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--weights", type=Path, help="keep the 10 GB of weights in this folder")
    arguments = parser.parse_args()
    device = Runtime(device=arguments.device).resolve_device()
    with tempfile.TemporaryDirectory() as scratch:
        root, store = arguments.weights or Path(scratch) / "weights", Store(Path(scratch) / "store")
        checkpoint = full_size_checkpoint(root, device, with_lm=device != "cpu")
        print("| Work | Obvious script, s/song | ghost, s/song | Ratio |\n|---|--:|--:|--:|")
        if device == "cpu":
            on_cpu(checkpoint, store)
        else:
            on_gpu(checkpoint, store, device)


if __name__ == "__main__":
    main()
