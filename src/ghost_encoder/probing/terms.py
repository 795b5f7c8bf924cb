"""TF-IDF weights and their principal components, fitted on the training songs' counts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.estimator import TfIdf
from ghost_encoder.probing.inputs import Features, Floats, Integers


@dataclass(frozen=True, eq=False)
class TermWeights:
    """A vocabulary and its inverse document frequencies.

    Attributes:
        width: How many columns the raw counts have.
        columns: Those that are kept, in rising order, shape (terms,).
        idf: Shape (terms,).
        block: The block of each kept term, shape (terms,).
        sublinear: Whether a count becomes 1 + log(count).
    """

    width: int
    columns: Integers
    idf: Floats
    block: Integers
    sublinear: bool

    def __call__(self, counts: Features) -> sparse.csr_array:
        """Return rows in which each block has unit length, shape (songs, terms)."""
        kept = sparse.csr_array(counts)[:, self.columns]
        values = kept.data.astype(np.float64)
        if self.sublinear:
            values = 1 + np.log(values)
        values *= self.idf[kept.indices]
        blocks = self.block.max(initial=0) + 1
        cell = np.repeat(np.arange(kept.shape[0]) * blocks, np.diff(kept.indptr))
        cell += self.block[kept.indices]
        values /= np.sqrt(np.bincount(cell, values * values))[cell]
        return sparse.csr_array((values.astype(np.float32), kept.indices, kept.indptr), kept.shape)


def checked_counts(features: Features) -> sparse.csr_array:
    """Return counts with one stored entry per term that a song has."""
    counts = sparse.csr_array(features, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if (counts.data < 0).any():
        raise GhostError(
            "TF-IDF needs term counts, but these features have negative values. "
            "Give raw counts, or prepare them with Standardize()."
        )
    return counts


def fit_terms(counts: sparse.csr_array, options: TfIdf) -> TermWeights:
    """Choose and weight the terms. Of equally frequent ones, the earlier column is kept."""
    songs, width = counts.shape
    widths = options.blocks or (width,)
    if sum(widths) != width:
        raise GhostError(
            f"TF-IDF's blocks add up to {sum(widths)} columns, but the counts have {width}."
        )
    block = np.repeat(np.arange(len(widths)), widths)
    songs_with = np.bincount(counts.indices, minlength=width)
    kept = songs_with >= options.min_songs
    if options.max_terms is not None:
        totals = np.bincount(counts.indices, counts.data, minlength=width)
        for index in range(len(widths)):
            terms = np.flatnonzero(kept & (block == index))
            kept[terms[np.argsort(-totals[terms], kind="stable")[options.max_terms :]]] = False
    columns = np.flatnonzero(kept)
    idf = 1 + np.log((1 + songs) / (1 + songs_with[columns]))
    return TermWeights(width, columns, idf, block[columns], options.sublinear)


def principal_axes(rows: sparse.csr_array, count: int) -> Floats:
    """Return the leading principal axes as columns, fewer where the rows span fewer."""
    from scipy.sparse.linalg import aslinearoperator, svds

    rows = rows.astype(np.float64)
    if is_repeated_row(rows):
        return np.zeros((rows.shape[1], 0))
    mean = rows.mean(axis=0)[None]
    if 2 * count < min(rows.shape):
        ones = aslinearoperator(np.ones((rows.shape[0], 1)))
        centred = aslinearoperator(rows) - ones @ aslinearoperator(mean)
        _, spreads, axes = svds(centred, k=count, tol=1e-4, rng=0)
    else:
        _, spreads, axes = np.linalg.svd(rows.toarray() - mean, full_matrices=False)
    order = np.argsort(-spreads)[:count]
    # An axis along which nothing varies would be rounding noise once standardised.
    return axes[order[spreads[order] > 1e-5 * spreads.max()]].T


def is_repeated_row(rows: sparse.csr_array) -> bool:
    """Say whether every row equals the first."""
    if np.ptp(np.diff(rows.indptr)):
        return False
    return not (rows != rows[np.zeros(rows.shape[0], int)]).nnz
