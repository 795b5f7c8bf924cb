"""Pairing songs with their original recordings, by the names of files and folders alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from ghost_encoder.corpus.characters import fold, tidy
from ghost_encoder.corpus.folders import visible_files

AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".m4a", ".opus", ".ogg", ".aac", ".aif", ".aiff"}

_DASH = re.compile(r" [-–—] |_-_")
_ARTICLE = re.compile(r"^the[ _]|, the$", re.I)
_TRACK_NUMBER = re.compile(r"^(?:\d{1,2}[-.])?\d{1,3}[ ._)-]+")
# Remarks that leave it the same recording. "(Live)" and "(Remix)" do not.
_REMARK = re.compile(
    r"(?:\s*(?:[(\[]| - )(?:feat\b|ft\b|with |official|explicit|album version|(?:\d{4} )?remaster)"
    r"[^()\[\]]*+[)\]]?)+$",
    re.I,
)

# Whether "The" and remarks are ignored, the artist, and the title.
_Key = tuple[bool, str, str]


@dataclass(frozen=True)
class Matches:
    """Which file holds which song.

    Attributes:
        paths: Song id to its recording.
        problems: `file, artist, title, reason`. The reason is `unmatched` for a file that names
            no song and for a song with no file (whose `file` is empty), or `ambiguous`.
    """

    paths: dict[str, Path]
    problems: pd.DataFrame


def match_recordings(songs: pd.DataFrame, folder: Path) -> Matches:
    """Match the audio files below a folder to songs (`id, artist, title`).

    A file is `artist/title.ext` or `Artist - Title.ext`, with any folders above, album folders
    between, and a track number in front. The most literal reading of a name wins. Several files
    for one song, or several songs for one file, are never settled by a guess.
    """
    folder = Path(folder)
    names = {song.id: (song.artist, song.title) for song in songs.itertuples()}
    index: dict[_Key, list[str]] = defaultdict(list)
    for song, (artist, title) in names.items():
        for key in _keys(artist, title):
            index[key].append(song)

    problems = []
    claims: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    contested = set()
    for path in visible_files(folder):
        if path.suffix.lower() not in AUDIO_SUFFIXES:
            continue
        file = path.relative_to(folder)
        readings = ((liberty, index.get(key)) for liberty, key in _readings(file))
        liberty, found = next((reading for reading in readings if reading[1]), (0, None))
        if not found:
            problems.append((file.as_posix(), "", "", "unmatched"))
            continue
        literal = [song for song in found if tidy(file.stem).endswith(names[song][1])]
        if len(found) > 1 and len(literal) != 1:
            contested.update(found)
            problems += [(file.as_posix(), *names[song], "ambiguous") for song in found]
        else:
            claims[(literal or found)[0]].append((liberty, file))

    paths = {}
    for song, name in names.items():
        if song not in claims:
            if song not in contested:
                problems.append(("", *name, "unmatched"))
            continue
        least = min(claims[song])[0]
        best = [file for liberty, file in claims[song] if liberty == least]
        if len(best) == 1:
            paths[song] = folder / best[0]
        problems += [
            (file.as_posix(), *name, "ambiguous") for _, file in claims[song] if [file] != best
        ]
    columns = ["file", "artist", "title", "reason"]
    return Matches(paths, pd.DataFrame(problems, columns=columns, dtype="str"))


def _keys(artist: str, title: str) -> Iterator[_Key]:
    yield from product([False], _spellings(artist), _spellings(title))
    titles = _spellings(title) | _spellings(_REMARK.sub("", title))
    yield from product([True], _spellings(_ARTICLE.sub("", artist)), titles)


def _spellings(name: str) -> set[str]:
    """A name's keys: folded, and as it is once a program has dropped its symbols."""
    return {fold(name), fold(re.sub(r"[$!&]", "", name))} - {""}


def _readings(file: Path) -> Iterator[tuple[int, _Key]]:
    """Each (artist, title) that a path may mean, after how many liberties it takes."""
    stem = tidy(file.stem)
    for dropped_remark, name in enumerate((stem, _REMARK.sub("", stem))):
        for text in (name, _TRACK_NUMBER.sub("", name)):
            pieces = _DASH.split(text)
            for cut in range(len(pieces)):
                title = " ".join(pieces[cut:])
                artists = [" ".join(pieces[:cut]), pieces[0]] if cut else []
                # A folder names the artist, unless the file's own name gives another.
                if cut == 0 or pieces[cut - 1].isdigit():
                    artists += [_DASH.split(part)[0] for part in reversed(file.parts[:-1])]
                    artists += reversed(file.parts[:-1])
                for artist in artists:
                    for spelling in (title, _TRACK_NUMBER.sub("", title) if cut else title):
                        yield 2 * dropped_remark, (False, fold(artist), fold(spelling))
                        bare = _ARTICLE.sub("", artist)
                        yield 2 * dropped_remark + 1, (True, fold(bare), fold(spelling))
