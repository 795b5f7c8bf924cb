"""The study's audio files, generated and original, and running a listening job over them."""

import sys
from collections.abc import Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from ghost_encoder.audio.listening import Heard, ListeningJob
from ghost_encoder.checkpoints import ModelCard
from ghost_encoder.corpus.recordings import match_recordings
from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Failure, Outcome, Task
from ghost_encoder.execution.run import run_job
from ghost_encoder.files import file_digest, project_root, write_records
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Entry, Store, content_key
from ghost_encoder.study.generating.generated import CONDITIONS, Generated

ORIGINAL = "original"
SOURCES = (*CONDITIONS, ORIGINAL)
PROBLEMS_TABLE = "recording_problems.json"
Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class SongAudio:
    """Where each song's audio lies.

    Attributes:
        songs: `artist, genre, title`, indexed by id.
        paths: For each source (`nocot`, `cot`, `original`), its files by song id.
        skipped: Why a source has none.
        models: The models that generated audio, by role.
        recordings: The folder of original recordings.
        problems: `file, artist, title, reason` for each recording or song left unpaired.
    """

    songs: pd.DataFrame
    paths: dict[str, dict[str, Path]]
    skipped: dict[str, str]
    models: dict[str, ModelCard]
    recordings: Path
    problems: pd.DataFrame

    @classmethod
    def find(cls, songs: pd.DataFrame, generated: Path, recordings: Path) -> "SongAudio":
        """Gather the audio of `songs` from the folders of the `generate_*` stages and the user."""
        paths: dict[str, dict[str, Path]] = {}
        skipped, models = {}, {}
        for condition in CONDITIONS:
            index = Generated.read(generated / condition)
            audio = index.audio
            paths[condition] = {song: audio[song] for song in songs["id"] if song in audio}
            if paths[condition]:
                models.update(index.models)
            else:
                skipped[condition] = index.skipped or f"No song was generated for {condition}."

        matches = match_recordings(songs, recordings)
        paths[ORIGINAL], problems = matches.paths, matches.problems
        if not matches.paths:
            _check_not_left_behind(songs, recordings)
            if (problems["file"] == "").all():
                problems = problems[:0]
                skipped[ORIGINAL] = "There are no original recordings. Set recordings to a folder."
            else:
                skipped[ORIGINAL] = "No recording is named after one song, as artist/title.ext."
        table = songs.set_index("id")[["artist", "genre", "title"]]
        return cls(table, paths, skipped, models, recordings, problems)

    def without(self, problems: Mapping[tuple[str, str], str]) -> "SongAudio":
        """Move the recordings that `listen_to_songs` found unusable from `paths` to `problems`."""
        reasons = {song: problem for (_, song), problem in problems.items()}
        if not reasons:
            return self
        originals = self.paths[ORIGINAL]
        unusable = self.songs.loc[list(reasons), ["artist", "title"]].assign(
            file=[originals[song].relative_to(self.recordings).as_posix() for song in reasons],
            reason=[f"unusable: {reason}" for reason in reasons.values()],
        )
        usable = {song: path for song, path in originals.items() if song not in reasons}
        return SongAudio(
            self.songs,
            self.paths | {ORIGINAL: usable},
            self.skipped | ({} if usable else {ORIGINAL: "No original recording is usable."}),
            self.models,
            self.recordings,
            pd.concat([self.problems, unusable], ignore_index=True),
        )

    def recording_counts(self) -> dict[str, int]:
        """How many recordings were used, and how many files or songs had each problem."""
        problems = self.problems.drop_duplicates(["file", "reason"]).query("file != ''")
        kinds = [reason.partition(":")[0] for reason in problems["reason"]]
        used = len(self.paths[ORIGINAL])
        counts = {kind: kinds.count(kind) for kind in ("unmatched", "ambiguous", "unusable")}
        return {"used": used, "songs_without": len(self.songs) - used, **counts}

    def write_problems(self, folder: Path) -> None:
        """List the recordings that were left out, and tell the user where."""
        table = folder / PROBLEMS_TABLE
        write_records(table, self.problems)
        if len(self.problems):
            print(f"{len(self.problems)} problems with recordings: see {table}", file=sys.stderr)


@dataclass(frozen=True)
class Listened(Generic[Name]):
    """The store entries of usable files and the problems of the rest, by name."""

    entries: dict[Name, Entry]
    problems: dict[Name, str]
    all_entries: list[Entry]
    models: dict[str, ModelCard]


def listen(
    job: ListeningJob,
    paths: Mapping[Name, Path],
    store: Store,
    runtime: Runtime,
    *,
    optional: frozenset[Name] = frozenset(),
    labels: Mapping[Name, str] | None = None,
) -> Listened[Name]:
    """Run a job on files. Without any, no model is looked for.

    Raises:
        GhostError: After all the work, if a file that is not `optional` is unusable.
    """
    if not paths:
        return Listened({}, {}, [], {})
    cards = job.cards()
    # A folder's name is left out, so that moving a model recomputes nothing.
    recipe = [job.recipe(), {role: card["revision"] for role, card in cards.items()}]
    labels = labels or {name: str(name) for name in paths}
    tasks, problems = {}, {}
    with ThreadPoolExecutor(runtime.workers) as pool:
        for name, digest in zip(paths, pool.map(_digest, paths.values()), strict=True):
            if isinstance(digest, OSError):
                problems[name] = f"It cannot be opened ({digest.strerror})."
            else:
                tasks[name] = Task(
                    content_key(digest, recipe), labels[name], paths[name].absolute()
                )
    outcome = run_job(job, tasks.values(), store, runtime)

    entries, failures = {}, {}
    for name, task in tasks.items():
        if task.key in outcome.failures:
            failures[name] = outcome.failures[task.key].reason
        elif problem := Heard.read(outcome.entries[task.key]).problem:
            problems[name] = problem
        else:
            entries[name] = outcome.entries[task.key]
    failures |= {name: problem for name, problem in problems.items() if name not in optional}
    # By name, not by key: equal files share a key, and each of them is to be listed.
    Outcome(
        {str(name): entry for name, entry in entries.items()},
        {str(name): Failure(labels[name], reason) for name, reason in failures.items()},
    ).complete()
    return Listened(entries, problems, list(outcome.entries.values()), cards)


def listen_to_songs(
    job: ListeningJob, audio: SongAudio, store: Store, runtime: Runtime
) -> Listened[tuple[str, str]]:
    """Run a job on every (source, song). Only a recording may be unusable."""
    paths = {(source, song): p for source in SOURCES for song, p in audio.paths[source].items()}
    titles = audio.songs["artist"] + " - " + audio.songs["title"]
    return listen(
        job,
        paths,
        store,
        runtime,
        optional=frozenset(name for name in paths if name[0] == ORIGINAL),
        labels={(source, song): f"{titles[song]} ({source})" for source, song in paths},
    )


def _digest(path: Path) -> str | OSError:
    try:
        return file_digest(path)
    except OSError as error:
        return error


def _check_not_left_behind(songs: pd.DataFrame, recordings: Path) -> None:
    """DVC copies only tracked files into a temporary experiment."""
    if match_recordings(songs, project_root() / recordings).paths:
        raise GhostError(
            f"This experiment runs in a copy of the project that lacks the files in {recordings}. "
            f"Run `dvc add {recordings}`, or set `recordings` to an absolute path."
        )
