"""The `probe` stage's time and peak memory, and the ladder of baselines on a table of lyrics.

python -m benchmarks.probe_stage [--full] [--permutations N] [--device cuda]
python -m benchmarks.probe_stage LYRICS.csv [--encoder OWNER/NAME@COMMIT]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.synthetic_sites import RANKS, Shape, invent_labels, write_study
from ghost_encoder import layout
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import reported
from ghost_encoder.files import read_table
from ghost_encoder.probing import accuracy_interval, cross_validate
from ghost_encoder.settings import Runtime
from ghost_encoder.sites import Sites, SiteWriter
from ghost_encoder.store import Store
from ghost_encoder.study.questions.analysis import analyse
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.plan import estimator_for
from ghost_encoder.study.settings import ProbeSettings
from ghost_encoder.study.site_names import ENCODER

QUICK = Shape(lyric_layers=2, dit_layers=(0,), steps=1)


def run_stage(root: Path, settings: ProbeSettings, device: str) -> tuple[float, float]:
    """Do what the stage does. Returns its seconds and this process's peak memory in GB."""
    start = time.perf_counter()
    findings = analyse(
        read_table(root / layout.LABELS_TABLE),
        Sites(root / layout.FEATURES, root / layout.EMBEDDINGS),
        read_table(root / RANKS),
        settings,
        Store(root / "store"),
        device=device,
    )
    findings.write(root / "probe.json", root / layout.PLOTS, root / layout.PROBES)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return time.perf_counter() - start, peak / 1e9


def in_new_process(function, *arguments):
    """Keep each step's memory out of the next one's peak."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_scikit_learn(root: Path) -> float:
    """Seconds for one converged fit, on one fold of one site."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    songs = Cohort.of(read_table(root / layout.LABELS_TABLE), ProbeSettings())
    features, training = Sites(root / layout.FEATURES)[ENCODER].features, songs.fold != 0
    start = time.perf_counter()
    scaled = StandardScaler().fit_transform(features[training])
    LogisticRegression(tol=1e-6, max_iter=5000).fit(scaled, songs.artist[training])
    return time.perf_counter() - start


def benchmark_stage(root: Path, shape: Shape, settings: ProbeSettings, device: str) -> None:
    labels = invent_labels(shape)
    in_new_process(write_study, root, labels, shape)
    sites = len(Sites(root / layout.FEATURES, root / layout.EMBEDDINGS).names)
    print(
        f"{sites} synthetic sites of {len(labels)} songs, up to {shape.width} wide; "
        f"{settings.permutations} permutations; {device}\n"
    )
    print("| Work | Seconds | Peak memory, GB |\n|---|---:|---:|")
    for work in ("The stage", "The stage again, from the store"):
        seconds, peak = in_new_process(run_stage, root, settings, device)
        print(f"| {work} | {seconds:.1f} | {peak:.2f} |")
    seconds = in_new_process(time_scikit_learn, root)
    print(f"| scikit-learn, converged: one fold of one site | {seconds:.1f} | |")


def benchmark_ladder(root: Path, path: Path, encoder: str | None, device: str) -> None:
    from ghost_encoder.corpus.anonymize import anonymize
    from ghost_encoder.corpus.importing import read_corpus
    from ghost_encoder.corpus.settings import AnonymizeSettings, FetchSettings
    from ghost_encoder.study.generating.extraction import add_text_baselines, labels_of
    from ghost_encoder.study.generating.text_features import pretrained_features

    songs = anonymize(read_corpus(path, FetchSettings()).songs, AnonymizeSettings()).prompts
    writer, settings = SiteWriter(root), ProbeSettings()
    add_text_baselines(writer, songs)
    if encoder:
        lyrics, runtime = songs["lyrics"].tolist(), Runtime(device=device)
        vectors = pretrained_features(lyrics, Checkpoint(hub=encoder), runtime)
        writer.add("text/pretrained", songs["id"].tolist(), vectors)
    writer.finish()
    sites, cohort = Sites(root), Cohort.of(labels_of(songs), settings)
    print(f"{len(cohort)} songs by {len(set(cohort.artist))} artists; {device}\n")
    print("| Rung | Accuracy | 95% interval | Top 5 | Converged | Seconds |")
    print("|---|---:|---:|---:|---|---:|")
    for name in sites.names:
        start, estimator = time.perf_counter(), estimator_for(name, settings)
        run = cross_validate(
            sites[name].features, cohort.artist, cohort.fold, estimator=estimator, device=device
        )
        interval = accuracy_interval(run.correct, run.labels, groups=cohort.group)
        print(
            f"| `{name}` | {run.accuracy:.3f} | {interval.low:.3f} to {interval.high:.3f} | "
            f"{run.top5_accuracy:.3f} | {run.converged} | {time.perf_counter() - start:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lyrics", nargs="?", type=Path, help="run the ladder on this corpus")
    parser.add_argument("--encoder", help="add a Hugging Face text encoder to the ladder")
    parser.add_argument("--full", action="store_true", help="all the paper's sites: 9 GB of disk")
    parser.add_argument("--permutations", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with reported(), tempfile.TemporaryDirectory() as folder:
        if options.lyrics:
            benchmark_ladder(Path(folder), options.lyrics, options.encoder, options.device)
        else:
            settings = ProbeSettings(permutations=options.permutations)
            shape = Shape() if options.full else QUICK
            benchmark_stage(Path(folder), shape, settings, options.device)


if __name__ == "__main__":
    main()
