"""Transfer: does audio generated from an artist's lyrics sound like that artist's recordings?

A probe learns the artists from original recordings, then hears the generated audio of other
songs. One artist's generated songs resemble each other even when the model has learnt nothing,
so the unit of the overall test and interval is the artist, never the song.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Classifier, Estimator, Interval, chance_level, fit, p_value
from ghost_encoder.probing.estimator import DEFAULT_ESTIMATOR
from ghost_encoder.study.resampling import accuracy_over_artists

# Relabelling refits nothing, so these take milliseconds.
RELABELLINGS = 9999


@dataclass(frozen=True, eq=False)
class TransferTest:
    """How often generated songs were taken for the artist whose lyrics they sing.

    Attributes:
        interval: The accuracy, with a 95% interval that resamples artists.
        chance: The largest artist's share of the songs.
        p_value: Against artists relabelled freely.
        p_value_within_genre: Against artists relabelled within their genre. None where genre
            is no control: with one genre, or one artist in each.
        artists: A row for each `artist`: `songs`, `recall`, `others` (how often other artists'
            lyrics gave this sound), `p_value`, `corrected_p_value` and `flagged`.
    """

    interval: Interval
    chance: float
    p_value: float
    p_value_within_genre: float | None
    artists: pd.DataFrame

    @property
    def accuracy(self) -> float:
        return self.interval.estimate

    @property
    def strictest_p_value(self) -> float:
        """The larger p-value. Transfer counts only if genre does not explain it."""
        return max(self.p_value, self.p_value_within_genre or 0)


@dataclass(frozen=True, eq=False)
class Transfer(TransferTest):
    """A test with the out-of-fold predictions behind it.

    Attributes:
        scored: The rows of the songs whose artist had a recording to learn from, ascending.
        predicted: The artist that each scored song was taken for.
        log_probability: The natural logarithm of the probability given to its own artist.
        converged: Whether every fit reached its optimum.
    """

    scored: np.ndarray
    predicted: np.ndarray
    log_probability: np.ndarray
    converged: bool


def fit_transfer(
    originals: np.ndarray,
    generated: np.ndarray,
    artists: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    seed: int = 0,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
) -> Classifier:
    """Fit a probe on recordings, to be applied as it is to generated audio of other songs.

    Generated audio differs from recordings as a whole, which would hand every song to whichever
    artist lies that way. So the recordings are first moved to the generated songs' mean. That
    mean is all that the probe learns from generated audio, and it needs no label.

    Args:
        originals: The training songs' recordings, embedded, shape (songs, width).
        generated: Generated audio of the same songs, shape (songs, width).
        artists: Each song's artist, shape (songs,).
    """
    moved = originals - originals.mean(axis=0) + generated.mean(axis=0)
    return fit(moved, artists, groups=groups, seed=seed, estimator=estimator, device=device)


def measure_transfer(
    originals: np.ndarray,
    generated: np.ndarray,
    artists: ArrayLike,
    fold: ArrayLike,
    *,
    recorded: ArrayLike | None = None,
    genres: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    device: str = "cpu",
) -> Transfer:
    """Score each generated song with a probe fitted on the other folds' recordings.

    Args:
        originals: Embedded recordings of the songs in `recorded`, in order.
        generated: Embedded generated audio, shape (songs, width).
        artists: Each song's artist, shape (songs,).
        fold: Each song's fold, shape (songs,).
        recorded: Whether each song has a recording, shape (songs,). None means that all do.
        genres: Each song's genre, for the test within genre.
        groups: Each song's group of near-duplicates, for folds that tune the penalty.
        alpha: The level at which artists are flagged.
    """
    artists, fold = np.asarray(artists, str), np.asarray(fold)
    rows = np.arange(len(artists)) if recorded is None else np.flatnonzero(recorded)
    if originals.shape != (len(rows), generated.shape[1]) or len(generated) != len(artists):
        raise GhostError(
            f"Recordings shaped {originals.shape} and generated audio shaped {generated.shape} do "
            f"not fit {len(artists)} songs, {len(rows)} of them recorded. Give one row for each."
        )
    predicted, log_probability = np.empty_like(artists), np.full(len(artists), np.nan)
    converged = True
    for held in np.unique(fold):
        trains = fold[rows] != held
        training = rows[trains]
        probe = fit_transfer(
            originals[trains],
            generated[training],
            artists[training],
            groups=None if groups is None else np.asarray(groups)[training],
            seed=seed,
            estimator=estimator,
            device=device,
        )
        converged &= probe.converged
        tests = np.flatnonzero((fold == held) & np.isin(artists, probe.classes))
        if tests.size:
            scores = probe.log_probabilities(generated[tests])
            predicted[tests] = probe.classes[scores.argmax(axis=1)]
            own = np.searchsorted(probe.classes, artists[tests])
            log_probability[tests] = scores[np.arange(len(tests)), own]
    scored = np.flatnonzero(~np.isnan(log_probability))
    genres = None if genres is None else np.asarray(genres)[scored]
    test = score_transfer(predicted[scored], artists[scored], genres=genres, alpha=alpha, seed=seed)
    return Transfer(
        **vars(test),
        scored=scored,
        predicted=predicted[scored],
        log_probability=log_probability[scored],
        converged=bool(converged),
    )


def score_transfer(
    predicted: ArrayLike,
    artists: ArrayLike,
    *,
    genres: ArrayLike | None = None,
    alpha: float = 0.05,
    seed: int = 0,
) -> TransferTest:
    """Test predictions on generated audio, all shaped (songs,), with the artist as the unit."""
    predicted, artists = np.asarray(predicted, str), np.asarray(artists, str)
    names, lyrics_by, songs = np.unique(artists, return_inverse=True, return_counts=True)
    # taken[a, b] counts the songs with lyrics by a that sounded like b.
    taken = np.eye(len(names))[lyrics_by].T @ (predicted[:, None] == names)
    # On shares, a probe that favours artists with many songs gains nothing over the null.
    shares = taken / songs[:, None]
    generator = np.random.default_rng(seed)
    free = _relabelled_p_value(shares, np.zeros(len(names)), generator)
    within_genre, rivals = None, np.full(len(names), len(names))
    if genres is not None:
        main_genre = pd.crosstab(lyrics_by, np.asarray(genres)).to_numpy().argmax(axis=1)
        if 1 < len(set(main_genre)) < len(names):
            within_genre = _relabelled_p_value(shares, main_genre, generator)
            in_genre = np.bincount(main_genre)[main_genre]
            rivals = np.where(in_genre > 1, in_genre, rivals)

    hits, heard = taken.diagonal(), taken.sum(axis=0)
    fisher = stats.hypergeom.sf(hits - 1, len(artists), heard, songs)
    # Learnt artists never stray to another's sound, so beating them is too easy on its own.
    exact = np.maximum(fisher, stats.binom.sf(hits - 1, songs, 1 / rivals))
    corrected = holm(exact)
    test = TransferTest(
        interval=accuracy_over_artists(predicted == artists, artists, seed=seed),
        chance=chance_level(artists),
        p_value=free,
        p_value_within_genre=within_genre,
        artists=pd.DataFrame(
            {
                "artist": names,
                "songs": songs,
                "recall": hits / songs,
                "others": (heard - hits) / np.maximum(len(artists) - songs, 1),
                "p_value": exact,
                "corrected_p_value": corrected,
            }
        ),
    )
    test.artists["flagged"] = (corrected <= alpha) & (test.strictest_p_value <= alpha)
    return test


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction, which bounds the chance of any false finding among the tests."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1)


def _relabelled_p_value(
    shares: np.ndarray, strata: np.ndarray, generator: np.random.Generator
) -> float:
    """Compare the artists' mean recall with that of lyrics paired with other artists' sounds."""
    total = np.zeros(RELABELLINGS)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        partners = generator.permuted(np.tile(members, (RELABELLINGS, 1)), axis=1)
        total += shares[members, partners].sum(axis=1)
    return p_value(shares.trace(), total)
