import pytest
import torch
from diffusers import AutoencoderOobleck

from ghost_encoder.demo.checkpoint import write_acestep
from tests.acestep import oracle

TEXT_CONFIG = {
    "vocab_size": 400,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "initializer_range": 0.5,
}


@pytest.fixture(scope="session")
def official(tmp_path_factory):
    """The oracle's weights, with the real layer counts and the real VAE's ratios."""
    root = tmp_path_factory.mktemp("official")
    torch.manual_seed(0)
    vae = AutoencoderOobleck(2, [2, 4, 4, 6, 10], [1] * 5, 4, 64, 2, 48000)
    write_acestep(
        root,
        turbo_config=oracle.SHAPES["tiny_config"],
        text_config=TEXT_CONFIG,
        vae=vae,
        texts=["la la land"],
    )
    oracle.write_checkpoint(root)
    return root
