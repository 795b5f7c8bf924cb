"""Invented features with a planted artist signal, under the site names of a real study."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ghost_encoder import layout
from ghost_encoder.checkpoints import ModelCard
from ghost_encoder.files import write_table
from ghost_encoder.sites import SiteWriter
from ghost_encoder.study.generating.activations import DIT_STATES
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.site_names import EMBEDDERS

RANKS = layout.RETRIEVAL / "ranks.parquet"


@dataclass(frozen=True)
class Shape:
    """The size of a study. The defaults are the paper's."""

    genres: int = 5
    artists_per_genre: int = 20
    songs_per_artist: int = 20
    width: int = 2048
    lyric_layers: int = 8
    dit_layers: tuple[int, ...] = (0, 1, 6, 7, 12, 13, 18, 19, 22, 23)
    steps: int = 8


def invent_labels(shape: Shape) -> pd.DataFrame:
    cells = product(*map(range, (shape.genres, shape.artists_per_genre, shape.songs_per_artist)))
    return pd.DataFrame(
        {
            "id": f"{genre}-{artist}-{song}",
            "artist": f"Artist {genre * shape.artists_per_genre + artist + 1:03}",
            "genre": f"genre {genre + 1}",
            "title": f"Song {song + 1}",
            "group": group,
        }
        for group, (genre, artist, song) in enumerate(cells)
    )


class _Inventor:
    """Draws sites whose songs share a low-rank code of their artist and genre."""

    def __init__(self, labels: pd.DataFrame, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.artist = pd.factorize(labels["artist"])[0]
        self.genre = pd.factorize(labels["genre"])[0]
        self.lyrics = self.code()

    def code(self) -> np.ndarray:
        artists, genres = self.random.normal(size=(2, len(self.artist), 16))
        return artists[self.artist] + 0.7 * genres[self.genre]

    def basis(self, width: int) -> np.ndarray:
        return self.random.normal(size=(16, width)) / 4

    def dense(self, signal: np.ndarray, basis: np.ndarray) -> np.ndarray:
        blurred = (signal + self.random.normal(size=signal.shape)) @ basis
        return blurred.astype(np.float32) + 0.3 * self.random.standard_normal(blurred.shape, "f4")

    def site(self, strength: float, width: int) -> np.ndarray:
        return self.dense(strength * self.lyrics, self.basis(width))

    def counts(self, strength: float, terms: int, length: int) -> sparse.csr_array:
        songs = len(self.artist)
        common = (terms ** self.random.random((songs, length))).astype(int) - 1
        favourites = self.random.integers(terms, size=(songs, 50))
        own = favourites[self.artist[:, None], self.random.integers(50, size=(songs, length))]
        used = np.where(self.random.random((songs, length)) < strength, own, common)
        where = (np.repeat(np.arange(songs), length), used.ravel())
        return sparse.csr_array((np.ones(used.size, np.int32), where), shape=(songs, terms))


def write_study(
    root: Path,
    labels: pd.DataFrame,
    shape: Shape,
    *,
    conditions: tuple[str, ...] = CONDITIONS,
    recorded: slice | np.ndarray = slice(None),
    imitation: float = 0.8,
    seed: int = 0,
) -> None:
    """Write everything that the `probe` stage reads.

    Args:
        conditions: Those that have generated audio and DiT states.
        recorded: The rows of the songs that have a recording.
        imitation: How much of an artist's recorded sound the generated audio has.
    """
    invent, ids = _Inventor(labels, seed), labels["id"].tolist()
    write_table(root / layout.LABELS_TABLE, labels)
    features, audio = SiteWriter(root / layout.FEATURES), SiteWriter(root / layout.EMBEDDINGS)
    features.models["acestep"] = ModelCard(name="synthetic", revision="0", miniature=True)
    _write_text_and_encoders(features, invent, ids, shape, "cot" in conditions)
    for condition in CONDITIONS:
        if condition not in conditions:
            reason = f"Add {condition} to generate.conditions."
            audio.skipped[f"audio/{condition}"] = reason
            features.skipped["cot" if condition == "cot" else "nocot/pre"] = reason
            continue
        for state, layer, step in product(DIT_STATES, shape.dit_layers, range(shape.steps)):
            strength = 0 if (state, layer) == ("pre", 0) else 0.7 - 0.012 * layer - 0.02 * step
            site = invent.site(strength * (1 if condition == "nocot" else 0.7), shape.width)
            features.add(f"{condition}/{state}/{layer}/{step}", ids, site)

    sound, recorded_ids = invent.code(), np.array(ids)[recorded].tolist()
    for embedder, clarity in zip(EMBEDDERS, (0.7, 1.0), strict=True):
        basis = invent.basis(shape.width // 4)
        if recorded_ids:
            originals = invent.dense(clarity * sound, basis)[recorded]
            audio.add(f"audio/original/{embedder}", recorded_ids, originals)
        for condition in conditions:
            heard = clarity * (imitation * sound + 0.5 * invent.lyrics)
            audio.add(f"audio/{condition}/{embedder}", ids, invent.dense(heard, basis) + 3)
    if not recorded_ids:
        audio.skipped["audio/original"] = "Name a folder of original recordings."
    features.finish()
    audio.finish()
    ranks = pd.DataFrame(product(recorded_ids, conditions), columns=["id", "condition"])
    ranks["rank"] = (len(recorded_ids) ** invent.random.random(len(ranks))).astype(int)
    write_table(root / RANKS, ranks)


def _write_text_and_encoders(
    features: SiteWriter, invent: _Inventor, ids: list[str], shape: Shape, with_cot: bool
) -> None:
    width = shape.width
    features.add("text/layout", ids, invent.site(0.25, 13))
    features.add("text/words", ids, invent.counts(0.02, 10 * width, 150))
    features.add("text/word_ngrams", ids, invent.counts(0.006, 100 * width, 600))
    features.add("text/char_ngrams", ids, invent.counts(0.002, 40 * width, 4000))
    features.add("text/token_embeddings", ids, invent.site(0.5, width // 2))
    features.add("text/random_encoder", ids, invent.site(0.55, width))
    depths = np.linspace(0.6, 1, shape.lyric_layers)
    shared = {f"lyric_layer/{layer}": invent.site(d, width) for layer, d in enumerate(depths)}
    shared["lyric_output"] = shared["merged_lyric"] = invent.site(1, width)
    shared["timbre"] = np.ones((len(ids), width), np.float32)
    projections = list(product(("key", "value"), shape.dit_layers))
    for kind, layer in projections:
        shared[f"{kind}_lyric/{layer}"] = invent.site(0.9, width // 2)
    for condition, strength in zip(CONDITIONS[: 1 + with_cot], (0.9, 0.45), strict=False):
        for name, site in shared.items():
            features.add(f"{condition}/{name}", ids, site)
        features.add(f"{condition}/merged", ids, invent.site(strength, width))
        for kind, layer in projections:
            features.add(f"{condition}/{kind}/{layer}", ids, invent.site(strength, width // 2))
    features.add("nocot/text", ids, shared["timbre"])
    if with_cot:
        features.add("cot/text", ids, invent.site(0.35, width))
        features.add("cot/caption_words", ids, invent.counts(0.04, width, 40))
