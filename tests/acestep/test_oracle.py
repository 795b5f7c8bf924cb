import math

import pytest
import torch

from ghost_encoder.acestep.conditioning import Conditioner
from ghost_encoder.acestep.denoising import Denoiser
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.acestep.weights import TurboWeights
from tests.acestep import oracle

FAMILIES = {"lyric_layers": "lyric_layer"} | {
    name: name
    for name in [
        "lyric_output",
        "text",
        "timbre",
        "merged",
        "key",
        "value",
        "pre",
        "cross",
        "post",
        "latents",
    ]
}
LYRICS = {"short": ("lyric_short", 40), "long": ("lyric_long", 90), "codes": ("lyric_short", 40)}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("cases", [["short"], ["long"], ["codes"], ["short", "long"]], ids="+".join)
def test_every_site_and_the_latents_equal_upstreams(official, cases, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    settings = GenerateSettings(duration=10, dtype="float32")
    weights = TurboWeights(official, device=device, dtype=torch.float32)
    text = [oracle.tensor("text", (20, 32)).to(device)] * len(cases)
    lyrics = [oracle.tensor(LYRICS[case][0], (LYRICS[case][1], 32)).to(device) for case in cases]
    noise = oracle.tensor("noise", (1, 250, 64)).expand(len(cases), -1, -1) * math.sqrt(3)
    codes = torch.tensor([oracle.CODES], device=device) if cases == ["codes"] else None

    conditioning = Conditioner(weights, settings.dit_layers)(text, lyrics)
    latents, states = Denoiser(weights, settings)(conditioning, noise.to(device), codes)

    actual = conditioning.activations | states | {"latents": latents[:, ::5]}
    for row, case in enumerate(cases):
        for name, family in FAMILIES.items():
            expected = oracle.EXPECTED[f"{case}_{name}"]
            assert actual[family][row].shape == expected.shape
            assert oracle.relative_error(actual[family][row].cpu(), expected) < 1e-4, (case, name)
