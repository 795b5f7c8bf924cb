"""The official repository's files, as glob patterns."""

TURBO = "acestep-v15-turbo"
TEXT_ENCODER = "Qwen3-Embedding-0.6B"
VAE = "vae"

TURBO_CONFIG = f"{TURBO}/config.json"
TURBO_WEIGHTS = f"{TURBO}/model.safetensors"
SILENCE = f"{TURBO}/silence_latent.pt"
VAE_CONFIG = f"{VAE}/config.json"
VAE_WEIGHTS = f"{VAE}/diffusion_pytorch_model.safetensors"


def transformers_files(subfolder: str) -> tuple[str, ...]:
    """A Qwen model and its tokenizer, in a subfolder or, if that is empty, at the root."""
    prefix = f"{subfolder}/" if subfolder else ""
    return (f"{prefix}config.json", f"{prefix}*.safetensors", f"{prefix}*")


ENCODER_FILES = (TURBO_CONFIG, TURBO_WEIGHTS, SILENCE, *transformers_files(TEXT_ENCODER))
GENERATOR_FILES = (*ENCODER_FILES, VAE_CONFIG, VAE_WEIGHTS)
