"""The language model in batches, against one song at a time through transformers' `generate`.

Run `python -m benchmarks.language_model`. The model has the real shapes and random weights, at
upstream's dtype for the device. A GPU gets songs of the study's size, and a CPU short ones.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer

from ghost_encoder.acestep.lm.grammar import FIELD_TOKENS, Draft, Grammar, text_vocabulary
from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.planner import CODES_PER_SECOND, Planner
from ghost_encoder.acestep.lm.prompts import SYSTEM, Prompts
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.demo.language_model import FULL_SIZE, write_language_model
from ghost_encoder.settings import Runtime

N_CODES = 64_000
STUDY_SONGS = 2000
# The tokenizer learns these, so that the fixed parts take about as few tokens as with Qwen's.
PROTOCOL_WORDS = (
    f"system\n{SYSTEM}user\n# Caption\n\n\n# Lyric\nNO USER INPUT\nassistant\n"
    "bpm:\ncaption:\nduration:\nkeyscale: major minor\nlanguage:\ntimesignature:\n"
)


@dataclass(frozen=True)
class Workload:
    batch_size: int
    lyric_tokens: int
    caption_tokens: int
    duration: int


@dataclass(frozen=True)
class Timing:
    plans: list[Plan]
    seconds: float


GPU_BATCHED = Workload(batch_size=64, lyric_tokens=600, caption_tokens=160, duration=180)
# A quarter of the metadata and of the codes. The shorter context can only favour the baseline.
GPU_ALONE = Workload(batch_size=1, lyric_tokens=600, caption_tokens=16, duration=45)
CPU_BATCHED = Workload(batch_size=32, lyric_tokens=30, caption_tokens=8, duration=10)
CPU_ALONE = replace(CPU_BATCHED, batch_size=1)


def upstream_dtype(device: str) -> torch.dtype:
    return torch.float32 if device == "cpu" else torch.bfloat16


def load_baseline(folder: Path, *, device: str, n_codes: int = N_CODES) -> Callable[..., Plan]:
    """The obvious script, as a function `(lyrics, seed, *, duration, settings) -> Plan`.

    It has the product's prompts and grammar, and leaves the rest to `generate`.
    """
    model, tokenizer = load_language_model(folder, device=device, dtype=upstream_dtype(device))
    prompts, vocabulary = Prompts(tokenizer), text_vocabulary(tokenizer)
    code_ids = prompts.code_ids(n_codes)
    code_of = {token: code for code, token in enumerate(code_ids)}
    only_codes = torch.full((model.config.vocab_size,), -torch.inf, device=device)
    only_codes[code_ids] = 0

    def generate(prompt: list[int], settings: CotSettings, **options: object) -> list[int]:
        ids = torch.tensor([prompt], device=device)
        sampling = {"temperature": settings.temperature, "top_p": settings.top_p, "top_k": 0}
        output = model.generate(
            ids, attention_mask=torch.ones_like(ids), do_sample=True, **sampling, **options
        )
        return output[0, len(prompt) :].tolist()

    def plan_song(lyrics: str, seed: int, *, duration: int, settings: CotSettings) -> Plan:
        torch.manual_seed(seed)
        max_caption = settings.max_caption_tokens
        grammar = Grammar(vocabulary, duration=duration, max_caption_tokens=max_caption)
        draft = Draft(grammar)

        def constrain(_ids: Tensor, scores: Tensor) -> Tensor:
            allowed = grammar.allowed([draft], scores.device)
            allowed = torch.nn.functional.pad(allowed, (0, scores.shape[1] - allowed.shape[1]))
            return scores.masked_fill(~allowed, -torch.inf)

        def finished(ids: Tensor, _scores: Tensor) -> Tensor:
            draft.append(int(ids[0, -1]))
            return torch.tensor([draft.finished], device=device)

        opening = prompts.opening(lyrics)
        generate(
            opening,
            settings,
            max_new_tokens=max_caption + FIELD_TOKENS,
            logits_processor=[constrain],
            stopping_criteria=[finished],
        )
        plan = draft.plan()
        if not settings.codes:
            return plan
        tokens = generate(
            opening + prompts.thought(plan, duration),
            settings,
            max_new_tokens=CODES_PER_SECOND * duration,
            guidance_scale=settings.guidance,
            negative_prompt_ids=torch.tensor([prompts.unconditional], device=device),
            logits_processor=[lambda _ids, scores: scores + only_codes],
        )
        return replace(plan, codes=tuple(code_of[token] for token in tokens))

    return plan_song


def made_up_lyrics(n_songs: int, n_tokens: int) -> list[str]:
    """Songs of half to one and a half times `n_tokens` words, each word one token."""
    generator = np.random.default_rng(0)
    words = [c + v + end for c in "bdfgklmnprst" for v in "aeiou" for end in "lmnrs"]
    # The first song, which the baseline plans, is of average length.
    lengths = n_tokens * (0.5 + (0.5 + np.arange(n_songs) / n_songs) % 1)
    return [" ".join(generator.choice(words, round(length))) for length in lengths]


def time_plans(plan: Callable[..., list[Plan]], workload: Workload, device: str) -> Timing:
    if device != "cpu":  # The first call loads kernels.
        plan(["la"], [0], duration=1, settings=CotSettings(max_caption_tokens=1))
    lyrics = made_up_lyrics(workload.batch_size, workload.lyric_tokens)
    settings = CotSettings(max_caption_tokens=workload.caption_tokens)
    start = time.perf_counter()
    plans = plan(lyrics, range(len(lyrics)), duration=workload.duration, settings=settings)
    return Timing(plans, time.perf_counter() - start)


def time_baseline(folder: Path, workload: Workload, device: str) -> Timing:
    plan_song = load_baseline(folder, device=device)

    def plan(lyrics: list[str], seeds: range, **options: object) -> list[Plan]:
        return [plan_song(*song, **options) for song in zip(lyrics, seeds, strict=True)]

    return time_plans(plan, workload, device)


def time_product(folder: Path, workload: Workload, device: str) -> Timing:
    planner = Planner.load(folder, device=device, dtype=upstream_dtype(device))
    return time_plans(planner.plan, workload, device)


def compare(folder: Path, device: str, batch_size: int | None) -> None:
    alone, batched = (CPU_ALONE, CPU_BATCHED) if device == "cpu" else (GPU_ALONE, GPU_BATCHED)
    batched = replace(batched, batch_size=batch_size or batched.batch_size)
    runs = {"transformers `generate`": (time_baseline, alone), "ghost": (time_product, batched)}
    prompts = Prompts(AutoTokenizer.from_pretrained(folder))

    print(
        "| Method | Batch | Lyric tokens | Metadata tokens | Codes | Seconds | Tokens/s | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    rates = []
    for name, (run, workload) in runs.items():
        timing = run(folder, workload, device)
        metadata = np.mean([len(prompts.thought(plan, workload.duration)) for plan in timing.plans])
        codes = np.mean([len(plan.codes) for plan in timing.plans])
        rates.append(workload.batch_size * (metadata + codes) / timing.seconds)
        print(
            f"| {name} | {workload.batch_size} | {workload.lyric_tokens} | {metadata:.0f} "
            f"| {codes:.0f} | {timing.seconds:.1f} | {rates[-1]:,.1f} "
            f"| {rates[-1] / rates[0]:.1f}× |",
            flush=True,
        )
    if device != "cpu":
        minutes = STUDY_SONGS / batched.batch_size * timing.seconds / 60
        print(
            f"\n{torch.cuda.get_device_name(device)}: {STUDY_SONGS:,} songs would take "
            f"{minutes:.1f} minutes, in {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch-size", type=int)
    arguments = parser.parse_args()
    # cuDNN plans attention anew for every length, which would slow the baseline unfairly.
    torch.backends.cuda.enable_cudnn_sdp(False)
    with tempfile.TemporaryDirectory() as name:
        texts = [*made_up_lyrics(8, 600), PROTOCOL_WORDS]
        write_language_model(Path(name), texts, seed=0, config_overrides=FULL_SIZE, n_codes=N_CODES)
        compare(Path(name), Runtime(device=arguments.device).resolve_device(), arguments.batch_size)


if __name__ == "__main__":
    main()
