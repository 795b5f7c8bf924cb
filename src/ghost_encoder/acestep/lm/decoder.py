"""Qwen3's forward pass over many rows of unequal length, with a cache that is written in place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain

import torch
from torch import Tensor
from torch.nn.functional import rms_norm
from transformers import Qwen3Model
from transformers.models.qwen3.modeling_qwen3 import Qwen3RMSNorm

from ghost_encoder.acestep.lm.attention import Packing, flash, has_flash, row_by_row

# Prompts are read this many at a time, which bounds the memory that activations take.
_PROMPTS_AT_ONCE = 8

# Takes one token for each row, `[rows]`, and gives the states `[rows, hidden]` that follow.
Step = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Row:
    """Starts as the first `kept` tokens of the old row `source`, with `room` for more."""

    room: int
    source: int = 0
    kept: int = 0


class Decoder:
    """One batch's keys and values, and the passes that extend them.

    Each row owns a run of slots in one tensor for each layer. Nothing is padded, so a row costs
    only its own length. The model holds no state: after an error, drop the decoder.
    """

    def __init__(self, model: Qwen3Model) -> None:
        self._model = model
        self._device = model.device
        self._flash = has_flash(model.device, model.dtype)
        shape = (2, 0, model.config.num_key_value_heads, model.config.head_dim)
        self._cache = [model.norm.weight.new_empty(shape) for _ in model.layers]
        self._starts = [0]
        self._lengths: list[int] = []

    def reserve(self, rows: Sequence[Row]) -> None:
        """Replace all rows."""
        kept = [slot for row in rows for slot in self._slots(row.source, 0, row.kept)]
        self._lengths = [row.kept for row in rows]
        self._starts = [0, *accumulate(row.kept + row.room for row in rows)]
        moved = [slot for row, n in enumerate(self._lengths) for slot in self._slots(row, 0, n)]
        source, target = self._tensor(kept), self._tensor(moved)
        for layer in range(len(self._cache)):  # One at a time, so that both caches never coexist.
            old = self._cache[layer]
            self._cache[layer] = old.new_zeros(2, self._starts[-1], *old.shape[2:])
            self._cache[layer][:, target] = old[:, source]

    def read(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        """Append one prompt to each row, and give the states `[rows, hidden]` that follow."""
        groups = range(0, len(prompts), _PROMPTS_AT_ONCE)
        return torch.cat([self._read(row, prompts[row : row + _PROMPTS_AT_ONCE]) for row in groups])

    def stepper(self, rows: Sequence[int], *, taken: int = 0) -> Step:
        """A function that appends one token to each of `rows`, which have `taken` steps already.

        The states that it returns are valid until its next call.
        """
        positions = self._tensor([self._lengths[row] + taken for row in rows])
        query_starts, key_starts = self._tensor(range(len(rows) + 1)).int(), self._key_starts(rows)
        max_keys = max(self._starts[row + 1] - self._starts[row] for row in rows)

        def step(tokens: Tensor) -> Tensor:
            packing = Packing(query_starts, key_starts, positions.int() + 1, 1, max_keys)
            states = self._forward(tokens, positions, key_starts[:-1] + positions, packing)
            positions.add_(1)
            return states

        return _Replayed(step) if self._flash else step

    def _read(self, first_row: int, prompts: Sequence[Sequence[int]]) -> Tensor:
        rows = range(first_row, first_row + len(prompts))
        sizes = [len(prompt) for prompt in prompts]
        positions: list[int] = []
        slots: list[int] = []
        for row, size in zip(rows, sizes, strict=True):
            start = self._lengths[row]
            positions += range(start, start + size)
            slots += self._slots(row, start, start + size)
            self._lengths[row] += size
        lengths = [self._lengths[row] for row in rows]
        packing = Packing(
            query_starts=self._tensor([0, *accumulate(sizes)]).int(),
            key_starts=self._key_starts(rows),
            key_counts=self._tensor(lengths).int(),
            max_queries=max(sizes),
            max_keys=max(lengths),
        )
        tokens = self._tensor(list(chain.from_iterable(prompts)))
        states = self._forward(tokens, self._tensor(positions), self._tensor(slots), packing)
        return states[packing.query_starts[1:] - 1]

    def _forward(
        self, tokens: Tensor, positions: Tensor, slots: Tensor, packing: Packing
    ) -> Tensor:
        """The final states `[tokens, hidden]`. Keys and values go to `slots`."""
        model = self._model
        attend = (flash if self._flash else row_by_row)(packing)
        states = model.embed_tokens(tokens)
        cos, sin = (part[0, :, None] for part in model.rotary_emb(states, positions[None]))
        half = model.config.head_dim // 2
        sin[..., :half].neg_()

        def heads(projected: Tensor) -> Tensor:
            return projected.unflatten(-1, (-1, 2 * half))

        def rotated(vectors: Tensor) -> Tensor:
            return torch.addcmul(vectors * cos, vectors.roll(half, -1), sin)

        for layer, (keys, values) in zip(model.layers, self._cache, strict=True):
            block = layer.self_attn
            inputs = _normed(layer.input_layernorm, states)
            queries = rotated(_normed(block.q_norm, heads(block.q_proj(inputs))))
            keys.index_copy_(0, slots, rotated(_normed(block.k_norm, heads(block.k_proj(inputs)))))
            values.index_copy_(0, slots, heads(block.v_proj(inputs)))
            states += block.o_proj(attend(queries, keys, values).flatten(1))
            states += layer.mlp(_normed(layer.post_attention_layernorm, states))
        return _normed(model.norm, states)

    def _slots(self, row: int, start: int, stop: int) -> range:
        return range(self._starts[row] + start, self._starts[row] + stop)

    def _key_starts(self, rows: Sequence[int]) -> Tensor:
        return self._tensor([*(self._starts[row] for row in rows), self._starts[-1]]).int()

    def _tensor(self, numbers: Sequence[int]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64, device=self._device)


def _normed(norm: Qwen3RMSNorm, states: Tensor) -> Tensor:
    """What `Qwen3RMSNorm` computes, in one kernel instead of eight."""
    return rms_norm(states, states.shape[-1:], norm.weight, norm.variance_epsilon)


class _Replayed:
    """A step as a CUDA graph, since launching its kernels takes longer than running them."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._graph = torch.cuda.CUDAGraph()
        self._tokens: Tensor | None = None

    def __call__(self, tokens: Tensor) -> Tensor:
        with torch.cuda.device(tokens.device):
            if self._tokens is not None:
                self._tokens.copy_(tokens)
                self._graph.replay()
                return self._states
            states = self._step(tokens)  # Also loads the kernels, which a capture cannot do.
            self._tokens = tokens.clone()
            stream = _capture_stream(tokens.device)
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._states: Tensor = self._step(self._tokens)
            return states


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    """One for each device, because cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)
