"""Refills the store from DVC's cache, so that pulled songs are not computed again."""

import json
from pathlib import Path

from ruamel.yaml import YAML

from ghost_encoder import layout
from ghost_encoder.store import Store


def refill_store(store: Store, stage: str) -> None:
    """Adopt the per-song files of the stage's last run, which DVC has removed from its outputs."""
    hashes = [
        output["md5"]
        for output in _locked_stages().get(stage, {}).get("outs", [])
        if layout.links_to_store(Path(output["path"]))
    ]
    if not hashes:
        return
    from dvc.repo import Repo

    with Repo() as repo:
        cached = repo.cache.local.oid_to_path
        for listing in filter(Path.exists, map(Path, map(cached, hashes))):
            entries = json.loads(listing.read_text(encoding="utf-8"))
            files = {entry["relpath"]: Path(cached(entry["md5"])) for entry in entries}
            store.adopt({name: path for name, path in files.items() if path.exists()})


def _locked_stages() -> dict[str, dict]:
    lock = Path("dvc.lock")
    return YAML(typ="safe").load(lock)["stages"] if lock.exists() else {}
