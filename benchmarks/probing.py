"""Time the probes beside scikit-learn on all cores, or alone on a GPU.

    python -m benchmarks.probing [LYRICS.csv] [--only tests|sites|large] [--device cuda]

Given a table with the columns `artist` and `lyrics`, the features are its pooled all-MiniLM-L6-v2
activations (downloaded by name) and its word n-grams. Otherwise they are synthetic, with the
falling spectrum of real activations. Every time includes the preparation inside each fold.
"""

import argparse
import hashlib
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ghost_encoder.probing import (
    Features,
    assign_folds,
    cross_validate,
    draw_shuffles,
    null_distribution,
)

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 2048
DEFAULT, CONVERGED, EXACT = 1e-4, 1e-6, 1e-8


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def synthetic_activations(songs: int, width: int, artists: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian songs around their artists, whose k-th principal variance is 1 / k."""
    rng = np.random.default_rng(0)
    labels = np.arange(songs) * artists // songs
    latent = rng.standard_normal((songs, width), np.float32)
    latent += 8 / np.sqrt(width) * rng.standard_normal((artists, width), np.float32)[labels]
    latent /= np.sqrt(np.arange(1, width + 1, dtype=np.float32))
    return latent @ rng.standard_normal((width, width), np.float32), labels


def synthetic_counts(labels: np.ndarray, terms: int = 30_000) -> sparse.csr_array:
    """200 words a song by Zipf's law, a tenth of them from a ranking of the artist's own."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(3, terms + 3)
    words = rng.choice(terms, (len(labels), 200), p=odds / odds.sum())
    words[:, :20] = (words[:, :20] + 97 * labels[:, None]) % terms
    songs = np.repeat(np.arange(len(labels)), 200)
    return sparse.csr_array((np.ones(words.size, np.float32), (songs, words.ravel())))


def pooled_activations(lyrics: list[str]) -> np.ndarray:
    """The means over tokens of the text model's layers, side by side. Cached between runs."""
    digest = hashlib.sha256("\0".join(lyrics).encode()).hexdigest()[:16]
    cache = Path(tempfile.gettempdir()) / f"ghost-probing-benchmark-{digest}.npy"
    if not cache.exists():
        import torch
        from transformers import AutoModel, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(TEXT_MODEL)
        model = AutoModel.from_pretrained(TEXT_MODEL, output_hidden_states=True)
        rows = []
        with torch.inference_mode():
            for text in lyrics:
                tokens = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
                rows.append(torch.cat(model(**tokens).hidden_states[1:], dim=-1)[0].mean(dim=0))
        np.save(cache, torch.stack(rows).numpy())
    return np.load(cache)


def load(path: Path | None) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """Return activations, n-gram counts and artists."""
    if path is None:
        activations, labels = synthetic_activations(2000, WIDTH, 100)
        return activations, synthetic_counts(labels), labels
    import pandas as pd

    table = pd.read_csv(path)
    n_grams = CountVectorizer(ngram_range=(1, 2), min_df=2, dtype=np.float32)
    counts = n_grams.fit_transform(table["lyrics"])
    labels = pd.factorize(table["artist"], sort=True)[0]
    return pooled_activations(list(table["lyrics"]))[:, :WIDTH].copy(), counts, labels


def peer_fold(features: Features, labels: np.ndarray, held: np.ndarray, tol: float) -> np.ndarray:
    """Fit scikit-learn's pipeline on the other songs, and predict the held-out ones."""
    preparation = StandardScaler()
    if sparse.issparse(features):
        # The vocabulary is the training songs', as a vectoriser fitted in the fold would have it.
        features, preparation = features[:, np.unique(features[~held].indices)], TfidfTransformer()
    model = make_pipeline(preparation, LogisticRegression(tol=tol, max_iter=100_000))
    return model.fit(features[~held], labels[~held]).predict(features[held])


def peer_seconds(features: Features, labellings: np.ndarray, fold: np.ndarray, tol: float) -> float:
    """Time one process per core on every labelling and fold, as `n_jobs=-1` would."""
    fits = [
        delayed(peer_fold)(features, labels, fold == held, tol)
        for labels in labellings
        for held in np.unique(fold)
    ]
    return timed(Parallel(n_jobs=-1), fits)[0]


def warm_up() -> None:
    """Start scikit-learn's processes and their imports, which are not timed."""
    features, labels = synthetic_activations(200, 64, 10)
    peer_seconds(features, np.tile(labels, (2 * cpu_count(), 1)), assign_folds(labels), DEFAULT)


def permutation_tests(features: np.ndarray, labels: np.ndarray) -> None:
    fold = assign_folds(labels)
    shuffles = draw_shuffles(fold, 12 * cpu_count())
    few = labels[shuffles[: cpu_count()]]
    seconds, null = timed(null_distribution, features, labels, fold, shuffles)
    ours = 1000 * seconds / len(shuffles)
    print(f"\n1,000 permutations of {describe(features, labels)}, 5 folds.")
    print(f"Scaled from {len(shuffles)} shuffles, and scikit-learn's from {len(few)}.\n")
    print("| Solver | Seconds | Ours is faster by |\n|---|---|---|")
    print(f"| ours{mark(null.converged)} | {ours:,.0f} | |", flush=True)
    for name, tol in (("converged (`tol=1e-6`)", CONVERGED), ("default (`tol=1e-4`)", DEFAULT)):
        theirs = 1000 * peer_seconds(features, few, fold, tol) / len(few)
        print(f"| scikit-learn, {name} | {theirs:,.0f} | {theirs / ours:.1f}× |", flush=True)


def single_sites(activations: np.ndarray, counts: sparse.csr_array, labels: np.ndarray) -> None:
    sites = {
        "activations": (activations, labels),
        "embeddings": (activations[:, -512:].copy(), labels),
        "n-grams": (counts, labels),
        "commonest n-grams": (counts[:, np.argsort(-np.ravel(counts.sum(axis=0)))[:5000]], labels),
        "subset": (activations[:400], labels[:400]),
        "synthetic, tall": synthetic_activations(3000, 768, 60),
        "synthetic, wide": synthetic_activations(900, 4096, 30),
    }
    print("\nOne site, 5 folds. Agreement is on the first fold, with float64 at `tol=1e-8`.\n")
    print("| Site | Ours, s | scikit-learn at `tol=1e-6`, s | Faster by | Accuracy | Agreement |")
    print("|---|---|---|---|---|---|")
    for name, (features, artists) in sites.items():
        fold = assign_folds(artists)
        ours, result = timed(cross_validate, features, artists, fold)
        theirs = peer_seconds(features, artists[None], fold, CONVERGED)
        exact = peer_fold(features.astype(np.float64), artists, fold == 0, EXACT)
        print(
            f"| {name}, {describe(features, artists)} | {ours:.2f}{mark(result.converged)} "
            f"| {theirs:.2f} | {theirs / ours:.1f}× | {result.accuracy:.3f} "
            f"| {np.mean(exact == result.predicted[fold == 0]):.1%} |",
            flush=True,
        )


def large_site() -> None:
    features, labels = synthetic_activations(20_000, WIDTH, 100)
    seconds, result = timed(cross_validate, features, labels, assign_folds(labels))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print("\n| Synthetic site, 5 folds | Seconds | Peak memory of the process, GB |\n|---|---|---|")
    print(f"| {describe(features, labels)} | {seconds:.1f}{mark(result.converged)} | {peak:.2f} |")


def on_gpu(features: np.ndarray, labels: np.ndarray, device: str) -> None:
    import torch

    fold = assign_folds(labels)
    first, result = timed(cross_validate, features, labels, fold, device=device)
    agreement = np.mean(result.predicted == cross_validate(features, labels, fold).predicted)
    print(f"{torch.cuda.get_device_name(device)}, {describe(features, labels)}, 5 folds.")
    print(f"{agreement:.2%} of the predictions equal the CPU's.\n")
    print("| Work | Seconds |\n|---|---|")
    print(f"| the first site, with CUDA's start | {first:.1f} |", flush=True)

    shuffles = draw_shuffles(fold, 1000)
    seconds, null = timed(null_distribution, features, labels, fold, shuffles, device=device)
    print(f"| 1,000 permutations | {seconds:.1f}{mark(null.converged)} |", flush=True)

    sample = 136
    seconds, results = timed(
        lambda: [cross_validate(features, labels, fold, device=device) for _ in range(sample)]
    )
    note = mark(all(result.converged for result in results))
    print(f"| 544 sites, scaled from {sample} runs of one | {seconds * 544 / sample:.1f}{note} |")
    print(f"\nPeak GPU memory: {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB.")


def describe(features: Features, labels: np.ndarray) -> str:
    return f"{features.shape[0]:,} × {features.shape[1]:,}, {len(np.unique(labels))} artists"


def mark(converged: bool) -> str:
    return "" if converged else " (not converged)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lyrics", nargs="?", type=Path)
    parser.add_argument("--only", choices=["tests", "sites", "large"])
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    if arguments.device != "cpu":
        activations, _, labels = load(arguments.lyrics)
        on_gpu(activations, labels, arguments.device)
        return

    blas = [f"{k}={v}" for k, v in os.environ.items() if k.startswith(("OPENBLAS_", "OMP_"))]
    print(f"{cpu_count()} cores; BLAS variables: {', '.join(blas) or 'none'}.")
    if arguments.only in (None, "large"):
        large_site()  # First, while the process's peak memory is its own.
    if arguments.only != "large":
        activations, counts, labels = load(arguments.lyrics)
        print(f"\nFeatures: {arguments.lyrics.name if arguments.lyrics else 'synthetic'}.")
        warm_up()
        if arguments.only != "sites":
            permutation_tests(activations, labels)
        if arguments.only != "tests":
            single_sites(activations, counts, labels)


if __name__ == "__main__":
    main()
