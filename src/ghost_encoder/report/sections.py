"""The outline of the page: each question with its answer, charts and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ghost_encoder.report import answers, audio_charts, probe_charts, tables
from ghost_encoder.report.answers import Answer
from ghost_encoder.report.drawing import Chart
from ghost_encoder.report.run import Run
from ghost_encoder.report.tables import Table
from ghost_encoder.study.generating.activations import DIT_STATES
from ghost_encoder.study.listening.ranks import SCOPES
from ghost_encoder.study.site_names import EMBEDDERS, ENCODER


@dataclass(frozen=True)
class Section:
    """A question of the paper (RQ1 to RQ5) or beyond it.

    Attributes:
        tag: A word or two that name it, and make its anchor.
        method: What was measured, for a reader who has not read the paper.
        charts: Rows of charts. Those without data are None.
    """

    tag: str
    question: str
    answer: Answer
    method: str
    charts: Sequence[Sequence[Chart | None]]
    tables: Sequence[Table] = field(default_factory=list)

    @property
    def anchor(self) -> str:
        return self.tag.lower()


def outline(run: Run) -> list[Section]:
    tested = dict.fromkeys(row.site for row in run.rows("tests") if row.site != ENCODER)
    audio_tested = [site for site in tested if site.startswith("audio/")]
    return [
        Section(
            "RQ1",
            "Can the artist be read from the lyric encoder?",
            answers.decodable(run),
            "A linear probe learns the artists from the encoder's mean activation on some songs, "
            "and is scored on the others. It is then refitted on shuffled artists, to see what "
            "luck alone scores, and on artists shuffled within genre, to see what genre scores.",
            [[probe_charts.layers(run), probe_charts.null_distribution(run, ENCODER)]],
            [tables.permutation_tests(run)],
        ),
        Section(
            "Baselines",
            "Does the encoder beat every text-only baseline?",
            answers.beyond_text(run),
            "The same probe, on the same folds, is given features that owe nothing to music.",
            [[probe_charts.ladder(run)]],
            [tables.ladder(run)],
        ),
        Section(
            "RQ2",
            "Is it the artist, and not only the genre?",
            answers.artist_or_genre(run),
            "A probe that knew only the genre would already beat chance, so genre is held fixed.",
            [[probe_charts.genres(run)]],
            [tables.genres(run)],
        ),
        Section(
            "RQ3",
            "Does the artist survive in the diffusion transformer (DiT)?",
            answers.through_the_dit(run),
            "The DiT turns noise into audio, and reads the lyrics through cross-attention. "
            "The heat maps give artist accuracy by layer and denoising step, on one colour scale.",
            [
                [probe_charts.projections(run), probe_charts.recalls(run)],
                *([probe_charts.dit_states(run, c, s) for s in DIT_STATES] for c in run.conditions),
            ],
        ),
        Section(
            "RQ4",
            "Can the artist be read from the generated audio?",
            answers.in_the_audio(run),
            "Two models, CLAP and MuQ-MuLan, each turn a song into one vector for the probe.",
            [
                [audio_charts.audio_probes(run, embedder) for embedder in EMBEDDERS],
                [probe_charts.null_distribution(run, site) for site in audio_tested],
            ],
        ),
        Section(
            "RQ5",
            "Does chain-of-thought (CoT) change the artist's trace in the audio?",
            answers.with_cot(run),
            "With CoT, a language model reads the lyrics first and plans the song.",
            [[probe_charts.streams(run)]],
            [tables.configurations(run)],
        ),
        Section(
            "Transfer",
            "Does the generated audio sound like the artist?",
            answers.imitates(run),
            "The probe learns from original recordings alone, and is tested on generated audio of "
            "other songs. A model that has not learnt the artists' sounds fails this test.",
            [[audio_charts.transfer(run, embedder) for embedder in EMBEDDERS]],
            [tables.transfer(run)],
        ),
        Section(
            "Replication",
            "Does the generated audio resemble the very song?",
            answers.covers(run),
            "CLEWS, a model that recognises cover versions, ranks the recordings by their "
            "distance from each generated song. Shared words or form may also bring them close.",
            [[audio_charts.retrieval(run, scope) for scope in SCOPES]],
            [tables.retrieval(run), tables.replication(run)],
        ),
        Section(
            "Intervention",
            "Does editing the artist's trace change what follows?",
            answers.causes(run),
            "Songs are generated again from the same noise, with the artist erased from the "
            "conditioning or swapped for another, the target. Random edits are the controls. "
            "A change in the audio of 1 is the typical distance between two unedited songs.",
            [audio_charts.interventions(run)],
            [tables.interventions(run)],
        ),
    ]
