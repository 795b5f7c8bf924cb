"""Text-only baselines: what the lyrics give away without the music model.

Nothing here sees a label or is fitted to the corpus; weights and cuts are left to the training
folds. The features get published, so counts come with no vocabulary.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import xxhash
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.errors import GhostError
from ghost_encoder.settings import Runtime

PRETRAINED_FILES = ("tokenizer.json", "*.json", "*.safetensors")
"""The files of a text encoder, for `Checkpoint.locate` and `Checkpoint.card`."""

_WORD = r"\w+(?:['’]\w+)*"
_LONGEST_WINDOW = 512


def layout_features(texts: Sequence[str]) -> np.ndarray:
    """Lengths and counts of words, lines, stanzas and section tags, shaped (texts, 13)."""
    return np.array([_layout(text) for text in texts], dtype=np.float32)


def word_counts(texts: Sequence[str]) -> sparse.csr_array:
    """The paper's bag of words: lower-cased words without English stop words."""
    return _counts(texts, stop_words="english")


def word_ngram_counts(texts: Sequence[str]) -> sparse.csr_array:
    """Lower-cased words and word pairs, with the function words that betray an author."""
    return _counts(texts, ngram_range=(1, 2), token_pattern=_WORD)


def char_ngram_counts(texts: Sequence[str]) -> sparse.csr_array:
    """Runs of two to four characters, with case and punctuation, as the encoder sees them."""
    return _counts(texts, analyzer="char", ngram_range=(2, 4), lowercase=False)


def pretrained_features(
    texts: Sequence[str], checkpoint: Checkpoint, runtime: Runtime
) -> np.ndarray:
    """A Hugging Face text encoder's last layer, averaged over every token of each text.

    A text longer than the model's window is read in consecutive windows.

    Returns:
        An array shaped (texts, the model's width).
    """
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from tqdm import tqdm

    device = runtime.resolve_device()
    tokenizer, model = _load_encoder(checkpoint)
    model.to(device)
    window = min(
        tokenizer.model_max_length,
        getattr(model.config, "max_position_embeddings", _LONGEST_WINDOW),
        _LONGEST_WINDOW,
    )
    encoded = tokenizer(
        list(texts), truncation=True, max_length=window, return_overflowing_tokens=True
    )
    windows = [torch.tensor(ids, dtype=torch.long) for ids in encoded["input_ids"]]
    owners = torch.tensor(encoded["overflow_to_sample_mapping"])
    lengths = torch.tensor([len(ids) for ids in windows])
    sums = torch.zeros(len(texts), model.config.hidden_size, dtype=torch.float64)
    # Windows of like length share a batch, so that little of it is padding.
    batches = lengths.argsort(descending=True, stable=True).split(runtime.batch_size)
    with torch.inference_mode():
        for batch in tqdm(batches, desc="text encoder", unit="batch", mininterval=1):
            ids = pad_sequence([windows[i] for i in batch], batch_first=True).to(device)
            mask = (torch.arange(ids.shape[1]) < lengths[batch, None]).to(device)
            states = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
            sums.index_add_(0, owners[batch], (states * mask[..., None]).sum(1).cpu().double())
    tokens = torch.bincount(owners, lengths, minlength=len(texts)).clamp(min=1)
    return (sums / tokens[:, None]).float().numpy()


def _load_encoder(checkpoint: Checkpoint) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    folder, name = checkpoint.locate(*PRETRAINED_FILES), checkpoint.hub or checkpoint.folder
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, loading = AutoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise GhostError(
            f"transformers cannot open {name}: {str(error).splitlines()[0]} "
            "Name another text encoder."
        ) from error
    # The pooler is never run, and checkpoints trained on masked words have none.
    missing = sorted(key for key in loading["missing_keys"] if not key.startswith("pooler."))
    if missing:
        raise GhostError(f"{name} has no weights for {missing[0]}. Name another text encoder.")
    return tokenizer, (model.get_encoder() if model.config.is_encoder_decoder else model).eval()


def _layout(text: str) -> list[float | np.floating]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    sung = [line for line in lines if not re.fullmatch(r"\[.*\]", line)]
    words_by_line = [re.findall(_WORD, line) for line in sung]
    words = [word for line in words_by_line for word in line]
    stanzas = [len(stanza.splitlines()) for stanza in re.split(r"\n\s*\n", text.strip())]
    counts = [len(text), len(words), len(sung), len(stanzas), len(lines) - len(sung)]
    line_lengths = [len(line) for line in words_by_line] or [0]
    return [
        *np.log1p(counts),
        np.mean(line_lengths),
        np.std(line_lengths),
        max(line_lengths),
        np.mean(stanzas),
        np.std(stanzas),
        sum(map(len, words)) / max(len(words), 1),
        len({word.casefold() for word in words}) / max(len(words), 1),
        len(set(sung)) / max(len(sung), 1),
    ]


def _counts(texts: Sequence[str], **options: Any) -> sparse.csr_array:
    vectorizer = CountVectorizer(dtype=np.int32, **options)
    if not any(map(vectorizer.build_analyzer(), texts)):
        return sparse.csr_array((len(texts), 1), dtype=np.int32)
    columns = sparse.csc_array(vectorizer.fit_transform(texts))
    # Alphabetical order, order of appearance or a hash of the term would each give terms away.
    # An order that depends on the counts alone adds nothing to them.
    entries = np.stack([columns.indices, columns.data], axis=1).astype("<i4")
    by_column = np.split(entries, columns.indptr[1:-1])
    digests = [xxhash.xxh3_64_intdigest(column.tobytes()) for column in by_column]
    return sparse.csr_array(columns[:, np.argsort(np.array(digests, dtype=np.uint64))])
