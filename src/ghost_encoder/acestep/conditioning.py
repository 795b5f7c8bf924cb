"""ACE-Step's condition encoder, with its streams and the DiT's keys and values pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ghost_encoder.acestep.hooks import Hooks, pool
from ghost_encoder.acestep.request import Edit
from ghost_encoder.acestep.weights import TurboWeights
from ghost_encoder.errors import GhostError

TIMBRE_FRAMES = 750


@dataclass(frozen=True)
class Conditioning:
    """What the DiT attends to.

    Attributes:
        sequence: (songs, tokens, width): lyrics, timbre, text, then padding.
        mask: (songs, tokens), false on padding.
        activations: Float32 means by family of sites, each (songs, [layers,] width), and the
            number of `lyric_tokens`.
    """

    sequence: Tensor
    mask: Tensor
    activations: dict[str, Tensor]


def pad(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Stack (tokens, width) rows with padding on the right, and give the mask."""
    padded = pad_sequence(list(rows), batch_first=True)
    if padded.is_cuda:  # cuDNN plans attention anew for each length that it has not seen.
        padded = nn.functional.pad(padded, (0, 0, 0, -padded.shape[1] % 64))
    lengths = torch.tensor([len(row) for row in rows], device=padded.device)
    return padded, torch.arange(padded.shape[1], device=padded.device) < lengths[:, None]


class Conditioner:
    """Needs the encoder's weights and, of the DiT's, only the key and value projections."""

    def __init__(self, weights: TurboWeights, dit_layers: Sequence[int]) -> None:
        n_layers = len(weights.skeleton.get_submodule("decoder.layers"))  # type: ignore[arg-type]
        if max(dit_layers) >= n_layers:
            raise GhostError(
                f"generate.dit_layers names layer {max(dit_layers)}, "
                f"but this model's DiT has layers 0 to {n_layers - 1}."
            )
        self.encoder = weights.load("encoder")
        self._embedder = weights.load("decoder.condition_embedder")
        self._projections = {
            family: [weights.load(f"decoder.layers.{i}.cross_attn.{name}") for i in dit_layers]
            for family, name in (("key", "to_k"), ("value", "to_v"))
        }
        # With no reference audio, the timbre token is the same for every song.
        silence = self.encoder.silence_latent[:, :TIMBRE_FRAMES]
        first_song = torch.zeros(1, dtype=torch.long, device=silence.device)
        self._timbre = self.encoder.timbre_encoder(silence, first_song)[0][0]
        self._merge_point = nn.Identity()

    def __call__(
        self, text: Sequence[Tensor], lyrics: Sequence[Tensor], edits: Sequence[Edit | None] = ()
    ) -> Conditioning:
        """Encode each song's text states and lyric embeddings, both (tokens, text width)."""
        embeddings, lyric_mask = pad(lyrics)
        with Hooks() as hooks:
            for site in {edit.site for edit in edits if edit}:
                at_site = [edit if edit and edit.site == site else None for edit in edits]
                hooks.edit_output(self._module_at(site), at_site)
            for layer in self.encoder.lyric_encoder.layers:
                hooks.pool_output("lyric_layer", layer, lyric_mask)
            encoded = self.encoder.lyric_encoder(embeddings, lyric_mask)
            captions = [self.encoder.text_projector(states) for states in text]
            sequence, mask = pad(
                [
                    torch.cat([song[: len(tokens)], self._timbre, caption])
                    for song, tokens, caption in zip(encoded, lyrics, captions, strict=True)
                ]
            )
            sequence = self._merge_point(sequence)
        merged = pool(sequence, mask)
        merged_lyric = pool(sequence[:, : lyric_mask.shape[1]], lyric_mask)
        activations = {
            "lyric_tokens": lyric_mask.sum(1, keepdim=True),
            "token_embeddings": pool(embeddings, lyric_mask),
            "lyric_layer": hooks.pooled("lyric_layer"),
            "lyric_output": pool(encoded, lyric_mask),
            "text": torch.cat([pool(caption[None]) for caption in captions]),
            "timbre": self._timbre.float().expand(len(lyrics), -1),
            "merged": merged,
            "merged_lyric": merged_lyric,
        }
        for family in self._projections:
            activations[family] = self._project(family, merged)
            activations[f"{family}_lyric"] = self._project(family, merged_lyric)
        return Conditioning(sequence, mask, activations)

    def _project(self, family: str, pooled: Tensor) -> Tensor:
        """Keys and values are affine in the sequence, so their mean is the map of its mean."""
        embedded = _in_float32(self._embedder, pooled)
        return torch.stack([_in_float32(layer, embedded) for layer in self._projections[family]], 1)

    def _module_at(self, site: str) -> nn.Module:
        lyric_encoder = self.encoder.lyric_encoder
        modules = {f"lyric_layer/{i}": layer for i, layer in enumerate(lyric_encoder.layers)}
        return (modules | {"lyric_output": lyric_encoder, "merged": self._merge_point})[site]


def _in_float32(layer: nn.Linear, inputs: Tensor) -> Tensor:
    bias = None if layer.bias is None else layer.bias.float()
    return nn.functional.linear(inputs, layer.weight.float(), bias)
