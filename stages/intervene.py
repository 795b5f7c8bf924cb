"""Regenerate with the artist erased or swapped, and measure what changes. Off by default."""

import pandas as pd

from ghost_encoder import layout
from ghost_encoder.checkpoints import provenance
from ghost_encoder.files import read_table, write_json, write_records
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.store import publish

METRICS = layout.METRICS / "intervene.json"
TABLE = layout.PLOTS / "intervene" / "arms.json"
SONG_FILES = layout.PER_SONG / "intervene"


def main(params: Params) -> None:
    publish([], SONG_FILES)
    if not params.intervene.enabled:
        write_records(TABLE, pd.DataFrame())
        write_json(METRICS, {"skipped": "Set intervene.enabled to true to run it."})
        return
    from ghost_encoder.audio.embed_job import EmbedJob
    from ghost_encoder.sites import Sites
    from ghost_encoder.study.generating.generated import Generated
    from ghost_encoder.study.generating.generation import Generation
    from ghost_encoder.study.intervention.experiment import Experiment

    models, sites = params.models, Sites(layout.FEATURES, layout.EMBEDDINGS)
    experiment = Experiment(
        params.intervene,
        Generation(models.acestep, params.generate),
        EmbedJob(params.embed, models.clap, models.muq, models.muq_backbone),
        params.runtime,
        publish_to=SONG_FILES,
    )
    groups = read_table(layout.LABELS_TABLE)[["id", "group"]]
    effects = experiment.run(
        read_table(layout.PROMPTS_TABLE).merge(groups, on="id"),
        Generated.read(layout.GENERATED / params.intervene.condition),
        sites,
    )
    write_records(TABLE, effects)
    headline = effects[effects["measure"].isin(["transfer/muq", "probe/muq"])]
    by_measure = headline.pivot(index="arm", columns="measure", values="value").round(4).to_dict()
    write_json(METRICS, {**provenance(sites.models), **by_measure})


if __name__ == "__main__":
    run_stage(main)
