"""Listing the files that a user put in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file below a folder, in a fixed order, but for hidden ones and system litter.

    Linked folders are followed, each once.
    """
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_visible, folders))
        yield from (Path(parent, name) for name in sorted(filter(_is_visible, files)))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _LITTER
