"""`ghost probe`: the study's probe on features and labels from anywhere."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ghost_encoder.corpus.tables import read_labels
from ghost_encoder.errors import GhostError
from ghost_encoder.files import write_csv
from ghost_encoder.probing import probe
from ghost_encoder.settings import Runtime


def probe_files(
    features: Path,
    labels: Path,
    *,
    folds: int,
    permutations: int,
    seed: int,
    device: str,
    predictions: Path | None,
) -> dict[str, Any]:
    """Give the probe's summary, and write each song's prediction if asked to."""
    if predictions and predictions.resolve() in (features.resolve(), labels.resolve()):
        raise GhostError(f"The predictions would overwrite {predictions}. Name another file.")
    matrix, table = _read_features(features), read_labels(labels)
    if len(matrix) != len(table):
        raise GhostError(
            f"{features} has {len(matrix)} rows and {labels} has {len(table)} songs. "
            "Give one row for each song, in the same order."
        )
    with tqdm(desc="Permuting", unit="shuffle", delay=2, mininterval=1, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        result = probe(
            matrix,
            table["artist"].to_numpy(str),
            genres=table["genre"].to_numpy(str),
            groups=_groups(table, labels),
            folds=folds,
            permutations=permutations,
            seed=seed,
            device=Runtime(device=device).resolve_device(),
            progress=show,
        )
    if predictions:
        write_csv(predictions, table.assign(fold=result.fold, predicted=result.predicted))
    return result.summary()


def _groups(table: pd.DataFrame, path: Path) -> np.ndarray | None:
    """Near-duplicates share a value in the column `group`, and a song with none stands alone."""
    if "group" not in table:
        return None
    groups = pd.factorize(table["group"])[0]
    groups = np.where(table["group"] == "", -1 - np.arange(len(table)), groups)
    if pd.Series(groups).groupby(table["artist"]).nunique().max() == 1:
        raise GhostError(
            f"The column `group` of {path} marks near-duplicates, and makes one of all the songs "
            "of each artist. Rename it if it means something else."
        )
    return groups


def _read_features(path: Path) -> np.ndarray:
    try:
        matrix = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise GhostError(
            f"{path} is not an array of numbers in .npy format. Save it with numpy.save."
        ) from error
    if matrix.ndim != 2:
        raise GhostError(f"{path} has shape {matrix.shape}. Pool it to (songs, width).")
    return matrix
