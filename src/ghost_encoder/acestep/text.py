"""Qwen3-Embedding: the whole model reads the text prompt, its embedding table the lyrics."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoTokenizer, Qwen3Model

from ghost_encoder.acestep.prompts import END, MAX_LYRIC_TOKENS, MAX_TEXT_TOKENS
from ghost_encoder.errors import GhostError
from ghost_encoder.strict import load_pretrained


class TextEncoder:
    def __init__(self, folder: Path, *, device: str, dtype: torch.dtype) -> None:
        self.device = device
        self.tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="right")
        if self.tokenizer.convert_ids_to_tokens(self.tokenizer(END).input_ids) != [END, END]:
            raise GhostError(
                f"The tokenizer in {folder} does not append {END}, as ACE-Step's does. "
                "Use the tokenizer files of the official repository."
            )
        self.model = load_pretrained(Qwen3Model, folder, dtype=dtype).to(device)
        # Without chain-of-thought, every batch asks for the same single prompt.
        self._read = lru_cache(maxsize=1)(self._read_prompts)

    def read(self, prompts: Sequence[str]) -> list[Tensor]:
        """Each text prompt's hidden states, (tokens, width)."""
        states = self._read(tuple(dict.fromkeys(prompts)))
        return [states[prompt] for prompt in prompts]

    def embed(self, prompts: Sequence[str]) -> list[Tensor]:
        """Each lyric prompt's token embeddings, (tokens, width)."""
        rows = self.tokenizer(list(prompts), truncation=True, max_length=MAX_LYRIC_TOKENS).input_ids
        return [self.model.embed_tokens(torch.tensor(row, device=self.device)) for row in rows]

    def _read_prompts(self, prompts: tuple[str, ...]) -> dict[str, Tensor]:
        batch = self.tokenizer(
            list(prompts),
            padding=True,
            truncation=True,
            max_length=MAX_TEXT_TOKENS,
            return_tensors="pt",
        )
        # The model is causal, so padding on the right needs no mask.
        states = self.model(batch.input_ids.to(self.device), use_cache=False).last_hidden_state
        lengths = batch.attention_mask.sum(1).tolist()
        return {prompt: row[:n] for prompt, row, n in zip(prompts, states, lengths, strict=True)}
