"""Loads weights so that any tensor which does not fit is an error."""

from collections.abc import Collection
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from ghost_encoder.errors import GhostError


def check_keys(source: Path, **faults: Collection[str]) -> None:
    """Fail on any kind of fault that has keys, naming one key of each kind."""
    found = [f"{len(keys)} {kind}, such as {min(keys)}" for kind, keys in faults.items() if keys]
    if found:
        raise GhostError(
            f"The weights in {source} do not fit the model: {'; '.join(found)}. "
            "Use the official files."
        )


def load_pretrained(kind: Any, folder: Path, *, ours: str = "", **options: Any) -> Any:
    """Open a transformers model strictly, where `from_pretrained` alone would only warn.

    Args:
        kind: The model's class.
        folder: Its files.
        ours: Only tensors whose names start with this have to be used.
        options: For `from_pretrained`.
    """
    from safetensors import SafetensorError
    from transformers.utils import logging

    logging.disable_progress_bar()
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        model, report = kind.from_pretrained(
            folder, output_loading_info=True, ignore_mismatched_sizes=True, **options
        )
    except (OSError, RuntimeError, ValueError, EOFError, UnpicklingError, SafetensorError) as error:
        raise damaged(folder, error) from error
    finally:
        logging.set_verbosity(verbosity)
    check_keys(
        folder,
        missing=report["missing_keys"],
        unexpected=[key for key in report["unexpected_keys"] if key.startswith(ours)],
        misshapen=[key for key, *_ in report["mismatched_keys"]],
    )
    return model.requires_grad_(False)


def damaged(path: Path, error: Exception) -> GhostError:
    return GhostError(
        f"{path} is damaged or of another kind ({type(error).__name__}). "
        "Download the official file again."
    )
