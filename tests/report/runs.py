"""Synthetic runs, complete as far as the report reads them."""

from itertools import product

import numpy as np
import pandas as pd
import soundfile

from benchmarks.synthetic_sites import RANKS, write_study
from ghost_encoder import layout
from ghost_encoder.files import write_json, write_records, write_table
from ghost_encoder.study.listening import ranks
from ghost_encoder.study.listening.retrieval import RANK_COLUMNS
from tests.study.studies import analyse_folder, write_findings

SAMPLE = "data/a #1 song?.flac"
AWKWARD_ARTISTS = ["<script>alert(1)</script>", "=1+1", 'A$AP "Ünö", Jr.']
AWKWARD_GENRES = ["R&B_$\\input{x}$ 100%", "</text><script>alert(3)</script>"]
EFFECTS = {"none": 0.6, "erase": 0.1, "random": 0.58, "swap": 0.1, "random_swap": 0.5}


def write_run(root, labels, shape, *, with_audio=True, imitation=0.8, **settings):
    conditions = ("nocot", "cot") if with_audio else ()
    recorded = slice(None) if with_audio else slice(0)
    write_study(root, labels, shape, conditions=conditions, recorded=recorded, imitation=imitation)
    if with_audio:
        write_retrieval(root, labels, covered=0.3 * imitation)
        write_intervention(root)
        soundfile.write(root / SAMPLE, 0.1 * np.sin(np.arange(48_000) / 9), 24_000)
    else:
        write_table(root / RANKS, pd.DataFrame(columns=list(RANK_COLUMNS)).astype(RANK_COLUMNS))
        for name in ("clews/retrieval", "clews/paired", "intervene/arms"):
            write_records(root / layout.PLOTS / f"{name}.json", pd.DataFrame())
        write_json(root / "metrics/clews.json", {"skipped": "There are no original recordings."})
        write_json(root / "metrics/intervene.json", {"skipped": "intervene.enabled is false"})
    write_findings(analyse_folder(root, **settings), root)
    return root


def write_retrieval(root, labels, covered):
    random, songs = np.random.default_rng(0), labels.set_index("id")
    tables, metrics = [], {}
    for condition in ("nocot", "cot"):
        distances = 1 + random.random((len(songs), len(songs)))
        distances -= np.diag(random.random(len(songs)) < covered) * random.random(len(songs))
        tables.append(
            ranks.rank_originals(distances, songs.index, songs).assign(condition=condition)
        )
        metrics[condition] = {"artist": ranks.against_chance(tables[-1], "artist")}
    table = pd.concat(tables, ignore_index=True).assign(
        generated_audio=SAMPLE, original_audio=SAMPLE
    )
    labelled, ks = table.join(songs["genre"], on="id"), (1, 5, 10, 25, 50, 100, 200, 400)
    write_table(root / RANKS, table)
    write_records(root / "plots/clews/retrieval.json", ranks.retrieval_curves(labelled, ks))
    write_records(root / "plots/clews/paired.json", ranks.paired_curves(labelled, ks))
    metrics["cot_vs_nocot"] = {"overall": ranks.cot_against_nocot(table, "overall")}
    write_json(root / "metrics/clews.json", metrics)


def write_intervention(root):
    rows = []
    for (arm, kept), embedder in product(EFFECTS.items(), ("clap", "muq")):
        taken, moved = 0.5 if arm == "swap" else 0.06, 0.05 if arm == "none" else 0.4
        for kind, value in (
            ("transfer", kept),
            ("taken_for_target", taken),
            ("audio_change", moved),
        ):
            chance = 0.1 if kind == "transfer" else None
            rows.append((arm, f"{kind}/{embedder}", value, value - 0.05, value + 0.05, chance))
    columns = ["arm", "measure", "value", "low", "high", "chance"]
    write_records(root / "plots/intervene/arms.json", pd.DataFrame(rows, columns=columns))
    write_json(root / "metrics/intervene.json", {})
