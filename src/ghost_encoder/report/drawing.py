"""One look for all charts, and their output as SVG and PDF with the same bytes every time."""

import io
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ghost_encoder.report.run import Row
from ghost_encoder.report.wording import estimate

# Okabe and Ito's colours, which readers with any colour vision tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
GREY, INK = "#7b8490", "#1d232b"
SOURCE_COLOURS = {"nocot": BLUE, "cot": ORANGE, "original": GREEN}
PANEL_INCHES = 4.2

_MARKERS = "osD^"
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#b8bec7",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8,
    "grid.color": "#e8eaee",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "text.parse_math": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(["axes.labelcolor", "text.color", "xtick.color", "ytick.color"], INK),
}


@dataclass(frozen=True)
class Chart:
    """One panel: its words, what draws it, and its height in inches."""

    title: str
    caption: str
    draw: Callable[[Axes], None]
    height: float = 2.8


@dataclass(frozen=True)
class Series:
    """Points of one colour, by row of a dot chart. Each has a value, `low` and `high`."""

    label: str
    colour: str
    points: Mapping[str, Row | None]


def dot_chart(
    title: str,
    caption: str,
    series: Sequence[Series],
    *,
    column: str = "accuracy",
    axis_label: str = "Accuracy",
    chance: float | None = None,
) -> Chart | None:
    """Estimates with their intervals in named rows, or None if there are no points.

    Each row marks its points' own `chance`, or else the one given.
    """
    named = dict.fromkeys(row for one in series for row in one.points)
    rows = {row: [one for one in series if one.points.get(row)] for row in named}
    rows = {row: present for row, present in rows.items() if present}
    if not rows:
        return None
    heights = [len(present) + 0.7 for present in rows.values()]
    middles = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]

    def draw(axes: Axes) -> None:
        for (row, present), middle, height in zip(rows.items(), middles, heights, strict=True):
            axes.axhline(middle + height / 2, color="#eef0f3", linewidth=0.6, zorder=0)
            for place, one in enumerate(present):
                point, y = one.points[row], middle + place - (len(present) - 1) / 2
                marker = _MARKERS[series.index(one) % len(_MARKERS)]
                _draw_point(axes, point, column, y, one, marker)
            level = getattr(present[0].points[row], "chance", chance)
            if level is not None and level == level:
                ends = [middle - height / 2, middle + height / 2]
                axes.plot([level] * 2, ends, color=INK, linewidth=0.7, zorder=1, label="Chance")
        axes.set_yticks(middles, [textwrap.fill(row, 24, max_lines=2) for row in rows])
        axes.set(ylim=(sum(heights), 0), xlabel=axis_label)
        axes.set_xlim(min(0, axes.dataLim.x0) - 0.02 * axes.dataLim.x1)
        axes.grid(axis="x")
        axes.spines["left"].set_visible(False)
        add_legend(axes)

    return Chart(title, caption, draw, 0.95 + 0.135 * sum(heights))


def add_legend(axes: Axes, columns: int = 4) -> None:
    """Put a legend above the panel, with each label once and chance last."""
    handles, labels = axes.get_legend_handles_labels()
    entries = sorted(
        dict(zip(labels, handles, strict=True)).items(), key=lambda e: e[0] == "Chance"
    )
    if entries:
        axes.figure.legend(
            [handle for _, handle in entries],
            [text for text, _ in entries],
            loc="outside upper center",
            ncols=columns,
            columnspacing=1.2,
            handlelength=1.4,
            handletextpad=0.5,
        )


def render(
    charts: Sequence[Chart],
    warnings: Sequence[str],
    kind: Literal["svg", "pdf"],
    *,
    width: float = PANEL_INCHES,
) -> bytes:
    """Draw charts side by side, with the run's warnings below. Several get their titles."""
    with style.context(["default", _STYLE, {"svg.hashsalt": charts[0].title}]):
        height = max(chart.height for chart in charts) + 0.15 * len(warnings)
        figure = Figure((width, height), layout="constrained")
        for chart, axes in zip(
            charts, figure.subplots(1, len(charts), squeeze=False)[0], strict=True
        ):
            chart.draw(axes)
            if len(charts) > 1:
                axes.set_title(chart.title)
        if warnings:
            figure.supxlabel("\n".join(warnings), fontsize=6.5, color="#9a4a00")
        file = io.BytesIO()
        date = "Date" if kind == "svg" else "CreationDate"
        figure.savefig(file, format=kind, metadata={date: None, "Creator": None})
    return file.getvalue()


def inline_svg(chart: Chart, warnings: Sequence[str]) -> str:
    """A chart as a small element that takes its size and font from the page."""
    svg = ElementTree.fromstring(render([chart], warnings, "svg"))
    for element in list(svg.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith(("metadata", "style"))]
        element.text, element.tail = (element.text or "").strip(), None
        element.attrib = {
            key.rpartition("}")[2]: _shorten(value)
            for key, value in element.attrib.items()
            if (element.tag, key) != ("g", "id") and not value.startswith("rotate(-0 ")
        }
    svg.attrib = {"viewBox": svg.attrib["viewBox"], "role": "img", "aria-label": chart.title}
    return ElementTree.tostring(svg, encoding="unicode")


def _shorten(value: str) -> str:
    value = re.sub(r"font-family:[^;]*;? ?", "", value)
    return " ".join(re.sub(r"\d+\.\d{3,}", lambda m: f"{float(m[0]):.1f}", value).split())


def _draw_point(axes: Axes, point: Row, column: str, y: float, series: Series, marker: str) -> None:
    axes.plot([point.low, point.high], [y, y], color=series.colour, solid_capstyle="butt")
    axes.plot(getattr(point, column), y, marker, color=series.colour, label=series.label)
    beside = axes.get_yaxis_transform()
    text = estimate(point, column)
    axes.text(1.02, y, text, transform=beside, va="center", color=series.colour, fontsize=7.5)
