"""Does the tool find a ghost that was planted, and nothing where none was?

Run `python -m benchmarks.planted_ghost FOLDER`. For each seed it runs the demo with the trained
miniature and with the untrained one. The criteria are judged on MuQ-MuLan, without CoT.
"""

import argparse
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scipy.stats import mannwhitneyu

from ghost_encoder import layout
from ghost_encoder.files import read_json, read_records, read_table
from ghost_encoder.params import read_yaml
from ghost_encoder.presets import write_params
from ghost_encoder.scaffold import create_project

ROUTE = "condition == 'nocot' and embedder == 'muq'"


@dataclass(frozen=True)
class Criterion:
    name: str
    figure: str
    met: bool


def planted_criteria(root):
    truth = read_records(root / layout.MINIATURES / "truth.json")
    accuracy, chance, p = _transfer(root)
    figure = f"{accuracy:.3f}, p = {p:.4f}"
    yield Criterion("Transfer ≥ 5× chance, p < 0.01", figure, accuracy >= 5 * chance and p < 0.01)

    audit = read_records(root / "plots/probe/transfer_artists.json").query(ROUTE)
    trained = audit["artist"].isin(truth.query("trained")["artist"])
    found, wrong = audit["flagged"][trained], audit["flagged"][~trained]
    yield Criterion("≥ 80% of trained artists flagged", _count(found), found.mean() >= 0.8)
    yield Criterion("No left-out artist flagged", _count(wrong), not wrong.any())

    songs = read_table(root / layout.LABELS_TABLE).merge(truth.query("trained"))
    ranks = read_table(root / layout.RETRIEVAL / "ranks.parquet").query("condition == 'nocot'")
    ranks = ranks[["id", "rank"]].merge(songs)
    memorised, rest = ranks["rank"][ranks["memorised"]], ranks["rank"][~ranks["memorised"]]
    p = mannwhitneyu(memorised, rest, alternative="less").pvalue
    figure = f"median {memorised.median():g} against {rest.median():g}, p = {p:.4f}"
    yield Criterion("Memorised songs outrank other trained songs, p < 0.05", figure, p < 0.05)

    arms = read_records(root / "plots/intervene/arms.json").set_index(["measure", "arm"])
    excess = arms.loc["transfer/muq"].eval("value - chance")
    erased, random = 1 - excess[["erase", "random"]] / excess["none"]
    yield Criterion(
        "Erasure removes ≥ 50% of transfer above chance", f"{erased:.0%}", erased >= 0.5
    )
    yield Criterion("A random subspace removes < 50%", f"{random:.0%}", random < 0.5)
    taken = arms.loc["taken_for_target/muq"]
    swap, *controls = taken["value"][["swap", "none", "random_swap"]]
    figure = f"{swap:.2f} against {controls[0]:.2f} and {controls[1]:.2f}"
    moved = taken["low"]["swap"] > max(controls)
    yield Criterion("A swap is taken for B, beyond no edit and a random one", figure, moved)


def untrained_criteria(root):
    accuracy, _, p = _transfer(root)
    rq4 = read_json(root / "metrics/probe.json")["rq4"]["nocot"]["muq"]
    figure = f"{accuracy:.3f}, p = {p:.2f} (RQ4: {rq4:.2f})"
    yield Criterion("Untrained: transfer is not significant", figure, p > 0.05)


def _transfer(root):
    (test,) = (
        read_records(root / "plots/probe/transfer.json")
        .query(f"{ROUTE} and genre == ''")
        .itertuples()
    )
    return test.accuracy, test.chance, max(test.p_value, test.p_value_within_genre)


def _count(flags):
    return f"{flags.sum()} of {len(flags)}"


def run_demo(root, seed, *, trained):
    if not root.exists():
        create_project(root, "demo")
    params = read_yaml(root / "params.yaml")
    params["demo"]["seed"], params["generate"]["conditions"] = seed, ["nocot"]
    params["intervene"]["enabled"] = trained
    if not trained:
        params["miniatures"]["training_steps"] = 0
    write_params(root / "params.yaml", params)
    subprocess.run(["dvc", "repro", "--quiet", "probe", "intervene"], cwd=root, check=True)
    return root


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the projects are made and kept")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    columns = [
        [
            *planted_criteria(run_demo(arguments.folder / f"planted-{seed}", seed, trained=True)),
            *untrained_criteria(
                run_demo(arguments.folder / f"control-{seed}", seed, trained=False)
            ),
        ]
        for seed in arguments.seeds
    ]
    print("| Criterion |", *(f"Seed {seed} |" for seed in arguments.seeds))
    print("|---|" + "---|" * len(columns))
    for row in zip(*columns, strict=True):
        print(f"| {row[0].name} |", *(f"{c.figure}{'' if c.met else ' **missed**'} |" for c in row))


if __name__ == "__main__":
    main()
