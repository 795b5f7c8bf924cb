import random
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from ghost_encoder.corpus import duplicates
from ghost_encoder.corpus.duplicates import near_duplicate_groups
from tests.corpus.verses import verse


def test_groups_equal_those_of_comparing_all_pairs():
    rng = random.Random(0)
    texts = []
    for _ in range(30):
        words = [f"w{rng.randrange(5000)}" for _ in range(80)]
        for share in (0, 0.03, 0.08, 0.12, 0.3):
            texts.append([f"x{rng.random():.6f}"[3:] if rng.random() < share else w for w in words])
    rng.shuffle(texts)
    sets = [set(zip(words, words[1:], words[2:], strict=False)) for words in texts]
    linked = np.zeros((len(sets), len(sets)), bool)
    for a, b in combinations(range(len(sets)), 2):
        linked[a, b] = len(sets[a] & sets[b]) >= 0.5 * len(sets[a] | sets[b])
    count, expected = connected_components(linked, directed=False)
    assert 30 < count < 150
    assert near_duplicate_groups(map(" ".join, texts)).tolist() == expected.tolist()


def test_headers_case_and_punctuation_do_not_separate_copies():
    copy = "[Verse: Birch]\n" + verse(1).upper().replace("\n", ",\n")
    assert near_duplicate_groups([verse(1), verse(2), copy, "la", "oh"]).tolist() == [0, 1, 0, 2, 3]
    assert near_duplicate_groups([]).shape == (0,)


def test_comparisons_stay_linear_among_copies_and_among_strangers(monkeypatch):
    calls = []
    compare = duplicates.are_near_duplicates
    monkeypatch.setattr(
        duplicates, "are_near_duplicates", lambda a, b: calls.append(1) or compare(a, b)
    )
    rng = random.Random(0)
    strangers = [" ".join(f"w{rng.randrange(200)}" for _ in range(80)) for _ in range(300)]
    groups = near_duplicate_groups([verse(0)] * 300 + strangers)
    assert len(set(groups)) == 301
    assert len(calls) < len(groups)
