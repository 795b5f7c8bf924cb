from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ghost_encoder.study.listening.ranks import (
    SCOPES,
    against_chance,
    cot_against_nocot,
    paired_curves,
    rank_originals,
    retrieval_curves,
)

ARTIST = np.arange(120) // 10
SONGS = pd.DataFrame(
    {"artist": ARTIST.astype(str), "genre": (ARTIST // 4).astype(str)},
    index=[f"s{i}" for i in range(120)],
)


def simulate(rng, *, condition="nocot", artist=0.0, song=0.0):
    """Ranks of a model whose output is nearer to its artist's songs, or to its own original."""
    distances = 10 + rng.normal(size=(120, 120))
    distances -= artist * (ARTIST[:, None] == ARTIST) + song * np.eye(120)
    ranks = rank_originals(distances, list(SONGS.index), SONGS)
    return ranks.assign(condition=condition).join(SONGS["genre"], on="id")


def test_ranks_by_hand():
    songs = pd.DataFrame({"artist": list("aabc"), "genre": list("xxxy")}, index=list("pqrs"))
    ranks = rank_originals(np.array([[4.0, 3, 2, 1], [1, 1, 1, 1]]), ["q", "s"], songs)
    assert ranks.to_numpy().tolist() == [
        ["q", 3, 4, 2, 3, 1, 2, 3.0, "s"],
        ["s", 4, 4, 1, 1, 1, 1, 1.0, "p"],  # Ties count against the query.
    ]


def test_ranks_equal_those_of_clews_own_evaluation():
    oracle = np.load(Path(__file__).parents[2] / "oracles" / "clews_oracle.npz")
    distances, songs = oracle["metric_dist"], SONGS[:20]
    first_relevant = np.where(oracle["metric_relevant"], distances, np.inf).argmin(axis=1)
    ranks = rank_originals(distances, list(songs.index[first_relevant]), songs)
    np.testing.assert_array_equal(ranks["rank"], oracle["metric_rank1"])


def test_curves_by_hand():
    ranks = pd.DataFrame({"condition": "cot", "genre": ["x", "x", "y", ""]})
    for rank, candidates in SCOPES.values():
        ranks[rank], ranks[candidates] = [1, 3, 2, 1], [4, 4, 2, 1]
    curves = retrieval_curves(ranks, [4, 2, 1]).query("scope == 'artist'").set_index(["genre", "k"])
    assert curves[["retrieval", "chance"]].T.to_dict("list") == {
        ("all", 1): [0.5, 0.5],
        ("all", 2): [0.75, 0.75],
        ("x", 1): [0.5, 0.25],
        ("x", 2): [0.5, 0.5],
        ("y", 1): [0, 0.5],
    }
    assert curves.loc[("all", 1), ["low", "high"]].tolist() == pytest.approx([0.15, 0.85], abs=1e-3)


def test_a_sound_alike_and_a_cover_come_apart_within_the_artist():
    rng = np.random.default_rng(0)
    alike, cover = simulate(rng, artist=3), simulate(rng, artist=3, song=1)
    assert against_chance(alike, "overall")["p_value"] < 1e-6
    assert against_chance(alike, "genre")["p_value"] < 1e-6
    assert against_chance(alike, "artist")["p_value"] > 0.05
    assert against_chance(cover, "artist")["p_value"] < 1e-6


def test_p_values_are_uniform_and_intervals_cover_without_an_effect():
    rng = np.random.default_rng(1)
    p_values, covered = [], []
    for _ in range(150):
        nocot = simulate(rng)
        both = pd.concat([nocot, simulate(rng, condition="cot")])
        tests = against_chance(nocot, "artist"), cot_against_nocot(both, "overall")
        p_values.append([test["p_value"] for test in tests])
        curves = retrieval_curves(nocot.assign(genre=""), [25])
        covered += curves["chance"].between(curves["low"], curves["high"]).tolist()
    assert (stats.kstest(p_values, "uniform").pvalue > 0.01).all()
    assert 0.92 < np.mean(covered) < 0.98


def test_the_paired_tests_find_a_gain_with_cot():
    rng = np.random.default_rng(2)
    nocot, cot = simulate(rng), simulate(rng, condition="cot", song=1)
    ranks = pd.concat([nocot, cot[::-1]])
    test = cot_against_nocot(ranks, "overall")
    assert test["gain"] == pytest.approx((nocot["rank"] - cot["rank"]).mean() / 119)
    assert test["p_value"] < 1e-4
    row = paired_curves(ranks, [10]).iloc[0]
    assert row["gain"] == pytest.approx((cot["rank"] <= 10).mean() - (nocot["rank"] <= 10).mean())
    discordant = row["only_cot"] + row["only_nocot"]
    assert row["p_value"] == pytest.approx(2 * stats.binom.cdf(row["only_nocot"], discordant, 0.5))
    assert row["p_value"] < 0.01


def test_equal_conditions_do_not_differ_and_one_alone_is_not_compared():
    nocot = simulate(np.random.default_rng(3))
    both = pd.concat([nocot, nocot.assign(condition="cot")])
    assert cot_against_nocot(both, "genre") == {"gain": 0, "p_value": 1}
    assert (paired_curves(both, [1])["p_value"] == 1).all()
    assert cot_against_nocot(nocot, "genre") == {}
    assert paired_curves(nocot, [1]).empty
