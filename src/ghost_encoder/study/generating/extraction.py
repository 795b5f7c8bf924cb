"""Packs per-song activations and the text baselines into sites."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.corpus.duplicates import near_duplicate_groups
from ghost_encoder.errors import GhostError
from ghost_encoder.sites import SiteWriter
from ghost_encoder.store import Entry, is_intact
from ghost_encoder.study.generating import text_features
from ghost_encoder.study.generating.activations import (
    DIT_STATES,
    ENCODER_FAMILIES,
    read_family,
    site_names,
)
from ghost_encoder.study.generating.generated import Generated


def labels_of(songs: pd.DataFrame) -> pd.DataFrame:
    """All that `probe` knows about the songs. Near-duplicates share a `group`."""
    groups = near_duplicate_groups(songs["lyrics"].tolist())
    return songs[["id", "artist", "genre", "title"]].assign(group=groups)


def stack_family(
    entries: Mapping[str, Entry], family: str, place: int | tuple[int, ...] = ()
) -> np.ndarray:
    """A family of sites for all songs, or the one at `place` among its layers and steps."""
    rows = (read_family(entry["safetensors"], family)[place].copy() for entry in entries.values())
    return np.stack(list(rows))


def add_text_baselines(writer: SiteWriter, songs: pd.DataFrame) -> None:
    for name, describe in {
        "text/layout": text_features.layout_features,
        "text/words": text_features.word_counts,
        "text/word_ngrams": text_features.word_ngram_counts,
        "text/char_ngrams": text_features.char_ngram_counts,
    }.items():
        writer.add(name, songs["id"].tolist(), describe(songs["lyrics"].tolist()))


def add_activations(
    writer: SiteWriter,
    condition: str,
    entries: Mapping[str, Entry],
    dit_layers: Sequence[int],
    families: Sequence[str] = ENCODER_FAMILIES,
) -> None:
    paths = [entry["safetensors"] for entry in entries.values()]
    for family in families:
        shape = read_family(paths[0], family).shape
        names = [f"{condition}/{name}" for name in site_names(family, shape, dit_layers)]
        rows = (read_family(path, family).reshape(len(names), -1) for path in paths)
        writer.add_block(f"{condition}/{family}", names, list(entries), rows)


def add_generated(
    writer: SiteWriter, condition: str, generated: Generated, dit_layers: Sequence[int]
) -> None:
    """Add all sites of a condition, or the reason why it has none beyond the encoders'."""
    if generated.skipped:
        absent = [f"nocot/{state}" for state in DIT_STATES] if condition == "nocot" else ["cot"]
        writer.skipped.update(dict.fromkeys(absent, generated.skipped))
        return
    for path in (entry["safetensors"] for entry in generated.files.values()):
        if not is_intact(path):
            raise GhostError(
                f"{path} is damaged. To recompute that song alone, run "
                f"`dvc repro --force --single-item generate_{condition}`."
            )
    writer.models.update(generated.models)
    add_activations(writer, condition, generated.files, dit_layers, ENCODER_FAMILIES + DIT_STATES)
    if condition == "cot":
        plans = [entry["json"].read_text("utf-8") for entry in generated.files.values()]
        captions = [Plan.from_json(plan).caption for plan in plans]
        writer.add("cot/caption_words", list(generated.files), text_features.word_counts(captions))
