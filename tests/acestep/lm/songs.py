"""Text for the language model's tests."""

N_CODES = 64
LYRICS = [
    "[Verse]\nthe kettle hums a crooked tune\nand paper boats go by\n\n[Chorus]\nla la la",
    "rain",
    "",
    "  néon, 雨 and 🎸 \r\n\n",
    "a ladder leans on yesterday, " * 12,
]
# The think block is here so that some tokens span its punctuation, as Qwen's do.
TEXTS = [*LYRICS, "bpm: 90\ncaption: Slow piano.\n  Soft voice.\nduration: 10\nlanguage: en\n"] * 2
