"""Give every generated song and original recording its CLAP and MuQ-MuLan vectors."""

from ghost_encoder import layout
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.files import read_table, write_json
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.store import Store
from ghost_encoder.study.listening.embedding import embed_songs
from ghost_encoder.study.listening.song_audio import SongAudio


def main(params: Params) -> None:
    models = params.models
    metrics = embed_songs(
        SongAudio.find(read_table(layout.PROMPTS_TABLE), layout.GENERATED, params.recordings),
        EmbedJob(params.embed, models.clap, models.muq, models.muq_backbone),
        Store.of_project(),
        params.runtime,
        folder=layout.EMBEDDINGS,
        publish_to=layout.PER_SONG / "embed",
    )
    write_json(layout.METRICS / "embed.json", metrics)


if __name__ == "__main__":
    run_stage(main)
