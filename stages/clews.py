"""Rank the original recordings by their CLEWS distance from each generated song."""

from ghost_encoder import layout
from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.files import read_table, write_json, write_records, write_table
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.store import Store
from ghost_encoder.study.listening.retrieval import retrieve
from ghost_encoder.study.listening.song_audio import SongAudio


def main(params: Params) -> None:
    result = retrieve(
        SongAudio.find(read_table(layout.PROMPTS_TABLE), layout.GENERATED, params.recordings),
        ClewsJob(params.clews, params.models.clews),
        Store.of_project(),
        params.runtime,
        publish_to=layout.PER_SONG / "clews",
    )
    write_table(layout.RETRIEVAL / "ranks.parquet", result.ranks)
    result.audio.write_problems(layout.RETRIEVAL)
    write_records(layout.PLOTS / "clews" / "retrieval.json", result.curves)
    write_records(layout.PLOTS / "clews" / "paired.json", result.paired)
    write_json(layout.METRICS / "clews.json", result.metrics)


if __name__ == "__main__":
    run_stage(main)
