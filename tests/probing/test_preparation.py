import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import Estimator, Standardize, TfIdf, fit, probe
from ghost_encoder.probing.terms import fit_terms
from tests.probing.problems import clusters, reference, word_counts

CONSTANT = np.tile(np.random.default_rng(0).normal(size=50).astype(np.float32), (84, 1))
LAST_BITS = np.random.default_rng(1).integers(-2, 3, CONSTANT.shape).astype(np.float32)


@pytest.mark.parametrize(
    "features",
    [
        CONSTANT,
        np.zeros((84, 3)),
        np.zeros((84, 0)),
        CONSTANT + LAST_BITS * np.spacing(CONSTANT),
        CONSTANT + LAST_BITS * np.float32(1e-7),
        sparse.csr_array(np.abs(CONSTANT)),
        sparse.csr_array((84, 9)),
    ],
)
def test_constant_features_score_exactly_chance(features):
    result = probe(features, np.arange(84) % 12, permutations=9)  # 7 songs each: uneven folds.
    assert (result.accuracy, result.p_value, result.converged) == (1 / 12, 1, True)
    assert result.log_loss == pytest.approx(np.log(12))


def test_a_column_that_differs_by_rounding_is_ignored_but_a_faint_one_is_read():
    features, labels = clusters([20] * 2, 5, signal=0)
    rounding = np.float32(3) + np.spacing(np.float32(3)) * labels.astype(np.float32)
    faint = np.float32(1e-30) * labels.astype(np.float32)
    assert probe(np.column_stack([features, rounding]), labels).accuracy < 0.7
    assert probe(np.column_stack([features, faint]), labels).accuracy == 1


def test_features_that_vary_in_one_song_converge():
    features = CONSTANT.copy()
    features[3] += 1
    assert probe(features, np.arange(84) % 12).converged


@pytest.mark.parametrize("options", [TfIdf(min_songs=99), TfIdf(min_songs=99, components=4)])
def test_counts_with_no_term_left_converge(options):
    result = probe(*word_counts([10] * 4, 50), estimator=Estimator(preparation=options))
    assert result.converged
    assert result.log_loss == pytest.approx(np.log(4), abs=1e-4)


def test_held_out_songs_take_no_part_in_the_preparation():
    counts, labels = word_counts([10] * 5, 300)
    estimator = Estimator(preparation=TfIdf(max_terms=100, components=8))
    before = probe(counts, labels, estimator=estimator)
    changed, *others = np.flatnonzero(before.fold == 0)
    edited = counts.toarray()
    edited[changed] = 50
    after = probe(edited, labels, estimator=estimator)
    assert after.log_probabilities[others] == pytest.approx(
        before.log_probabilities[others], abs=0.02
    )


@pytest.mark.parametrize("sublinear", [False, True])
def test_terms_are_chosen_and_weighted_block_by_block(sublinear):
    blocks = [word_counts([10] * 4, terms, seed)[0] for seed, terms in enumerate([200, 90])]
    counts = sparse.hstack(blocks, format="csr")
    options = TfIdf(max_terms=30, min_songs=3, sublinear=sublinear, blocks=(200, 90))
    expected = []
    for block in (block.toarray() for block in blocks):
        eligible = [term for term, column in enumerate(block.T) if np.count_nonzero(column) >= 3]
        kept = sorted(sorted(eligible, key=lambda term: -block[:, term].sum())[:30])
        expected.append(TfidfTransformer(sublinear_tf=sublinear).fit_transform(block[:, kept]))
    rows = fit_terms(counts, options)(counts)
    assert rows.toarray() == pytest.approx(sparse.hstack(expected).toarray(), abs=1e-6)


@pytest.mark.parametrize("components", [10, 50])
def test_components_equal_scikit_learns(components):
    counts, labels = word_counts([40] * 5, 80)
    ours = fit(
        counts[::2], labels[::2], estimator=Estimator(preparation=TfIdf(components=components))
    )
    theirs = reference(TfidfTransformer(), PCA(components), StandardScaler())
    expected = theirs.fit(counts[::2], labels[::2]).predict_proba(counts[1::2])
    assert np.exp(ours.log_probabilities(counts[1::2])) == pytest.approx(expected, abs=0.02)


def test_components_beyond_the_rank_add_nothing():
    counts, labels = word_counts([5] * 4, 200)
    all_, more = (
        probe(counts, labels, estimator=Estimator(preparation=TfIdf(components=count)))
        for count in (15, 64)
    )
    assert more.log_probabilities == pytest.approx(all_.log_probabilities, abs=1e-3)


def test_sparse_features_can_be_standardised():
    counts, labels = word_counts([10] * 4, 50)
    result = probe(counts, labels, estimator=Estimator(preparation=Standardize()))
    assert np.array_equal(result.predicted, probe(counts.toarray(), labels).predicted)


def test_bad_counts_are_refused():
    counts, labels = word_counts([10] * 4, 50)
    with pytest.raises(GhostError, match="negative"):
        probe(-counts, labels)
    with pytest.raises(GhostError, match="add up to 40 columns"):
        probe(counts, labels, estimator=Estimator(preparation=TfIdf(blocks=(30, 10))))
