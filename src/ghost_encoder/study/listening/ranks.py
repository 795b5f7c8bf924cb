"""Ranks of original recordings, and what they say about replication (RQ5).

Each generated song ranks the originals by distance, in three scopes: all of them, those of its
genre, and those of its artist. A model that only sounds like the artist beats chance in the
first two. Only one that covers the song beats it in the third. Ties count against the query.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

# For each scope, its columns of rank and number of candidates.
SCOPES = {
    "overall": ("rank", "candidates"),
    "genre": ("rank_in_genre", "candidates_in_genre"),
    "artist": ("rank_in_artist", "candidates_in_artist"),
}
ALL_GENRES = "all"
CURVE_COLUMNS = ["condition", "scope", "genre", "k", "retrieval", "chance", "low", "high", "songs"]
PAIRED_COLUMNS = ["scope", "genre", "k", "gain", "only_cot", "only_nocot", "p_value", "songs"]
# Equal recordings can differ by rounding, according to their place in a matrix product.
_TIE = 1e-5


def rank_originals(
    distances: np.ndarray, queries: Sequence[str], originals: pd.DataFrame
) -> pd.DataFrame:
    """Where each query's own original stands, counted from 1.

    Args:
        distances: Shaped (queries, originals).
        queries: Song ids, all of which have an original.
        originals: `artist, genre`, indexed by id. Songs of unknown genre form one genre.
    """
    own = originals.index.get_indexer(pd.Index(queries))
    distance = distances[np.arange(len(own)), own]
    ahead = distances <= distance[:, None] * (1 + _TIE)
    table: dict[str, Any] = {"id": list(queries)}
    for scope, (rank, candidates) in SCOPES.items():
        groups = np.zeros(len(originals)) if scope == "overall" else originals[scope].factorize()[0]
        rivals = groups[own, None] == groups
        table[rank], table[candidates] = (ahead & rivals).sum(axis=1), rivals.sum(axis=1)
    nearest = originals.index[distances.argmin(axis=1)]
    return pd.DataFrame(table | {"distance": distance, "nearest": nearest})


def retrieval_curves(ranks: pd.DataFrame, ks: Sequence[int]) -> pd.DataFrame:
    """Retrieval@K with its chance level and 95% Wilson interval, from ranks with a `genre`."""
    rows = []
    for condition, songs in ranks.groupby("condition", sort=False):
        for scope, genre, k, part in _cells(songs, ks):
            rank, candidates = (part[column] for column in SCOPES[scope])
            test = stats.binomtest(int((rank <= k).sum()), len(part))
            low, high = test.proportion_ci(method="wilson")
            chance = (k / candidates).clip(upper=1).mean()
            rows.append((condition, scope, genre, k, test.statistic, chance, low, high, len(part)))
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)


def paired_curves(ranks: pd.DataFrame, ks: Sequence[int]) -> pd.DataFrame:
    """Retrieval@K with CoT less that without, with McNemar's exact two-sided test."""
    rows = []
    for scope, genre, k, part in _cells(_paired(ranks), ks):
        rank = SCOPES[scope][0]
        cot, nocot = part[rank] <= k, part[f"{rank}_nocot"] <= k
        won, lost = int((cot & ~nocot).sum()), int((nocot & ~cot).sum())
        p_value = stats.binomtest(won, won + lost).pvalue if won + lost else 1.0
        rows.append((scope, genre, k, (won - lost) / len(part), won, lost, p_value, len(part)))
    return pd.DataFrame(rows, columns=PAIRED_COLUMNS)


def against_chance(ranks: pd.DataFrame, scope: str) -> dict[str, float]:
    """The mean share of other candidates ranked ahead, 0.5 by chance, and its one-sided test.

    By chance each rank is uniform, and their sum is taken as normal. Empty if no song has a rival.
    """
    rank, candidates = (column.to_numpy() for column in _contested(ranks, scope))
    if not len(rank):
        return {}
    share = ((rank - 1) / (candidates - 1)).mean()
    spread = np.sqrt(((candidates + 1) / (12 * (candidates - 1))).sum()) / len(rank)
    return {"share_ahead": float(share), "p_value": float(stats.norm.cdf(share, 0.5, spread))}


def cot_against_nocot(ranks: pd.DataFrame, scope: str) -> dict[str, float]:
    """How much smaller the share ranked ahead is with CoT, and Wilcoxon's two-sided test.

    It uses whole ranks, so no K has to be chosen. Empty if no song can be compared.
    """
    pairs = _paired(ranks)
    rank, candidates = _contested(pairs, scope)
    gains = (pairs.loc[rank.index, f"{rank.name}_nocot"] - rank) / (candidates - 1)
    if gains.empty:
        return {}
    p_value = stats.wilcoxon(gains).pvalue if gains.any() else 1.0
    return {"gain": float(gains.mean()), "p_value": float(p_value)}


def _contested(ranks: pd.DataFrame, scope: str) -> tuple[pd.Series, pd.Series]:
    rank, candidates = SCOPES[scope]
    contested = ranks[ranks[candidates] > 1]
    return contested[rank], contested[candidates]


def _paired(ranks: pd.DataFrame) -> pd.DataFrame:
    cot, nocot = (ranks[ranks["condition"] == condition] for condition in ("cot", "nocot"))
    return cot.merge(nocot, on="id", suffixes=("", "_nocot"))


def _cells(ranks: pd.DataFrame, ks: Sequence[int]) -> Iterator[tuple[str, str, int, pd.DataFrame]]:
    """Each scope, genre and K, with its songs. A K that takes in every candidate is left out."""
    genres = [(str(genre), part) for genre, part in ranks.groupby("genre") if genre]
    for scope, (_, candidates) in SCOPES.items():
        for genre, part in [(ALL_GENRES, ranks), *genres]:
            for k in sorted(set(ks)):
                if (part[candidates] > k).any():
                    yield scope, genre, k, part
