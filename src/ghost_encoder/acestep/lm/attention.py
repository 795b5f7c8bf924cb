"""Causal attention for rows of unequal length, packed end to end with no padding."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Takes queries `[tokens, heads, width]`, and keys and values `[slots, key heads, width]`.
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Packing:
    """Where each row's queries and keys lie. Its queries belong to its last keys.

    Attributes:
        query_starts: int32 `[rows + 1]`, ending with the number of queries.
        key_starts: int32 `[rows + 1]`, ending with the number of slots.
        key_counts: int32 `[rows]`, the slots in use from each start.
        max_queries: No row has more queries.
        max_keys: No row has more keys.
    """

    query_starts: Tensor
    key_starts: Tensor
    key_counts: Tensor
    max_queries: int
    max_keys: int


def has_flash(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether torch's FlashAttention runs here."""
    return (
        device.type == "cuda"
        and dtype != torch.float32
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


def flash(packing: Packing) -> Attend:
    """All rows in one kernel that reads the lengths on the device, so a graph can replay it."""

    def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        # `torch.nn.attention.varlen` wraps this operator, but has no `seqused_k` in torch 2.11.
        return torch.ops.aten._flash_attention_forward(
            queries,
            keys,
            values,
            packing.query_starts,
            packing.key_starts,
            packing.max_queries,
            packing.max_keys,
            dropout_p=0.0,
            is_causal=packing.max_queries > 1,
            return_debug_mask=False,
            seqused_k=packing.key_counts,
        )[0]

    return attend


def row_by_row(packing: Packing) -> Attend:
    """One call for each row, on any device."""
    sizes = packing.query_starts.diff().tolist()
    starts, counts = packing.key_starts[:-1].tolist(), packing.key_counts.tolist()
    spans = [slice(start, start + count) for start, count in zip(starts, counts, strict=True)]

    def attend_once(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values = _by_head(keys), _by_head(values)
        # Heads that share a key head pose as its queries, so each key is read once.
        grouped = queries.unflatten(1, (keys.shape[1], -1))
        rows = [
            scaled_dot_product_attention(row, keys[:, :, span], values[:, :, span])
            for row, span in zip(grouped.split(1), spans, strict=True)
        ]
        return torch.cat(rows).flatten(1, 2)

    def attend_many(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        rows = []
        for row, span, count in zip(queries.split(sizes), spans, counts, strict=True):
            visible = row.new_ones(len(row), count, dtype=torch.bool).tril(count - len(row))
            mixed = scaled_dot_product_attention(
                _by_head(row),
                _by_head(keys[span]),
                _by_head(values[span]),
                visible,
                enable_gqa=True,
            )
            rows.append(mixed[0].transpose(0, 1))
        return torch.cat(rows)

    return attend_once if packing.max_queries == 1 else attend_many


def _by_head(vectors: Tensor) -> Tensor:
    return vectors.transpose(0, 1)[None]
