"""The forms of an artist's name, and a pattern for all the ways to write each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, groupby, pairwise
from typing import Literal

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.characters import fold_in_place, name_words

Kind = Literal["name", "alias", "part", "given"]

# Words of a name that identify nobody. They are never sought alone, and never replaced.
FILLERS = frozenset(
    {"the", "a", "an", "and", "of", "in", "on", "at", "to", "for", "with", "feat", "ft"}
    | {"lil", "dj", "mc", "mr", "mrs", "ms", "dr", "st", "jr", "de", "la", "da", "tha"}
)
# Lord Byron's "Lord" is seldom himself. Neil Young's "Young" comes last, and is.
_TITLES = frozenset({"lord", "lady", "sir", "miss", "saint", "king", "big", "little", "young"})
MAX_ALIASES = 100
MAX_ALIAS_CHARACTERS = 100

# "!" is a letter inside a word or among spelled-out letters. After a word it is punctuation.
_STYLISED_I = r"(?:[i1]|!(?=[\w$])|(?<![\w!])(?<!\w\w.)!)"
_STYLISED = {"s": "[s$]", "i": _STYLISED_I, "o": "[o0]", "e": "[e3]"}
_SPELLING_GAP = r"(?:,? to the |[-.*,] ?|[ /_·])"
_WITHIN_WORD = rf"(?:{_SPELLING_GAP}|')?+"
_BETWEEN_WORDS = r"(?:(?<=\b\w),? to the |[-.*,!'/_·–—] ?| (?:[-'] ?)?)?+"
_AND = r"(?:and|n|[&+])'?"
# After the first letter: it opens a word, and is not the end of a contraction such as "can't".
_START = r"(?<![^\W_].)(?!(?<=\w'[stdm])\b|(?<=\w'[rv])e\b|(?<=\w'l)l\b)"
# A plural ending is looked at but left in place. "Don't" holds no Don.
_END = r"(?!'t\b)(?=(?P<plural>[sz]?)(?![^\W_]))"
_FIRST_UNSPACED_SCRIPT = "\u0e00"


@dataclass(frozen=True)
class Form:
    """One way to name an artist, as folded words. The user's own aliases are `given`."""

    words: tuple[str, ...]
    kind: Kind

    @cached_property
    def letters(self) -> str:
        return "".join(self.words)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the words joined, spaced, spelled out, stretched or stylised, in folded text."""
        if max(self.letters) >= _FIRST_UNSPACED_SCRIPT:
            return re.compile(" ?".join(map(re.escape, self.words)) + "(?P<plural>)")
        # With the first letter ahead of the look-behind, the engine can skip to that letter.
        initial = "[s$]" if self.letters[0] == "s" else re.escape(self.letters[0])
        pattern = initial + _START + _spellings(self.words[0], started=True)
        for previous, word in pairwise(self.words):
            spellings = _AND if word == "and" else _spellings(word)
            if previous[-1] == word[0] and word.isalpha():
                # Run together, the word before has taken this one's first letter for a stretch.
                spellings = f"(?:{spellings}|(?<={word[0]}){_spellings(word, started=True)})"
            pattern += _BETWEEN_WORDS + spellings
        return re.compile(pattern + _END)


def name_forms(
    artist: str, *, aliases: Iterable[str] = (), given: Iterable[str] = ()
) -> list[Form]:
    """Every form to look for: the name, its aliases, their parts, and their digits read aloud.

    Args:
        artist: The artist's name.
        aliases: Other names that a source lists, which are treated as cautiously as the name.
        given: Other names from the user, which are replaced wherever they occur.
    """
    listed = [alias for alias in aliases if len(alias) <= MAX_ALIAS_CHARACTERS][:MAX_ALIASES]
    sources: dict[Kind, Iterable[str]] = {"given": given, "name": [artist], "alias": listed}
    wholes, parts = [], []
    for kind, names in sources.items():
        # Lyrics are folded letter for letter, which makes "æ" an "a" where a name has "ae".
        for words in (_split(n) for name in names for n in (name, fold_in_place(name))):
            bare = tuple(dropwhile(FILLERS.__contains__, words))
            aloud = tuple(said for word in words for said in lexicon.read_aloud(word))
            wholes += [Form(words, kind), Form(aloud, kind)]
            if len(bare) > 1:
                wholes.append(Form(bare, kind))
            parts += [Form((word,), "part") for word in _parts(words, kind, alone=len(bare) == 1)]
    forms: dict[tuple[str, ...], Form] = {}
    for form in wholes + parts:
        if form.words:
            forms.setdefault(form.words, form)
    return list(forms.values())


def _parts(words: tuple[str, ...], kind: Kind, *, alone: bool) -> Iterator[str]:
    """The words of a name that may stand for all of it. "Who" may for The Who, being `alone`."""
    for word in words[1:] if words and words[0] in _TITLES else words:
        if len(word) < 2 or word in FILLERS or word.isdigit():
            continue
        is_of_the_name = kind == "name" and (alone or word not in lexicon.SMALL_WORDS)
        # "God" is no name of the rapper known as "6 God": an alias lends only its rare words.
        if is_of_the_name or (len(word) > 2 and not lexicon.is_ordinary(word)):
            yield word


def _split(name: str) -> tuple[str, ...]:
    """A name's words, with digits apart from letters, and initials such as R.E.M. as one word."""
    words = name_words(name)
    if len(words) > 2 and all(len(word) == 1 for word in words):
        words = ["".join(words)]
    words[1:-1] = ["and" if word == "n" else word for word in words[1:-1]]
    return tuple(piece for word in words for piece in re.findall("[0-9]+|[^0-9]+", word))


def _spellings(word: str, *, started: bool = False) -> str:
    """A pattern for a word whose letters may be repeated, set apart or stylised.

    Every repeat is possessive, so no text can make it backtrack. With `started`, the first
    character is already matched.
    """
    if word.isdigit():
        return "".join(f"-?{digit}" for digit in word[started:])
    pieces = []
    for position, (letter, run) in enumerate(groupby(word)):
        symbol, count = _STYLISED.get(letter, re.escape(letter)), len(list(run))
        piece = symbol + ("*+" if started and position == 0 else "++")
        pieces.append(piece + f"(?:{_SPELLING_GAP}{symbol}++)?" * (count - 1))
    return _WITHIN_WORD.join(pieces)
