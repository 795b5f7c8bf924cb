"""Sends one song through the real jobs, and estimates the whole run's time from it."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from ghost_encoder.acestep.prompts import text_prompt
from ghost_encoder.acestep.request import Request
from ghost_encoder.doctor.finding import Finding
from ghost_encoder.doctor.inputs import Workload
from ghost_encoder.errors import GhostError
from ghost_encoder.files import atomic
from ghost_encoder.params import Params
from ghost_encoder.study.generating.encoding import Encoding
from ghost_encoder.study.generating.generation import Generation
from ghost_encoder.study.generating.planning import Planning

Result = TypeVar("Result")

SAMPLES = Path("data/doctor")
_VERSE = """[verse]
I left the porch light burning for the rain
And counted every carriage of the train

[chorus]
Sing it slow, sing it low
Tell the morning where to go
"""
# About as long as a song's lyrics.
_LYRICS = "\n".join([_VERSE] * 8)
_OFFICIAL_TEXT_TOKENS = 54
_SECONDS_ON_A_CPU = 10


def try_one_song(params: Params, workload: Workload, device: str) -> Iterator[Finding]:
    try:
        yield from _trial(params, workload, device)
    except GhostError as error:
        yield Finding("problem", "trial", str(error))


def _trial(params: Params, workload: Workload, device: str) -> Iterator[Finding]:
    encoding = Encoding(params.models.acestep, params.generate)
    encoders = encoding.load(device)
    text = "Every tensor fits, the silence latent is not zero, and lyrics end in two end tokens."
    yield Finding("ok", "strict load", text)
    tokens = len(encoders.text_encoder.read([text_prompt(None, 180)])[0])
    as_expected = tokens == _OFFICIAL_TEXT_TOKENS or encoding.card()["miniature"]
    text = f"The empty prompt has {tokens} tokens; ACE-Step's tokenizer gives 54."
    yield Finding("ok" if as_expected else "problem", "text prompt", text)
    activations, seconds = _timed(encoders.encode, [Request(_LYRICS)])
    encoding.encode(activations)
    del encoders
    # The untrained encoder always runs, and the trained one unless generation covers it.
    per_song = seconds * (1 if "nocot" in params.generate.conditions else 2)

    duration = _SECONDS_ON_A_CPU if device == "cpu" else params.generate.duration
    settings = params.generate.model_copy(update={"duration": duration})
    scale, plan = params.generate.duration / duration, None
    if "cot" in settings.conditions:
        planning = Planning.from_params(params.model_copy(update={"generate": settings}))
        plan, seconds = _timed(planning.compute, planning.load(device), [_LYRICS])
        # One song shows the time of a step, which a batch shares until arithmetic dominates.
        per_song += (
            seconds * scale / min(params.runtime.lm_batch_size, 8 if device == "cpu" else 24)
        )
        complete = len(plan.codes) == 5 * duration * params.cot.codes
        text = f"{len(plan.codes)} codes for {duration} s; {plan.caption!r}"
        yield Finding("ok" if complete else "problem", "plan", text)
    if settings.conditions:
        generation = Generation(params.models.acestep, settings)
        generator = generation.load(device)
        for condition in settings.conditions:
            request = Request(_LYRICS, plan if condition == "cot" else None)
            if device != "cpu":
                generator.generate([request])  # The first call compiles.
            song, seconds = _timed(generator.generate, [request])
            per_song += seconds * scale
            with atomic(SAMPLES / f"{condition}.flac") as partial:
                partial.write_bytes(generation.encode(song)["flac"])
            text = f"Listen to {SAMPLES / condition}.flac: real weights sing about a porch light."
            yield Finding("ok", condition, text)
    total = workload.songs * per_song
    estimate = f"{total / 3600:.1f} hours" if total > 5400 else f"{math.ceil(total / 60)} min"
    yield Finding("note", "time", f"Roughly {estimate} in ACE-Step, scaled from this one song.")


def _timed(work: Callable[..., list[Result]], *arguments: object) -> tuple[Result, float]:
    """The result for a batch of one song, and the seconds that it took."""
    start = perf_counter()
    return work(*arguments)[0], perf_counter() - start
