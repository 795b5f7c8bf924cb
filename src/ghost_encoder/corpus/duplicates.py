"""Finding songs whose words are nearly the same, in time close to linear."""

import re
from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

import numpy as np

SHINGLE_WORDS = 3
THRESHOLD = 0.5
# A pair at the threshold shares no band with probability (1 - 0.5**3)**64 = 0.0002.
_BANDS, _ROWS = 64, 3
_MAX_COMPARISONS_PER_BUCKET = 8

_WORD = re.compile(r"[^\W_]+")
_BRACKETS = re.compile(r"\[[^\[\]]{0,300}\]")
_MULTIPLIERS = (
    np.random.default_rng(0).integers(2**63, size=_BANDS * _ROWS, dtype=np.uint64) * 2 + 1
)


def shingles(text: str) -> np.ndarray:
    """Sorted distinct hashes of a text's runs of three words, without headers or punctuation."""
    words = _WORD.findall(_BRACKETS.sub(" ", text).lower().replace("'", "").replace("’", ""))
    words += [""] * (SHINGLE_WORDS - len(words))
    hashes = np.fromiter(map(crc32, map(str.encode, words)), np.uint64, len(words))
    runs = np.zeros(len(words) - SHINGLE_WORDS + 1, np.uint64)
    for offset in range(SHINGLE_WORDS):
        runs = (runs ^ hashes[offset : offset + len(runs)]) * _MULTIPLIERS[offset]
        runs ^= runs >> np.uint64(32)
    return np.unique(runs)


def are_near_duplicates(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two sets of `shingles` have a Jaccard index of at least `THRESHOLD`."""
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared >= THRESHOLD * (len(first) + len(second) - shared)


def near_duplicate_groups(texts: Iterable[str]) -> np.ndarray:
    """One integer for each text, shared by texts that a chain of near-duplicates joins.

    MinHash bands propose pairs and the exact Jaccard index confirms them, so no pair below the
    threshold is ever linked. Groups are numbered from 0 in order of first appearance.
    """
    sets = [shingles(text) for text in texts]
    parents = list(range(len(sets)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    keys = np.array([_band_keys(hashes) for hashes in sets], np.uint64).reshape(-1, _BANDS)
    compared: set[tuple[int, int]] = set()
    for band in keys.T:
        _, bucket_of, sizes = np.unique(band, return_inverse=True, return_counts=True)
        buckets: dict[int, list[int]] = defaultdict(list)
        for index in np.flatnonzero(sizes[bucket_of] > 1).tolist():
            bucket = buckets[bucket_of[index]]
            for other in bucket[-_MAX_COMPARISONS_PER_BUCKET:]:
                if root(index) != root(other) and (other, index) not in compared:
                    compared.add((other, index))
                    if are_near_duplicates(sets[other], sets[index]):
                        low, high = sorted((root(index), root(other)))
                        parents[high] = low
            bucket.append(index)
    return np.unique([root(index) for index in range(len(sets))], return_inverse=True)[1]


def _band_keys(hashes: np.ndarray) -> np.ndarray:
    signature = (hashes[:, None] * _MULTIPLIERS).min(axis=0)
    return signature.reshape(_BANDS, _ROWS).sum(axis=1)
