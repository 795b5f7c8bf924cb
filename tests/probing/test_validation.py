import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, log_loss, top_k_accuracy_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from threadpoolctl import threadpool_limits

from ghost_encoder.errors import GhostError
from ghost_encoder.probing import (
    Estimator,
    TfIdf,
    assign_folds,
    backend,
    cross_validate,
    draw_shuffles,
    fit,
    null_distribution,
)
from tests.probing.problems import clusters, reference, word_counts

SITES = {
    "wide": (*clusters([12, 14, 9, 16], 80), Estimator()),
    "tall": (*clusters([22, 24, 19, 26], 8), Estimator()),
    "tuned": (*clusters([12, 14, 9, 16], 10), Estimator(c=(0.01, 0.1, 1.0))),
    "sparse": (*word_counts([12, 14, 9, 16], 200), Estimator(c=10.0)),
    "components": (*word_counts([12] * 4, 200), Estimator(preparation=TfIdf(components=6))),
}


@pytest.mark.parametrize("batch_cells", [1000, 400_000])
@pytest.mark.parametrize("name", SITES)
def test_the_null_refits_the_same_estimator(name, batch_cells, monkeypatch):
    features, labels, estimator = SITES[name]
    fold = assign_folds(labels)
    shuffles, calls = draw_shuffles(fold, 7), []
    alone = [cross_validate(features, labels[s], fold, estimator=estimator) for s in shuffles]
    monkeypatch.setattr(backend, "CPU", replace(backend.CPU, batch_cells=batch_cells))
    with threadpool_limits(2):
        null = null_distribution(
            features,
            labels,
            fold,
            shuffles,
            estimator=estimator,
            progress=lambda *c: calls.append(c),
        )
    hits = [np.bincount(result.labels, result.correct) for result in alone]
    assert null.converged
    assert np.abs(null.hits - hits).sum() <= 1
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def test_an_interrupt_ends_the_null(monkeypatch):
    features, labels, _ = SITES["wide"]
    fold = assign_folds(labels)
    monkeypatch.setattr(backend, "CPU", replace(backend.CPU, batch_cells=1000))

    def interrupt(done, total):
        raise KeyboardInterrupt

    with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
        null_distribution(features, labels, fold, draw_shuffles(fold, 500), progress=interrupt)


def test_each_fold_tunes_c_as_a_nested_search_does():
    features, labels = clusters([20] * 5, 30)
    fold, grid = assign_folds(labels, folds=4), (0.03, 0.06, 0.1, 0.15, 0.25, 1.0)
    result = cross_validate(features, labels, fold, estimator=Estimator(c=grid))
    for held, c in enumerate(result.c):
        train = fold != held
        search = GridSearchCV(
            reference(),
            {"logisticregression__C": grid},
            scoring="neg_log_loss",
            cv=PredefinedSplit(fold[train]),
        ).fit(features[train].astype(float), labels[train])
        assert c == search.best_params_["logisticregression__C"]
        assert np.array_equal(result.predicted[~train], search.predict(features[~train]))
    assert len(set(result.c)) > 1


def test_tuning_needs_three_folds():
    features, labels, estimator = SITES["tuned"]
    with pytest.raises(GhostError, match="needs 3 folds"):
        cross_validate(features, labels, assign_folds(labels, folds=2), estimator=estimator)


def test_scores_equal_scikit_learns():
    features, labels = clusters([30, 20] + [10] * 8, 20)
    result = cross_validate(features, labels, assign_folds(labels))
    p = np.exp(result.log_probabilities)
    assert result.chance == 30 / 130
    assert result.log_loss == pytest.approx(log_loss(labels, p), rel=1e-5)
    assert result.top5_accuracy == top_k_accuracy_score(labels, p, k=5)
    assert result.balanced_accuracy == pytest.approx(
        balanced_accuracy_score(labels, result.predicted)
    )


def test_many_songs_need_no_songs_by_songs_matrix():
    features, labels = clusters([4000] * 3, 16)
    fold = assign_folds(labels)
    tracemalloc.start()
    result = cross_validate(features, labels, fold)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.converged
    assert peak < 12_000**2 / 4


@pytest.fixture(params=["torch on the CPU", pytest.param("cuda", marks=pytest.mark.gpu)])
def to_torch(request, monkeypatch):
    """Call it for a device that runs on torch."""

    def device():
        import torch

        if request.param == "cuda":
            return "cuda"
        monkeypatch.setattr(backend, "CPU", backend.Backend(torch, "cpu", 400_000))
        return "cpu"

    return device


@pytest.mark.parametrize("name", SITES)
def test_torch_agrees_with_numpy(name, to_torch):
    features, labels, estimator = SITES[name]
    fold = assign_folds(labels)

    def run(device):
        options = {"estimator": estimator, "device": device}
        result = cross_validate(features, labels, fold, **options)
        null = null_distribution(features, labels, fold, draw_shuffles(fold, 4), **options)
        classifier = fit(features, labels, **options)
        assert (result.converged, null.converged, classifier.converged) == (True, True, True)
        return result.log_probabilities, classifier.log_probabilities(features), null.hits

    expected, actual = run("cpu"), run(to_torch())
    assert actual[0] == pytest.approx(expected[0], abs=0.02)
    assert actual[1] == pytest.approx(expected[1], abs=0.02)
    assert np.abs(actual[2] - expected[2]).sum() <= 1
