"""Which probes and permutation tests a study runs, given the sites that exist."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Estimator, TfIdf, draw_shuffles
from ghost_encoder.sites import Sites
from ghost_encoder.study.questions.cohort import Cohort
from ghost_encoder.study.questions.measurements import Measurement
from ghost_encoder.study.settings import ProbeSettings
from ghost_encoder.study.site_names import CAPTION_TFIDF, ENCODER, LADDER, PAPER_TFIDF

FREE, WITHIN_GENRE = "free", "within_genre"

# TF-IDF rows have length 1, far less than standardised rows, so the same `c` would underfit them.
_NGRAM_C_FACTOR = 100


class Probe(NamedTuple):
    """A probe for `target` at a site, among the songs of one genre or, with "", all songs."""

    site: str
    genre: str = ""
    target: str = "artist"


@dataclass
class Plan:
    """The work of a study.

    Attributes:
        probes: The cross-validations.
        nulls: The permutation tests, by site and kind of shuffle.
        skipped: Why a part is left out, by its path in the metrics.
    """

    probes: dict[Probe, Measurement] = field(default_factory=dict)
    nulls: dict[tuple[str, str], Measurement] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def estimator_for(site: str, settings: ProbeSettings) -> Estimator:
    """The probe for a site. Counts get a TF-IDF that is fitted inside each training fold."""
    if site in (PAPER_TFIDF, CAPTION_TFIDF):
        return Estimator(preparation=TfIdf(max_terms=5000, components=64), c=settings.c)
    if site.endswith("_ngrams"):
        return Estimator(
            preparation=TfIdf(min_songs=2, sublinear=True),
            c=tuple(_NGRAM_C_FACTOR * c for c in settings.c),
        )
    return Estimator(c=settings.c)


def plan_study(corpus: Cohort, sites: Sites, settings: ProbeSettings) -> Plan:
    """Plan a probe at every site, the genre controls, and the permutation tests."""
    if ENCODER not in sites:
        raise GhostError(f"The features have no site {ENCODER}. Run `dvc repro extract`.")
    plan = Plan()
    cohort_of = cache(corpus.among)
    for site in sites.names:
        songs = sites.songs(site)
        cohort = cohort_of(tuple(songs))
        if len(cohort) != len(songs):
            raise GhostError(
                f"Site {site} has songs that the labels lack, so they come from different runs. "
                "Run `dvc repro`, or `dvc pull` again."
            )
        if obstacle := cohort.obstacle():
            plan.skipped[site] = f"It covers {len(cohort)} songs, and {obstacle}."
        else:
            plan.probes[Probe(site)] = Measurement(site, cohort, estimator_for(site, settings))
    lone = pd.Series(corpus.fold).groupby(corpus.artist).nunique().eq(1).sum()
    if lone:
        plan.skipped["lone_artists"] = (
            f"{lone} of the artists have all their songs in one fold, so no probe can learn them "
            "and they count as misses. Give each artist two or more distinct songs."
        )
    _plan_tests(plan, sites, settings)
    _plan_genres(plan, corpus)
    return plan


def _plan_tests(plan: Plan, sites: Sites, settings: ProbeSettings) -> None:
    for pattern in settings.tested:
        is_skipped = any(pattern.startswith(prefix) for prefix in sites.skipped)
        if not is_skipped and not any(fnmatchcase(site, pattern) for site in sites.names):
            plan.skipped[f"tests/{pattern}"] = "No site has such a name. Correct probe.tested."

    @cache
    def shuffles(cohort: Cohort, kind: str) -> np.ndarray:
        within = cohort.genre if kind == WITHIN_GENRE else None
        return draw_shuffles(
            cohort.fold,
            settings.permutations,
            within=within,
            groups=cohort.group,
            seed=settings.seed,
        )

    for (site, *_), probe in plan.probes.items():
        if settings.permutations and any(fnmatchcase(site, p) for p in settings.tested):
            for kind in (FREE, WITHIN_GENRE) if probe.cohort.has_rivals_within_genre else (FREE,):
                plan.nulls[site, kind] = replace(probe, shuffles=shuffles(probe.cohort, kind))
    if not plan.nulls:
        plan.skipped["tests"] = "Set probe.permutations above 0, and name sites in probe.tested."


def _plan_genres(plan: Plan, corpus: Cohort) -> None:
    if len(corpus.genres) < 2:
        plan.skipped["rq2"] = (
            f"The corpus has {'one genre' if corpus.genres else 'no genres'}. "
            "Give the songs two or more genres to control for genre."
        )
        return
    overall = {probe.site: measurement for probe, measurement in plan.probes.items()}
    known = corpus[corpus.genre != ""]
    if not known.obstacle("genre"):
        plan.probes[Probe(ENCODER, target="genre")] = replace(
            overall[ENCODER], cohort=known, target="genre"
        )
    for site, measurement in overall.items():
        if site in (ENCODER, *LADDER) or site.startswith("audio/"):
            for genre in corpus.genres:
                cohort = measurement.cohort[measurement.cohort.genre == genre]
                if not (obstacle := cohort.obstacle()):
                    plan.probes[Probe(site, genre)] = replace(measurement, cohort=cohort)
                elif site == ENCODER:
                    plan.skipped[f"rq2/{genre}"] = f"In this genre {obstacle}. Add artists to it."
