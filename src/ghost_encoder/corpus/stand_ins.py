"""Choosing the words that are sung in place of a name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from anyascii import anyascii

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.characters import fold
from ghost_encoder.corpus.lexicon import Phonemes
from ghost_encoder.corpus.names import FILLERS, Form
from ghost_encoder.corpus.phonetics import similarity, sound_alike
from ghost_encoder.corpus.settings import AnonymizeSettings
from ghost_encoder.errors import GhostError


@dataclass(frozen=True)
class Choice:
    """The stand-in for one word of a name.

    Attributes:
        word: The folded word.
        stand_in: What replaces it.
        similarity: Φ of the two.
        pronunciation: The word's phonemes.
        pronounced_by: `user`, `dictionary`, or `guess`, which is worth a look.
    """

    word: str
    stand_in: str
    similarity: float
    pronunciation: str
    pronounced_by: str


class StandIns:
    """Sound-alikes for one corpus. None of them is part of any of its artists' names."""

    def __init__(self, settings: AnonymizeSettings, forms: Iterable[Form]) -> None:
        self._replacements = {fold(name): text for name, text in settings.replacements.items()}
        self._pronunciations = {
            fold(word): _phonemes(word, text) for word, text in settings.pronunciations.items()
        }
        self._taken = {word for form in forms for word in (*form.words, "".join(form.words))}
        self.choices: dict[str, Choice] = {}

    def for_form(self, form: Form) -> str:
        """The stand-in for a name, word by word unless the user has set one for the whole."""
        whole = "".join(form.words)
        if whole in self._replacements or whole in self._pronunciations:
            return self._for_word(whole)
        kept = FILLERS if set(form.words) - FILLERS else frozenset()
        return " ".join(word if word in kept else self._for_word(word) for word in form.words)

    def _for_word(self, word: str) -> str:
        if word.isascii() and word.isdigit() and word not in self._replacements:
            return " ".join(map(self._for_word, lexicon.read_aloud(word)))
        if word not in self.choices:
            sounds, source = self._pronounce(word)
            if stand_in := self._replacements.get(word):
                said = [p for piece in stand_in.split() for p in self._pronounce(fold(piece))[0]]
                score = similarity(sounds, tuple(said))
            else:
                stand_in, score = sound_alike(sounds, allowed=lambda new: self._hides(word, new))
            self.choices[word] = Choice(word, stand_in, score, " ".join(sounds), source)
        return self.choices[word].stand_in

    def _hides(self, word: str, candidate: str) -> bool:
        """Whether a candidate is far enough in spelling not to give the name away."""
        overlaps = candidate in word or (len(word) > 2 and word in candidate)
        is_taken = candidate in self._taken or candidate.removesuffix("s") in self._taken
        return not (overlaps or is_taken or candidate[:2] == word[:2])

    def _pronounce(self, word: str) -> tuple[Phonemes, str]:
        if word in self._pronunciations:
            return self._pronunciations[word], "user"
        if listed := lexicon.listed_pronunciation(word):
            return listed, "dictionary"
        letters = re.sub("[^a-z]", "", anyascii(word).lower())[:30]
        return lexicon.guessed_pronunciation(letters) or ("AH0",), "guess"


def _phonemes(word: str, text: str) -> Phonemes:
    sounds = tuple(text.upper().split())
    if unknown := [sound for sound in sounds if sound not in lexicon.PHONEMES]:
        raise GhostError(
            f"anonymize.pronunciations: {unknown[0]!r} in {word!r} is not an ARPAbet phoneme. "
            "Separate phonemes by spaces and give each vowel its stress, as in S IH1 Z AH0."
        )
    return sounds
