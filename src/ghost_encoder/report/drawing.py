"""One look for all charts, and their output as SVG and PDF with the same bytes every time."""

import io
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ghost_encoder.report.run import Row
from ghost_encoder.report.wording import estimate

# Okabe and Ito's colours, which readers with any colour vision tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
GREY, INK = "#7b8490", "#1d232b"
SOURCE_COLOURS = {"nocot": BLUE, "cot": ORANGE, "original": GREEN}
# The widths of a panel of which two, or three, fill a row.
HALF_INCHES, THIRD_INCHES = 4.2, 3.3

_LEGEND_CHARACTERS = 40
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
    """One panel: its words, what draws it, and its size in inches."""

    title: str
    caption: str
    draw: Callable[[Axes], None]
    height: float
    width: float = HALF_INCHES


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
    top: float = 0.0,
    width: float = HALF_INCHES,
) -> Chart | None:
    """Estimates with their intervals in named rows, or None if there are no points.

    A line marks each point's own `chance`, or else the one given. The axis reaches at least
    `top`, so that charts side by side can share a scale.
    """
    named = dict.fromkeys(row for one in series for row in one.points)
    rows = {row: [one for one in series if one.points.get(row)] for row in named}
    rows = {row: present for row, present in rows.items() if present}
    if not rows:
        return None
    heights = [len(present) + 0.7 for present in rows.values()]
    middles = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]

    def draw(axes: Axes) -> None:
        levels, edges = [], [0.0]
        for (row, present), middle, height in zip(rows.items(), middles, heights, strict=True):
            axes.axhline(middle + height / 2, color="#eef0f3", linewidth=0.6, zorder=0)
            for place, one in enumerate(present):
                point, y = one.points[row], middle + place - (len(present) - 1) / 2
                marker = _MARKERS[series.index(one) % len(_MARKERS)]
                _draw_point(axes, point, column, y, one, marker)
            levels += [getattr(one.points[row], "chance", chance) for one in present]
            edges += list(edges[-1] + np.linspace(0, height, len(present) + 1)[1:])
        if np.isfinite(level := np.array(levels, float)).any():
            line: dict[str, Any] = {
                "color": INK,
                "linewidth": 0.7,
                "baseline": None,
                "label": "Chance",
            }
            axes.stairs(level, edges, orientation="horizontal", **line)
        axes.set_yticks(middles, [textwrap.fill(row, 24, max_lines=2) for row in rows])
        axes.set(ylim=(sum(heights), 0), xlabel=axis_label)
        right = max(top, axes.dataLim.x1, 0.01)
        axes.set_xlim(-0.025 * right, 1.025 * right)
        axes.grid(axis="x")
        axes.spines["left"].set_visible(False)
        add_legend(axes)

    return Chart(title, caption, draw, 0.95 + 0.135 * sum(heights), width)


def add_legend(axes: Axes) -> None:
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
            ncols=4 if sum(len(text) for text, _ in entries) <= _LEGEND_CHARACTERS else 2,
            columnspacing=1.2,
            handlelength=1.4,
            handletextpad=0.5,
        )


def render(
    charts: Sequence[Chart],
    warnings: Sequence[str],
    kind: Literal["svg", "pdf"],
    *,
    width: float | None = None,
) -> bytes:
    """Draw charts side by side, with the run's warnings below. Several get their titles."""
    with style.context(["default", _STYLE, {"svg.hashsalt": charts[0].title}]):
        height = max(chart.height for chart in charts) + 0.15 * len(warnings)
        figure = Figure((width or charts[0].width, height), layout="constrained")
        for chart, axes in zip(
            charts, figure.subplots(1, len(charts), squeeze=False)[0], strict=True
        ):
            chart.draw(axes)
            if len(charts) > 1:
                axes.set_title(chart.title)
        if warnings:
            figure.supxlabel("\n".join(warnings), fontsize=6.2, color="#9a4a00")
        file = io.BytesIO()
        date = "Date" if kind == "svg" else "CreationDate"
        figure.savefig(file, format=kind, metadata={date: None, "Creator": None})
    return file.getvalue()


def inline_svg(chart: Chart, warnings: Sequence[str]) -> str:
    """A chart as a small element that takes its size and font from the page."""
    drawn = ElementTree.fromstring(render([chart], warnings, "svg"))
    attributes = {"viewBox": drawn.attrib["viewBox"], "role": "img", "aria-label": chart.title}
    svg = ElementTree.Element("svg", attributes)
    svg.extend(_simplified(drawn))
    return ElementTree.tostring(svg, encoding="unicode")


def _simplified(parent: ElementTree.Element) -> Iterator[ElementTree.Element]:
    """An element's children without namespaces, bare groups or clipping, which no chart needs."""
    for child in parent:
        tag = child.tag.rpartition("}")[2]
        attributes = {
            key.rpartition("}")[2]: _shorten(value)
            for key, value in child.attrib.items()
            if key != "clip-path" and not value.startswith("rotate(-0 ")
        }
        if tag == "g" and attributes.keys() <= {"id"}:
            yield from _simplified(child)
        elif tag not in ("metadata", "style", "clipPath"):
            element = ElementTree.Element(tag, attributes)
            element.text = (child.text or "").strip()
            element.extend(_simplified(child))
            yield element


def _shorten(value: str) -> str:
    value = re.sub(r"font-family:[^;]*;?|(?<=[:;]) ", "", value)
    value = re.sub(r"\d+\.\d{3,}", lambda match: f"{float(match[0]):.1f}", value)
    return re.sub(r"\s*\b([MLCz])\b\s*", r"\1", value)


def _draw_point(axes: Axes, point: Row, column: str, y: float, series: Series, marker: str) -> None:
    axes.plot([point.low, point.high], [y, y], color=series.colour, solid_capstyle="butt")
    axes.plot(getattr(point, column), y, marker, color=series.colour, label=series.label)
    beside = axes.get_yaxis_transform()
    text = estimate(point, column)
    axes.text(1.02, y, text, transform=beside, va="center", color=series.colour, fontsize=7.5)
