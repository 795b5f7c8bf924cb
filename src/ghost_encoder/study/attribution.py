"""`ghost score`: new lyrics through the lyric encoder and the saved probe."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_encoder import layout
from ghost_encoder.checkpoints import provenance
from ghost_encoder.corpus.cleaning import clean_lyrics
from ghost_encoder.errors import GhostError
from ghost_encoder.params import Params
from ghost_encoder.study.generating.encoding import Encoding
from ghost_encoder.study.generating.extraction import stack_family
from ghost_encoder.study.scorer import SCORER_FILE, Scorer

NONE_OF_THESE = "none of these"
_MAX_BYTES = 100_000


def attribute_files(
    paths: Sequence[Path], params: Params, false_alarms: float, top: int
) -> Iterator[dict[str, Any]]:
    """For each file, the likeliest artists, and the first of them if it beats strangers' songs."""
    if not 0 < false_alarms <= 1:
        raise GhostError(f"--false-alarms is {false_alarms}. Give a share, such as 0.05.")
    scorer = Scorer.read(layout.PROBES / SCORER_FILE)
    encoding = Encoding(params.models.acestep, params.generate)
    if scorer.encoder != encoding.identity():
        raise GhostError("The saved probe belongs to another model or settings. Run `dvc repro`.")
    if not scorer.strangers.size:
        raise GhostError("False alarms are measured on left-out artists. Probe three or more.")
    names = [str(path) for path in paths]
    songs = pd.DataFrame({"artist": "new", "title": names, "lyrics": map(_read_lyrics, paths)})
    entries = encoding.run(songs.assign(id=songs.index.astype(str)), params.runtime)
    features = stack_family(entries, "lyric_output")
    classifier = scorer.classifier
    probabilities = np.exp(classifier.log_probabilities(features))
    for name, row, rate in zip(
        names, probabilities, scorer.false_alarm_rates(features), strict=True
    ):
        best = np.argsort(-row)[:top]
        yield {
            "file": name,
            "answer": str(classifier.classes[best[0]]) if rate <= false_alarms else NONE_OF_THESE,
            "false_alarm_rate": round(float(rate), 4),
            "ranking": [
                {"artist": str(classifier.classes[i]), "probability": round(float(row[i]), 4)}
                for i in best
            ],
            "converged": classifier.converged,
            **provenance({"acestep": encoding.card()}),
        }


def _read_lyrics(path: Path) -> str:
    if path.stat().st_size > _MAX_BYTES:
        raise GhostError(f"{path} is over {_MAX_BYTES:,} bytes. Give one song in each file.")
    try:
        lyrics = clean_lyrics(path.read_text(encoding="utf-8-sig"), title=path.stem)
    except UnicodeDecodeError as error:
        raise GhostError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not lyrics:
        raise GhostError(f"{path} holds no lyrics.")
    return lyrics
