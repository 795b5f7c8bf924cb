"""The form of the think block: what the model may write next, and what it has written."""

import re
from collections.abc import Sequence
from functools import cached_property

import llguidance.numpy
import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.lm.prompts import without_added_tokens
from ghost_encoder.errors import GhostError

LANGUAGES = (
    "ar|az|bg|bn|ca|cs|da|de|el|en|es|fa|fi|fr|he|hi|hr|ht|hu|id|is|it|ja|ko|la|lt|ms|ne|nl|no|"
    "pa|pl|pt|ro|ru|sa|sk|sr|sv|sw|ta|te|th|tl|tr|uk|ur|vi|yue|zh|unknown"
)
# More than all but the caption can take, even at one token a byte.
FIELD_TOKENS = 128

_CHARACTER = r"[^\x00-\x1f`]"
_BPM = "[3-9][0-9]|[12][0-9][0-9]|300"
# As in YAML, a caption may go on over indented lines.
_CAPTION = rf"[^\x00-\x1f\s`]{_CHARACTER}*(\n {_CHARACTER}*)*"
_IN_CAPTION = re.compile(rb"bpm: \d+\ncaption:.*(?:\n .*)*\n?")
_FIELD = re.compile(r"^(\w+):(.*(?:\n .*)*)", re.MULTILINE)


def text_vocabulary(tokenizer: PreTrainedTokenizerBase) -> LLTokenizer:
    """The text's tokens as llguidance needs them, and the end token that it asks for."""
    plain = without_added_tokens(tokenizer)  # It would take 20 s over the 64,000 codes.
    plain.add_special_tokens(["<|endoftext|>"])
    # A slice lets llguidance allow all tokens of plain text at once, instead of trying each.
    return LLTokenizer(
        plain.to_str(), eos_token=plain.token_to_id("<|endoftext|>"), slices=[f"{_CHARACTER}+"]
    )


class Grammar:
    """The think block of a song of `duration` seconds."""

    def __init__(self, vocabulary: LLTokenizer, *, duration: int, max_caption_tokens: int) -> None:
        self.vocabulary = vocabulary
        self.max_caption_tokens = max_caption_tokens
        self._closing = (
            rf"duration: {duration}\nkeyscale: [A-G][#b♯♭]? (major|minor)\n"
            rf"language: ({LANGUAGES})\ntimesignature: [2346]\n"
        )

    def start(self) -> LLMatcher:
        return self._whole.deep_copy()

    def after_caption(self, *, new_line: bool) -> LLMatcher:
        return self._matcher(r"\n" * new_line + self._closing)

    def allowed(self, drafts: Sequence["Draft"], device: torch.device) -> Tensor:
        """Which tokens each draft may take next, as booleans `[drafts, text tokens or more]`."""
        words = llguidance.numpy.allocate_token_bitmask(len(drafts), self.vocabulary.vocab_size)
        for row, draft in enumerate(drafts):
            if not draft.finished:
                llguidance.numpy.fill_next_token_bitmask(draft.matcher, words, row)
        octets = torch.from_numpy(words).view(torch.uint8).to(device)
        bits = 1 << torch.arange(8, dtype=torch.uint8, device=device)
        return (octets[..., None] & bits).flatten(1).bool()

    @cached_property
    def _whole(self) -> LLMatcher:
        return self._matcher(rf"bpm: ({_BPM})\ncaption: {_CAPTION}\n{self._closing}")

    def _matcher(self, pattern: str) -> LLMatcher:
        return LLMatcher(self.vocabulary, LLMatcher.grammar_from_regex(pattern), log_level=0)


class Draft:
    """One song's think block, while it is being written."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._text = b""
        self._caption_tokens = 0
        self.matcher = grammar.start()
        self.tokens: list[int] = []
        self.finished = False

    @property
    def greedy(self) -> bool:
        """Whether to take the likeliest token next, as upstream does for the language."""
        return self._text.endswith(b"\nlanguage:")

    def append(self, token: int) -> None:
        if not self.matcher.consume_token(token):
            raise GhostError(
                "The language model's output left its grammar, which non-finite scores can cause. "
                "Check its files, and run it in bfloat16 or float32."
            )
        self.tokens.append(token)
        was_in_caption = _IN_CAPTION.fullmatch(self._text)
        self._text += self._grammar.vocabulary.decode_bytes([token])
        self.finished = self.matcher.is_accepting()
        if was_in_caption and _IN_CAPTION.fullmatch(self._text):
            self._caption_tokens += 1
            if self._caption_tokens == self._grammar.max_caption_tokens:
                self.matcher = self._grammar.after_caption(new_line=not self._text.endswith(b"\n"))

    def plan(self) -> Plan:
        """The finished block's fields. As upstream, this reads lines: YAML's quotes stay in."""
        # A caption may have been cut inside a character.
        fields = dict(_FIELD.findall(self._text.decode(errors="ignore")))
        lines = (line.strip() for line in fields["caption"].split("\n"))
        return Plan(
            caption=" ".join(filter(None, lines)),
            bpm=int(fields["bpm"]),
            keyscale=fields["keyscale"].strip(),
            timesignature=int(fields["timesignature"]),
            language=fields["language"].strip(),
        )
