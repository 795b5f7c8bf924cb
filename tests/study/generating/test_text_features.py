import codecs
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError
from ghost_encoder.settings import Runtime
from ghost_encoder.study.generating import text_features

TEXTS = [
    "[Verse]\nThe kettle sings, the kettle sighs\nI don't mind\n\n[Chorus]\nSteam\nSteam",
    "Lanterns over the water\nthe water keeps them",
    "A kettle of lanterns",
]
COUNTERS = [
    text_features.word_counts,
    text_features.word_ngram_counts,
    text_features.char_ngram_counts,
]
CPU = Runtime(device="cpu", batch_size=3)


def test_layout_counts_words_lines_stanzas_and_tags():
    features = text_features.layout_features(TEXTS)
    assert features.shape == (3, 13)
    np.testing.assert_allclose(np.expm1(features[0, 1:5]), [11, 4, 2, 2], rtol=1e-5)
    assert features[0, -1] == 3 / 4


def test_layout_is_blind_to_which_words_are_used():
    disguised = [codecs.encode(text, "rot13") for text in TEXTS]
    np.testing.assert_array_equal(
        text_features.layout_features(disguised), text_features.layout_features(TEXTS)
    )


def test_character_counts_equal_a_direct_count():
    counted = [
        Counter(text[i : i + n] for n in (2, 3, 4) for i in range(len(text) - n + 1))
        for text in TEXTS[1:]
    ]
    expected = sorted([count[term] for count in counted] for term in counted[0] | counted[1])
    assert sorted(text_features.char_ngram_counts(TEXTS[1:]).toarray().T.tolist()) == expected


def test_only_the_strong_baseline_keeps_function_words():
    assert text_features.word_counts(["I saw the the kettle"]).sum() == 2
    assert text_features.word_ngram_counts(["I saw the the kettle"]).sum() == 5 + 4


@pytest.mark.parametrize("count", COUNTERS[1:])
def test_counts_do_not_reveal_their_terms(count):
    disguised = [codecs.encode(text, "rot13") for text in TEXTS]
    np.testing.assert_array_equal(count(disguised).toarray(), count(TEXTS).toarray())


@pytest.mark.parametrize("count", COUNTERS)
def test_texts_without_terms_give_a_constant_site(count):
    counts = count(["", "?"])
    assert counts.shape == (2, 1)
    assert counts.nnz == 0
    assert np.isfinite(text_features.layout_features(["", "?"])).all()


@pytest.fixture(scope="module")
def minilm():
    from huggingface_hub import snapshot_download

    name = "sentence-transformers/all-MiniLM-L6-v2"
    folder = Path(snapshot_download(name, allow_patterns=list(text_features.PRETRAINED_FILES)))
    return Checkpoint(hub=f"{name}@{folder.name}")


def test_pretrained_features_equal_an_unpadded_mean_and_cover_long_texts(minilm):
    import torch
    from transformers import AutoModel, AutoTokenizer

    opening = "rain " * 600
    texts = [*TEXTS, opening + "harbour " * 300, opening + "engine " * 300]
    features = text_features.pretrained_features(texts, minilm, CPU)

    folder = minilm.locate(*text_features.PRETRAINED_FILES)
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    for text, row in zip(TEXTS, features, strict=False):
        with torch.no_grad():
            states = model(**tokenizer(text, return_tensors="pt")).last_hidden_state
        np.testing.assert_allclose(row, states[0].mean(0), atol=1e-5)
    assert np.abs(features[3] - features[4]).max() > 0.05


def test_an_encoder_with_missing_weights_is_refused(minilm, tmp_path):
    folder = shutil.copytree(minilm.locate(*text_features.PRETRAINED_FILES), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 7}))
    with pytest.raises(GhostError, match=r"no weights for encoder\.layer\.6"):
        text_features.pretrained_features(TEXTS, Checkpoint(folder=folder), CPU)
