"""The edits of each arm, fitted on pooled activations of songs that are never tested."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.linalg import norm

from ghost_encoder.acestep.request import Edit
from ghost_encoder.errors import GhostError

ROLES = ("eraser", "probe", "test")
SWAPS = ("swap", "random_swap")


def assign_roles(labels: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """Deal each artist's songs to the three roles, keeping near-duplicates together.

    An eraser that saw the probe's songs or the tested ones would fake a success. Artists with too
    few songs for every role get none, shown as "".
    """
    groups = labels.drop_duplicates("group").sample(frac=1, random_state=rng)
    turn = groups.groupby("artist").cumcount() % len(ROLES)
    roles = labels["group"].map(dict(zip(groups["group"], np.take(ROLES, turn), strict=True)))
    roles = roles.where(roles.groupby(labels["artist"]).transform("nunique") == len(ROLES), "")
    if labels["artist"][roles != ""].nunique() < 2:
        raise GhostError(
            "An intervention needs two artists with three distinct songs each. "
            "Add songs, or set intervene.enabled to false."
        )
    return roles


def choose_targets(
    artists: list[str], asked: Mapping[str, str], rng: np.random.Generator
) -> dict[str, str]:
    """For each artist, the other artist it is moved to: as asked, or the next in a random ring."""
    for source, target in asked.items():
        if source == target or not {source, target} <= set(artists):
            raise GhostError(
                f"intervene.swaps moves {source} to {target}. "
                "Name two different artists of the corpus, each with three songs or more."
            )
    ring = rng.permutation(artists).tolist()
    return dict(zip(ring, ring[1:] + ring[:1], strict=True)) | dict(asked)


def fit_edits(
    site: str,
    features: np.ndarray,
    artists: np.ndarray,
    targets: Mapping[str, str],
    rng: np.random.Generator,
) -> dict[str, dict[str, Edit]]:
    """Each arm's edit for each artist, from the eraser's songs' (songs, width) activations.

    `erase` is LEACE, and `random` removes a random subspace of the same rank. `swap` moves an
    artist's mean to its target's, and `random_swap` moves it as far in a random direction.
    """
    features = features.astype(np.float64)
    centre, width = features.mean(axis=0), features.shape[1]
    reader, writer = _leace(features, artists)
    basis = np.linalg.qr(rng.standard_normal(reader.shape)).Q

    def projection(reader: np.ndarray, writer: np.ndarray) -> dict[str, Edit]:
        return dict.fromkeys(targets, Edit(site, reader, writer, centre @ reader @ writer))

    def shift(offset: np.ndarray) -> Edit:
        return Edit(site, np.zeros((width, 0)), np.zeros((0, width)), offset)

    edits = {"erase": projection(reader, writer), "random": projection(basis, basis.T)}
    edits |= {"swap": {}, "random_swap": {}}
    for artist, target in sorted(targets.items()):
        offset = features[artists == target].mean(0) - features[artists == artist].mean(0)
        direction = rng.standard_normal(width)
        edits["swap"][artist] = shift(offset)
        edits["random_swap"][artist] = shift(direction * norm(offset) / norm(direction))
    return edits


def _leace(features: np.ndarray, artists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import torch
    from concept_erasure import LeaceEraser

    one_hot = pd.get_dummies(artists).to_numpy(np.float64)
    # The trace constraint would blend in a second projection and so double the rank.
    eraser = LeaceEraser.fit(
        torch.tensor(features), torch.tensor(one_hot), constrain_cov_trace=False, svd_tol=1e-6
    )
    used = eraser.proj_left.any(dim=0)
    return eraser.proj_right[used].T.numpy(), eraser.proj_left[:, used].T.numpy()
