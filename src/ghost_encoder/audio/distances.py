"""CLEWS distances between songs, each given as (shingles, width) vectors.

Two shingles are apart by their mean squared difference. A reduction turns all of two songs'
shingle distances into one:

- `bpwr-N`: take the closest pair, strike out both shingles, N times; average those taken.
- `best-N`: the mean of the N smallest. `min`, `max`, `mean`: of all.
- `meanmin`: the mean of each query shingle's minimum. `minmean`: the minimum of their means.
- A leading `s` averages the result with that for query and candidate swapped.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ghost_encoder.audio.inference import float32_precision

# Shingles on each side of one matrix product: it should stay in a CPU's cache, and fill a GPU.
_BLOCK_SHINGLES = {"cpu": 1536, "cuda": 12_288}


@torch.inference_mode()
def song_distances(
    queries: Sequence[np.ndarray],
    candidates: Sequence[np.ndarray],
    reduction: str = "bpwr-10",
    *,
    device: str = "cpu",
) -> np.ndarray:
    """The distance of every query to every candidate, shaped (queries, candidates).

    Songs with equally many shingles are taken together, so nothing is padded or masked.
    """
    size = _BLOCK_SHINGLES[torch.device(device).type]
    # Distances do not change, but lose fewer digits in |q|² + |c|² - 2 q·c.
    centre = np.mean([song.mean(axis=0) for song in candidates], axis=0)
    blocks = list(_blocks(candidates, centre, size, device))
    distances = np.empty((len(queries), len(candidates)), np.float32)
    with float32_precision(tf32=False):
        for rows, query, query_norms in _blocks(queries, centre, size, device):
            for columns, candidate, norms in blocks:
                squares = torch.addmm(norms, query, candidate.T, alpha=-2).add_(
                    query_norms[:, None]
                )
                pairs = squares.view(-1, len(rows), len(candidate) // len(columns), len(columns))
                reduced = reduce_shingles(pairs.transpose(0, 1), reduction)
                distances[np.ix_(rows, columns)] = reduced.cpu().numpy()
    return distances.clip(min=0) / len(centre)


def reduce_shingles(distances: torch.Tensor, reduction: str) -> torch.Tensor:
    """Reduce (queries, their shingles, candidates' shingles, candidates) over the middle axes.

    Candidates come last so that each minimum runs over whole vectors. `distances` is overwritten.
    """
    if reduction.startswith("s"):
        swapped = reduce_shingles(distances.transpose(1, 2).clone(), reduction[1:])
        return (reduce_shingles(distances, reduction[1:]) + swapped) / 2
    _, rows, columns, _ = distances.shape
    match reduction.split("-"):
        case ["bpwr", *count]:
            return _best_pairs(distances, min(rows, columns, *map(int, count)))
        case ["best", number]:
            smallest = distances.flatten(1, 2).topk(min(int(number), rows * columns), 1, False)
            return smallest.values.mean(dim=1)
        case ["min"]:
            return distances.amin(dim=(1, 2))
        case ["max"]:
            return distances.amax(dim=(1, 2))
        case ["mean"]:
            return distances.mean(dim=(1, 2))
        case ["meanmin"]:
            return distances.amin(dim=2).mean(dim=1)
        case ["minmean"]:
            return distances.mean(dim=2).amin(dim=1)
    raise ValueError(f"Unknown reduction: {reduction}")


def _best_pairs(distances: torch.Tensor, count: int) -> torch.Tensor:
    queries, rows, columns, candidates = distances.shape
    struck_rows = distances.new_zeros(queries, rows, candidates)
    total = distances.new_zeros(queries, 1, candidates)
    for _ in range(count):
        # Only this step reads every entry, and it tracks no index, which would be far slower.
        row_minima = distances.amin(dim=2).add_(struck_rows)
        smallest, row = row_minima.min(dim=1, keepdim=True)
        entries = distances.gather(1, row.unsqueeze(2).expand(-1, -1, columns, -1))
        column = entries.min(dim=2, keepdim=True).indices
        struck_rows.scatter_(1, row, torch.inf)
        distances.scatter_(2, column.expand(-1, rows, -1, -1), torch.inf)
        total += smallest
    return total.squeeze(1) / count


def _blocks(
    songs: Sequence[np.ndarray], centre: np.ndarray, size: int, device: str
) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
    """Yield positions of equally long songs, their shingles (song fastest) and squared norms."""
    by_length = defaultdict(list)
    for position, song in enumerate(songs):
        by_length[len(song)].append(position)
    for length, positions in by_length.items():
        step = max(size // length // 32, 1) * 32
        for start in range(0, len(positions), step):
            block = positions[start : start + step]
            stacked = np.stack([songs[position] for position in block], axis=1) - centre
            shingles = torch.from_numpy(stacked).flatten(0, 1).to(device)
            yield block, shingles, shingles.square().sum(dim=1)
