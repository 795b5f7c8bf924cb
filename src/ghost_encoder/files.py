"""Stored files: written atomically, and marked with a format version."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from ghost_encoder.errors import GhostError

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write an object, with the format version as its first key."""
    write_text(path, _as_json({"format": FORMAT_VERSION, **content}, indent=2) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    content = json.loads(_existing(path).read_text(encoding="utf-8"))
    _check_version(path, content.pop("format", None))
    return content


def write_records(path: Path, table: "pd.DataFrame") -> None:
    """Write a table as JSON that DVC can plot and Git can compare: one record a line."""
    records = json.loads(table.to_json(orient="records", double_precision=6))
    rows = ",\n".join(_as_json(record) for record in records)
    write_text(path, f'{{"format": {FORMAT_VERSION}, "records": [\n{rows}\n]}}\n')


def read_records(path: Path) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(read_json(path)["records"])


def write_table(path: Path, table: "pd.DataFrame") -> None:
    """Write a table as Parquet."""
    versioned = table.copy(deep=False)
    versioned.attrs = {"format": FORMAT_VERSION}
    with atomic(path) as partial:
        versioned.to_parquet(partial, index=False)


def read_table(path: Path) -> "pd.DataFrame":
    import pandas as pd

    table = pd.read_parquet(_existing(path))
    _check_version(path, table.attrs.pop("format", None))
    return table


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Export a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    as_text = table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    write_text(path, as_text.to_csv(index=False, lineterminator="\n"))


def file_digest(path: Path) -> str:
    """A fast 64-bit hash of a file's content, in hexadecimal."""
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def project_root() -> Path:
    """The real project, even while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT") or Path.cwd())


def _as_json(content: Any, indent: int | None = None) -> str:
    return json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise GhostError(f"{path} is missing. Run `dvc repro` to make it, or `dvc pull` to get it.")
    return path


def _check_version(path: Path, version: object) -> None:
    if version != FORMAT_VERSION:
        raise GhostError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade ghost-in-the-encoder, or rebuild the file with `dvc repro --force`."
        )
