"""Charts of what reaches the audio: probes, transfer, retrieval and interventions."""

from matplotlib.axes import Axes

from ghost_encoder.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SOURCE_COLOURS,
    THIRD_INCHES,
    Chart,
    Series,
    add_legend,
    dot_chart,
)
from ghost_encoder.report.run import Run
from ghost_encoder.report.wording import capital, label, measure_name
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.listening.ranks import ALL_GENRES
from ghost_encoder.study.site_names import EMBEDDERS

_OVERALL = "All songs"
_SCOPES = {
    "overall": ("Among all recordings", "Sounding like the genre or the artist helps here."),
    "genre": ("Among the genre's recordings", "Sounding like the artist helps here."),
    "artist": ("Among the artist's recordings", "Only resembling the song itself helps here."),
}
_ARM_COLOURS = {"none": GREY, "erase": BLUE, "random": ORANGE, "swap": BLUE, "random_swap": ORANGE}


def audio_probes(run: Run, embedder: str) -> Chart | None:
    return dot_chart(
        f"{label(embedder)}: probes on the audio",
        "Each probe is trained and tested on one kind of audio.",
        [
            Series(
                label(source),
                colour,
                {
                    genre or _OVERALL: run.site(f"audio/{source}/{embedder}", genre)
                    for genre in ("", *run.genres)
                },
            )
            for source, colour in SOURCE_COLOURS.items()
        ],
        top=max(
            (row.high for row in run.rows("sites") if row.site.startswith("audio/")), default=0
        ),
    )


def transfer(run: Run, embedder: str) -> Chart | None:
    return dot_chart(
        f"{label(embedder)}: from recordings to generated audio",
        "The intervals resample whole artists.",
        [
            Series(
                label(condition),
                SOURCE_COLOURS[condition],
                {
                    row.genre or _OVERALL: row
                    for row in run.rows("transfer", condition=condition, embedder=embedder)
                },
            )
            for condition in CONDITIONS
        ],
        top=max((row.high for row in run.rows("transfer")), default=0),
    )


def retrieval(run: Run, scope: str) -> Chart | None:
    curves = run.select("retrieval", scope=scope, genre=ALL_GENRES)
    if curves.empty:
        return None

    def draw(axes: Axes) -> None:
        for condition, marker in zip(CONDITIONS, "os", strict=True):
            if len(curve := curves[curves["condition"] == condition]):
                k, colour = curve["k"], SOURCE_COLOURS[condition]
                axes.plot(k, curve["retrieval"], f"{marker}-", color=colour, label=label(condition))
                axes.fill_between(k, curve["low"], curve["high"], color=colour, alpha=0.15, lw=0)
        chance = curves.groupby("k")["chance"].mean()
        axes.plot(chance, "_-", color=INK, linewidth=0.7, label="Chance")
        axes.set(xscale="log", xlabel="K", ylabel="Retrieval@K", ylim=(0, 1.02))
        axes.set_xticks(chance.index, chance.index)
        axes.minorticks_off()
        axes.grid()
        add_legend(axes)

    return Chart(*_SCOPES[scope], draw, 2.4, THIRD_INCHES)


def interventions(run: Run) -> list[Chart | None]:
    """For each embedder, whose the audio is taken to be in each arm, and how much it changed."""
    kinds = (*run.identity_measures, "audio_change")
    measures = [f"{kind}/{embedder}" for embedder in EMBEDDERS for kind in kinds]
    return [
        dot_chart(
            capital(measure_name(measure)),
            "",
            [
                Series("", colour, {label(arm): run.row("arms", arm=arm, measure=measure)})
                for arm, colour in _ARM_COLOURS.items()
            ],
            column="value",
            axis_label="",
            width=THIRD_INCHES,
        )
        for measure in measures
    ]
