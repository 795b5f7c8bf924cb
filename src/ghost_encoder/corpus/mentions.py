"""Finding an artist's name in lyrics, and telling it from the ordinary words that look like it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.characters import fold_in_place
from ghost_encoder.corpus.cleaning import sung_text
from ghost_encoder.corpus.names import FILLERS, Form

Verdict = Literal["name", "doubtful", "ordinary"]

# An ordinary word rarer than this, such as "drake", is more often the artist than the duck.
EVERYDAY_RANK = 4_000

_CONTEXT_CHARACTERS = 200
_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_STYLISED = re.compile(r"\$|\w!\w|[a-z]\d|\d[a-z]")
_DETERMINER = re.compile(r"\b(?:an?|the|my|your|his|her|our|their|this|that|no|some) $", re.I)
_ADDRESSED = re.compile(r"[,!?]|'s\b|$")
_LETTER_BEFORE = re.compile(r"\b\w[-.*]$")
_LETTER_AFTER = re.compile(r"[-.*]\w\b")
_SYMBOL_FOR_LETTER = re.compile(r"\$|(?<!\w)!|\b[013]\b")
_LETTERS = {"$": "s", "!": "i", "0": "o", "1": "i", "3": "e"}
_PRONOUN_I = re.compile(r"(?<![^\s,])I\b")
_PAUSE = re.compile(r",|\. ")
_REPEATS = re.compile(r"(.)\1+")
_SENTENCE_OPENERS = tuple('.!?:(["')


@dataclass(frozen=True)
class Mention:
    """The span `[start, end)` of a name. A doubtful one may be an ordinary word."""

    start: int
    end: int
    form: Form
    is_doubtful: bool


def find_mentions(lyrics: str, forms: Iterable[Form]) -> list[Mention]:
    """The mentions in cleaned lyrics, in order and without overlap. Sure and long ones win."""
    folded = fold_in_place(sung_text(lyrics))
    found = [mention for form in forms for mention in _mentions_of(form, lyrics, folded)]
    taken = bytearray(len(lyrics))
    mentions = []
    for mention in sorted(found, key=lambda m: (m.is_doubtful, m.start - m.end)):
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            mentions.append(mention)
    return sorted(mentions, key=lambda mention: mention.start)


@dataclass(frozen=True)
class _Match:
    """Text that fits a form's pattern, with the rest of its line on either side."""

    form: Form
    before: str
    text: str
    after: str
    folded: str  # With any plural ending.

    def verdict(self) -> Verdict:
        form = self.form
        tokens = [self._unstretched(token) for token in _TOKEN.findall(self.folded)]
        words = tuple(token.replace("'", "") for token in tokens)
        if not form.letters.isascii() or (form.kind == "given" and words == form.words):
            return "name"
        spelled = _TOKEN.findall(self._in_letters().replace(" to the ", " "))
        if len(spelled) > 1 and all(len(token) == 1 for token in spelled):
            return self._as_spelled_out("".join(spelled))
        if _STYLISED.search(self.folded) and not self.folded.strip("$").isdigit():
            return "name"
        if len(self.folded) < len(form.letters) < 5:
            return "ordinary"  # Only a long name is still itself with a double letter halved.
        strange = sum(not _is_everyday(token) for token in tokens)
        if strange and len(form.letters) > 2:
            # Spaces in odd places cut a name into syllables, or else run across a sentence.
            is_cut_up = self.folded.count(" ") >= len(form.words)
            is_titled = self._without_pronoun().istitle() and not self._crosses_pause()
            return "name" if not is_cut_up or strange > 1 or is_titled else "ordinary"
        if words == form.words:
            return self._as_ordinary_words()
        return self._as_other_words("".join(words))

    def _unstretched(self, token: str) -> str:
        """The ordinary word of the name that a token draws out, as "daaay" does, or the token."""
        if _REPEATS.search(token) and not lexicon.is_ordinary(token):
            for word in filter(lexicon.is_ordinary, self.form.words):
                for plain in (word, f"{word}s"):
                    if len(token) > len(plain) and _squeezed(token) == _squeezed(plain):
                        return plain
        return token

    def _in_letters(self) -> str:
        """The folded text with symbols read as letters, but for the name's own digits."""
        return _SYMBOL_FOR_LETTER.sub(
            lambda found: found[0] if found[0] in self.form.letters else _LETTERS[found[0]],
            self.folded,
        )

    def _without_pronoun(self) -> str:
        """The text with "I" in lower case, since its capital says nothing."""
        return _PRONOUN_I.sub("i", self.text)

    def _crosses_pause(self) -> bool:
        """Whether a comma or a full stop cuts a one-word name: "us. Her" is not Usher."""
        return len(self.form.words) == 1 and bool(_PAUSE.search(self.text))

    def _as_spelled_out(self, letters: str) -> Verdict:
        runs_on = _LETTER_BEFORE.search(self.before) or _LETTER_AFTER.match(self.after)
        if len(letters) < 4 and " " in self.text and not self.text.isupper():
            return "ordinary"  # The "t I" of "isn't I".
        if letters != self.form.letters:
            return "name" if len(letters) > 3 else "ordinary"
        # N-A-S-T-Y is not Nas, but a long name is itself wherever it stands.
        return "doubtful" if runs_on and len(letters) < 5 else "name"

    def _as_ordinary_words(self) -> Verdict:
        """The name exactly, where all its words are in the dictionary: Future, Ice Cube."""
        form = self.form
        if self._stands_out() or sum(word not in FILLERS for word in form.words) > 1:
            return "name"
        is_everyday = form.letters in lexicon.commonest_words(EVERYDAY_RANK)
        if len(form.words) > 1 or len(form.letters) < 3 or is_everyday:
            return "doubtful"
        is_whole = form.kind == "name" and not _DETERMINER.search(self.before)
        is_addressed = self.text[0].isupper() and _ADDRESSED.match(self.after)
        return "name" if is_whole or is_addressed else "doubtful"

    def _as_other_words(self, letters: str) -> Verdict:
        """Dictionary words that fit the pattern: "queens", "cheer" for Cher, "us her" for Usher."""
        form = self.form
        if self._crosses_pause():
            return "ordinary"
        is_plural = len(form.letters) > 2 and letters[:-1] == form.letters and letters[-1] in "sz"
        if not is_plural and letters != form.letters:
            # Either "Guns n' Roses" for "guns and roses", or another word altogether.
            return "name" if "and" in form.words else "ordinary"
        if self._stands_out() or (is_plural and len(form.words) > 1):
            return "name"
        if not is_plural and len(form.words) == 1:
            return "ordinary" if " " in self.folded else "name" if len(letters) > 4 else "doubtful"
        return "doubtful"

    def _stands_out(self) -> bool:
        """Whether a capital marks the words as a name: one that the line does not call for."""
        others = _TOKEN.findall(f"{self.before} {self.after}")
        is_shouted = len(others) > 1 and (self.before + self.after).isupper()
        is_headline = len(others) > 3 and not any(word[0].islower() for word in others)
        opening = self.before.rstrip(" '")
        opens_sentence = not opening or opening.endswith(_SENTENCE_OPENERS)
        has_capital = any(map(str.isupper, self._without_pronoun()[opens_sentence:]))
        return has_capital and not (is_shouted or is_headline)


def _mentions_of(form: Form, lyrics: str, folded: str) -> Iterator[Mention]:
    at = 0
    while found := form.pattern.search(folded, at):
        start, end = found.span()
        before = lyrics[max(start - _CONTEXT_CHARACTERS, 0) : start].rpartition("\n")[2]
        after = lyrics[end : end + _CONTEXT_CHARACTERS].partition("\n")[0]
        match = _Match(form, before, lyrics[start:end], after, found[0] + found["plural"])
        if (verdict := match.verdict()) == "ordinary":
            at = start + 1
        else:
            at = end
            yield Mention(start, end, form, verdict == "doubtful")


def _squeezed(word: str) -> str:
    return _REPEATS.sub(r"\1", word)


def _is_everyday(token: str) -> bool:
    return len(token) == 1 or token.isdigit() or lexicon.is_ordinary(token)
