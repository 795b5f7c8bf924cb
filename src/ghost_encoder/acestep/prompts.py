"""The two strings that ACE-Step's encoders are given, exactly as upstream writes them."""

from ghost_encoder.acestep.lm.plan import Plan

END = "<|endoftext|>"
MAX_TEXT_TOKENS = 256
MAX_LYRIC_TOKENS = 2048
_FROM_TEXT = "Fill the audio semantic mask based on the given conditions:"
_FROM_CODES = "Generate audio semantic tokens based on the given conditions:"


def text_prompt(plan: Plan | None, duration: int) -> str:
    """The caption and metadata, which are empty without chain-of-thought."""
    return (
        f"# Instruction\n{_FROM_CODES if plan and plan.codes else _FROM_TEXT}\n\n"
        f"# Caption\n{_as_text(plan.caption) if plan else ''}\n\n"
        "# Metas\n"
        f"- bpm: {plan.bpm if plan else 'N/A'}\n"
        f"- timesignature: {plan.timesignature if plan else 'N/A'}\n"
        f"- keyscale: {plan.keyscale if plan else 'N/A'}\n"
        f"- duration: {duration} seconds\n{END}\n"
    )


def lyric_prompt(lyrics: str, language: str) -> str:
    """The same in both conditions: upstream never passes on the language that the LM chose."""
    return f"# Languages\n{language}\n\n# Lyric\n{_as_text(lyrics)}{END}"


def _as_text(text: str) -> str:
    """Keep the tokenizer from reading a control token in someone's words."""
    return text.replace("<|", "< |")
