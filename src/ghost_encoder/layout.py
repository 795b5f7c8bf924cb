"""Where the stages' outputs lie, relative to the project. `dvc.yaml` names the same paths."""

from pathlib import Path

CODE = Path("data/code")
CORPUS = Path("data/corpus")
PROMPTS = Path("data/prompts")
GENERATED = Path("data/generated")
PER_SONG = Path("data/per_song")
FEATURES = Path("data/features")
EMBEDDINGS = Path("data/embeddings")
RETRIEVAL = Path("data/retrieval")
PROBES = Path("data/probes")
MINIATURES = Path("data/miniatures")
METRICS = Path("metrics")
PLOTS = Path("plots")

SONGS_TABLE = CORPUS / "songs.parquet"
PROMPTS_TABLE = PROMPTS / "prompts.parquet"
LABELS_TABLE = FEATURES / "labels.parquet"
ENCODER_IDENTITY = FEATURES / "encoder.json"


def links_to_store(output: Path) -> bool:
    """Whether a stage's output folder holds per-song files under their names in the store."""
    return output.parent in (GENERATED, PER_SONG)
