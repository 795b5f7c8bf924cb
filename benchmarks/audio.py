"""Time CLEWS ranking, and the audio models at full size, beside the obvious scripts.

    python -m benchmarks.audio [--device cuda] [--only ranking|models] [--queries N]

Weights and sounds are random, so nothing is downloaded. Loading a model is not timed.
"""

import argparse
import importlib.util
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ghost_encoder.audio import clap, clews, cqt, mulan
from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.audio.distances import song_distances
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.audio.flac import encode_flac
from ghost_encoder.audio.io import read_audio
from ghost_encoder.audio.listening import Heard, ListeningJob
from ghost_encoder.audio.settings import ClewsSettings, EmbedSettings
from ghost_encoder.audio.windows import sliding
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.execution.job import Task
from ghost_encoder.execution.run import run_job
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store, content_key

N_SONGS = 2000
LOOP_QUERIES = 10
RATE = 48_000
MULAN = {"mulan": {"dim_latent": 512}, "audio_model": {}, "audio_transformer": {"tf_depth": 0}}
Script = Callable[[Path], dict[str, torch.Tensor]]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Every piece of work here ends by copying its result to the CPU, so no GPU runs on."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def cdist_loop(queries: list[np.ndarray], flat: torch.Tensor, valid: torch.Tensor) -> np.ndarray:
    """One `torch.cdist` for each query, then bpwr-10 on all candidates at once."""
    rows, songs = [], torch.arange(len(valid), device=flat.device)
    for query in queries:
        pairs = flat.new_full((*valid.shape, len(query)), torch.inf)
        pairs[valid] = torch.cdist(flat, torch.from_numpy(query).to(flat.device)).square()
        total = flat.new_zeros(len(valid))
        for _ in range(10):
            smallest, index = pairs.flatten(1).min(dim=1)
            pairs[songs, index // len(query)] = torch.inf
            pairs[songs, :, index % len(query)] = torch.inf
            total += smallest
        rows.append(total / 10 / flat.shape[1])
    return torch.stack(rows).cpu().numpy()


def ranking(device: str, n_queries: int) -> None:
    """Queries of 180 s against originals of 140 to 300 s."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(25, 58, N_SONGS)
    candidates = [rng.random((length, 1024), np.float32) for length in lengths]
    queries = [rng.random((33, 1024), np.float32) for _ in range(n_queries)]
    song_distances(queries[:2], candidates[:2], device=device)
    ours, distances = timed(lambda: song_distances(queries, candidates, device=device))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9

    flat = torch.from_numpy(np.concatenate(candidates)).to(device)
    valid = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(device)
    cdist_loop(queries[:1], flat, valid)
    sample = queries[: LOOP_QUERIES if device == "cpu" else None]
    loop, expected = timed(lambda: cdist_loop(sample, flat, valid))
    loop *= n_queries / len(sample)
    error = np.abs(distances[: len(sample)] / expected - 1)
    print("| CLEWS ranking | ours | `cdist` loop | speed-up | peak memory | median difference |")
    print("|---|---|---|---|---|---|")
    print(
        f"| {n_queries:,} x {N_SONGS:,} songs | {ours:.1f} s | {loop:.1f} s, from {len(sample)} "
        f"queries | {loop / ours:.1f}x | {peak:.2f} GB | {np.median(error):.0e} |\n"
    )


@dataclass(frozen=True)
class LoadedEmbedJob(EmbedJob):
    models: Any = field(default=None)

    def load(self, device: str) -> Any:
        return self.models


@dataclass(frozen=True)
class LoadedClewsJob(ClewsJob):
    models: Any = field(default=None)

    def load(self, device: str) -> Any:
        return self.models


def windows_of(path: Path, rate: int, length: int, hop: int) -> np.ndarray:
    return np.stack(sliding(read_audio(path).resampled(rate), length, hop))


def embedders(folder: Path, device: str) -> tuple[dict[str, Any], Script]:
    """The product's models, and a script that uses each library as its documentation does."""
    from transformers import ClapFeatureExtractor

    from ghost_encoder.demo import listeners

    config = {"projection_dim": 512}
    tower = listeners.clap_tower(config).eval()
    listeners.write_clap(folder / "clap", config, tower.state_dict())
    models: dict[str, Any] = {"clap": clap.load_clap(Checkpoint(folder=folder / "clap"), device)}
    extractor = ClapFeatureExtractor.from_pretrained(folder / "clap")
    tower.to(device)
    if importlib.util.find_spec("muq"):
        conformer = {"num_attention_heads": 16, "intermediate_size": 4096}
        backbone = {
            "stat": listeners.MUQ["stat"],
            "w2v2_config": listeners.MUQ["w2v2_config"]
            | conformer
            | {"conv_depthwise_kernel_size": 31},
        }
        plain = mulan.Mulan(MULAN, backbone).eval()
        muq, muq_backbone = (Checkpoint(folder=folder / name) for name in ("muq", "backbone"))
        listeners.write_mulan(muq.folder, muq_backbone.folder, MULAN, backbone, plain.state_dict())
        models["muq"] = mulan.load_mulan(muq, muq_backbone, device)
        plain.to(device)
    else:
        print("The muq package is absent, so MuQ-MuLan is skipped.\n")

    def script(path: Path) -> dict[str, torch.Tensor]:
        windows = list(windows_of(path, clap.RATE, clap.WINDOW, clap.WINDOW))
        features = extractor(windows, sampling_rate=clap.RATE, return_tensors="pt").to(device)
        vectors = {"clap": tower(**features).audio_embeds}
        if "muq" in models:
            clips = torch.from_numpy(windows_of(path, mulan.RATE, mulan.WINDOW, mulan.WINDOW))
            latents = []
            for clip in clips.to(device).split(1):
                [mel] = plain.muq.normalize(
                    plain.muq.preprocessing(clip, ["melspec_2048"])
                ).values()
                frames = plain.muq.conformer(plain.muq.conv(mel)).last_hidden_state
                latents.append(plain.to_latents(plain.proj(frames).mean(dim=1)))
            vectors["muq"] = torch.cat(latents)
        return {n: torch.nn.functional.normalize(v).mean(dim=0).cpu() for n, v in vectors.items()}

    return models, script


def version_matcher(folder: Path, device: str) -> tuple[clews.Clews, Script]:
    """The product's model, and a script that computes the constant-Q transform as nnAudio does."""
    from ghost_encoder.demo.listeners import write_clews

    plain = clews.Clews(clews.Sizes()).eval()
    write_clews(folder / "clews", plain.state_dict())
    plain.to(device)
    transform: Any = plain.cqt[0]

    def script(path: Path) -> dict[str, torch.Tensor]:
        shingles = torch.from_numpy(windows_of(path, cqt.RATE, clews.WINDOW, 5 * cqt.RATE))
        margins = (cqt.KERNEL_SIZE // 2,) * 2
        padded = torch.nn.functional.pad(shingles.to(device)[:, None], margins, mode="reflect")
        kernels = transform.cqt_kernels_real, transform.cqt_kernels_imag
        parts = [torch.conv1d(padded, kernel, stride=cqt.HOP) for kernel in kernels]
        image = plain.cqt[1](torch.hypot(*parts) * transform.lenghts.sqrt()[:, None])
        return {"clews": plain.proj(plain.pool(plain.backbone(plain.frontend(image)))).cpu()}

    return clews.load_clews(Checkpoint(folder=folder / "clews"), device), script


def compare(name: str, job: ListeningJob, script: Script, seconds: int, device: str) -> None:
    """Print one row, from FLAC files to vectors. A GPU is warmed up first."""
    ours_songs, script_songs = (1, 1) if device == "cpu" else (16, 3)
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        path = Path(scratch) / "song.flac"
        noise = np.random.default_rng(0).normal(0, 0.1, (2, seconds * RATE))
        path.write_bytes(encode_flac(noise, RATE))

        def run(label: str, count: int) -> Heard:
            tasks = [Task(content_key(label, song), label, path) for song in range(count)]
            outcome = run_job(job, tasks, Store(Path(scratch)), Runtime(device=device))
            return Heard.read(outcome.complete()[tasks[0].key])

        if device != "cpu":
            run("warm-up", Runtime().batch_size)
            script(path)
        ours, heard = timed(lambda: run("timed", ours_songs))
        theirs, [expected, *_] = timed(lambda: [script(path) for _ in range(script_songs)])
    ours, theirs = ours / ours_songs, theirs / script_songs
    error = max(
        float((torch.tensor(heard.vectors[key]) - vector).norm() / vector.norm())
        for key, vector in expected.items()
    )
    print(
        f"| {name}, {seconds} s | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {error:.0e} |"
    )


def throughput(device: str) -> None:
    on_cpu, unnamed = device == "cpu", Checkpoint()
    with tempfile.TemporaryDirectory() as scratch:
        models, embed_script = embedders(Path(scratch), device)
        matcher, clews_script = version_matcher(Path(scratch), device)
        print("| Model and song | ours, s a song | per-song script | speed-up | difference |")
        print("|---|---|---|---|---|")
        for tf32 in (False,) if on_cpu else (False, True):
            note = ", TF32" if tf32 else ""
            settings = EmbedSettings(level_db=None, windows=None, unit_length=False, tf32=tf32)
            job = LoadedEmbedJob(settings, unnamed, unnamed, unnamed, models)
            compare(" + ".join(models) + note, job, embed_script, 40 if on_cpu else 180, device)
            clews_job = LoadedClewsJob(ClewsSettings(tf32=tf32), unnamed, matcher)
            compare("clews" + note, clews_job, clews_script, 55 if on_cpu else 180, device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", choices=["ranking", "models"])
    parser.add_argument("--queries", type=int, default=N_SONGS)
    arguments = parser.parse_args()
    if arguments.only != "models":
        ranking(arguments.device, arguments.queries)
    if arguments.only != "ranking":
        throughput(arguments.device)


if __name__ == "__main__":
    main()
