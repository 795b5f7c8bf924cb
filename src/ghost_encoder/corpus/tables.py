"""Users' tables, in any common format, as a stream of rows under our own column names."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghost_encoder.corpus.characters import commonest_spellings, tidy
from ghost_encoder.corpus.json_records import read_records
from ghost_encoder.errors import GhostError

if TYPE_CHECKING:
    import pandas as pd
    from python_calamine import CalamineWorkbook

# The columns that mark Kaggle's dump of Genius.
RANKED_DUMP = ("tag", "views", "features")
# Each column's usual names, best first, in lower case and without punctuation.
COLUMN_NAMES = {
    "artist": "artist artistname primaryartist primaryartistname trackartist artists performer "
    "singer band author",
    "title": "title songtitle tracktitle songname trackname song track name",
    "lyrics": "lyrics lyric songlyrics lyricstext text songtext words content",
    "genre": "genre tag genres genrename primarygenre playlistgenre albumgenre style",
    "aliases": "aliases alias alternatenames",
    "popularity": "views pageviews statspageviews popularity plays playcount",
    "year": "year releaseyear releasedate releasedatecomponentsyear",
    "language": "language lang",
    "group": "group",
    **{name: name for name in RANKED_DUMP},
}
_USUAL_NAMES = set(" ".join(COLUMN_NAMES.values()).split())
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *JSON, ".parquet")
HEADER_SEARCH_ROWS = 50
MAX_CELL_CHARACTERS = 10_000_000
MAX_UNSTREAMED_BYTES = 1_000_000_000

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    """A file of rows. Iterating streams them as text, without the empty ones.

    Attributes:
        path: The file.
        required: Our names of the columns that it must have.
        columns: Our name of a column to the file's, in place of the usual names.
        encoding: Of a text file.
    """

    path: Path
    required: Sequence[str]
    columns: Mapping[Any, str] = field(default_factory=dict)
    encoding: str = "utf-8-sig"

    def __iter__(self) -> Iterator[Row]:
        if not self.path.is_file():
            raise GhostError(f"{self.path} is not a file. Check the path.")
        suffix = self.path.suffix.lower()
        if suffix in (*WORKBOOKS, ".json") and self.path.stat().st_size > MAX_UNSTREAMED_BYTES:
            raise GhostError(f"{self.path} is over 1 GB. Save it as CSV, JSON Lines or Parquet.")
        try:
            if suffix == ".parquet":
                rows = self._parquet()
            elif suffix in WORKBOOKS:
                rows = self._workbook()
            else:
                rows = self._json() if suffix in JSON else self._delimited()
            yield from (row for row in rows if any(row.values()))
        except UnicodeError:
            raise not_text(self.path, self.encoding) from None

    def _delimited(self) -> Iterator[Row]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        with self.path.open(encoding=self.encoding, newline="") as file:
            start = [file.readline(1 << 14) for _ in range(HEADER_SEARCH_ROWS)]
            if "\0" in start[0]:  # UTF-16 without a mark.
                raise not_text(self.path, self.encoding)
            headers, delimiters = zip(*map(_split_header, start), strict=True)
            skipped = self._best_header(headers)
            header, delimiter = headers[skipped], delimiters[skipped]
            positions = self._positions(header)
            needed = max(positions[column] for column in self.required) + 1

            file.seek(0)
            lines = islice(file, skipped + 1, None)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            line = skipped + 2
            try:
                for cells in reader:
                    is_ragged = len(cells) < needed or "".join(cells[len(header) :]).strip()
                    if is_ragged and "".join(cells).strip():
                        raise GhostError(
                            f"{self.path}, line {line}: {len(cells)} cells under a header of "
                            f"{len(header)}. Put quotes around text with {delimiter!r} or a "
                            "line break in it, and remove rows that are not songs."
                        )
                    if cells != header:
                        cells += [""] * (len(header) - len(cells))
                        yield {ours: cells[at].strip() for ours, at in positions.items()}
                    line = skipped + 2 + reader.line_num
            except csv.Error as error:
                raise GhostError(
                    f"{self.path}, line {line}: broken quotes ({error}). Close the quoted cell, "
                    'and write each " inside it as "".'
                ) from None

    def _workbook(self) -> Iterator[Row]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with CalamineWorkbook.from_path(self.path) as book:
                sheets = {name: _cells(book, name) for name in book.sheet_names}
        except CalamineError:
            raise GhostError(f"{self.path} is not a readable workbook. Save it again.") from None
        tops = {
            name: [[_text(cell) for cell in row] for row in rows[:HEADER_SEARCH_ROWS]]
            for name, rows in sheets.items()
        }
        usable = [name for name, top in tops.items() if any(map(self._is_header, top))]
        if not usable:
            raise self._no_header(chain.from_iterable(tops.values()))
        for name in usable:
            at = self._best_header(tops[name])
            positions = self._positions(tops[name][at])
            rows = sheets[name]
            yield from (_pick(cells, positions) for cells in rows[at + 1 :] if cells != rows[at])

    def _parquet(self) -> Iterator[Row]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                header = file.schema_arrow.names
                self._best_header([header])
                names = {ours: header[at] for ours, at in self._positions(header).items()}
                for batch in file.iter_batches(2048, columns=list(set(names.values()))):
                    for record in batch.to_pylist():
                        yield {ours: _text(record[name]) for ours, name in names.items()}
        except pa.ArrowException:
            raise GhostError(f"{self.path} is not readable Parquet. Save it again.") from None

    def _json(self) -> Iterator[Row]:
        layouts: dict[tuple[str, ...], dict[str, int]] = {}
        for record in read_records(self.path, self.encoding):
            header = tuple(record)
            if header not in layouts:
                layouts[header] = self._positions(header)
            yield _pick(list(record.values()), layouts[header])
        if not any(map(self._is_header, layouts)):
            raise self._no_header(layouts)

    def _positions(self, header: Sequence[str]) -> dict[str, int]:
        """Our name of each column that the header has, to its place."""
        keys = [_key(name) for name in header]
        chosen = {_key(name) for name in self.columns.values()}
        positions = {}
        for ours, usual in COLUMN_NAMES.items():
            names = [name for name in usual.split() if name not in chosen]
            for name in [_key(self.columns[ours])] if ours in self.columns else names:
                if keys.count(name) > 1 and ours in self.required:
                    raise GhostError(f"{self.path} has two {name!r} columns. Remove one.")
                if name in keys:
                    positions[ours] = keys.index(name)
                    break
        return positions

    def _is_header(self, cells: Sequence[str]) -> bool:
        return {*self.required, *self.columns} <= self._positions(cells).keys()

    def _best_header(self, rows: Sequence[Sequence[str]]) -> int:
        candidates = [at for at, cells in enumerate(rows) if self._is_header(cells)]
        if not candidates:
            raise self._no_header(rows)
        return max(candidates, key=lambda at: len(self._positions(rows[at])))

    def _no_header(self, rows: Iterable[Sequence[str]]) -> GhostError:
        nearest = max(rows, key=lambda cells: len(self._positions(cells)), default=())
        found = self._positions(nearest)
        wanted = dict.fromkeys([*self.required, *self.columns])
        missing = [repr(self.columns.get(ours, ours)) for ours in wanted if ours not in found]
        # A sung line may hold a known name too ("Words, ..."), so every cell must look like a name.
        is_plain = any(_key(name) in ("artist", "title", "lyrics", "genre") for name in nearest)
        most_words = 3 if is_plain else 1
        is_header = found and all(len(name.split()) <= most_words for name in nearest)
        names = nearest[:20] if is_header else ()
        seen = ", ".join(name for name in names if 0 < len(name) <= 30)
        remedy = "Name it so in the header row"
        return GhostError(
            f"{self.path} has no column {' or '.join(missing)}"
            + (f" (it has {seen})" if seen else "")
            + (f". {remedy}, or map it in fetch.columns." if "lyrics" in wanted else f". {remedy}.")
        )


def read_labels(path: Path) -> "pd.DataFrame":
    """The `artist` and `genre` of each row of a table, in order, and its `group` if given.

    An unknown genre is empty. Spellings that differ in case, accents or punctuation become one.
    """
    import pandas as pd

    labels, groups = [], []
    for number, row in enumerate(Table(Path(path), required=["artist"]), start=1):
        if not row.get("artist"):
            raise GhostError(f"{path}: song {number} has no artist. Fill it in.")
        labels.append((tidy(row["artist"]), tidy(row.get("genre", ""))))
        groups.append(row.get("group", ""))
    table = pd.DataFrame(labels, columns=["artist", "genre"], dtype="str")
    table = table.apply(lambda column: column.map(commonest_spellings(column)))
    return table.assign(group=groups) if any(groups) else table


def not_text(path: Path, encoding: str) -> GhostError:
    name = encoding.removesuffix("-sig").upper()
    return GhostError(
        f'{path} is not {name} text. Save it as UTF-8 (in Excel, "CSV UTF-8" or .xlsx), '
        "or set fetch.encoding, for example to cp1252 or utf-16."
    )


def _cells(book: "CalamineWorkbook", name: str) -> list[list[Any]]:
    """A sheet's rows. A cell merged downwards, such as an artist beside its songs, fills each."""
    merges = Path(book.path or "").suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _split_header(line: str) -> tuple[list[str], str]:
    """A line's cells under the delimiter that reveals most column names, and that delimiter.

    A lone column gets the tab, which leaves the commas in its values alone.
    """
    splits = [(next(csv.reader([line], delimiter=d, skipinitialspace=True)), d) for d in "\t,;|"]
    return max(
        splits, key=lambda split: (len(_USUAL_NAMES & set(map(_key, split[0]))), len(split[0]))
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:200].casefold())


def _pick(cells: Sequence[Any], positions: Mapping[str, int]) -> Row:
    return {ours: _text(cells[at]) for ours, at in positions.items()}


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, list):
        return "\n".join(map(_text, cell))
    if isinstance(cell, dict):
        return _text(cell.get("name"))
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
