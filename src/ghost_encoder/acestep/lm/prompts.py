"""The language model's prompts, in the form that upstream adopted in April 2026."""

import re

import yaml
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.errors import GhostError

SYSTEM = "# Instruction\nGenerate audio semantic tokens based on the given conditions:\n\n"
# As many as the lyric encoder reads. With caption and codes this fits upstream's context of 4,096.
MAX_LYRIC_TOKENS = 2048
_MAX_LYRIC_CHARACTERS = 32 * MAX_LYRIC_TOKENS

_MARKER = re.compile(r"(<\|\w+\|>|</?think>)")
_SLOT = "{text}"


def without_added_tokens(tokenizer: PreTrainedTokenizerBase) -> Tokenizer:
    """A tokenizer that knows only text: no control token and no audio code."""
    backend = tokenizer.backend_tokenizer
    plain = Tokenizer(backend.model)
    plain.normalizer, plain.pre_tokenizer = backend.normalizer, backend.pre_tokenizer
    plain.decoder = backend.decoder
    return plain


class Prompts:
    """Builds token ids. Lyrics and captions stay text, even where they spell a control token."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self._plain = without_added_tokens(tokenizer)
        self._opening = self._chat(f"# Caption\n\n\n# Lyric\n{_SLOT}\n") + "<think>\n"
        self.unconditional = self._encode(self._chat("NO USER INPUT") + "<think>\n\n</think>\n\n")

    def opening(self, lyrics: str) -> list[int]:
        """What both phases start with: the chat, up to the first line of the think block."""
        lyrics = lyrics[:_MAX_LYRIC_CHARACTERS]
        offsets = self._plain.encode(lyrics).offsets
        if len(offsets) > MAX_LYRIC_TOKENS:
            lyrics = lyrics[: offsets[MAX_LYRIC_TOKENS][0]]
        return self._encode(self._opening, lyrics)

    def thought(self, plan: Plan, duration: int) -> list[int]:
        """The rest of the think block, written again as YAML, which the codes follow."""
        fields = {
            "bpm": plan.bpm,
            "caption": plan.caption,
            "duration": duration,
            "keyscale": plan.keyscale,
            "language": plan.language,
            "timesignature": plan.timesignature,
        }
        return self._encode(f"{_SLOT}</think>\n\n", yaml.safe_dump(fields, allow_unicode=True))

    def code_ids(self, n_codes: int) -> list[int]:
        """The token of each valid audio code. The tokenizer may hold more, in any order."""
        return [self._token_id(f"<|audio_code_{code}|>") for code in range(n_codes)]

    def _chat(self, request: str) -> str:
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": request}]
        return self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )

    def _encode(self, template: str, text: str = "") -> list[int]:
        ids = []
        for part in _MARKER.split(template):
            if _MARKER.fullmatch(part):
                ids.append(self._token_id(part))
            else:
                ids += self._plain.encode(part.replace(_SLOT, text)).ids
        return ids

    def _token_id(self, token: str) -> int:
        token_id = self._tokenizer.backend_tokenizer.token_to_id(token)
        if token_id is None:
            raise GhostError(
                f"The tokenizer in {self._tokenizer.name_or_path} has no {token}. "
                "Name the ACE-Step language model that belongs to this DiT."
            )
        return token_id
