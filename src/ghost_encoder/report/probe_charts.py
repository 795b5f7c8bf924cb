"""Charts of decodability inside the model."""

import numpy as np
from matplotlib.axes import Axes

from ghost_encoder.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    SOURCE_COLOURS,
    THIRD_INCHES,
    Chart,
    Series,
    add_legend,
    dot_chart,
)
from ghost_encoder.report.run import Row, Run
from ghost_encoder.report.wording import UNCONVERGED, label, name, number
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.site_names import (
    CAPTION_TFIDF,
    EMBEDDERS,
    ENCODER,
    LADDER,
    PAPER_TFIDF,
    TOKEN_EMBEDDINGS,
)

_BINS_ACROSS = 60


def trace(run: Run) -> Chart | None:
    def stations(condition: str) -> dict[str, Row | None]:
        points = {
            "Token embeddings": run.site(TOKEN_EMBEDDINGS) if condition == "nocot" else None,
            "Lyric encoder": run.site(f"{condition}/lyric_output"),
            **{label(stream): run.site(f"{condition}/{stream}") for stream in ("merged", "kv")},
        }
        states = run.rows("dit_states", condition=condition, state="post")
        final = [row for row in states if row.step == max(state.step for state in states)]
        points["DiT, first layer"] = min(final, key=lambda row: row.layer, default=None)
        points["DiT, last layer"] = max(final, key=lambda row: row.layer, default=None)
        return points | {f"Audio, {name(e)}": run.site(f"audio/{condition}/{e}") for e in EMBEDDERS}

    return dot_chart(
        "From the lyrics to the audio",
        "Artist accuracy along the model, from top to bottom. DiT states are taken after "
        "cross-attention, at the last denoising step.",
        [Series(label(c), SOURCE_COLOURS[c], stations(c)) for c in CONDITIONS],
        chance=run.chance,
    )


def ladder(run: Run) -> Chart | None:
    return dot_chart(
        "The ladder of baselines",
        "Lyrics betray their writer to any good text model. Only what the encoder gains over the "
        "best of these rungs can be credited to its training.",
        [
            Series("Baselines", GREY, {label(rung): run.site(rung) for rung in LADDER}),
            Series("The encoder", BLUE, {label(ENCODER): run.site(ENCODER)}),
        ],
    )


def layers(run: Run) -> Chart | None:
    """The paper's Figure 1."""
    points = {str(row.layer): row for row in run.rows("layers")} | {"out": run.site(ENCODER)}
    colours = {run.best_baseline: PURPLE, TOKEN_EMBEDDINGS: GREEN, PAPER_TFIDF: ORANGE}
    baselines = {site: row for site in colours if site and (row := run.site(site))}

    def draw(axes: Axes) -> None:
        accuracy, low, high = (
            [getattr(point, column) for point in points.values()]
            for column in ("accuracy", "low", "high")
        )
        axes.plot(list(points), accuracy, "o-", color=BLUE, label=label(ENCODER))
        axes.fill_between(list(points), low, high, color=BLUE, alpha=0.15, linewidth=0)
        for (site, row), dashes in zip(baselines.items(), ("--", "-.", ":"), strict=False):
            axes.axhline(row.accuracy, color=colours[site], linestyle=dashes, label=label(site))
        axes.axhline(run.chance, color=INK, linewidth=0.7, label="Chance")
        top = max(*high, *(row.accuracy for row in baselines.values()))
        axes.set(xlabel="Lyric encoder layer", ylabel="Artist accuracy", ylim=(0, 1.05 * top))
        axes.grid(axis="y")
        add_legend(axes)

    return Chart(
        "Layer by layer",
        "Accuracy at each layer of the lyric encoder, counted from 0, and at its output.",
        draw,
        3.0,
    )


def genres(run: Run) -> Chart | None:
    """The paper's Figure 2."""
    colours = {ENCODER: BLUE, PAPER_TFIDF: ORANGE}
    colours.setdefault(run.best_baseline or PAPER_TFIDF, PURPLE)
    return dot_chart(
        "Artists within each genre",
        "A separate probe for each genre, which can gain nothing from knowing the genre.",
        [
            Series(label(site), colour, {genre: run.site(site, genre) for genre in run.genres})
            for site, colour in colours.items()
        ],
        axis_label="Artist accuracy",
    )


def projections(run: Run) -> Chart | None:
    sites = run.select("sites", genre="")["site"]
    dit_layers = sites.str.extract(r"^nocot/key/(\d+)$")[0].dropna()
    return dot_chart(
        "Keys and values by DiT layer",
        "What cross-attention is offered, without CoT.",
        [
            Series(
                f"{kind.title()}s",
                colour,
                {f"Layer {layer}": run.site(f"nocot/{kind}/{layer}") for layer in dit_layers},
            )
            for kind, colour in (("key", BLUE), ("value", PURPLE))
        ],
    )


