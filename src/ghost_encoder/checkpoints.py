"""Where a model's files come from, and how results name them."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self, TypedDict

from pydantic import field_validator, model_validator

from ghost_encoder.errors import GhostError, is_full_disk
from ghost_encoder.files import file_digest
from ghost_encoder.settings import Settings

# DVC has no optional dependency, so a parameter that names no folder names this empty one.
NO_FOLDER = Path("data/none")
# A file of this name marks a folder as a miniature. It labels results and changes nothing else.
MINIATURE_MARKER = "MINIATURE.txt"
MINIATURE_NOTICE = "Made with miniature models: these are not findings about ACE-Step."


class ModelCard(TypedDict):
    """What a result records about a model that made it."""

    name: str
    revision: str
    miniature: bool


class Checkpoint(Settings):
    """A model named by `hub` (`owner/name@commit`) or, when that is null, by `folder`."""

    hub: str | None = None
    folder: Path = NO_FOLDER

    @field_validator("hub")
    @classmethod
    def _pinned(cls, hub: str | None) -> str | None:
        if hub is not None and not re.fullmatch(r"[\w.-]+(/[\w.-]+)?@[0-9a-f]{40}", hub):
            raise ValueError("write owner/name@commit, with the commit's 40 hexadecimal digits")
        return hub

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.hub is not None and self.folder != NO_FOLDER:
            raise ValueError(f"names two models: set hub to null, or folder to {NO_FOLDER}")
        return self

    @property
    def is_named(self) -> bool:
        return self.hub is not None or self.folder != NO_FOLDER

    def locate(self, *patterns: str, download: bool = True) -> Path:
        """The local root of the model, holding at least one file for each glob pattern."""
        root = self.folder if self.hub is None else _snapshot(self.hub, patterns, download)
        for pattern in patterns:
            if not _matching(root, (pattern,)):
                raise GhostError(
                    f"{self.hub or self.folder} has no {pattern}. "
                    "Point this model in params.yaml at the official files."
                )
        return root

    def card(self, *patterns: str) -> ModelCard:
        """Name the model without downloading it.

        A folder's revision is a hash of the files that match, so it serves in store keys.
        """
        if self.hub is not None:
            name, revision = self.hub.split("@")
            return ModelCard(name=name, revision=revision, miniature=False)
        root = self.locate(*patterns)
        digests = "".join(_cached_digest(path) for path in _matching(root, patterns))
        return ModelCard(
            name=self.folder.as_posix(),
            revision=hashlib.sha256(digests.encode()).hexdigest()[:16],
            miniature=(root / MINIATURE_MARKER).exists(),
        )


def provenance(models: Mapping[str, ModelCard]) -> dict[str, object]:
    """The keys with which a metrics file says which models made it."""
    names = {role: f"{card['name']}@{card['revision']}" for role, card in sorted(models.items())}
    if any(card["miniature"] for card in models.values()):
        return {"notice": MINIATURE_NOTICE, "models": names}
    return {"models": names}


def _snapshot(hub: str, patterns: tuple[str, ...], download: bool) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download

    name, revision = hub.split("@")
    try:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=list(patterns),
                local_files_only=not download,
            )
        )
    except (OSError, HTTPError) as error:
        if is_full_disk(error):
            raise
        raise GhostError(
            f"Could not get {hub} from the Hugging Face Hub ({type(error).__name__}). "
            "Check the name and the connection, or download it and name its folder."
        ) from error


def _matching(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({path for pattern in patterns for path in root.glob(pattern) if path.is_file()})


def _cached_digest(path: Path) -> str:
    status = path.stat()
    return _digest_of_version(path.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _digest_of_version(path: Path, _size: int, _modified: int) -> str:
    return file_digest(path)
