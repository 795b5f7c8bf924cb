"""Sound-alike words, scored by the phonetic similarity Φ of Roh et al. (arXiv 2507.17937)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache

import numpy as np

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.lexicon import PHONEMES, Phonemes

POOL_WORDS = 30_000

_INDEX = {phoneme: index for index, phoneme in enumerate(PHONEMES)}
_IS_VOWEL = np.array([phoneme[-1].isdigit() for phoneme in PHONEMES])
_RHYME_PHONEMES = 3
_PARTIAL_RHYME = 0.7
_MAX_SYLLABLES = 6


def similarity(first: Phonemes, second: Phonemes) -> float:
    """Φ of two pronunciations, from 0 to 1: the mean of the measure's seven parts.

    These compare the phonemes, rhyme, syllable count, stress, set of phonemes, consonant-vowel
    skeleton and vowels.
    """
    endings = [a == b for a, b in zip(first[::-1][:_RHYME_PHONEMES], second[::-1], strict=False)]
    rhymes = first[-_RHYME_PHONEMES:] == second[-_RHYME_PHONEMES:]
    parts = (
        _ratio(first, second),
        1.0 if rhymes else _PARTIAL_RHYME * any(endings),
        len(_vowels(first)) == len(_vowels(second)),
        _ratio(_stresses(first), _stresses(second)),
        len(set(first) & set(second)) / len(set(first) | set(second)),
        _ratio(_skeleton(first), _skeleton(second)),
        _ratio(_vowels(first), _vowels(second)),
    )
    return sum(parts) / len(parts)


def sound_alike(sounds: Phonemes, *, allowed: Callable[[str], bool]) -> tuple[str, float]:
    """The allowed common word of as many syllables with the highest Φ, and that Φ.

    Homophones are passed over, since a singer would still say the name. A tie goes to the
    commoner word. Words are scored in order of an upper bound on Φ, so few need scoring at all.
    """
    pool = _pools()[min(max(len(_vowels(sounds)), 1), _MAX_SYLLABLES)]
    bounds = pool.upper_bounds(sounds)
    best_score, best_at = -1.0, 0
    for at in np.argsort(-bounds, kind="stable").tolist():
        if bounds[at] < best_score - 1e-9:
            break
        score = round(similarity(sounds, pool.sounds[at]), 12)
        if (
            (score, -at) > (best_score, -best_at)
            and _unstressed(pool.sounds[at]) != _unstressed(sounds)
            and allowed(pool.words[at])
            and lexicon.is_fit_stand_in(pool.words[at])
        ):
            best_score, best_at = score, at
    return pool.words[best_at], best_score


@dataclass(frozen=True)
class _Pool:
    """The common words with one number of syllables, commonest first."""

    words: list[str]
    sounds: list[Phonemes]
    counts: np.ndarray  # (phonemes, words)
    endings: np.ndarray  # (3, words), the last phoneme first
    lengths: np.ndarray
    syllables: np.ndarray
    distinct: np.ndarray
    stresses: list[str]
    stress_of: np.ndarray
    skeletons: list[str]
    skeleton_of: np.ndarray

    @classmethod
    def of(cls, entries: Sequence[tuple[str, Phonemes]]) -> "_Pool":
        sounds = [entry[1] for entry in entries]
        lengths = np.array([len(word) for word in sounds])
        counts = np.zeros((len(PHONEMES), len(sounds)), np.int8)
        phonemes = [_INDEX[phoneme] for word in sounds for phoneme in word]
        columns = np.repeat(np.arange(len(sounds)), lengths)
        np.add.at(counts.reshape(-1), np.array(phonemes) * len(sounds) + columns, 1)
        return cls(
            [entry[0] for entry in entries],
            sounds,
            counts,
            np.array([_ending(word) for word in sounds]).T,
            lengths,
            counts[_IS_VOWEL].sum(axis=0),
            (counts > 0).sum(axis=0),
            *_distinct(map(_stresses, sounds)),
            *_distinct(map(_skeleton, sounds)),
        )

    def upper_bounds(self, sounds: Phonemes) -> np.ndarray:
        """Φ against every word, as if shared phonemes always came in the same order."""
        phonemes, counts = np.unique([_INDEX[phoneme] for phoneme in sounds], return_counts=True)
        shared = np.minimum(self.counts[phonemes], counts[:, None])
        in_both = (shared > 0).sum(axis=0)
        ending = self.endings == np.array(_ending(sounds))[:, None]
        syllables = len(_vowels(sounds))
        stress, skeleton = _stresses(sounds), _skeleton(sounds)
        parts = (
            2 * shared.sum(axis=0) / (self.lengths + len(sounds)),
            np.where(ending.all(axis=0), 1.0, _PARTIAL_RHYME * ending.any(axis=0)),
            self.syllables == syllables,
            np.array([_ratio(stress, other) for other in self.stresses])[self.stress_of],
            in_both / (self.distinct + len(phonemes) - in_both),
            np.array([_ratio(skeleton, other) for other in self.skeletons])[self.skeleton_of],
            2 * shared[_IS_VOWEL[phonemes]].sum(axis=0) / (self.syllables + syllables),
        )
        return np.mean(parts, axis=0)


@cache
def _pools() -> dict[int, _Pool]:
    entries = defaultdict(list)
    for word in lexicon.commonest_words(POOL_WORDS):
        if word.isalpha() and (sounds := lexicon.listed_pronunciation(word)):
            entries[min(len(_vowels(sounds)), _MAX_SYLLABLES)].append((word, sounds))
    return {syllables: _Pool.of(words) for syllables, words in entries.items()}


@lru_cache(maxsize=1 << 17)
def _ratio(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _distinct(patterns: Iterable[str]) -> tuple[list[str], np.ndarray]:
    values, index = np.unique(list(patterns), return_inverse=True)
    return values.tolist(), index


def _ending(sounds: Phonemes) -> list[int]:
    last = [_INDEX[phoneme] for phoneme in sounds[::-1][:_RHYME_PHONEMES]]
    return last + [-1] * (_RHYME_PHONEMES - len(last))


def _vowels(sounds: Phonemes) -> Phonemes:
    return tuple([phoneme for phoneme in sounds if len(phoneme) == 3])


def _stresses(sounds: Phonemes) -> str:
    return "".join([vowel[-1] for vowel in _vowels(sounds)])


def _skeleton(sounds: Phonemes) -> str:
    return "".join(["V" if len(phoneme) == 3 else "C" for phoneme in sounds])


def _unstressed(sounds: Phonemes) -> list[str]:
    return [phoneme[:2] for phoneme in sounds]
