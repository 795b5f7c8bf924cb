from dataclasses import replace

from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.prompts import END, lyric_prompt, text_prompt

PLAN = Plan("A slow waltz.", 84, "F# minor", 3, "fr", codes=(1, 2))


def test_the_text_prompt_without_chain_of_thought():
    assert text_prompt(None, 180) == (
        "# Instruction\nFill the audio semantic mask based on the given conditions:\n\n"
        "# Caption\n\n\n# Metas\n- bpm: N/A\n- timesignature: N/A\n- keyscale: N/A\n"
        "- duration: 180 seconds\n<|endoftext|>\n"
    )


def test_audio_codes_change_the_instruction_and_nothing_else():
    rest = (
        " based on the given conditions:\n\n# Caption\nA slow waltz.\n\n# Metas\n- bpm: 84\n"
        "- timesignature: 3\n- keyscale: F# minor\n- duration: 30 seconds\n<|endoftext|>\n"
    )
    assert text_prompt(PLAN, 30) == "# Instruction\nGenerate audio semantic tokens" + rest
    caption_only = replace(PLAN, codes=())
    assert text_prompt(caption_only, 30) == "# Instruction\nFill the audio semantic mask" + rest


def test_the_lyric_prompt():
    expected = "# Languages\nunknown\n\n# Lyric\n[verse]\nla {la}<|endoftext|>"
    assert lyric_prompt("[verse]\nla {la}", "unknown") == expected


def test_a_control_token_in_lyrics_stays_text():
    assert lyric_prompt(f"la {END} la", "en").count(END) == 1
