"""Opening the language model's official files, strictly."""

from pathlib import Path

import torch
from transformers import AutoConfig, AutoTokenizer, PreTrainedTokenizerBase, Qwen3ForCausalLM

from ghost_encoder.errors import GhostError
from ghost_encoder.strict import load_pretrained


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

    for name in ("config.json", "tokenizer.json", "model*.safetensors"):
        if not any(folder.glob(name)):
            raise refusal(f"it has no {name.replace('*', '')}")
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type != "qwen3" or set(config.layer_types) != {"full_attention"}:
            raise refusal("its config.json is not that of a Qwen3 with full attention")
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise refusal(str(error).partition("\n")[0].rstrip(".")) from error
    if not tokenizer.chat_template:
        raise refusal("it has no chat template")
    if len(tokenizer) > config.vocab_size:
        raise refusal(f"it has {len(tokenizer)} tokens but {config.vocab_size} embeddings")
    model = load_pretrained(Qwen3ForCausalLM, folder, dtype=dtype, use_safetensors=True)
    return model.to(device), tokenizer
