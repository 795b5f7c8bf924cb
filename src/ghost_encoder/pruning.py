"""`ghost prune`: frees the store of results that the workspace no longer uses."""

from pathlib import Path

from ghost_encoder import layout
from ghost_encoder.errors import GhostError
from ghost_encoder.params import read_yaml
from ghost_encoder.store import Store


def prune_store(*, force: bool) -> tuple[int, int]:
    """Delete each entry that no output links to. Returns the files' number and size in bytes."""
    outputs = [
        Path(output)
        for stage in read_yaml(Path("dvc.yaml"))["stages"].values()
        for output in stage.get("outs", [])
        if isinstance(output, str) and layout.links_to_store(Path(output))
    ]
    absent = [folder for folder in outputs if not folder.exists()]
    if absent and not force:
        raise GhostError(
            f"{absent[0]} is missing, so the store may hold the only copy of an unfinished run. "
            "Finish it with `dvc repro`, or add --force to discard that work."
        )
    return Store.of_project().prune(path.name for folder in outputs for path in folder.glob("*"))
