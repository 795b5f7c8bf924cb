import numpy as np
import pandas as pd
import pytest

from ghost_encoder.errors import GhostError
from ghost_encoder.study.intervention.edits import assign_roles, choose_targets, fit_edits
from ghost_encoder.study.intervention.effects import Arm, measure_effects

NAMES = list("abcdef")
WIDTH = 24


def apply(edit, features):
    return features - features @ edit.reader @ edit.writer + edit.offset


@pytest.fixture
def world():
    rng = np.random.default_rng(0)
    artists = np.repeat(NAMES, 150)
    songs = pd.DataFrame({"artist": artists, "group": range(len(artists))})
    songs["role"] = assign_roles(songs, rng)
    targets = choose_targets(NAMES, {}, rng)
    songs["target"] = songs["artist"].map(targets)
    sounds = pd.DataFrame(rng.normal(size=(len(NAMES), WIDTH)) * 0.7, NAMES).loc[artists].to_numpy()
    features = 5 + sounds + rng.normal(size=sounds.shape)
    fitted = (songs["role"] == "eraser").to_numpy()
    edits = fit_edits("merged", features[fitted], artists[fitted], targets, rng)
    return songs, sounds, features, edits


def effects_of(world, *, listens):
    """With `listens`, the audio is the edited activations; otherwise it ignores them."""
    songs, sounds, features, edits = world
    rng = np.random.default_rng(1)
    states = {"none": features} | {
        arm: np.array(
            [apply(by_artist[a], x) for a, x in zip(songs["artist"], features, strict=True)]
        )
        for arm, by_artist in edits.items()
    }
    arms = {
        arm: Arm({"merged": pd.DataFrame(x)}, {"muq": pd.DataFrame(x if listens else features)})
        for arm, x in states.items()
    }
    originals = {"muq": pd.DataFrame(sounds + rng.normal(size=sounds.shape))}
    return measure_effects(arms, originals, songs).set_index(["measure", "arm"])["value"]


def test_roles_are_disjoint_balanced_and_keep_duplicates_together():
    songs = pd.DataFrame({"artist": list("aaaaaaabbbcc"), "group": [0, 0, *range(1, 11)]})
    roles = assign_roles(songs, np.random.default_rng(0))
    assert roles[0] == roles[1]
    assert roles[1:7].value_counts().tolist() == [2, 2, 2]
    assert sorted(roles[7:10]) == ["eraser", "probe", "test"]
    assert roles[10:].tolist() == ["", ""]
    with pytest.raises(GhostError, match="three distinct songs"):
        assign_roles(songs[7:], np.random.default_rng(0))


def test_every_artist_is_moved_to_another_and_a_wish_is_kept():
    targets = choose_targets(NAMES, {"a": "b"}, np.random.default_rng(0))
    assert targets["a"] == "b"
    assert all(targets[name] != name for name in NAMES)
    with pytest.raises(GhostError, match="moves a to z"):
        choose_targets(NAMES, {"a": "z"}, np.random.default_rng(0))


def test_each_edit_does_what_defines_it(world):
    songs, _, features, edits = world
    fitted = (songs["role"] == "eraser").to_numpy()
    means = pd.DataFrame(features[fitted]).groupby(songs["artist"][fitted].to_numpy()).mean()
    # No linear classifier beats a constant exactly when all classes have the same mean.
    erased = apply(edits["erase"]["a"], means.to_numpy())
    np.testing.assert_allclose(erased, np.tile(means.mean(), (len(NAMES), 1)), atol=1e-8)
    assert edits["erase"]["a"].reader.shape == edits["random"]["a"].reader.shape == (WIDTH, 5)
    target = songs["target"][0]
    np.testing.assert_allclose(
        apply(edits["swap"]["a"], means.loc["a"].to_numpy()), means.loc[target]
    )
    lengths = [np.linalg.norm(edits[arm]["a"].offset) for arm in ("swap", "random_swap")]
    assert lengths[0] == pytest.approx(lengths[1])


def test_a_planted_cause_is_found(world):
    effects = effects_of(world, listens=True)
    transfer, taken = effects["transfer/muq"], effects["taken_for_target/muq"]
    assert transfer["erase"] < 0.35 < 0.75 < transfer["random"] <= transfer["none"]
    assert max(taken["none"], taken["random_swap"]) < 0.2 < 0.75 < taken["swap"]
    assert effects["audio_change/muq", "none"] == 0 < effects["audio_change/muq", "erase"]


def test_audio_that_ignores_the_site_shows_no_effect(world):
    effects = effects_of(world, listens=False)
    assert effects["probe/merged", "erase"] < 0.4 < effects["probe/merged", "none"]
    assert effects["transfer/muq"].nunique() == effects["taken_for_target/muq"].nunique() == 1
