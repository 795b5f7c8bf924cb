"""Cuts a song into windows of one length, in the same way every time."""

from collections.abc import Sequence

import numpy as np

from ghost_encoder.errors import GhostError

SILENT_DB = -80
# A window this far below the song's loudest is a pause.
PAUSE_DB = -60


def sliding(samples: np.ndarray, length: int, hop: int) -> list[np.ndarray]:
    """Windows `hop` samples apart that cover the song. The last wraps around to its start."""
    count = max(-((length - len(samples)) // hop), 0) + 1
    looped = np.resize(samples, (count - 1) * hop + length)
    return [looped[index * hop :][:length] for index in range(count)]


def spread(samples: np.ndarray, length: int, count: int, rate: int) -> list[np.ndarray]:
    """`count` windows spread evenly from start to end, or as many as start on distinct seconds."""
    if len(samples) <= length:
        return [np.resize(samples, length)]
    seconds = np.unique(np.rint(np.linspace(0, (len(samples) - length) // rate, count)))
    return [samples[int(second) * rate :][:length] for second in seconds]


def audible(windows: Sequence[np.ndarray], *, level_db: float | None = None) -> list[np.ndarray]:
    """Drop pauses, which sound alike in all songs, and bring the rest together to `level_db`."""
    levels = np.array([window.std() for window in windows], dtype=np.float64)
    if levels.max() < _amplitude(SILENT_DB):
        raise GhostError("It is silent.")
    heard = np.flatnonzero(levels >= levels.max() * _amplitude(PAUSE_DB)).tolist()
    if level_db is None:
        return [windows[index] for index in heard]
    gain = np.float32(_amplitude(level_db) / np.sqrt(np.mean(levels[heard] ** 2)))
    return [windows[index] * gain for index in heard]


def _amplitude(decibels: float) -> float:
    return 10 ** (decibels / 20)
