"""The `ghost` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ghost_encoder.errors import GhostError, reported

PRESETS = ("demo", "lyrics", "paper")


def init(args: argparse.Namespace) -> None:
    """Make a ready Git and DVC project."""
    from ghost_encoder.scaffold import create_project

    create_project(args.folder, args.preset)
    print(f"Made a project with the {args.preset} preset. In {args.folder}, run:")
    print("  ghost doctor\n  dvc repro")


def preset(args: argparse.Namespace) -> None:
    """Switch params.yaml to another preset, keeping your edits."""
    from ghost_encoder.params import PARAMS_FILE
    from ghost_encoder.presets import switch_preset

    kept = switch_preset(PARAMS_FILE, args.name)
    print(f"{PARAMS_FILE} now holds the {args.name} preset.")
    if kept:
        print(f"Kept your values of {', '.join(kept)}.")


def doctor(args: argparse.Namespace) -> None:
    """Check what the current parameters need, before hours are spent."""
    from ghost_encoder.doctor import examine
    from ghost_encoder.params import load_params

    problems = 0
    for finding in examine(load_params(), download=args.download):
        print(f"{finding.level:<8}{finding.topic:<16}{finding.text}", flush=True)
        problems += finding.level == "problem"
    if problems:
        raise GhostError("Fix each problem above before you run `dvc repro`.")


def corpus(args: argparse.Namespace) -> None:
    """Print the lyrics as the model will be given them, as JSON lines."""
    from ghost_encoder.corpus.anonymize import anonymize
    from ghost_encoder.corpus.importing import read_corpus
    from ghost_encoder.params import PARAMS_FILE, Params, load_params

    params = load_params() if PARAMS_FILE.exists() else Params()
    read = read_corpus(args.path, params.fetch)
    prompts = anonymize(read.songs, params.anonymize).prompts
    for song in prompts[["artist", "genre", "title", "lyrics"]].to_dict("records"):
        print(json.dumps(song))
    print(read.account(), *read.notes, sep="\n", file=sys.stderr)


def probe(args: argparse.Namespace) -> None:
    """Cross-validate a linear probe for the artist on your own features."""
    from ghost_encoder.study.own_features import probe_files

    summary = probe_files(
        args.features,
        args.labels,
        folds=args.folds,
        permutations=args.permutations,
        seed=args.seed,
        device=args.device,
        predictions=args.predictions,
    )
    print(json.dumps(summary))


def score(args: argparse.Namespace) -> None:
    """Rank the corpus's artists for new lyrics, or answer that it is none of them."""
    from ghost_encoder.params import load_params
    from ghost_encoder.study.attribution import attribute_files

    for answer in attribute_files(args.lyrics, load_params(), args.false_alarms, args.top):
        print(json.dumps(answer))


def prune(args: argparse.Namespace) -> None:
    """Delete the store's entries that no current output uses."""
    from ghost_encoder.pruning import prune_store

    count, size = prune_store(force=args.force)
    print(f"Removed {count} files ({size / 1e9:.2f} GB). `dvc gc -w` frees DVC's links to them.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ghost", description="Does a lyrics-to-song model know whose lyrics it was given?"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> Callable[..., object]:
        subparser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    argument = command(init)
    argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    argument("--preset", choices=PRESETS, default="demo")

    command(preset)("name", choices=PRESETS)
    command(doctor)("--download", action="store_true", help="fetch the hub models that are needed")
    command(corpus)("path", type=Path, metavar="PATH", help="a table or a folder of lyrics")

    argument = command(probe)
    argument("features", type=Path, metavar="FEATURES.npy", help="one row for each song")
    argument("labels", type=Path, metavar="LABELS.csv", help="artist and, optionally, genre")
    argument("--folds", type=_at_least(2), default=5, metavar="N", help="default: 5")
    argument("--permutations", type=_at_least(0), default=200, metavar="N", help="default: 200")
    argument("--seed", type=_at_least(0), default=0, metavar="N", help="default: 0")
    argument("--device", choices=("cpu", "cuda"), default="cpu")
    argument("--predictions", type=Path, metavar="FILE.csv", help="write out-of-fold predictions")

    argument = command(score)
    argument("lyrics", type=Path, nargs="+", metavar="LYRICS", help="a text file for each song")
    argument("--top", type=_at_least(1), default=5, metavar="N", help="artists to list; default: 5")
    argument(
        "--false-alarms",
        type=float,
        default=0.05,
        metavar="RATE",
        help="how often a stranger's song may be given to an artist; default: 0.05",
    )

    command(prune)("--force", action="store_true", help="also discard an unfinished run's work")
    return parser


def _at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    with reported():
        args.run(args)
