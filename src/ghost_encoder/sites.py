"""Sites on disk. A site is anything with one vector per song.

A folder holds `index.json` and a few blocks: `.npy` arrays shaped (sites, songs, width), or one
sparse `.npz` matrix of counts. No file holds lyrics, so a folder can be published.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ghost_encoder.checkpoints import ModelCard
from ghost_encoder.files import atomic, read_json, write_json

INDEX = "index.json"


@dataclass(frozen=True)
class Site:
    """A row of `features` for each id in `songs`. Sparse features are raw term counts."""

    name: str
    songs: list[str]
    features: np.ndarray | sparse.csr_array


class SiteWriter:
    """Collects blocks in a folder, which `finish` makes readable."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.models: dict[str, ModelCard] = {}
        self.skipped: dict[str, str] = {}
        self._blocks: list[dict[str, Any]] = []

    def add(self, name: str, songs: Sequence[str], features: np.ndarray | sparse.sparray) -> None:
        """Add one site, dense or sparse."""
        if not sparse.issparse(features):
            self.add_block(name, [name], songs, (row[None] for row in features))
            return
        with atomic(self._register(name, "npz", [name], songs)) as partial, partial.open("wb") as f:
            sparse.save_npz(f, sparse.csr_array(features))

    def add_block(
        self, block: str, names: Sequence[str], songs: Sequence[str], rows: Iterable[np.ndarray]
    ) -> None:
        """Add sites of one width from a (sites, width) array per song, in constant memory."""
        with atomic(self._register(block, "npy", names, songs)) as partial:
            array = None
            for position, (_, row) in enumerate(zip(songs, rows, strict=True)):
                if array is None:
                    shape = (len(names), len(songs), row.shape[1])
                    array = np.lib.format.open_memmap(partial, "w+", np.float32, shape)
                array[:, position] = row

    def finish(self) -> None:
        index = {"models": self.models, "skipped": self.skipped, "blocks": self._blocks}
        write_json(self.folder / INDEX, index)

    def _register(
        self, block: str, suffix: str, names: Sequence[str], songs: Sequence[str]
    ) -> Path:
        file = f"{block.replace('/', '-')}.{suffix}"
        self._blocks.append({"file": file, "sites": list(names), "songs": list(songs)})
        return self.folder / file


class Sites:
    """The sites of some folders, read one at a time.

    Attributes:
        models: The models that made them, by role.
        skipped: Why a site, or all sites under a prefix, is absent.
    """

    def __init__(self, *folders: Path) -> None:
        self.models: dict[str, ModelCard] = {}
        self.skipped: dict[str, str] = {}
        self._places: dict[str, tuple[Path, int, list[str]]] = {}
        for folder in folders:
            index = read_json(folder / INDEX)
            self.models.update(index["models"])
            self.skipped.update(index["skipped"])
            for block in index["blocks"]:
                for position, name in enumerate(block["sites"]):
                    self._places[name] = (folder / block["file"], position, block["songs"])

    @property
    def names(self) -> list[str]:
        return list(self._places)

    def songs(self, name: str) -> list[str]:
        """The ids of a site's songs, without reading its features."""
        return self._places[name][2]

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Site:
        path, position, songs = self._places[name]
        if path.suffix == ".npz":
            return Site(name, songs, sparse.csr_array(sparse.load_npz(path)))
        return Site(name, songs, np.array(np.load(path, mmap_mode="r")[position]))
