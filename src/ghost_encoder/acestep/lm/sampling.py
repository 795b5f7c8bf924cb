"""Top-p sampling in which each song has its own random numbers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def song_generator(seed: Sequence[int], device: torch.device) -> torch.Generator:
    """A generator that depends on every bit of `seed`; torch's CPU seeding reads only 32."""
    (state,) = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return torch.Generator(device).manual_seed(int(state))


def sample(
    logits: Tensor,
    generators: Sequence[torch.Generator | None],
    *,
    temperature: float,
    top_p: float,
) -> Tensor:
    """Draw one index from each row, without waiting for the device.

    Tokens race with exponential clocks. Rounding, which varies with the batch, then changes a draw
    only at a near tie for first place. Inverting the cumulative distribution would change it at
    a near tie with any of 64,000 boundaries.

    Args:
        logits: `[rows, tokens]`, with minus infinity for a forbidden token.
        generators: One for each row. A row with `None` takes its likeliest token.
        temperature: Divides the logits, before `top_p` applies.
        top_p: Keep the fewest likeliest tokens that hold this much probability, and their ties.
    """
    probabilities = (logits.float() / temperature).softmax(-1)
    if top_p < 1:
        probabilities.masked_fill_(probabilities < _least_kept(probabilities, top_p), 0)
    uniform = torch.full_like(probabilities, 0.5)
    for row, generator in zip(uniform, generators, strict=True):
        if generator is not None:
            row.uniform_(generator=generator)
    clocks = uniform.clamp_(min=1e-30).log_().neg_()
    return probabilities.div_(clocks).argmax(-1)


def _least_kept(probabilities: Tensor, top_p: float) -> Tensor:
    if probabilities.is_cpu:  # NumPy's vectorised sort is many times faster than torch's.
        ascending = torch.from_numpy(np.sort(probabilities.numpy()))
    else:
        ascending = probabilities.sort().values
    n_dropped = (ascending.cumsum(-1)[:, :-1] <= 1 - top_p).sum(-1, keepdim=True)
    return ascending.gather(-1, n_dropped)
