"""Made-up problems, and scikit-learn's answers to them."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def clusters(sizes, width, signal=3.0, seed=0):
    """Correlated songs around their artists, who are about `signal` noise deviations apart."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.normal(size=(len(sizes), width)) * signal / np.sqrt(2 * width)
    latent = (centres[labels] + rng.normal(size=(len(labels), width))) / np.arange(1, width + 1)
    mixed = np.sqrt(np.arange(1, width + 1)) * latent @ rng.normal(size=(width, width))
    return mixed.astype(np.float32), labels


def word_counts(sizes, terms, seed=0):
    """Zipf-distributed words, some of them from a ranking of the artist's own."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    odds = 1 / np.arange(2, terms + 2)
    words = rng.choice(terms, (len(labels), 60), p=odds / odds.sum())
    words[:, :8] = (words[:, :8] + 17 * labels[:, None]) % terms
    songs = np.repeat(np.arange(len(labels)), 60)
    counts = sparse.coo_array((np.ones(words.size), (songs, words.ravel())), (len(labels), terms))
    return counts.tocsr(), labels


def reference(*steps, c=1.0):
    """scikit-learn at its optimum, given float64. It standardises unless given other steps."""
    regression = LogisticRegression(C=c, tol=1e-8, max_iter=20_000)
    return make_pipeline(*(steps or [StandardScaler()]), regression)
