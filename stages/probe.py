"""Probe every site for the artist, and test the answers. Reads no lyrics, audio or model."""

from ghost_encoder import layout
from ghost_encoder.files import read_table
from ghost_encoder.params import Params
from ghost_encoder.sites import Sites
from ghost_encoder.stage import run_stage
from ghost_encoder.store import Store
from ghost_encoder.study.analysis import analyse


def main(params: Params) -> None:
    findings = analyse(
        read_table(layout.LABELS_TABLE),
        Sites(layout.FEATURES, layout.EMBEDDINGS),
        read_table(layout.RETRIEVAL / "ranks.parquet"),
        params.probe,
        Store.of_project(),
        device=params.runtime.resolve_device(),
    )
    findings.write(layout.METRICS / "probe.json", layout.PLOTS / "probe", layout.PROBES)


if __name__ == "__main__":
    run_stage(main)
