import pytest
import torch

from ghost_encoder.acestep.lm.decoder import Decoder, Row
from ghost_encoder.acestep.lm.loading import load_language_model


@pytest.mark.parametrize(
    ("device", "dtype", "tolerance"),
    [
        ("cpu", torch.float32, 1e-5),
        ("cpu", torch.bfloat16, 0.05),
        pytest.param("cuda", torch.float32, 1e-5, marks=pytest.mark.gpu),
        pytest.param("cuda", torch.bfloat16, 0.05, marks=pytest.mark.gpu),
    ],
)
@torch.inference_mode()
def test_every_pass_equals_a_plain_forward_pass(lm, lm_folder, device, dtype, tolerance):
    reference = lm[0].model
    decoder = Decoder(load_language_model(lm_folder, device=device, dtype=dtype)[0].model)
    generator = torch.Generator().manual_seed(0)

    def random_tokens(n):
        return torch.randint(256, (n,), generator=generator).tolist()

    def check(states, texts):
        for state, text in zip(states, texts, strict=True):
            expected = reference(torch.tensor([text])).last_hidden_state[0, -1]
            assert (state.cpu() - expected).norm() < tolerance * expected.norm()

    def check_steps(texts, rows, taken):
        step = decoder.stepper(rows, taken=taken)
        for _ in range(3):
            tokens = random_tokens(len(rows))
            for row, token in zip(rows, tokens, strict=True):
                texts[row] = [*texts[row], token]
            check(step(torch.tensor(tokens, device=device)), [texts[row] for row in rows])

    # More rows than are read at once, the last group being a single token.
    openings = [random_tokens(n) for n in (5, 600, 2, 1, 17, 130, 3, 64, 1)]
    decoder.reserve([Row(len(opening) + 6) for opening in openings])
    check(decoder.read(openings), openings)
    texts = list(openings)
    check_steps(texts, range(9), taken=0)
    check_steps(texts, [1, 4, 8], taken=3)

    # New rows keep all, part or none of an old row, and two come from the same one.
    origins = [(1, 606), (4, 19), (0, 2), (0, 8), (3, 0)]
    prompts = [random_tokens(n) for n in (4, 30, 1, 9, 2)]
    pairs = list(zip(origins, prompts, strict=True))
    texts = [texts[source][:kept] + prompt for (source, kept), prompt in pairs]
    decoder.reserve([Row(len(prompt) + 3, *origin) for origin, prompt in pairs])
    check(decoder.read(prompts), texts)
    check_steps(texts, range(5), taken=0)