def recalls(run: Run) -> Chart | None:
    artists, rq3 = run.tables["artists"], run.metrics["probe"].get("rq3", {})
    if not rq3:
        return None

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
        axes.plot(artists["recall"], artists["kv_recall"], "o", color=BLUE, alpha=0.45, mew=0)
        axes.set(xlabel="Recall at the lyric encoder", ylabel="Recall at the keys and values")
        axes.grid()

    correlations = f"Spearman's ρ is {number(rq3.get('spearman'), digits=2)}"
    correlations += f" and Pearson's r is {number(rq3.get('pearson'), digits=2)}"
    caption = f"One dot for each artist. {correlations if 'pearson' in rq3 else 'All score alike'}."
    return Chart("The same artists at both places?", caption, draw, 3.2)


def dit_states(run: Run, condition: str, state: str) -> Chart | None:
    """One panel of the paper's Figure 3. All panels share one colour scale."""
    cells = run.select("dit_states", condition=condition, state=state)
    if cells.empty:
        return None
    grid = cells.pivot(index="layer", columns="step", values="accuracy")
    converged = cells.pivot(index="layer", columns="step", values="converged").to_numpy()
    darkest = max(run.tables["dit_states"]["accuracy"].max(), 2 * run.chance)

    def draw(axes: Axes) -> None:
        axes.pcolormesh(grid, cmap="Blues", vmin=0, vmax=darkest, edgecolors="white", lw=0.5)
        for (row, step), value in np.ndenumerate(grid):
            text = f"{value:.2f}".removeprefix("0") + ("" if converged[row, step] else UNCONVERGED)
            colour = "white" if value > 0.6 * darkest else INK
            axes.text(step + 0.5, row + 0.5, text, color=colour, ha="center", va="center", size=7)
        axes.set_xticks(np.arange(grid.shape[1]) + 0.5, grid.columns)
        axes.set_yticks(np.arange(len(grid)) + 0.5, grid.index)
        axes.set(xlabel="Denoising step", ylabel="DiT layer", ylim=(len(grid), 0))
        axes.spines[:].set_visible(False)

    return Chart(
        f"{label(state)}, {name(condition)}", "", draw, 0.6 + 0.2 * len(grid), THIRD_INCHES
    )


def streams(run: Run) -> Chart | None:
    if not run.site("cot/merged"):
        return None
    places = ("text", "timbre", "merged", "merged_lyric", "kv", "kv_lyric")
    points = {c: {label(place): run.site(f"{c}/{place}") for place in places} for c in CONDITIONS}
    points["cot"][label(CAPTION_TFIDF)] = run.site(CAPTION_TFIDF)
    return dot_chart(
        "The conditioning, with and without CoT",
        "A mean over all tokens mixes the lyrics with the caption. The mean over lyric tokens "
        "alone tells such dilution from a loss.",
        [Series(label(c), SOURCE_COLOURS[c], points[c]) for c in CONDITIONS],
    )


def null_distribution(run: Run, site: str) -> Chart | None:
    nulls, observed = run.select("nulls", site=site), run.site(site)
    if nulls.empty or observed is None:
        return None
    hits = (nulls["accuracy"] * observed.songs).round()
    # A bin holds a whole number of possible scores, or the bars would alternate in height.
    step = np.ceil((max(hits.max(), observed.accuracy * observed.songs) + 1) / _BINS_ACROSS)
    edges = (np.arange(hits.min(), hits.max() + step + 1, step) - 0.5) / observed.songs

    def draw(axes: Axes) -> None:
        for shuffle, colour in (("free", GREY), ("within_genre", PURPLE)):
            if len(part := nulls[nulls["shuffle"] == shuffle]):
                counts, _ = np.histogram(part["accuracy"], edges, weights=part["count"])
                axes.stairs(counts, edges, fill=True, color=colour, alpha=0.7, label=label(shuffle))
        axes.axvline(observed.accuracy, color=BLUE, label="True artists")
        right = 1.08 * max(observed.accuracy, edges[-1])
        axes.set(xlabel="Accuracy", ylabel="Shuffles", xlim=(-0.02 * right, right))
        axes.locator_params("y", integer=True, nbins=4)
        add_legend(axes)

    caption = "What the probe scores when the artists are shuffled, freely or within genre."
    if site == ENCODER:
        return Chart("Against shuffled artists", caption, draw, 3.0)
    return Chart(f"{label(site)}: against shuffled artists", "", draw, 1.7)
