"""Planning a batch of songs: metadata under a grammar, then audio codes with guidance."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import linear
from transformers import PreTrainedTokenizerBase, Qwen3ForCausalLM

from ghost_encoder.acestep.lm.decoder import Decoder
from ghost_encoder.acestep.lm.grammar import FIELD_TOKENS, Draft, Grammar, text_vocabulary
from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.prompts import Prompts
from ghost_encoder.acestep.lm.sampling import sample, song_generator
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.errors import GhostError

CODES_PER_SECOND = 5


class Planner:
    """ACE-Step's language model. It keeps no state between calls, so it survives any error."""

    def __init__(
        self, model: Qwen3ForCausalLM, tokenizer: PreTrainedTokenizerBase, *, n_codes: int = 64000
    ) -> None:
        self._model = model.model
        self._device = model.device
        self._prompts = Prompts(tokenizer)
        self._vocabulary = text_vocabulary(tokenizer)
        self._code_ids = torch.tensor(self._prompts.code_ids(n_codes), device=self._device)
        # Each phase scores only the tokens that it can write. Added tokens follow the text's.
        head = model.lm_head.weight.detach()
        self._text_head = head[: tokenizer.vocab_size]
        self._code_head = head[self._code_ids]

    @classmethod
    def load(cls, folder: Path, *, device: str, dtype: torch.dtype, n_codes: int = 64000) -> Self:
        """Open the official files in `folder`, for a DiT that knows `n_codes` audio codes."""
        return cls(*load_language_model(folder, device=device, dtype=dtype), n_codes=n_codes)

    @torch.inference_mode()
    def plan(
        self, lyrics: Sequence[str], seeds: Sequence[int], *, duration: int, settings: CotSettings
    ) -> list[Plan]:
        """Plan all the songs as one batch.

        Args:
            lyrics: Each song's text. Only its first `prompts.MAX_LYRIC_TOKENS` tokens are read.
            seeds: One for each song. It and `settings.seed` fix that song's random numbers.
            duration: The length of every song, in seconds.
            settings: How to sample, and whether to write codes.

        Raises:
            torch.OutOfMemoryError: The batch is too large. A smaller one can follow.
        """
        if len(lyrics) != len(seeds):
            raise ValueError(f"{len(lyrics)} songs need as many seeds, not {len(seeds)}")
        if not lyrics:
            return []
        generators = [song_generator((settings.seed, seed), self._device) for seed in seeds]
        decoder = Decoder(self._model)
        plans = self._write_metadata(decoder, lyrics, generators, duration, settings)
        if not settings.codes:
            return plans
        codes = self._write_codes(decoder, plans, generators, duration, settings)
        return [replace(plan, codes=tuple(row)) for plan, row in zip(plans, codes, strict=True)]

    def _write_metadata(
        self,
        decoder: Decoder,
        lyrics: Sequence[str],
        generators: Sequence[torch.Generator],
        duration: int,
        settings: CotSettings,
    ) -> list[Plan]:
        max_caption = settings.max_caption_tokens
        grammar = Grammar(self._vocabulary, duration=duration, max_caption_tokens=max_caption)
        drafts = [Draft(grammar) for _ in lyrics]
        openings = [self._prompts.opening(text) for text in lyrics]
        decoder.reserve([len(opening) + max_caption + FIELD_TOKENS for opening in openings])
        states = decoder.read(openings)

        rows = list(range(len(drafts)))
        step, taken = decoder.stepper(rows), 0
        while True:
            logits = linear(states, self._text_head)
            allowed = grammar.allowed([drafts[row] for row in rows], self._device)
            logits.masked_fill_(~allowed[:, : logits.shape[1]], -torch.inf)
            # A finished song draws nothing, or its codes would depend on how long others take.
            sources = [
                None if drafts[row].finished or drafts[row].greedy else generators[row]
                for row in rows
            ]
            tokens = _draw(logits, sources, settings)
            for row, token in zip(rows, tokens.tolist(), strict=True):
                if not drafts[row].finished:
                    drafts[row].append(token)

            writing = [index for index, row in enumerate(rows) if not drafts[row].finished]
            if not writing:
                return [draft.plan() for draft in drafts]
            # A new set of rows needs a new CUDA graph, so finished songs leave in groups.
            if len(writing) <= len(rows) // 2:
                rows, tokens = [rows[index] for index in writing], tokens[writing]
                step = decoder.stepper(rows, taken=taken)
            states = step(tokens)
            taken += 1

    def _write_codes(
        self,
        decoder: Decoder,
        plans: Sequence[Plan],
        generators: Sequence[torch.Generator],
        duration: int,
        settings: CotSettings,
    ) -> list[list[int]]:
        n_songs, n_steps = len(plans), CODES_PER_SECOND * duration
        # The first rows go on from their openings. Guidance adds a short new row for each song.
        prompts = [self._prompts.thought(plan, duration) for plan in plans]
        if settings.guidance != 1:
            prompts += [self._prompts.unconditional] * n_songs
        decoder.reserve([len(prompt) + n_steps for prompt in prompts])
        states = decoder.read(prompts)
        step = decoder.stepper(range(len(prompts)))

        codes: list[Tensor] = []
        for _ in range(n_steps):
            if codes:
                states = step(self._code_ids[codes[-1]].repeat(len(prompts) // n_songs))
            # The head is linear, so guiding the states guides the logits at half the cost.
            guided = torch.lerp(states[-n_songs:], states[:n_songs], settings.guidance)
            codes.append(_draw(linear(guided, self._code_head), generators, settings))
        # A non-finite key or value spoils every later state, so one check at the end finds it.
        if not states.isfinite().all():
            raise GhostError(
                "The language model's states are not finite. "
                "Check its files, and run it in bfloat16 or float32."
            )
        return torch.stack(codes, dim=1).tolist()


def _draw(
    logits: Tensor, generators: Sequence[torch.Generator | None], settings: CotSettings
) -> Tensor:
    return sample(logits, generators, temperature=settings.temperature, top_p=settings.top_p)
