"""Small synthetic studies, for the tests of the analysis and of the report."""

from benchmarks.synthetic_sites import RANKS, Shape, invent_labels, write_study
from ghost_encoder import layout
from ghost_encoder.files import read_table
from ghost_encoder.sites import Sites
from ghost_encoder.store import Store
from ghost_encoder.study.questions.analysis import analyse
from ghost_encoder.study.settings import ProbeSettings

SMALL = Shape(
    genres=2,
    artists_per_genre=5,
    songs_per_artist=6,
    width=48,
    lyric_layers=2,
    dit_layers=(0, 1),
    steps=2,
)


def write_small(root, labels=None, **options):
    write_study(root, invent_labels(SMALL) if labels is None else labels, SMALL, **options)
    return root


def analyse_folder(root, **settings):
    return analyse(
        read_table(root / layout.LABELS_TABLE),
        Sites(root / layout.FEATURES, root / layout.EMBEDDINGS),
        read_table(root / RANKS),
        ProbeSettings(**{"folds": 3, "permutations": 39, **settings}),
        Store(root / ".store"),
    )


def write_findings(findings, root):
    findings.write(
        root / layout.METRICS / "probe.json", root / layout.PLOTS / "probe", root / layout.PROBES
    )
