import pytest
import torch

from ghost_encoder.acestep.lm.grammar import Draft, Grammar, text_vocabulary
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.errors import GhostError

CLOSING = "duration: 180\nkeyscale: F♯ minor\nlanguage: yue\ntimesignature: 6\n"
BLOCK = f"bpm: 300\ncaption: 'Slow piano: soft,\n  warm 雨.'\n{CLOSING}"


@pytest.fixture(scope="module")
def write(tokenizer):
    vocabulary = text_vocabulary(tokenizer)

    def write(*pieces, max_caption_tokens=512):
        grammar = Grammar(vocabulary, duration=180, max_caption_tokens=max_caption_tokens)
        draft = Draft(grammar)
        for piece in pieces:
            for token in tokenizer.encode(piece) if isinstance(piece, str) else piece:
                draft.append(token)
        return draft, grammar.allowed([draft], torch.device("cpu"))[0]

    return write


def test_a_block_is_read_by_line(write):
    draft, _ = write(BLOCK)
    assert draft.finished
    assert draft.plan() == Plan("'Slow piano: soft, warm 雨.'", 300, "F♯ minor", 6, "yue")
    assert not write(BLOCK[:-1])[0].finished


def test_the_mask_allows_a_block_as_the_tokenizer_spells_it(write, tokenizer):
    ids = tokenizer.encode(BLOCK)
    for n, token in enumerate(ids):
        allowed = write(ids[:n])[1]
        assert allowed[token]
        assert not allowed[tokenizer.vocab_size :].any()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("300", "301"),
        ("300", "29"),
        ("piano", "`piano`"),
        ("piano", "<think>"),
        ("piano", "<|audio_code_1|>"),
        ("\n  warm", "\nwarm"),
        ("180", "181"),
        ("F♯", "H"),
        ("yue", "xx"),
        (": 6", ": 5"),
        ("language: yue\n", ""),
    ],
)
def test_other_blocks_are_not_allowed(write, right, wrong):
    with pytest.raises(GhostError, match="left its grammar"):
        write(BLOCK.replace(right, wrong))


@pytest.mark.parametrize(
    ("caption", "n_tokens", "kept"),
    [
        (" Slow piano", 2, "Slow piano"),
        (" Slow.\n", 2, "Slow."),
        (" Slow.\n ", 3, "Slow."),
        (" Slow鼓", 2, "Slow"),
    ],
    ids=["in a line", "after a line", "after an indent", "inside a character"],
)
def test_a_caption_is_cut_wherever_it_reaches_the_limit(write, tokenizer, caption, n_tokens, kept):
    start = ("bpm: 90\ncaption:", tokenizer.encode(caption)[:n_tokens])
    assert write(*start, max_caption_tokens=n_tokens + 1)[1].sum() > 10
    assert write(*start, max_caption_tokens=n_tokens)[1].sum() == 1
    closing = CLOSING if caption.endswith("\n") else "\n" + CLOSING
    draft, _ = write(*start, closing, max_caption_tokens=n_tokens)
    assert draft.finished
    assert draft.plan().caption == kept


def test_only_the_language_is_chosen_greedily(write, tokenizer):
    ids = tokenizer.encode(BLOCK)
    greedy = [tokenizer.decode(ids[:n]) for n in range(len(ids)) if write(ids[:n])[0].greedy]
    assert greedy == [BLOCK.partition(" yue")[0]]
