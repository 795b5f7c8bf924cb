"""The publishable description of a corpus: names, ids and hashes, but no lyrics."""

import json
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ValidationError

from ghost_encoder import files
from ghost_encoder.corpus.songs import text_hash
from ghost_encoder.errors import GhostError


class Entry(BaseModel, frozen=True):
    """One song. Its `genius_id` is 0 if it did not come from Genius."""

    id: str
    artist: str
    genre: str
    title: str
    aliases: list[str]
    genius_id: int
    sha256: str


def write_manifest(path: Path, songs: pd.DataFrame) -> None:
    entries = songs.assign(
        sha256=songs["lyrics"].map(text_hash), aliases=songs["aliases"].map(str.splitlines)
    )
    files.write_records(path, entries[list(Entry.model_fields)])


def read_manifest(path: Path) -> list[Entry]:
    """The songs of a manifest, all of which can be fetched again."""
    try:
        entries = [Entry.model_validate(record) for record in files.read_json(path)["records"]]
    except (
        json.JSONDecodeError,
        UnicodeError,
        ValidationError,
        KeyError,
        TypeError,
        AttributeError,
    ):
        raise GhostError(
            f"{path} is not a manifest as the fetch stage writes it. "
            "If it holds lyrics, give it a name that does not end in manifest.json."
        ) from None
    if not all(entry.genius_id > 0 for entry in entries):
        raise GhostError(
            f"{path} lists songs that did not come from Genius, so they cannot be fetched. "
            "Ask its author for the files."
        )
    return entries
