"""The sites that the research questions and the report refer to by name."""

ENCODER = "nocot/lyric_output"
PAPER_TFIDF = "text/words"
TOKEN_EMBEDDINGS = "text/token_embeddings"
CAPTION_TFIDF = "cot/caption_words"

LADDER = (
    "text/layout",
    PAPER_TFIDF,
    "text/word_ngrams",
    "text/char_ngrams",
    TOKEN_EMBEDDINGS,
    "text/random_encoder",
    "text/pretrained",
)
"""The baselines that the lyric encoder must beat."""

EMBEDDERS = ("clap", "muq")
DIT_STATE_PATTERN = r"^(?P<condition>\w+)/(?P<state>pre|cross|post)/(?P<layer>\d+)/(?P<step>\d+)$"

COT_CONTRASTS = (
    "{}/text",
    "{}/merged",
    "{}/merged_lyric",
    "{}/kv",
    "{}/kv_lyric",
    "audio/{}/clap",
    "audio/{}/muq",
)
"""Where the two conditions are compared. `kv` is the mean over all key and value sites."""

SONGS_FILE = "songs.parquet"
HASHES_FILE = "hashes.json"
PREDICTIONS_FILE = "predictions.parquet"
