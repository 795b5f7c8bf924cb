"""How sites, conditions and numbers are written, the same way everywhere."""

from collections.abc import Iterable

import pandas as pd

from ghost_encoder.report.run import Row

MISSING = "–"
UNCONVERGED = "†"

_NAMES = {
    "nocot": "no CoT",
    "cot": "with CoT",
    "original": "recordings",
    "clap": "CLAP",
    "muq": "MuQ-MuLan",
    "free": "freely",
    "within_genre": "within genre",
    "text/layout": "length and layout",
    "text/words": "the paper's TF-IDF",
    "text/word_ngrams": "word n-grams",
    "text/char_ngrams": "character n-grams",
    "text/token_embeddings": "token embeddings",
    "text/random_encoder": "random-weight encoder",
    "text/pretrained": "pretrained text encoder",
    "nocot/lyric_output": "lyric encoder",
    "cot/caption_words": "TF-IDF of the caption",
    "text": "caption stream",
    "timbre": "timbre stream",
    "merged": "merged sequence",
    "merged_lyric": "merged, lyric tokens",
    "kv": "keys and values",
    "kv_lyric": "K/V, lyric tokens",
    "first_keys": "first layer's keys",
    "last_state": "last DiT state",
    "none": "no edit",
    "erase": "artist erased",
    "random": "random erasure",
    "swap": "artist swapped",
    "random_swap": "random swap",
    "pre": "before cross-attention",
    "cross": "cross-attention output",
    "post": "after cross-attention",
}


def name(key: str) -> str:
    """A site, stream, condition or embedder in words."""
    match key.split("/"):
        case _ if key in _NAMES:
            return _NAMES[key]
        case ["audio", source, embedder]:
            return f"{name(embedder)}, {name(source)}"
        case ["transfer", condition, embedder]:
            return f"{name(embedder)} transfer, {name(condition)}"
        case ["nocot" | "cot" as condition, stream] if stream in _NAMES:
            return f"{name(stream)}, {name(condition)}"
    return key


def label(key: str) -> str:
    """`name`, to start a line."""
    return capital(name(key)) if name(key) != key else key


def measure_name(measure: str) -> str:
    """A measure of the `intervene` stage in words."""
    kind, _, where = measure.partition("/")
    return {
        "probe": f"probe accuracy ({name(where)})",
        "transfer": f"transfer ({name(where)})",
        "taken_for_target": f"transfer to the target ({name(where)})",
        "probe_takes_for_target": f"probe hits on the target ({name(where)})",
        "audio_change": f"change in the audio ({name(where)})",
    }.get(kind, measure.replace("_", " "))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float | None, *, signed: bool = False, digits: int = 3) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")


def estimate(row: Row | None, column: str = "accuracy", *, signed: bool = False) -> str:
    """A row's value, marked if a fit behind it did not converge."""
    if row is None:
        return MISSING
    mark = "" if getattr(row, "converged", True) else UNCONVERGED
    return number(getattr(row, column), signed=signed) + mark


def ranged(row: Row | None, column: str = "accuracy", *, signed: bool = False) -> str:
    """A row's value with its 95% interval."""
    if row is None:
        return MISSING
    low, high = number(row.low, signed=signed), number(row.high, signed=signed)
    return f"{estimate(row, column, signed=signed)} [{low},\N{NO-BREAK SPACE}{high}]"


def change(row: Row | None) -> str:
    """A paired difference with its 95% interval."""
    return ranged(row, "difference", signed=True)


def p_number(value: float | None) -> str:
    if value is None or pd.isna(value):
        return MISSING
    return "<0.0001" if value < 1e-4 else f"{value:.4f}" if value < 1e-3 else f"{value:.3f}"


def p_phrase(value: float) -> str:
    return f"p = {p_number(value)}".replace("= <", "< ").replace(" ", "\N{NO-BREAK SPACE}")


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
