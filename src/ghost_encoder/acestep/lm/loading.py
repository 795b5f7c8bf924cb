"""Opening the language model's official files, strictly."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer, PreTrainedTokenizerBase, Qwen3ForCausalLM
from transformers.utils.logging import disable_progress_bar

from ghost_encoder.errors import GhostError


def load_language_model(
    folder: Path, *, device: str, dtype: torch.dtype
) -> tuple[Qwen3ForCausalLM, PreTrainedTokenizerBase]:
    """Open a folder with `config.json`, safetensors in one file or several, and the tokenizer.

    Raises:
        GhostError: A file is missing or damaged, or a weight is missing, unknown or misshapen.
    """

    def refusal(reason: str) -> GhostError:
        return GhostError(
            f"{folder} is not an ACE-Step language model: {reason}. "
            "Point it at the official files, or download them again."
        )

    for name in ("config.json", "tokenizer.json"):
        if not (folder / name).is_file():
            raise refusal(f"it has no {name}")
    disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type != "qwen3" or set(config.layer_types) != {"full_attention"}:
            raise refusal("its config.json is not that of a Qwen3 with full attention")
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, report = Qwen3ForCausalLM.from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            use_safetensors=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # They are refused below, by name.
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise refusal(str(error).partition("\n")[0].rstrip(".")) from error

    faults = {
        "missing": report["missing_keys"],
        "unknown": report["unexpected_keys"],
        "misshapen": [name for name, *_shapes in report["mismatched_keys"]],
    }
    for fault, names in faults.items():
        if names:
            raise refusal(f"it has {len(names)} {fault} weights, such as {min(names)}")
    if not tokenizer.chat_template:
        raise refusal("it has no chat template")
    if len(tokenizer) > config.vocab_size:
        raise refusal(f"it has {len(tokenizer)} tokens but {config.vocab_size} embeddings")
    return model.to(device).requires_grad_(False), tokenizer
