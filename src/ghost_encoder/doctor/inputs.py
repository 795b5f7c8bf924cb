"""Checks the keys, the lyrics and the recordings, and counts the work that they make."""

import os
from dataclasses import dataclass
from pathlib import Path

from ghost_encoder import layout
from ghost_encoder.checkpoints import NO_FOLDER
from ghost_encoder.corpus.importing import read_corpus
from ghost_encoder.corpus.manifest import read_manifest
from ghost_encoder.corpus.recordings import match_recordings
from ghost_encoder.corpus.settings import is_manifest, required_keys
from ghost_encoder.doctor.finding import Finding
from ghost_encoder.errors import GhostError
from ghost_encoder.params import Params


@dataclass(frozen=True)
class Workload:
    songs: int
    has_recordings: bool


def check_inputs(params: Params) -> tuple[list[Finding], Workload]:
    findings = [
        Finding("ok", "key", f"{key} is set.")
        if os.environ.get(key)
        else Finding("problem", "key", f"{key} is not set. docs/genius.md says where to get it.")
        for key in required_keys(params.fetch)
    ]
    fetch, source = params.fetch, Path(params.fetch.source)
    songs = (
        len(fetch.artists) or len(fetch.tags) * fetch.artists_per_genre
    ) * fetch.songs_per_artist
    table = None
    if fetch.source == "demo":
        songs = params.demo.artists * params.demo.songs
    try:
        if is_manifest(source):
            songs = len(read_manifest(source))
        elif fetch.source not in ("demo", "genius"):
            table = read_corpus(source, fetch).songs
            songs = len(table)
        findings.append(Finding("ok", "lyrics", f"{songs} songs from {fetch.source}."))
    except GhostError as error:
        findings.append(Finding("problem", "lyrics", str(error)))

    folder = params.recordings
    has_recordings = is_built_by_the_run(folder, params) or any(folder.glob("[!.]*"))
    if not has_recordings and not folder.is_dir():
        text = f"{folder} is not a folder. Set recordings to one, or to {NO_FOLDER}."
        findings.append(Finding("problem", "recordings", text))
    elif not has_recordings:
        text = "None, so transfer and CLEWS retrieval will be skipped."
        findings.append(Finding("note", "recordings", text))
    elif table is not None and folder.is_dir():
        matched = len(match_recordings(table, folder).paths)
        text = f"{matched} of {songs} songs have one in {folder}."
        findings.append(Finding("ok" if matched == songs else "note", "recordings", text))
    return findings, Workload(songs, has_recordings)


def is_built_by_the_run(folder: Path, params: Params) -> bool:
    return params.miniatures.build and folder.is_relative_to(layout.MINIATURES)
