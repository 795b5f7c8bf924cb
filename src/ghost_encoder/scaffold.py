"""Makes a new project from the same pipeline files as the checkout."""

import shutil
import subprocess
from pathlib import Path

from ghost_encoder.checkpoints import NO_FOLDER
from ghost_encoder.errors import GhostError
from ghost_encoder.fingerprint import PACKAGE
from ghost_encoder.params import PARAMS_FILE
from ghost_encoder.presets import preset, write_params

# A wheel carries these under the names that pyproject.toml gives them, which end in `.in` so that
# Git and DVC do not act on them there. An editable install finds them in the checkout.
PIPELINE_FILES = (
    ".dvc/.gitignore",
    ".dvc/config",
    ".dvcignore",
    ".gitignore",
    "demo",
    "dvc.yaml",
    "genius",
    "stages",
)
_PACKED = PACKAGE / "template"
_NOT_COPIED = shutil.ignore_patterns("__pycache__", _PACKED.name)


def create_project(folder: Path, preset_name: str) -> None:
    """The project gets its own copy of the library, so each commit records the code that ran."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GhostError(f"{folder} is not empty. Name a new folder, then move your files into it.")
    if not shutil.which("git"):
        raise GhostError("A project is a Git repository, and git is not installed. Install it.")
    for name in PIPELINE_FILES:
        source = _PACKED / f"{name}.in" if _PACKED.exists() else PACKAGE.parent.parent / name
        _copy(source, folder / name)
    _copy(PACKAGE, folder / "src" / PACKAGE.name)
    (folder / NO_FOLDER).mkdir(parents=True)
    (folder / NO_FOLDER / ".gitkeep").touch()
    write_params(folder / PARAMS_FILE, preset(preset_name))
    _commit_all(folder)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=_NOT_COPIED, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)


def _commit_all(folder: Path) -> None:
    """`dvc exp run` needs a first commit. It is the tool's, so it needs no Git identity."""
    identity = ["-c", "user.name=ghost init", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Start a study"]):
        done = subprocess.run(["git", *identity, *command], cwd=folder, capture_output=True)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise GhostError(f"The files are in {folder}, but `git {command[0]}` failed: {reason}")
