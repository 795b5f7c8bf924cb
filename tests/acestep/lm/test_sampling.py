import pytest
import torch
from scipy.stats import chisquare
from transformers import TemperatureLogitsWarper, TopPLogitsWarper

from ghost_encoder.acestep.lm.sampling import sample, song_generator

CPU = torch.device("cpu")
LOGITS = torch.tensor([[0.3, 2.0, -torch.inf, 1.1, -1.5, 0.9, -0.4, 1.6, -3.0]])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("temperature", "top_p"), [(0.85, 0.9), (2.0, 0.6), (1.0, 1.0)])
def test_draws_follow_the_distribution_of_transformers(device, temperature, top_p):
    n_draws = 10_000
    scores = TopPLogitsWarper(top_p)(None, TemperatureLogitsWarper(temperature)(None, LOGITS))
    expected = scores[0].double().softmax(-1) * n_draws
    generators = [song_generator([0], torch.device(device))] * n_draws
    logits = LOGITS.to(device).repeat(n_draws, 1)
    draws = sample(logits, generators, temperature=temperature, top_p=top_p)
    counts = draws.cpu().bincount(minlength=LOGITS.shape[1])
    assert torch.equal(counts > 0, expected > 0)
    assert chisquare(counts[counts > 0], expected[counts > 0]).pvalue > 0.001


def test_the_likeliest_token_is_always_kept_and_is_the_greedy_choice():
    logits = LOGITS.repeat(20, 1)
    assert sample(logits, [None] * 20, temperature=5, top_p=1).tolist() == [1] * 20
    generators = [song_generator([0], CPU)] * 20
    assert sample(logits, generators, temperature=5, top_p=1e-12).tolist() == [1] * 20


def test_rounding_does_not_change_draws_among_many_codes():
    generator = song_generator([0], CPU)
    logits = torch.randn(100, 64_000, generator=generator)
    rounded = logits + 1e-5 * torch.randn(logits.shape, generator=generator)
    draws = [
        sample(scores, [song_generator([1], CPU)] * 100, temperature=0.85, top_p=0.9)
        for scores in (logits, rounded)
    ]
    assert torch.equal(*draws)


def test_the_high_bits_of_a_seed_count():
    first, second = (torch.rand(4, generator=song_generator([0, n], CPU)) for n in (1, 1 + 2**62))
    assert not torch.equal(first, second)
