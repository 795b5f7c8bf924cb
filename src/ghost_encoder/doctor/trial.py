"""Loads the models, sends one song through them, and estimates the run's time from it."""

import gc
import math
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from ghost_encoder.acestep.prompts import text_prompt
from ghost_encoder.acestep.request import Request
from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.doctor.finding import Finding
from ghost_encoder.doctor.inputs import Workload
from ghost_encoder.errors import GhostError
from ghost_encoder.execution.job import Job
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


def try_models(
    params: Params, workload: Workload, device: str, present: Collection[str]
) -> Iterator[Finding]:
    """Run each model whose key under `models` is in `present`."""
    models = params.models
    embed = EmbedJob(params.embed, models.clap, models.muq, models.muq_backbone)
    trials = []
    if {"clap", "muq", "muq_backbone"} <= set(present):
        trials.append(_listen("embedders", embed, device))
    if "clews" in present:
        trials.append(_listen("clews", ClewsJob(params.clews, models.clews), device))
    if "acestep" in present and ("lm" in present or "cot" not in params.generate.conditions):
        trials.append(_one_song(params, workload, device))
    else:
        yield Finding("note", "trial", "A song and a time estimate follow once ACE-Step is here.")
    for trial in trials:
        try:
            yield from trial
        except GhostError as error:
            yield Finding("problem", "trial", str(error))
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            yield Finding("problem", "trial", f"{cause} See docs/troubleshooting.md.")


def _listen(topic: str, job: Job, device: str) -> Iterator[Finding]:
    job.load(device)
    yield Finding("ok", topic, "Every tensor fits, and different sounds get different vectors.")


def _one_song(params: Params, workload: Workload, device: str) -> Iterator[Finding]:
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
    gc.collect()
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
