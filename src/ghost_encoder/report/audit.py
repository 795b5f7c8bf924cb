"""The per-artist audit and the listening examples."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from ghost_encoder import layout
from ghost_encoder.report.run import Run
from ghost_encoder.report.wording import name

_MATCHES_KEPT = 2
_FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


@dataclass(frozen=True)
class Example:
    """A generated song whose original CLEWS ranks first, with links from the page to both."""

    genre: str
    artist: str
    title: str
    condition: str
    generated: str
    original: str


def audit_table(run: Run) -> pd.DataFrame:
    """A row for each artist, with three `transfer_<condition>_<embedder>*` columns a test."""
    table = run.tables["artists"].set_index("artist").drop(columns="kv_recall")
    table["confused_with"] = [
        "; ".join(f"{other} ({count})" for other, count in counts.items())
        for counts in table.pop("confused_with")
    ]
    for test in run.rows("transfer", genre=""):
        where = {"condition": test.condition, "embedder": test.embedder}
        results = run.select("transfer_artists", **where).set_index("artist")
        columns = results[["recall", "corrected_p_value", "flagged"]]
        table = table.join(columns.add_prefix(f"transfer_{test.condition}_{test.embedder}_"))
    if len(ranked := _ranked(run)):
        closest = ranked.drop_duplicates("id").groupby("artist").head(_MATCHES_KEPT)
        titles = closest["title"] + " (rank " + closest["rank"].astype(str) + ")"
        table["closest_matches"] = titles.groupby(closest["artist"]).agg("; ".join)
        table["closest_matches"] = table["closest_matches"].fillna("")
    return table.reset_index()


def audit_csv(run: Run) -> str:
    """The audit for a spreadsheet, which must read names as text and never as formulas."""
    table = audit_table(run)
    if run.warnings:
        table["notice"] = " ".join(run.warnings)
    for column in table.select_dtypes("str"):
        table[column] = table[column].str.replace(_FORMULA_START, "'", regex=True)
    return "\N{BYTE ORDER MARK}" + table.to_csv(index=False, lineterminator="\n")


def examples(run: Run) -> list[Example]:
    """For each genre, the closest songs of different artists among those retrieved first."""
    if (ranked := _ranked(run)).empty:
        return []
    first = ranked[ranked["rank"] == 1].drop_duplicates(["genre", "artist"])
    chosen = first.groupby("genre").head(run.params.report.examples_per_genre)
    return [
        Example(
            song.genre,
            song.artist,
            song.title,
            name(song.condition),
            _link(song.generated_audio),
            _link(song.original_audio),
        )
        for song in chosen.sort_values("genre", kind="stable").itertuples()
    ]


def _ranked(run: Run) -> pd.DataFrame:
    """CLEWS's ranks with each song's labels, the closest first."""
    ranks = run.tables["ranks"]
    return ranks.merge(run.songs, on="id").sort_values(["rank", "distance", "id", "condition"])


def _link(file: str) -> str:
    path = Path(file)
    return path.as_uri() if path.is_absolute() else "../" * len(layout.PLOTS.parts) + quote(file)
