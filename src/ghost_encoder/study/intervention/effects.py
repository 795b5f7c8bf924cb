"""What an edit did: to probes downstream, to transfer, to whom the audio is taken for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Classifier, Interval, chance_level, fit
from ghost_encoder.study.intervention.edits import SWAPS
from ghost_encoder.study.resampling import accuracy_over_artists, mean_over_artists
from ghost_encoder.study.transfer import fit_transfer

Vectors = Mapping[str, pd.DataFrame]
"""For each site or embedder, a row per song, indexed by id."""

COLUMNS = ["arm", "measure", "value", "low", "high", "chance"]


@dataclass(frozen=True)
class Arm:
    """The songs as one arm generated them."""

    activations: Vectors
    audio: Vectors


def measure_effects(
    arms: Mapping[str, Arm], originals: Vectors, songs: pd.DataFrame, *, device: str = "cpu"
) -> pd.DataFrame:
    """A row of `COLUMNS` for each arm and measure, all scored on the test songs.

    Args:
        arms: By name, with the unedited generation as `none`.
        originals: Embedded recordings, for the songs that have one.
        songs: `artist`, `role` and swap `target`, indexed by id.
    """
    probed, tested = songs[songs["role"] == "probe"], songs[songs["role"] == "test"]
    chance = chance_level(tested["artist"])

    def share(probe: Classifier, vectors: pd.DataFrame, column: str) -> Interval:
        if not probe.converged:
            raise GhostError("A probe of the intervention did not converge. Try another site.")
        taken = probe.predict(vectors.loc[tested.index].to_numpy()) == tested[column].to_numpy()
        return accuracy_over_artists(taken, tested["artist"].to_numpy())

    def learn(vectors: pd.DataFrame) -> Classifier:
        return fit(vectors.loc[probed.index].to_numpy(), probed["artist"], device=device)

    def learn_from_originals(embedder: str, arm: Arm) -> Classifier | None:
        recordings = originals.get(embedder, pd.DataFrame())
        known = probed.loc[probed.index.intersection(recordings.index)]
        if known["artist"].nunique() < 2:
            return None
        real, generated = recordings.loc[known.index], arm.audio[embedder].loc[known.index]
        return fit_transfer(real.to_numpy(), generated.to_numpy(), known["artist"], device=device)

    def effects(name: str, arm: Arm) -> Iterator[tuple[str, Interval, float | None]]:
        # A swap is chosen by artist, so a probe refitted after it would only learn the swap.
        teacher = arms["none"] if name in SWAPS else arm
        for site, vectors in {**arm.activations, **arm.audio}.items():
            probe = learn({**teacher.activations, **teacher.audio}[site])
            yield f"probe/{site}", share(probe, vectors, "artist"), chance
            if site in arm.audio:
                yield f"probe_takes_for_target/{site}", share(probe, vectors, "target"), None
        for embedder, vectors in arm.audio.items():
            if listener := learn_from_originals(embedder, teacher):
                yield f"transfer/{embedder}", share(listener, vectors, "artist"), chance
                yield f"taken_for_target/{embedder}", share(listener, vectors, "target"), None
            moved = _moved(
                arms["none"].audio[embedder].loc[tested.index], vectors.loc[tested.index]
            )
            change = mean_over_artists(moved, tested["artist"].to_numpy())
            yield f"audio_change/{embedder}", change, None

    rows = [
        (name, measure, interval.estimate, interval.low, interval.high, level)
        for name, arm in arms.items()
        for measure, interval, level in effects(name, arm)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _moved(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """How far each song moved, where 1 is the typical distance between two unedited songs."""
    typical = np.sqrt(2 * before.var().sum())
    return np.linalg.norm(after - before, axis=1) / max(typical, np.finfo(np.float32).tiny)
