"""The songs that a probe is scored on, with the folds that every probe shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import assign_folds
from ghost_encoder.study.settings import ProbeSettings


@dataclass(frozen=True, eq=False)
class Cohort:
    """Songs in corpus order. Every array is shaped (songs,), and an unknown genre is ""."""

    id: np.ndarray
    artist: np.ndarray
    genre: np.ndarray
    group: np.ndarray
    fold: np.ndarray

    @classmethod
    def of(cls, labels: pd.DataFrame, settings: ProbeSettings) -> Self:
        """Deal the songs of the labels table into folds."""
        ids, artists, genres = (labels[name].to_numpy(str) for name in ("id", "artist", "genre"))
        groups = labels["group"].to_numpy()
        fold = assign_folds(artists, groups=groups, folds=settings.folds, seed=settings.seed)
        cohort = cls(ids, artists, genres, groups, fold)
        if obstacle := cohort.obstacle():
            raise GhostError(f"The corpus cannot be probed: {obstacle}. Add songs.")
        return cohort

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def among(self, ids: Sequence[str] | np.ndarray | pd.Index) -> Self:
        """The songs that have one of these ids."""
        return self[pd.Index(self.id).isin(ids)]

    @property
    def genres(self) -> list[str]:
        """The known genres, sorted."""
        return sorted(set(self.genre.tolist()) - {""})

    @property
    def has_rivals_within_genre(self) -> bool:
        """Whether holding genre fixed is a control: it narrows the artists, but not to one."""
        rivals = pd.Series(self.artist).groupby(self.genre).nunique()
        return len(self.genres) > 1 and bool(rivals.max() > 1)

    def obstacle(self, target: str = "artist") -> str | None:
        """Why a probe for `artist` or `genre` cannot be cross-validated on these songs."""
        labels = getattr(self, target)
        if len(set(labels)) < 2:
            return f"the songs have fewer than two {target}s"
        if pd.Series(self.fold).groupby(labels).nunique().max() < 2:
            return f"no {target} has distinct songs in two folds"
        if any(len(set(labels[self.fold != held])) < 2 for held in set(self.fold)):
            return f"a training fold would hold only one {target}"
        return None
