"""The language model in batches, against one song at a time through transformers' `generate`.

Run `python -m benchmarks.language_model`. The model has the real shapes and random weights, at
upstream's dtype for the device. A GPU gets the study's songs, and a CPU a tenth of each.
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

from ghost_encoder.acestep.lm.grammar import FIELD_TOKENS, Draft, Grammar, text_vocabulary
from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.planner import CODES_PER_SECOND, Planner
from ghost_encoder.acestep.lm.prompts import Prompts
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.demo.language_model import FULL_SIZE, write_language_model
from ghost_encoder.settings import Runtime

N_CODES = 64_000
STUDY_SONGS = 2000


@dataclass(frozen=True)
class Workload:
    lyric_tokens: int
    caption_tokens: int
    duration: int
    batch_sizes: tuple[int, ...]


STUDY = Workload(lyric_tokens=600, caption_tokens=160, duration=180, batch_sizes=(64,))
TENTH = Workload(lyric_tokens=60, caption_tokens=16, duration=18, batch_sizes=(8,))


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


def compare(folder: Path, device: str, workload: Workload) -> None:
    settings = CotSettings(max_caption_tokens=workload.caption_tokens)
    warm_up = CotSettings(max_caption_tokens=1)
    duration = workload.duration
    on_gpu = device != "cpu"

    model, tokenizer = load_language_model(folder, device=device, dtype=upstream_dtype(device))
    planner, prompts = Planner(model, tokenizer), Prompts(tokenizer)
    plan_song = load_baseline(folder, device=device)

    def baseline(lyrics: list[str], **options: object) -> list[Plan]:
        return [plan_song(text, seed, **options) for seed, text in enumerate(lyrics)]

    def product(lyrics: list[str], **options: object) -> list[Plan]:
        return planner.plan(lyrics, range(len(lyrics)), **options)

    runs = [("transformers `generate`", baseline, 1)]
    runs += [("ghost", product, size) for size in workload.batch_sizes]
    print(f"| Method | Batch | Tokens a song | Tokens/s | Speed-up | {STUDY_SONGS:,} such songs |")
    print("|---|--:|--:|--:|--:|--:|")
    rates = []
    for name, run, size in runs:
        if on_gpu:  # The first call loads kernels.
            run(["la"], duration=1, settings=warm_up)
        lyrics = made_up_lyrics(size, workload.lyric_tokens)
        start = time.perf_counter()
        plans = run(lyrics, duration=duration, settings=settings)
        seconds = time.perf_counter() - start
        tokens = sum(len(prompts.thought(plan, duration)) + len(plan.codes) for plan in plans)
        rates.append(tokens / seconds)
        print(
            f"| {name} | {size} | {tokens / size:.0f} | {rates[-1]:,.1f} "
            f"| {rates[-1] / rates[0]:.1f}× | {STUDY_SONGS * seconds / size / 60:,.1f} min |",
            flush=True,
        )
    if on_gpu:
        peak = torch.cuda.max_memory_allocated(device) / 1e9
        print(f"\n{torch.cuda.get_device_name(device)}; peak {peak:.1f} GB with both models.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch-sizes", type=int, nargs="+")
    arguments = parser.parse_args()
    device = Runtime(device=arguments.device).resolve_device()
    workload = TENTH if device == "cpu" else STUDY
    workload = replace(workload, batch_sizes=tuple(arguments.batch_sizes or workload.batch_sizes))
    # cuDNN plans attention anew for every length, which would slow the baseline unfairly.
    torch.backends.cuda.enable_cudnn_sdp(False)
    with tempfile.TemporaryDirectory() as name:
        texts = made_up_lyrics(8, 600)
        write_language_model(Path(name), texts, seed=0, config_overrides=FULL_SIZE, n_codes=N_CODES)
        compare(Path(name), device, workload)


if __name__ == "__main__":
    main()
