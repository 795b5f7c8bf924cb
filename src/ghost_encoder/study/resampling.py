"""Intervals that resample whole artists, for scores whose songs move together."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from ghost_encoder.probing import Interval, accuracy_interval

_RESAMPLES = 2000


def accuracy_over_artists(correct: np.ndarray, artists: np.ndarray, *, seed: int = 0) -> Interval:
    """The share of correct songs, with a 95% interval for other artists like these.

    It is never narrower than the interval over songs, as it would be if all artists scored alike.
    """
    resampled = mean_over_artists(correct, artists, seed=seed)
    by_song = accuracy_interval(correct, artists, cross_validated=False)
    low, high = min(resampled.low, by_song.low), max(resampled.high, by_song.high)
    return Interval(by_song.estimate, low, high)


def mean_over_artists(values: np.ndarray, artists: np.ndarray, *, seed: int = 0) -> Interval:
    """The mean over songs, with a 95% interval for other artists like these."""
    return _resample(lambda means: means[:, 0], [values], artists, seed)


def spearman_over_artists(
    first: np.ndarray, second: np.ndarray, artists: np.ndarray, *, seed: int = 0
) -> Interval | None:
    """The rank correlation over songs with its 95% interval, or None if a side is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    x, y = (stats.zscore(stats.rankdata(values)) for values in (first, second))

    def correlation(means: np.ndarray) -> np.ndarray:
        x, y, xx, yy, xy = means.T
        return (xy - x * y) / np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 1e-12))

    return _resample(correlation, [x, y, x * x, y * y, x * y], artists, seed)


def _resample(
    statistic: Callable[[np.ndarray], np.ndarray],
    columns: list[np.ndarray],
    artists: np.ndarray,
    seed: int,
) -> Interval:
    """Bootstrap a function of the columns' means, which it gets shaped (resamples, columns)."""
    by_artist = pd.DataFrame(np.column_stack(columns).astype(float)).groupby(artists)
    sums, songs = by_artist.sum().to_numpy(), by_artist.size().to_numpy()
    count = len(songs)
    drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), drawn])
    estimate, *resampled = statistic(weights @ sums / (weights @ songs)[:, None])
    # Plain percentiles are too narrow with few artists, so they are widened as Student's t is.
    freedom = max(count - 1, 1)
    tail = stats.norm.cdf(np.sqrt(count / freedom) * stats.t.ppf(0.025, freedom))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return Interval(float(estimate), float(low), float(high))
