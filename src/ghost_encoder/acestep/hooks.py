"""Hooks that pool activations as they pass, and hooks that edit them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from ghost_encoder.acestep.request import Edit


def pool(states: Tensor, mask: Tensor | None = None) -> Tensor:
    """The float32 mean of (songs, tokens, width) over the tokens that are not padding."""
    if mask is None:
        return states.mean(1, dtype=torch.float32)
    kept = states.masked_fill(~mask[..., None], 0)
    return kept.sum(1, dtype=torch.float32) / mask.sum(1, keepdim=True)


def apply_edit(edit: Edit | None, states: Tensor) -> Tensor:
    if edit is None:
        return states
    reader, writer, offset = (
        torch.tensor(array, dtype=torch.float32, device=states.device)
        for array in (edit.reader, edit.writer, edit.offset)
    )
    exact = states.float()
    return (exact - exact @ reader @ writer + offset).to(states.dtype)


class Hooks(ExitStack):
    """Hooks that last for one `with` block. Only pooled vectors are kept, on the device."""

    def __init__(self) -> None:
        super().__init__()
        self._pooled: dict[str, list[Tensor]] = defaultdict(list)

    def pool_output(self, name: str, module: nn.Module, mask: Tensor | None = None) -> None:
        self._on_output(module, lambda output: self._pooled[name].append(pool(output, mask)))

    def pool_input(self, name: str, module: nn.Module) -> None:
        def hook(_module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            self._pooled[name].append(pool(inputs[0]))

        self.enter_context(module.register_forward_pre_hook(hook))

    def edit_output(self, module: nn.Module, edits: Sequence[Edit | None]) -> None:
        """Apply each song's edit. Hooks added later see the edited states."""
        self._on_output(module, lambda output: torch.stack(list(map(apply_edit, edits, output))))

    def override(self, module: nn.Module, **arguments: Any) -> None:
        """Replace keyword arguments in each call of the module."""
        self.enter_context(
            module.register_forward_pre_hook(
                lambda _module, args, kwargs: (args, kwargs | arguments), with_kwargs=True
            )
        )

    def _on_output(self, module: nn.Module, action: Callable[[Tensor], Tensor | None]) -> None:
        self.enter_context(module.register_forward_hook(lambda _m, _i, output: action(output)))

    def pooled(self, name: str) -> Tensor:
        """What was pooled under a name, as (songs, calls, width) in the order of the calls."""
        return torch.stack(self._pooled[name], dim=1)
