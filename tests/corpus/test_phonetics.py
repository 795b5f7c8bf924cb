import pytest

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.lexicon import listed_pronunciation as sounds_of
from ghost_encoder.corpus.phonetics import POOL_WORDS, similarity, sound_alike


@pytest.mark.parametrize(
    ("first", "second", "parts"),
    [
        # Worked by hand: phonemes, rhyme, syllables, stress, phoneme set, skeleton, vowels.
        ("queen", "queen", [1, 1, 1, 1, 1, 1, 1]),
        ("queen", "keen", [6 / 7, 0.7, 1, 1, 3 / 4, 6 / 7, 1]),
        ("pink", "think", [3 / 4, 1, 1, 1, 3 / 5, 1, 1]),
        ("cat", "below", [0, 0, 0, 2 / 3, 0, 6 / 7, 0]),
    ],
)
def test_similarity_is_the_mean_of_the_seven_published_parts(first, second, parts):
    assert similarity(sounds_of(first), sounds_of(second)) == pytest.approx(sum(parts) / 7)


@pytest.mark.parametrize("word", ["drake", "taylor", "rihanna", "oh", "metallica"])
def test_the_bounded_search_finds_what_scoring_every_word_finds(word):
    def bare(sounds):
        return [sound.rstrip("012") for sound in sounds]

    def syllables(sounds):
        return sum(sound[-1].isdigit() for sound in sounds)

    target = sounds_of(word)
    scores = {
        other: round(similarity(target, sounds), 12)
        for other in lexicon.commonest_words(POOL_WORDS)
        if other.isalpha()
        and (sounds := sounds_of(other))
        and syllables(sounds) == syllables(target)
        and bare(sounds) != bare(target)
    }
    best = next(filter(lexicon.is_fit_stand_in, sorted(scores, key=lambda other: -scores[other])))
    assert sound_alike(target, allowed=lambda _: True) == (best, scores[best])


def test_names_abbreviations_and_offensive_words_are_no_stand_ins():
    words = ["taylor", "lapd", "inc", "mph", "rape", "shit", "lake", "grape", "assets"]
    assert list(filter(lexicon.is_fit_stand_in, words)) == ["lake", "grape", "assets"]


def test_guessed_pronunciations_mostly_agree_with_the_dictionary():
    words = [word for word in lexicon.commonest_words(2000) if word.isalpha() and sounds_of(word)]
    agreed = [lexicon.guessed_pronunciation(word) == sounds_of(word) for word in words[-100:]]
    assert sum(agreed) >= 70


@pytest.mark.parametrize(
    ("digits", "words"),
    [
        ("5", "five"),
        ("50", "fifty"),
        ("182", "one eighty two"),
        ("100", "one hundred"),
        ("1975", "nineteen seventy five"),
        ("3000", "three thousand"),
        ("070", "zero seven zero"),
    ],
)
def test_numbers_are_read_as_in_names(digits, words):
    assert lexicon.read_aloud(digits) == words.split()
