"""Removing the labels that say who sings, such as "Future:", which only a name gives away."""

import re
from collections.abc import Sequence

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.characters import fold, name_words
from ghost_encoder.corpus.names import Form

_LABEL = re.compile(r"^([^\n:]{1,80}):(?: |(?P<alone>\n|\Z))", re.M)
_BETWEEN_PERFORMERS = re.compile(r", | (?:&|\+|and|feat\.?|ft\.?) ")
_WORDS_OF_A_SENTENCE = lexicon.SMALL_WORDS | {"dear", "said", "says"}


def without_speakers(lyrics: str, forms: Sequence[Form]) -> str:
    """Cleaned lyrics without the artist's name as a label, or anyone's on a line of its own."""

    def unlabelled(found: re.Match[str]) -> str:
        performers = _BETWEEN_PERFORMERS.split(found[1])
        is_own = [_is_own(performer, forms) for performer in performers]
        is_list = all(
            own or _is_capitalised(name) for own, name in zip(is_own, performers, strict=True)
        )
        is_anyone = found["alone"] is not None and any(map(_is_proper_name, performers))
        return (
            "" if _is_own(found[1], forms) or (is_list and (any(is_own) or is_anyone)) else found[0]
        )

    if ":" not in lyrics:
        return lyrics
    return re.sub(r"\n{3,}", "\n\n", _LABEL.sub(unlabelled, lyrics)).strip()


def _is_own(label: str, forms: Sequence[Form]) -> bool:
    """Whether a label is the artist. An ordinary word must be the whole name, with its capital."""
    letters = fold(label)
    return any(
        not lexicon.is_ordinary(letters) or (form.kind != "part" and not label.islower())
        for form in forms
        if form.letters == letters
    )


def _is_capitalised(label: str) -> bool:
    words = label.split()
    is_short = 0 < len(words) <= 4 and _WORDS_OF_A_SENTENCE.isdisjoint(label.lower().split())
    return is_short and all(word[0].isupper() or word[0].isdigit() for word in words)


def _is_proper_name(label: str) -> bool:
    words = (word for word in name_words(label) if word.isascii() and word.isalpha())
    return "'" not in label and any(
        len(word) > 1 and not lexicon.is_ordinary(word) for word in words
    )
