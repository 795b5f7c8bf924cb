"""Imitation and replication: transfer for each condition and embedder, and its tie to CLEWS."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ghost_encoder.sites import Sites
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.measurements import features_of
from ghost_encoder.study.questions.plan import Plan, Probe, estimator_for
from ghost_encoder.study.questions.scores import bounds
from ghost_encoder.study.resampling import accuracy_over_artists, spearman_over_artists
from ghost_encoder.study.settings import ProbeSettings
from ghost_encoder.study.site_names import EMBEDDERS, ENCODER
from ghost_encoder.study.transfer import Transfer, holm, measure_transfer


class Route(NamedTuple):
    """One transfer test, among the songs of one genre or, with "", all songs."""

    condition: str
    embedder: str
    genre: str


@dataclass(frozen=True)
class TransferTables:
    """The transfer tests of a study: a row for each test, for each artist, and for each song."""

    tests: pd.DataFrame
    artists: pd.DataFrame
    predictions: pd.DataFrame


def transfer_tables(
    plan: Plan, sites: Sites, settings: ProbeSettings, device: str
) -> TransferTables:
    """Run transfer wherever recordings and generated audio can both be probed."""
    runs: dict[Route, tuple[Cohort, Transfer]] = {}
    genres = ["", *plan.probes[Probe(ENCODER)].cohort.genres]
    for route in map(Route._make, product(CONDITIONS, EMBEDDERS, genres)):
        source, target = (
            plan.probes.get(Probe(f"audio/{domain}/{route.embedder}", route.genre))
            for domain in ("original", route.condition)
        )
        if source is None or target is None:
            continue
        songs = target.cohort
        recorded = songs.among(source.cohort.id)
        if recorded.obstacle():
            continue
        result = measure_transfer(
            features_of(sites, source.site, recorded),
            features_of(sites, target.site, songs),
            songs.artist,
            songs.fold,
            recorded=np.isin(songs.id, recorded.id),
            genres=songs.genre,
            groups=songs.group,
            alpha=settings.alpha,
            seed=settings.seed,
            estimator=estimator_for(source.site, settings),
            device=device,
        )
        runs[route] = songs[result.scored], result
    return _tabulate(runs, settings.alpha)


def replication_table(
    predictions: pd.DataFrame, ranks: pd.DataFrame, corpus: Cohort, seed: int
) -> pd.DataFrame:
    """Relate how well CLEWS finds each song's original to how well probes name its artist.

    Returns:
        For each condition and site: Spearman's correlation between closeness in rank and the
        probability given to the right artist, and the accuracy on the songs whose original
        ranked first (`retrieved`) and on the others (`rest`).
    """
    if ranks.empty:
        return pd.DataFrame()
    overall = predictions[(predictions["genre"] == "") & (predictions["target"] == "artist")]
    artist_of = pd.Series(corpus.artist, corpus.id)
    rows = []
    for condition, ranked in ranks.groupby("condition", sort=False):
        heard = [
            f"{kind}/{condition}/{name}" for kind in ("audio", "transfer") for name in EMBEDDERS
        ]
        for site in (ENCODER, *heard):
            songs = overall[overall["site"] == site].merge(ranked[["id", "rank"]], on="id")
            if songs.empty:
                continue
            artists = songs["id"].map(artist_of).to_numpy(str)
            rank, correct = songs["rank"].to_numpy(), songs["correct"].to_numpy(bool)
            measures = {
                "spearman": (
                    spearman_over_artists(
                        -rank, songs["log_probability"].to_numpy(), artists, seed=seed
                    ),
                    len(songs),
                )
            }
            for name, part in (("retrieved", rank == 1), ("rest", rank != 1)):
                if part.any():
                    interval = accuracy_over_artists(correct[part], artists[part], seed=seed)
                    measures[name] = interval, int(part.sum())
            rows += [
                {"condition": condition, "site": site, "measure": name}
                | bounds(value, "value")
                | {"songs": count}
                for name, (value, count) in measures.items()
                if value is not None
            ]
    return pd.DataFrame(rows)


def _tabulate(runs: dict[Route, tuple[Cohort, Transfer]], alpha: float) -> TransferTables:
    if not runs:
        return TransferTables(pd.DataFrame(), pd.DataFrame(), pd.DataFrame())
    corrected: dict[Route, float] = {}
    # The overall tests are one family, and those inside genres are another.
    for is_overall in (True, False):
        family = [route for route in runs if (route.genre == "") == is_overall]
        p_values = holm([runs[route][1].strictest_p_value for route in family])
        corrected.update(zip(family, p_values, strict=True))

    tests: list[dict[str, Any]] = []
    artists, predictions = [], []
    for route, (songs, result) in runs.items():
        tests.append(
            {
                **route._asdict(),
                **bounds(result.interval),
                "chance": result.chance,
                "p_value": result.p_value,
                "p_value_within_genre": result.p_value_within_genre,
                "corrected_p_value": corrected[route],
                "songs": len(songs),
                "artists": len(result.artists),
                "converged": result.converged,
            }
        )
        if not route.genre:
            flagged = result.artists["flagged"] & (corrected[route] <= alpha)
            artists.append(
                result.artists.assign(
                    flagged=flagged, condition=route.condition, embedder=route.embedder
                )
            )
        predictions.append(
            pd.DataFrame(
                {
                    **Probe(f"transfer/{route.condition}/{route.embedder}", route.genre)._asdict(),
                    "id": songs.id,
                    "fold": songs.fold,
                    "predicted": result.predicted,
                    "correct": result.predicted == songs.artist,
                    "log_probability": result.log_probability,
                }
            )
        )
    return TransferTables(pd.DataFrame(tests), pd.concat(artists), pd.concat(predictions))
