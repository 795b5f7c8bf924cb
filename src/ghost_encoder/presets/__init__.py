"""The presets: one commented `params.yaml`, and what the other studies change in it."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ghost_encoder.files import atomic
from ghost_encoder.params import read_yaml, validate_params

# Each preset is a set of changes to the one before it.
_CHAIN = ("demo", "paper", "lyrics")


def preset(name: str) -> Any:
    """A complete set of parameters, with comments."""
    files = [Path(__file__).with_name(f"{link}.yaml") for link in _CHAIN[: _CHAIN.index(name) + 1]]
    params, *changes = map(read_yaml, files)
    for change in changes:
        for path, value in _entries(change):
            _assign(params, path, value)
    return params


def switch_preset(file: Path, name: str) -> list[str]:
    """Move a parameter file to another preset, and name the user's edits that were kept."""
    params = read_yaml(file)
    old = dict(_entries(preset(validate_params(params, file).preset)))
    current, kept = dict(_entries(params)), []
    for path, value in _entries(preset(name)):
        if current.get(path, old[path]) == old[path]:
            _assign(params, path, value)
        elif current[path] != value:
            kept.append(".".join(path))
    write_params(file, params)
    return kept


def write_params(file: Path, params: Any) -> None:
    yaml = YAML()
    yaml.width = 120
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with atomic(file) as partial:
        yaml.dump(params, partial)


def _entries(params: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each parameter with its path. A model's hub and folder count as one."""
    for section, content in params.items():
        if isinstance(content, MutableMapping):
            yield from (((section, key), value) for key, value in content.items())
        else:
            yield (section,), content


def _assign(params: Any, path: tuple[str, ...], value: Any) -> None:
    section = params.setdefault(path[0], {}) if len(path) > 1 else params
    if path[-1] not in section or section[path[-1]] != value:
        section[path[-1]] = value
