"""Folds, and the label shuffles that keep a permutation test on those folds exact."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from ghost_encoder.errors import GhostError
from ghost_encoder.probing.inputs import Integers, encode, encode_classes, encode_groups


def assign_folds(
    labels: ArrayLike, *, groups: ArrayLike | None = None, folds: int = 5, seed: int = 0
) -> Integers:
    """Spread each label's songs evenly over the folds, and keep each group in one fold.

    A label with fewer songs than folds is absent from some of them.

    Returns:
        Each song's fold, from 0, shape (songs,).
    """
    classes, codes = encode_classes(labels)
    members = _members(encode_groups(groups, len(codes)))
    if len(members) == 1:
        raise GhostError(
            "All the songs are near-duplicates of each other, so none can be held out."
        )
    if not 2 <= folds <= len(members):
        raise GhostError(
            f"Cannot split {len(members)} distinct songs into {folds} folds. "
            f"Ask for 2 to {len(members)} folds."
        )
    shuffled = [members[index] for index in _generator(seed).permutation(len(members))]
    # Large groups go first, so that single songs can even out what they leave.
    shuffled.sort(key=lambda songs: (-len(songs), codes[songs].min()))

    fold = np.empty(len(codes), np.intp)
    counts = np.zeros((len(classes), folds), np.intp)
    sizes = np.zeros(folds, np.intp)
    for songs in shuffled:
        emptiest = np.lexsort((sizes, counts[codes[songs]].sum(axis=0)))[0]
        fold[songs] = emptiest
        np.add.at(counts[:, emptiest], codes[songs], 1)
        sizes[emptiest] += len(songs)
    return fold


def draw_shuffles(
    fold: ArrayLike,
    count: int,
    *,
    within: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Integers:
    """Draw reorderings of the songs under which the true labelling is one among equals.

    The folds were balanced on the true labels, so labels move only inside a fold: every shuffle
    is then as balanced as the truth. Near-duplicates tend to be right or wrong together, so a
    group trades labels only with a whole group of its size.

    Args:
        fold: Each song's fold, shape (songs,).
        count: How many shuffles to draw. Asking for more leaves the first ones unchanged.
        within: Each song's genre, or any other stratum that labels must not leave.
        groups: The groups that `assign_folds` was given.
        seed: Seeds the draw.

    Returns:
        Song indices, shape (count, songs): `labels[shuffles[i]]` is the i-th shuffled labelling.
    """
    if count < 0:
        raise GhostError(f"Cannot draw {count} permutations. Ask for 0 or more.")
    _, folds = encode(fold, "folds")
    songs = len(folds)
    strata = np.zeros(songs, np.intp) if within is None else encode(within, "genres", songs)[1]
    cells = strata * songs + folds

    alike: dict[bytes, list[Integers]] = defaultdict(list)
    for members in _members(encode_groups(groups, songs)):
        ordered = members[np.argsort(cells[members], kind="stable")]
        alike[cells[ordered].tobytes()].append(ordered)

    shuffles = np.empty((count, songs), np.intp)
    # Spawned streams are independent of the one that the same seed gave the folds.
    streams = _generator(seed).spawn(len(alike))
    for stream, traders in zip(streams, alike.values(), strict=True):
        block = np.stack(traders)
        shuffles[:, block] = block[stream.random((count, len(block))).argsort(axis=1)]
    return shuffles


def _generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise GhostError(f"The seed is {seed}. Give 0 or more.")
    return np.random.default_rng(seed)


def _members(groups: Integers) -> list[Integers]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
