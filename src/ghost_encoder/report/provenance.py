"""What a reader needs to trace the results: the commit and the parameters."""

import io
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from ghost_encoder import layout
from ghost_encoder.params import Params

# A run changes these itself.
_OUTPUTS = ("dvc.lock", "data", layout.METRICS, layout.PLOTS)


def describe_commit(root: Path) -> str:
    """The checked-out commit, with a note if the code or the parameters differ from it."""
    commit = _git(root, "rev-parse", "--verify", "HEAD")
    if not commit:
        return "none: the project is not under Git, or has no commit yet"
    changes = _git(root, "status", "--porcelain", "--", ".", *(f":!{path}" for path in _OUTPUTS))
    return f"{commit}, with uncommitted changes" if changes else commit


def describe_params(params: Params) -> str:
    """The parameters as YAML, but for `runtime`, on which no result depends."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(params.model_dump(mode="json", exclude={"runtime"}), text)
    return text.getvalue()


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
