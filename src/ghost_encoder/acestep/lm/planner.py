"""Planning a batch of songs: metadata under a grammar, then audio codes with guidance."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import linear
from transformers import PreTrainedTokenizerBase, Qwen3ForCausalLM

from ghost_encoder.acestep.lm.decoder import Decoder, Row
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
        max_caption = settings.max_caption_tokens
        grammar = Grammar(self._vocabulary, duration=duration, max_caption_tokens=max_caption)
        drafts = [Draft(grammar) for _ in lyrics]

        # One more row reads the unconditional prompt, once for all songs.
        openings = [self._prompts.opening(text) for text in lyrics]
        prompts = [*openings, self._prompts.unconditional]
        decoder = Decoder(self._model)
        decoder.reserve([Row(len(prompt) + max_caption + FIELD_TOKENS) for prompt in prompts])
        states = decoder.read(prompts)[:-1]
        self._write_metadata(decoder, states, grammar, drafts, generators, settings)
        plans = [draft.plan() for draft in drafts]
        if not settings.codes:
            return plans

        n_steps = CODES_PER_SECOND * duration
        continued = [
            _continued(row, opening, draft.tokens, self._prompts.thought(plan, duration), n_steps)
            for row, (opening, draft, plan) in enumerate(zip(openings, drafts, plans, strict=True))
        ]
        if settings.guidance != 1:
            *shared, last = self._prompts.unconditional
            continued += [(Row(1 + n_steps, len(plans), len(shared)), [last])] * len(plans)
        decoder.reserve([row for row, _ in continued])
        states = decoder.read([rest for _, rest in continued])
        codes = self._write_codes(decoder, states, n_steps, generators, settings)
        return [replace(plan, codes=tuple(row)) for plan, row in zip(plans, codes, strict=True)]

    def _write_metadata(
        self,
        decoder: Decoder,
        states: Tensor,
        grammar: Grammar,
        drafts: Sequence[Draft],
        generators: Sequence[torch.Generator],
        settings: CotSettings,
    ) -> None:
        """Finish every draft, going on from `states`."""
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
                return
            # A new set of rows needs a new CUDA graph, so finished songs leave in groups.
            if len(writing) <= len(rows) // 2:
                rows, tokens = [rows[index] for index in writing], tokens[writing]
                step = decoder.stepper(rows, taken=taken)
            states = step(tokens)
            taken += 1

    def _write_codes(
        self,
        decoder: Decoder,
        states: Tensor,
        n_steps: int,
        generators: Sequence[torch.Generator],
        settings: CotSettings,
    ) -> list[list[int]]:
        """Go on from `states`: a row for each song and then, with guidance, another for each."""
        n_songs, n_rows = len(generators), len(states)
        step = decoder.stepper(range(n_rows))
        codes: list[Tensor] = []
        for _ in range(n_steps):
            if codes:
                states = step(self._code_ids[codes[-1]].repeat(n_rows // n_songs))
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


def _continued(
    source: int, opening: list[int], written: list[int], thought: list[int], n_steps: int
) -> tuple[Row, list[int]]:
    """A song's row in phase 2 and what it must still read: `thought`, from where it differs."""
    pairs = zip(written[:-1], thought[:-1], strict=False)  # The last token written was never read.
    n_same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    rest = thought[n_same:]
    return Row(len(rest) + n_steps, source, len(opening) + n_same), rest


def _draw(
    logits: Tensor, generators: Sequence[torch.Generator | None], settings: CotSettings
) -> Tensor:
    return sample(logits, generators, temperature=settings.temperature, top_p=settings.top_p)
