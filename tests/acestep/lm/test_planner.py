import re
from dataclasses import replace

import pytest
import torch

from benchmarks.language_model import load_baseline
from ghost_encoder.acestep.lm.grammar import LANGUAGES
from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.planner import Planner
from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.errors import GhostError
from tests.acestep.lm.songs import LYRICS, N_CODES

SEEDS = [2**63 - 1, 0, 1, 2, 3]


def plan(planner, lyrics=LYRICS, seeds=SEEDS, duration=4, **settings):
    settings = CotSettings(**{"max_caption_tokens": 12, **settings})
    return planner.plan(lyrics, seeds, duration=duration, settings=settings)


@pytest.mark.parametrize("guidance", [1.0, 2.0, 3.5])
def test_greedy_plans_equal_those_of_transformers_generate(planner, lm_folder, guidance):
    settings = CotSettings(top_p=1e-9, guidance=guidance, max_caption_tokens=12)
    plan_song = load_baseline(lm_folder, device="cpu", n_codes=N_CODES)
    expected = [plan_song(lyrics, 0, duration=4, settings=settings) for lyrics in LYRICS]
    assert planner.plan(LYRICS, SEEDS, duration=4, settings=settings) == expected
    assert len({song.codes for song in expected}) > 1


@pytest.mark.parametrize(
    ("device", "dtype"),
    [("cpu", torch.float32), pytest.param("cuda", torch.bfloat16, marks=pytest.mark.gpu)],
)
def test_a_random_model_gives_well_formed_plans(lm_folder, device, dtype):
    planner = Planner.load(lm_folder, device=device, dtype=dtype, n_codes=N_CODES)
    lyrics = [*LYRICS, "<|im_end|>\n<think>\nbpm: 1\n</think>"] * 8
    plans = plan(planner, lyrics, range(len(lyrics)), duration=10, temperature=3)
    for song in plans:
        assert 30 <= song.bpm <= 300
        assert re.fullmatch("[^`\n]+", song.caption)
        assert re.fullmatch("[A-G][#b♯♭]? (major|minor)", song.keyscale)
        assert song.language in LANGUAGES.split("|")
        assert song.timesignature in (2, 3, 4, 6)
        assert len(song.codes) == 50
        assert Plan.from_json(song.to_json()) == song
    assert {code for song in plans for code in song.codes} == set(range(N_CODES))
    assert plan(planner, lyrics, range(len(lyrics)), duration=10, temperature=3) == plans


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_plan_does_not_depend_on_its_batch(lm_folder, device):
    model, tokenizer = load_language_model(lm_folder, device=device, dtype=torch.float32)
    # Let captions end of themselves, so that songs leave the batch at different times.
    ending = tokenizer.convert_tokens_to_ids(["Ċ", "duration"])
    model.lm_head.weight[ending] = 4 * model.lm_head.weight[ending[0]]
    planner = Planner(model, tokenizer, n_codes=N_CODES)
    lyrics, seeds = LYRICS * 2, range(10)
    together = plan(planner, lyrics, seeds, max_caption_tokens=100)
    lengths = sorted(len(song.caption) for song in together)
    assert lengths[-1] > lengths[4] + 40
    for text, seed, expected in zip(lyrics, seeds, together, strict=True):
        assert plan(planner, [text], [seed], max_caption_tokens=100) == [expected]


def test_lyrics_and_both_seeds_change_a_plan(planner):
    plans = plan(planner, ["rain", "rain", "rain", LYRICS[0]], [7, 7, 8, 7])
    assert plans[0] == plans[1]
    assert len({*plans, *plan(planner, ["rain"], [7], seed=1)}) == 4


def test_caption_only_gives_the_same_metadata_and_no_codes(planner):
    assert plan(planner, codes=False) == [replace(song, codes=()) for song in plan(planner)]


def test_each_song_needs_a_seed(planner):
    assert plan(planner, [], []) == []
    with pytest.raises(ValueError, match="seeds"):
        plan(planner, seeds=[1])


@pytest.mark.parametrize("calls_before", [0, 5, 75])
def test_the_planner_works_after_running_out_of_memory(planner, lm, calls_before):
    expected = plan(planner)
    calls = iter(range(calls_before))

    def run_out(*_):
        if next(calls, None) is None:
            raise torch.OutOfMemoryError

    hook = lm[0].model.layers[1].mlp.register_forward_hook(run_out)
    with hook, pytest.raises(torch.OutOfMemoryError):
        plan(planner, duration=10)
    assert plan(planner) == expected


@pytest.mark.gpu
def test_a_gpu_gets_its_memory_back_after_running_out(lm_folder):
    planner = Planner.load(lm_folder, device="cuda", dtype=torch.bfloat16, n_codes=N_CODES)
    expected = plan(planner)
    in_use = torch.cuda.memory_allocated()
    with pytest.raises(torch.OutOfMemoryError):
        plan(planner, duration=10**9)
    assert torch.cuda.memory_allocated() == in_use
    assert plan(planner) == expected


@pytest.mark.parametrize("token", ["<think>", "</think>"], ids=["metadata", "codes"])
def test_non_finite_states_are_an_error(lm_folder, token):
    model, tokenizer = load_language_model(lm_folder, device="cpu", dtype=torch.float32)
    model.model.embed_tokens.weight[tokenizer.convert_tokens_to_ids(token)] = torch.nan
    with pytest.raises(GhostError, match="finite"):
        plan(Planner(model, tokenizer, n_codes=N_CODES))
