"""The `embed` and `clews` sections of `params.yaml`. The paper leaves all of these open."""

import re

from pydantic import Field, PositiveInt, field_validator

from ghost_encoder.settings import Settings

HOW_TO_GET_CLEWS = (
    "Download https://zenodo.org/records/15045900/files/clews.zip (8.7 GB), run "
    "`unzip -j clews.zip '*dvi-clews/checkpoint_best.ckpt' -d data/clews`, "
    "and set models.clews.folder to data/clews."
)


class EmbedSettings(Settings):
    """How a song becomes one CLAP or MuQ-MuLan vector.

    The defaults keep loudness and length from serving as cues to the artist.

    Attributes:
        level_db: The RMS level, in dB relative to full scale, to which every song is brought.
            Null keeps each file's own level.
        windows: How many 10 s windows, spread evenly over the song, are averaged whatever its
            length. Null takes consecutive windows to its end, as MuQ-MuLan's own code does.
        unit_length: Rescale the average to length 1. Left alone, it is longer for short songs.
        tf32: Let a GPU round the factors of float32 products to 10 bits, which is faster.
    """

    level_db: float | None = Field(-20.0, ge=-60, le=0)
    windows: int | None = Field(18, ge=1, le=360)
    unit_length: bool = True
    tf32: bool = False


class ClewsSettings(Settings):
    """How generated songs are matched with originals. Defaults follow CLEWS's own evaluation.

    Attributes:
        hop_seconds: The step between 20 s shingles.
        max_seconds: Only this much of each song is heard.
        reduction: How the distances between two songs' shingles become one.
        ks: The values of K at which Retrieval@K is reported.
        tf32: As in `EmbedSettings`. Distances are always computed in full float32.
    """

    hop_seconds: float = Field(5.0, ge=1, le=20)
    max_seconds: float = Field(300.0, ge=1, le=3600)
    reduction: str = "bpwr-10"
    ks: tuple[PositiveInt, ...] = Field((1, 5, 10, 25, 50, 100, 200, 400), min_length=1)
    tf32: bool = False

    @field_validator("reduction")
    @classmethod
    def _known(cls, name: str) -> str:
        if not re.fullmatch(r"s?(min|max|mean|meanmin|minmean|bpwr|(bpwr|best)-[1-9]\d*)", name):
            raise ValueError("use bpwr-N, bpwr, best-N, min, max, mean, meanmin or minmean")
        return name
