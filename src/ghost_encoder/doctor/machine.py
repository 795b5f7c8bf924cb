"""Checks the installed torch, the device, the memory and the disk."""

import shutil
from collections.abc import Iterator
from importlib import import_module, util

import psutil

from ghost_encoder.doctor.finding import Finding
from ghost_encoder.doctor.inputs import Workload, is_built_by_the_run
from ghost_encoder.params import Params
from ghost_encoder.store import Store

_GB = 1e9
# Sizes of the official models. The miniatures need far less.
_ENCODER_PARAMETERS, _GENERATOR_PARAMETERS = 1.25e9, 3.2e9
_FLAC_BYTES_PER_SECOND = 25e6 / 180
# A song's activations lie in the store and in the packed matrices.
_GENERATED_BYTES, _ENCODED_BYTES = 2 * 2.3e6, 2 * 0.3e6
_WORKING_MEMORY = 3 * _GB


def check_torch() -> Finding:
    """muq imports torchvision and torchaudio, which fail beside a torch of another build."""
    try:
        versions = [
            f"{name} {import_module(name).__version__}"
            for name in ("torch", "torchvision", "torchaudio")
        ]
    except (ImportError, OSError, RuntimeError) as error:
        text = (
            f"{str(error).splitlines()[0]}. Install torch, torchvision and torchaudio with one "
            "command from one index: a CPU-only torch fails beside the others' default builds."
        )
        return Finding("problem", "torch", text)
    return Finding("ok", "torch", ", ".join(versions) + ".")


def check_capacity(params: Params, workload: Workload, device: str) -> Iterator[Finding]:
    import torch

    settings = params.generate
    if params.runtime.executor == "ray" and not util.find_spec("ray"):
        yield Finding("problem", "executor", 'Ray is not installed. Run `pip install "ray>=2.50"`.')
    if device == "cpu":
        yield Finding("ok", "device", f"CPU, {torch.get_num_threads()} threads.")
        memory = psutil.virtual_memory().available
    else:
        name, memory = torch.cuda.get_device_name(device), torch.cuda.mem_get_info(device)[0]
        if settings.dtype == "bfloat16" and torch.cuda.get_device_capability(device) < (8, 0):
            text = f"{name} has no bfloat16. Set generate.dtype to float32."
            yield Finding("problem", "device", text)
        else:
            yield Finding("ok", "device", f"{name}.")
    if is_built_by_the_run(params.models.acestep.folder, params):
        return
    parameters = _GENERATOR_PARAMETERS if settings.conditions else _ENCODER_PARAMETERS
    weights = parameters * getattr(torch, settings.dtype).itemsize
    yield _compare("memory", weights + _WORKING_MEMORY, memory, "Free some, or use bfloat16.")

    per_song = len(settings.conditions) * (
        _GENERATED_BYTES + settings.duration * _FLAC_BYTES_PER_SECOND
    )
    # The intervention generates as much as two more conditions.
    if params.intervene.enabled and settings.conditions:
        per_song *= 1 + 2 / len(settings.conditions)
    needed = workload.songs * (per_song or _ENCODED_BYTES)
    free = shutil.disk_usage(".").free
    disk = _compare("disk", needed, free, "Free some, or move the project to a larger disk.")
    stored = sum(path.stat().st_size for path in Store.of_project().folder.glob("*"))
    if free < needed <= free + stored:
        text = f"{disk.text} It is enough only if the {stored / _GB:.1f} GB stored are this run's."
        disk = Finding("note", "disk", text)
    yield disk


def _compare(topic: str, needed: float, available: float, remedy: str) -> Finding:
    text = f"About {needed / _GB:.1f} GB needed at full size, {available / _GB:.1f} GB available."
    if needed > available:
        return Finding("problem", topic, f"{text} {remedy}")
    return Finding("ok", topic, text)
