"""The records in a JSON or JSON Lines file, whichever usual way it is laid out."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ghost_encoder.errors import GhostError

Record = dict[str, Any]

_SONG_LISTS = ("songs", "tracks", "data", "records")
_WRAPPERS = ("metadata", "song")
_NOT_SPACE = re.compile(r"\S")


def read_records(path: Path, encoding: str) -> Iterator[Record]:
    """Each song as a flat mapping, in which `stats.pageviews` names a nested field."""
    line = 0
    try:
        with path.open(encoding=encoding) as file:
            # Only JSON Lines can be streamed. Many tools write it under the name .json too.
            for text in [file.read()] if path.suffix.lower() == ".json" else file:
                decoder, at = json.JSONDecoder(), 0
                while start := _NOT_SPACE.search(text, at):
                    value, at = decoder.raw_decode(text, start.start())
                    yield from _records(value, {})
                line += 1
    except json.JSONDecodeError as error:
        line += min(error.lineno, text.rstrip().count("\n") + 1)
        raise GhostError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise GhostError(f"{path} is nested too deeply to be a table.") from None


def _records(value: Any, inherited: Mapping[str, Any]) -> Iterator[Record]:
    if isinstance(value, list):
        for item in value:
            yield from _records(item, inherited)
    elif not isinstance(value, dict):
        return
    elif key := next((key for key in _SONG_LISTS if isinstance(value.get(key), list)), None):
        # In lyricsgenius' dumps, `name` is the artist's above `songs` and the album's otherwise.
        shared = {
            "artist": value.get("artist", value.get("name") if key == "songs" else None),
            "aliases": value.get("alternate_names"),
            "genre": value.get("genre"),
        }
        yield from _records(value[key], {**inherited, **{k: v for k, v in shared.items() if v}})
    elif rows := _transposed(value):
        yield from rows
    else:
        yield {**inherited, **_flat(value)}


def _transposed(value: Record) -> list[Record]:
    """The rows of a table that is stored column by column, as pandas does by default."""
    columns = [
        list(column.values())
        if isinstance(column, dict) and all(map(str.isdigit, column))
        else column
        for column in value.values()
    ]
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return []
    return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _flat(value: Record) -> Record:
    record = dict(value)
    for key, inner in value.items():
        if isinstance(inner, dict) and key in _WRAPPERS:
            del record[key]
            record = _flat(inner) | record
        elif isinstance(inner, dict):
            record |= {f"{key}.{name}": item for name, item in inner.items()}
    return record
