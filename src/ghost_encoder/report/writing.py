"""Writes the page and the paper's figures and tables."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes

from ghost_encoder.files import atomic, write_text
from ghost_encoder.report import audit, probe_charts, tables, wording
from ghost_encoder.report.drawing import Chart, inline_svg, render
from ghost_encoder.report.provenance import describe_params
from ghost_encoder.report.published import beside_the_paper
from ghost_encoder.report.run import Run, sentence
from ghost_encoder.report.sections import outline
from ghost_encoder.study.generating.activations import DIT_STATES

_TWO_COLUMNS_INCHES = 7.2
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "−": "$-$",
        "\N{NO-BREAK SPACE}": "~",
        wording.MISSING: "--",
        wording.UNCONVERGED: r"\dag{}",
    }
)


def write_page(path: Path, run: Run, commit: str) -> None:
    """Write one HTML file that needs no network. Audio is linked, relative to `plots/`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # ElementTree has escaped every text in a chart.
    environment.filters["svg"] = lambda chart: Markup(inline_svg(chart, run.warnings))
    page = environment.get_template("page.html").render(
        run=run,
        words=wording,
        sections=outline(run),
        trace=probe_charts.trace(run),
        audit=audit.audit_table(run).to_dict("records"),
        examples=audit.examples(run),
        paper=beside_the_paper(run),
        skipped=_skipped(run),
        commit=commit,
        parameters=describe_params(run.params),
    )
    write_text(path, page)


def write_paper(folder: Path, run: Run) -> None:
    """Write three figures as SVG and PDF, two tables as LaTeX, and the audit as CSV."""
    states = [
        replace(chart, title=wording.label(state))
        for state in DIT_STATES
        if (chart := probe_charts.dit_states(run, "nocot", state))
    ]
    for name, charts, part in (
        ("figure1", [probe_charts.layers(run)], "rq1"),
        ("figure2", [probe_charts.genres(run)], "rq2"),
        ("figure3", states, "nocot/pre"),
    ):
        note = Chart(name, "", partial(_say, f"Skipped. {run.why_skipped(part)}"), 0.8)
        drawn = [chart for chart in charts if chart] or [note]
        width = _TWO_COLUMNS_INCHES if len(drawn) > 1 else None
        for kind in ("svg", "pdf"):
            with atomic(folder / f"{name}.{kind}") as file:
                file.write_bytes(render(drawn, run.warnings, kind, width=width))
    write_text(folder / "table1.tex", _latex(tables.configurations(run), run, "rq5"))
    write_text(folder / "table2.tex", _latex(tables.audio_by_genre(run), run, "rq4/nocot"))
    write_text(folder / "artists.csv", audit.audit_csv(run))


def _skipped(run: Run) -> dict[str, list[str]]:
    """The parts that did not run, by reason."""
    parts = [(row.part, row.reason) for row in run.rows("skipped")]
    parts += [(stage, m["skipped"]) for stage, m in run.metrics.items() if "skipped" in m]
    by_reason: dict[str, list[str]] = {}
    for part, reason in parts:
        by_reason.setdefault(sentence(reason), []).append(part)
    return by_reason


def _say(text: str, axes: Axes) -> None:
    axes.text(0.5, 0.5, text, ha="center", va="center", wrap=True)
    axes.set_axis_off()


def _latex(table: tables.Table, run: Run, part: str) -> str:
    """A float that needs the booktabs package, and says why `part` is absent if it is."""
    notes = [f"Skipped: {reason}"] if (reason := run.why_skipped(part)) else []
    caption = " ".join([f"{table.title}.", table.caption, *notes, *run.warnings])
    header, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    alignment = "l" * table.words + "r" * (len(table.header) - table.words)
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
