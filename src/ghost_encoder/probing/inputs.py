"""Check what callers pass in, and bring it to one form."""

from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ghost_encoder.errors import GhostError

Features: TypeAlias = NDArray[Any] | sparse.sparray | sparse.spmatrix
"""One row per song: dense numbers, or sparse term counts."""

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.floating]


def checked_features(features: Features, songs: int | None = None) -> Features:
    """Return finite features as a float32 or float64 matrix, dense or CSR."""
    matrix = features if sparse.issparse(features) else np.asarray(features)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise GhostError(
            f"The features have shape {matrix.shape} and type {matrix.dtype}. "
            "Give a matrix of numbers with one row per song."
        )
    if songs is not None and matrix.shape[0] != songs:
        raise GhostError(
            f"There are {matrix.shape[0]} rows of features but {songs} labels. "
            "Give one of each per song, in the same order."
        )
    matrix = matrix.astype(np.float64 if matrix.dtype.itemsize > 4 else np.float32, copy=False)
    if isinstance(matrix, np.ndarray):
        broken = np.flatnonzero(~np.isfinite(matrix).all(axis=1))
    else:
        matrix = sparse.csr_array(matrix)
        entries = np.flatnonzero(~np.isfinite(matrix.data))
        broken = np.unique(np.searchsorted(matrix.indptr, entries, side="right") - 1)
    if broken.size:
        raise GhostError(
            f"The features hold NaN or infinity in {broken.size} of {matrix.shape[0]} rows, first "
            f"in row {broken[0]} (from 0). Compute them again, or leave those songs out."
        )
    return matrix


def encode(values: ArrayLike, name: str, songs: int | None = None) -> tuple[NDArray[Any], Integers]:
    """Return the sorted distinct values, and each song's position among them."""
    # numpy would turn a NaN in a list of names into the name "nan".
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim != 1 or (songs is not None and len(array) != songs):
        wanted = "" if songs is None else f", {songs} in all"
        raise GhostError(f"The {name} have shape {array.shape}. Give one per song{wanted}.")
    if array.dtype.kind in "Of":
        items = array.tolist()
        missing = [
            row
            for row, item in enumerate(items)
            if not isinstance(item, str | bytes | Real | np.bool_) or item != item
        ]
        if missing:
            raise GhostError(f"The {name} have no value in row {missing[0]} (from 0). Fill it in.")
        array = np.array(items)
    return np.unique(array, return_inverse=True)


def encode_classes(labels: ArrayLike) -> tuple[NDArray[Any], Integers]:
    """Encode the labels that a probe is to tell apart."""
    classes, codes = encode(labels, "labels")
    if len(classes) < 2:
        raise GhostError(
            f"A probe needs two or more different labels, and these songs have {len(classes)}."
        )
    return classes, codes


def encode_groups(groups: ArrayLike | None, songs: int) -> Integers:
    """Number the groups of near-duplicates from 0. Without any, each song is its own."""
    return np.arange(songs) if groups is None else encode(groups, "groups", songs)[1]
