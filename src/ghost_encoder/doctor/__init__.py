"""`ghost doctor`: checks what the current parameters need, before hours are spent."""

from collections.abc import Iterator

from ghost_encoder.doctor import machine, models
from ghost_encoder.doctor.finding import Finding
from ghost_encoder.doctor.inputs import check_inputs
from ghost_encoder.errors import GhostError
from ghost_encoder.params import Params


def examine(params: Params, *, download: bool = False) -> Iterator[Finding]:
    inputs, workload = check_inputs(params)
    yield from inputs
    builds = machine.check_torch()
    yield builds
    if builds.level == "problem":
        return
    located = list(models.check_models(params, workload, download=download))
    yield from located
    try:
        device = params.runtime.resolve_device()
    except GhostError as error:
        yield Finding("problem", "device", str(error))
        return
    yield from machine.check_capacity(params, workload, device)
    from ghost_encoder.doctor.trial import try_models  # Needs the torch that was just checked.

    present = [finding.topic for finding in located if finding.level == "ok"]
    yield from try_models(params, workload, device, present)
