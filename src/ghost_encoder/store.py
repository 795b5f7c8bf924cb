"""The store: results of costly work, kept by what went into them.

An entry is one or more files named `<key>.<checksum>.<suffix>`. Stages hard-link entries into
their outputs, so a stopped or grown run repeats nothing and audio is on disk once.
"""

import errno
import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xxhash

from ghost_encoder.files import FORMAT_VERSION, atomic, file_digest, project_root, write_json

STORE_FOLDER = ".store"
_ENTRY_NAME = re.compile(r"(?P<key>[0-9a-f]{32})\.(?P<checksum>[0-9a-f]{16})\.(?P<suffix>\w+)")

Entry = dict[str, Path]
"""An entry's files by suffix."""


def content_key(*parts: object) -> str:
    """A key for everything that determines a result. Parts must be JSON values."""
    text = json.dumps([FORMAT_VERSION, *parts], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    @classmethod
    def of_project(cls) -> "Store":
        return cls(project_root() / STORE_FOLDER / f"v{FORMAT_VERSION}")

    def put(self, key: str, contents: Mapping[str, bytes]) -> Entry:
        """Write an entry from its files' contents, by suffix."""
        entry = {}
        for suffix, content in contents.items():
            entry[suffix] = self.folder / f"{key}.{xxhash.xxh3_64_hexdigest(content)}.{suffix}"
            with atomic(entry[suffix]) as partial:
                partial.write_bytes(content)
        return entry

    def find(self, keys: Iterable[str], suffixes: Iterable[str]) -> dict[str, Entry]:
        """The whole, undamaged entries among `keys`. Damaged or partial ones are removed."""
        wanted, needed = set(keys), set(suffixes)
        paths = [self.folder / name for name in self._names() if name[:32] in wanted]
        with ThreadPoolExecutor() as pool:
            intact = list(pool.map(is_intact, paths))
        entries: dict[str, Entry] = defaultdict(dict)
        for path, sound in zip(paths, intact, strict=True):
            if sound:
                entries[path.name[:32]][path.suffix[1:]] = path
            else:
                # DVC trusts read-only cache files, and this one may be a link to its cache.
                path.chmod(0o644)
                path.unlink()
        # A survivor of an older attempt must not be paired with the files of a new one.
        for key in [key for key, entry in entries.items() if not needed <= entry.keys()]:
            for path in entries.pop(key).values():
                path.unlink()
        return dict(entries)

    def adopt(self, files: Mapping[str, Path]) -> None:
        """Take in entries that lie elsewhere, given by file name, unless their key is here."""
        known = {(name[:32], Path(name).suffix) for name in self._names()}
        for name, source in files.items():
            if _ENTRY_NAME.fullmatch(name) and (name[:32], Path(name).suffix) not in known:
                _link(source, self.folder / name)

    def prune(self, keep: Iterable[str]) -> tuple[int, int]:
        """Delete every file not named in `keep`. Returns their number and size in bytes."""
        kept = set(keep)
        unused = [path for path in self.folder.glob("*") if path.name not in kept]
        size = sum(path.stat().st_size for path in unused)
        for path in unused:
            path.unlink()
        return len(unused), size

    def _names(self) -> list[str]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208
        return sorted(filter(_ENTRY_NAME.fullmatch, names))


def publish(entries: Iterable[Entry], folder: Path) -> None:
    """Link entries into a stage's output, from which `dvc pull` can refill another store."""
    write_json(folder / "format.json", {})
    for entry in entries:
        for path in entry.values():
            _link(path, folder / path.name)


def is_intact(path: Path) -> bool:
    """Whether a file of the store, or a link to one, still has the checksum in its name."""
    return file_digest(path) == path.name.split(".")[1]


def _link(source: Path, target: Path) -> None:
    with atomic(target) as partial:
        try:
            partial.hardlink_to(source)
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.EPERM, errno.ENOTSUP):
                raise
            shutil.copyfile(source, partial)
