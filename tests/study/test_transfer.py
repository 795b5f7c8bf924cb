from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import assign_folds
from ghost_encoder.study.transfer import holm, measure_transfer, score_transfer

ARTIST = np.repeat(np.arange(20), 10)
NAMES = np.array([f"artist {number:02}" for number in ARTIST])
GENRE = ARTIST // 4
FOLD = assign_folds(NAMES)


def world(seed, *, learnt=(), genre_learnt=False):
    """Recordings, and generated songs that cluster by artist whether or not a sound was learnt."""
    random = np.random.default_rng(seed)
    sound, other = random.normal(size=(2, 20, 16))
    genre = random.normal(size=(5, 16))[GENRE] * (2 if genre_learnt else 0)
    other[list(learnt)] = sound[list(learnt)]
    noise = 0.5 * random.normal(size=(2, 200, 16))
    return sound[ARTIST] + genre + noise[0], other[ARTIST] + genre + noise[1]


def nearest_sound(originals, generated):
    means = originals.reshape(20, 10, -1).mean(axis=1)
    return NAMES[::10][((generated[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)]


def test_predictions_equal_scikit_learn_on_domains_centred_by_their_training_songs():
    originals, generated = world(0, learnt=range(10))
    expected = np.empty_like(NAMES)
    for held in range(5):
        train = held != FOLD
        model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=2000))
        model.fit(originals[train] - originals[train].mean(axis=0), NAMES[train])
        expected[~train] = model.predict(generated[~train] - generated[train].mean(axis=0))
    result = measure_transfer(originals, generated, NAMES, FOLD)
    assert np.mean(result.predicted == expected) >= 0.99


def test_learnt_artists_are_flagged_despite_a_shift_of_all_generated_audio():
    originals, generated = world(1, learnt=range(16))
    result = measure_transfer(originals, generated + 40, NAMES, FOLD, genres=GENRE)
    assert result.converged
    assert result.interval.low > 5 * result.chance
    assert result.strictest_p_value < 0.001
    assert result.artists["flagged"].tolist() == [True] * 16 + [False] * 4


def test_an_untrained_model_is_not_significant_though_its_songs_cluster_by_artist():
    results = [
        measure_transfer(*world(seed), NAMES, FOLD, genres=GENRE) for seed in range(100, 110)
    ]
    assert sum(result.strictest_p_value <= 0.05 for result in results) <= 1


def test_the_false_alarm_rate_holds_where_a_test_on_songs_fails():
    tests = [score_transfer(nearest_sound(*world(seed)), NAMES, seed=seed) for seed in range(200)]
    on_songs = [stats.binom.sf(round(test.accuracy * 200) - 1, 200, 0.05) for test in tests]
    assert np.mean(np.array(on_songs) <= 0.05) > 0.15
    assert np.mean([test.p_value <= 0.05 for test in tests]) <= 0.08
    assert np.mean([test.artists["flagged"].any() for test in tests]) <= 0.08
    assert np.mean([test.interval.low > 0.05 for test in tests]) <= 0.05


def test_learning_only_the_genres_passes_the_free_test_and_flags_nobody():
    tests = [
        score_transfer(nearest_sound(*world(seed, genre_learnt=True)), NAMES, genres=GENRE)
        for seed in range(20)
    ]
    assert np.median([test.p_value for test in tests]) < 0.01
    assert np.median([test.p_value_within_genre for test in tests]) > 0.2
    assert sum(test.artists["flagged"].any() for test in tests) <= 2


def test_always_naming_the_largest_artist_is_no_evidence():
    artists = np.r_[["big"] * 100, NAMES, np.char.add(NAMES, "b")]
    test = score_transfer(["big"] * len(artists), artists)
    assert test.accuracy == test.chance == 0.2
    assert test.p_value == 1


def test_p_values_equal_full_enumeration_and_fishers_exact_test():
    artists = np.repeat(list("abcde"), 4)
    predicted = np.array(list("aabbbbcacdddddeeeaac"))
    test = score_transfer(predicted, artists)
    relabelled = [np.mean(predicted == np.repeat(order, 4)) for order in permutations("abcde")]
    assert test.p_value == pytest.approx(np.mean(np.array(relabelled) >= test.accuracy), abs=0.015)
    for row in test.artists.itertuples():
        table = stats.contingency.crosstab(artists != row.artist, predicted != row.artist).count
        guessing = stats.binomtest(table[0, 0], 4, 1 / 5, "greater").pvalue
        fisher = stats.fisher_exact(table, "greater").pvalue
        assert row.p_value == pytest.approx(max(fisher, guessing))


def test_holm_matches_a_worked_example():
    np.testing.assert_allclose(holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])
    np.testing.assert_allclose(holm([0.7, 0.6]), [1, 1])


def test_a_song_is_never_scored_by_a_probe_that_heard_its_own_recording():
    memorised = np.random.default_rng(0).normal(size=(200, 300))
    assert measure_transfer(memorised, memorised, NAMES, FOLD).accuracy < 0.12


def test_songs_without_a_recording_are_scored_if_their_artist_has_others():
    originals, generated = world(2, learnt=range(20))
    recorded = (ARTIST < 15) & (np.arange(200) % 10 < 6)
    result = measure_transfer(originals[recorded], generated, NAMES, FOLD, recorded=recorded)
    np.testing.assert_array_equal(result.scored, np.arange(150))
    assert result.chance == pytest.approx(1 / 15)
    assert result.accuracy > 0.9


def test_arrays_that_do_not_fit_are_refused():
    originals, generated = world(0)
    with pytest.raises(GhostError, match="one row for each"):
        measure_transfer(originals[:50], generated, NAMES, FOLD)
