"""Probe every site for the artist, and test the answers. Reads no lyrics, audio or model."""

from ghost_encoder import layout
from ghost_encoder.files import read_json, read_table
from ghost_encoder.params import Params
from ghost_encoder.sites import Sites
from ghost_encoder.stage import run_stage
from ghost_encoder.store import Store
from ghost_encoder.study.questions.analysis import analyse
from ghost_encoder.study.scorer import SCORER_FILE, SITE, Scorer

# A smaller probe is done on a CPU before a GPU has launched its kernels.
SONGS_WORTH_A_GPU = 500


def main(params: Params) -> None:
    labels, sites = read_table(layout.LABELS_TABLE), Sites(layout.FEATURES, layout.EMBEDDINGS)
    ranks = read_table(layout.RETRIEVAL / "ranks.parquet")
    device = params.runtime.resolve_device() if len(labels) >= SONGS_WORTH_A_GPU else "cpu"
    findings = analyse(labels, sites, ranks, params.probe, Store.of_project(), device=device)
    findings.write(layout.METRICS / "probe.json", layout.PLOTS / "probe", layout.PROBES)

    encoder = read_json(layout.ENCODER_IDENTITY)["encoder"]
    scorer = Scorer.fit(sites[SITE].features, labels, params.probe, encoder=encoder, device=device)
    scorer.write(layout.PROBES / SCORER_FILE)


if __name__ == "__main__":
    run_stage(main)
