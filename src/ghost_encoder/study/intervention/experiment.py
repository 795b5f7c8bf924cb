"""Regenerates the songs under each edit, through the jobs that made them the first time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_encoder.audio.embed_job import EMBEDDERS, EmbedJob
from ghost_encoder.errors import GhostError
from ghost_encoder.settings import Runtime
from ghost_encoder.sites import Sites
from ghost_encoder.store import Entry, Store, publish
from ghost_encoder.study.generating.extraction import stack_family
from ghost_encoder.study.generating.generated import Generated
from ghost_encoder.study.generating.generation import Generation
from ghost_encoder.study.intervention.edits import SWAPS, assign_roles, choose_targets, fit_edits
from ghost_encoder.study.intervention.effects import Arm, measure_effects
from ghost_encoder.study.intervention.settings import InterveneSettings
from ghost_encoder.study.listening.embedding import embed_files


@dataclass(frozen=True)
class Experiment:
    settings: InterveneSettings
    generation: Generation
    embedding: EmbedJob
    runtime: Runtime
    publish_to: Path

    def run(self, songs: pd.DataFrame, unedited: Generated, sites: Sites) -> pd.DataFrame:
        """The effects of every arm. `songs` has `id`, `artist`, `title`, `lyrics` and `group`."""
        features = self._edited_site(sites)
        rng = np.random.default_rng(self.settings.seed)
        songs = songs.assign(role=assign_roles(songs, rng)).query("role != ''")
        targets = choose_targets(sorted(set(songs["artist"])), self.settings.swaps, rng)
        songs = songs.assign(target=songs["artist"].map(targets)).set_index("id", drop=False)
        fitted = songs[songs["role"] == "eraser"]
        edits = fit_edits(
            self.settings.site,
            features.loc[fitted.index].to_numpy(),
            fitted["artist"].to_numpy(),
            targets,
            rng,
        )
        held_out = songs[songs["role"] != "eraser"]
        arms = {"none": self._observe({song: unedited.files[song] for song in held_out.index})}
        plans = unedited.files if self.settings.condition == "cot" else None
        for name, by_artist in edits.items():
            sung = held_out[held_out["role"] == "test"] if name in SWAPS else held_out
            by_song = {song: by_artist[artist] for song, artist in sung["artist"].items()}
            entries = self.generation.run(sung, self.runtime, plans=plans, edits=by_song)
            publish(entries.values(), self.publish_to)
            arms[name] = self._observe(entries)
        originals = {
            embedder: _table(sites, f"audio/original/{embedder}")
            for embedder in EMBEDDERS
            if f"audio/original/{embedder}" in sites
        }
        return measure_effects(arms, originals, songs, device=self.runtime.resolve_device())

    def _edited_site(self, sites: Sites) -> pd.DataFrame:
        name = f"{self.settings.condition}/{self.settings.site}"
        if name not in sites:
            raise GhostError(f"This model has no {self.settings.site}. Change intervene.site.")
        return _table(sites, name)

    def _observe(self, entries: dict[str, Entry]) -> Arm:
        activations = {
            "merged": stack_family(entries, "merged"),
            "first_keys": stack_family(entries, "key", 0),
            "last_state": stack_family(entries, "post", (-1, -1)),
        }
        audio = embed_files(
            {song: entry["flac"] for song, entry in entries.items()},
            self.embedding,
            Store.of_project(),
            self.runtime,
            publish_to=self.publish_to,
        )
        return Arm(
            {name: pd.DataFrame(rows, list(entries)) for name, rows in activations.items()},
            {name: pd.DataFrame(rows, list(entries)) for name, rows in audio.items()},
        )


def _table(sites: Sites, name: str) -> pd.DataFrame:
    site = sites[name]
    return pd.DataFrame(site.features, site.songs)
