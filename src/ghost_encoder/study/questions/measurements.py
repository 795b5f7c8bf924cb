"""Runs probes and permutations through the store, so that nothing is fitted twice."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from tqdm import tqdm

from ghost_encoder.errors import GhostError
from ghost_encoder.fingerprint import code_fingerprint
from ghost_encoder.probing import (
    CrossValidation,
    Estimator,
    Features,
    Null,
    cross_validate,
    null_distribution,
)
from ghost_encoder.sites import Sites
from ghost_encoder.store import Store, content_key
from ghost_encoder.study.questions.cohort import Cohort

# The most work that a stopped run loses. Each chunk factorises its folds anew.
SHUFFLES_PER_CHUNK = 100
# A cross-validation costs about as much as this many shuffles, which share their factorisation.
_SHUFFLES_PER_VALIDATION = 3


@dataclass(frozen=True, eq=False)
class Measurement:
    """A cross-validation of `target` at a site or, given `shuffles`, its null distribution."""

    site: str
    cohort: Cohort
    estimator: Estimator
    target: str = "artist"
    shuffles: np.ndarray | None = None

    @property
    def labels(self) -> np.ndarray:
        return getattr(self.cohort, self.target)


def features_of(sites: Sites, name: str, cohort: Cohort) -> Features:
    """A site's rows for the songs of a cohort, in its order."""
    site = sites[name]
    return site.features[pd.Index(site.songs).get_indexer(cohort.id)]


class Measurements:
    """Results that are computed together on construction, and read from the store on demand.

    Attributes:
        digests: A hash of each site's features.
    """

    def __init__(
        self, wanted: Iterable[Measurement], sites: Sites, store: Store, device: str
    ) -> None:
        self._features = lru_cache(maxsize=1)(lambda *which: features_of(sites, *which))
        self._chunks = {whole: _split(whole) for whole in wanted}
        self._keys: dict[Measurement, str] = {}
        self.digests: dict[str, str] = {}
        costs: dict[str, float] = {}
        for whole, chunks in self._chunks.items():
            features = self._features(whole.site, whole.cohort)
            content = _digest(features)
            self.digests.setdefault(whole.site, content)
            for chunk in chunks:
                key = self._keys[chunk] = _key(chunk, content)
                costs[key] = _cost(chunk, features.shape[1])

        self._entries = store.find(costs, ["npz"])
        missing = {key: chunk for chunk, key in self._keys.items() if key not in self._entries}
        print(
            f"probes: {len(missing)} to compute, {len(self._entries)} in the store", file=sys.stderr
        )
        with tqdm(
            total=sum(costs[key] for key in missing),
            bar_format="probes: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}",
            disable=not missing,
            mininterval=1,
            smoothing=0,
        ) as bar:
            for key, chunk in missing.items():
                bar.set_postfix_str(chunk.site, refresh=False)
                advance = _advancer(bar, costs[key])
                self._entries[key] = store.put(key, {"npz": self._compute(chunk, device, advance)})
                advance(1, 1)

    def validation(self, measurement: Measurement) -> CrossValidation:
        (stored,) = self._read(measurement)
        return CrossValidation(
            classes=np.unique(measurement.labels),
            labels=measurement.labels,
            fold=measurement.cohort.fold,
            log_probabilities=stored["log_probabilities"],
            c=tuple(stored["c"].tolist()),
            converged=bool(stored["converged"]),
        )

    def null(self, measurement: Measurement) -> Null:
        chunks = self._read(measurement)
        return Null(
            hits=np.concatenate([chunk["hits"] for chunk in chunks]),
            songs=len(measurement.cohort),
            converged=all(chunk["converged"] for chunk in chunks),
        )

    def _read(self, measurement: Measurement) -> list[dict[str, np.ndarray]]:
        paths = [self._entries[self._keys[chunk]]["npz"] for chunk in self._chunks[measurement]]
        return [dict(np.load(io.BytesIO(path.read_bytes()))) for path in paths]

    def _compute(
        self, chunk: Measurement, device: str, progress: Callable[[int, int], object]
    ) -> bytes:
        problem = (self._features(chunk.site, chunk.cohort), chunk.labels, chunk.cohort.fold)
        options: dict[str, Any] = {"estimator": chunk.estimator, "device": device}
        file = io.BytesIO()
        try:
            if chunk.shuffles is None:
                run = cross_validate(*problem, **options)
                np.savez(
                    file, log_probabilities=run.log_probabilities, c=run.c, converged=run.converged
                )
            else:
                null = null_distribution(*problem, chunk.shuffles, **options, progress=progress)
                np.savez(file, hits=null.hits, converged=null.converged)
        except GhostError as error:
            raise GhostError(f"Site {chunk.site}: {error}") from error
        return file.getvalue()


def _split(whole: Measurement) -> Sequence[Measurement]:
    if whole.shuffles is None:
        return [whole]
    starts = range(SHUFFLES_PER_CHUNK, len(whole.shuffles), SHUFFLES_PER_CHUNK)
    return [replace(whole, shuffles=chunk) for chunk in np.split(whole.shuffles, starts)]


def _key(chunk: Measurement, content: str) -> str:
    """Everything that decides the result. The site's name does not, so equal sites cost once."""
    arrays = [chunk.labels, chunk.cohort.fold, chunk.shuffles]
    digests = [_digest(array) for array in arrays if array is not None]
    return content_key("probe", code_fingerprint(__file__), repr(chunk.estimator), content, digests)


def _digest(array: Features) -> str:
    digest = xxhash.xxh3_128(f"{array.shape}{array.dtype}".encode())
    parts = [array] if isinstance(array, np.ndarray) else [array.data, array.indices, array.indptr]
    for part in parts:
        digest.update(part.tobytes())
    return digest.hexdigest()


def _cost(chunk: Measurement, width: int) -> float:
    """The work in arbitrary units, by which the time left is estimated."""
    songs, classes = len(chunk.cohort), len(set(chunk.labels))
    runs = _SHUFFLES_PER_VALIDATION if chunk.shuffles is None else len(chunk.shuffles)
    return runs * songs * min(songs, width) * classes


def _advancer(bar: tqdm, cost: float) -> Callable[[int, int], object]:
    start = bar.n
    return lambda done, total: bar.update(start + cost * done // total - bar.n)
