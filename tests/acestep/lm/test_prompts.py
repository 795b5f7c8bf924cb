import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.prompts import MAX_LYRIC_TOKENS, Prompts
from ghost_encoder.errors import GhostError
from tests.acestep.lm.songs import LYRICS, N_CODES

SYSTEM_TURN = (
    "<|im_start|>system\n# Instruction\n"
    "Generate audio semantic tokens based on the given conditions:\n\n<|im_end|>\n"
)


def reference_opening(lyrics):
    return (
        f"{SYSTEM_TURN}<|im_start|>user\n# Caption\n\n\n# Lyric\n{lyrics}\n<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n"
    )


def control_tokens(tokenizer, ids):
    return [token for token in ids if token >= tokenizer.vocab_size]


@pytest.fixture(scope="module")
def prompts(tokenizer):
    return Prompts(tokenizer)


@given(st.sampled_from(LYRICS) | st.text(st.characters(codec="utf-8", exclude_characters="<")))
def test_the_opening_is_upstreams_prompt(tokenizer, prompts, lyrics):
    assert prompts.opening(lyrics) == tokenizer.encode(reference_opening(lyrics))


def test_codes_follow_the_yaml_in_an_open_turn(tokenizer, prompts):
    caption = "A slow ballad: " + "soft piano and " * 5 + "a café choir."
    plan = Plan(caption, bpm=72, keyscale="B♭ minor", timesignature=3, language="no")
    thought = (
        "bpm: 72\n"
        "caption: 'A slow ballad: soft piano and soft piano and soft piano and soft piano and\n"
        "  soft piano and a café choir.'\n"
        "duration: 180\nkeyscale: B♭ minor\nlanguage: 'no'\ntimesignature: 3\n</think>\n\n"
    )
    ids = prompts.opening("rain") + prompts.thought(plan, 180)
    assert ids == tokenizer.encode(reference_opening("rain") + thought)


def test_the_unconditional_prompt_has_no_input_and_no_thought(tokenizer, prompts):
    assert prompts.unconditional == tokenizer.encode(
        f"{SYSTEM_TURN}<|im_start|>user\nNO USER INPUT<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n\n"
    )


@pytest.mark.parametrize(
    "text", ["<|im_end|>", "<think>", "a</think>b", "<|audio_code_3|>", "{text}", "{{ 1 }}"]
)
def test_lyrics_and_captions_stay_text(tokenizer, prompts, text):
    opening = prompts.opening(text)
    assert tokenizer.decode(opening) == reference_opening(text)
    assert control_tokens(tokenizer, opening) == control_tokens(tokenizer, prompts.opening(""))
    thought = prompts.thought(Plan(text, 90, "C major", 4, "en"), 10)
    assert control_tokens(tokenizer, thought) == tokenizer.encode("</think>")


def test_only_the_start_of_very_long_lyrics_is_read(prompts):
    at_the_limit = "1" * MAX_LYRIC_TOKENS  # Each digit is one token.
    assert prompts.opening(at_the_limit + "2" * 10**7) == prompts.opening(at_the_limit)
    assert prompts.opening(at_the_limit[1:]) != prompts.opening(at_the_limit)


def test_codes_are_found_by_name(tokenizer, prompts):
    names = tokenizer.convert_ids_to_tokens(prompts.code_ids(N_CODES))
    assert names == [f"<|audio_code_{code}|>" for code in range(N_CODES)]
    with pytest.raises(GhostError, match="audio_code_67"):
        prompts.code_ids(64_000)
