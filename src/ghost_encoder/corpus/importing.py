"""A corpus from a user's own table or folder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ghost_encoder.corpus.folders import visible_files
from ghost_encoder.corpus.ranking import top_of_rows
from ghost_encoder.corpus.settings import FetchSettings, is_manifest
from ghost_encoder.corpus.songs import MAX_LYRIC_CHARACTERS, Corpus, build_corpus, song_of_row
from ghost_encoder.corpus.tables import RANKED_DUMP, SUFFIXES, Row, Table, not_text
from ghost_encoder.errors import GhostError

MAX_SONGS = 250_000
_REQUIRED = ("artist", "lyrics")


def read_corpus(path: Path, settings: FetchSettings) -> Corpus:
    """Read a table, a lyricsgenius dump, or a folder of them or of text files.

    Everything is kept, unless the settings ask for the top artists and songs or list artists,
    or the table is a ranked dump.
    """
    path = Path(path)
    if not path.exists():
        raise GhostError(f"{path} does not exist. Give the path of a table or a folder of lyrics.")
    if is_manifest(path):
        raise GhostError(f"{path} is a manifest and holds no lyrics. Set it as fetch.source.")
    source = _Folder(path, settings) if path.is_dir() else _table(path, settings)
    rows = iter(source)
    first = list(islice(rows, 1))
    is_ranked = any(row.keys() >= set(RANKED_DUMP) for row in first)
    if settings.select == "top" or (settings.select == "auto" and (is_ranked or settings.artists)):
        return top_of_rows(source, settings)
    return build_corpus(map(song_of_row, _limited(chain(first, rows), path)))


@dataclass(frozen=True)
class _Folder:
    """The rows of `genre/artist/title.txt`, `artist/title.txt` or `Artist - Title.txt`.

    A folder with no such text files is read as a set of tables, such as one dump for each artist.
    """

    path: Path
    settings: FetchSettings

    def __iter__(self) -> Iterator[Row]:
        files = [file.relative_to(self.path) for file in visible_files(self.path)]
        texts = [
            file
            for file in files
            if file.suffix.lower() == ".txt" and (len(file.parts) > 1 or " - " in file.stem)
        ]
        tables = [file for file in files if file.suffix.lower() in SUFFIXES]
        if texts:
            yield from map(self._song, texts)
        elif tables:
            for file in tables:
                yield from _table(self.path / file, self.settings)
        else:
            raise GhostError(
                f"{self.path} holds no lyrics. Save them as artist/title.txt or "
                "genre/artist/title.txt, or as a table."
            )

    def _song(self, file: Path) -> Row:
        *folders, _ = file.parts
        if len(folders) > 2:
            raise GhostError(
                f"{self.path / file} lies too deep to tell its artist. "
                "Lay the folder out as artist/title.txt or genre/artist/title.txt."
            )
        genre, artist = ["", "", *folders][-2:]
        title = file.stem.removeprefix(f"{artist} - ")
        if not folders:
            artist, _, title = file.stem.partition(" - ")
        try:
            with (self.path / file).open(encoding=self.settings.encoding) as text:
                lyrics = text.read(MAX_LYRIC_CHARACTERS * 2)
        except UnicodeError:
            raise not_text(self.path / file, self.settings.encoding) from None
        return {"artist": artist, "genre": genre, "title": title, "lyrics": lyrics}


def _table(path: Path, settings: FetchSettings) -> Table:
    return Table(path, _REQUIRED, settings.columns, settings.encoding)


def _limited(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    for count, row in enumerate(rows):
        if count == MAX_SONGS:
            raise GhostError(
                f"{path} has more than {MAX_SONGS:,} songs. "
                "Set fetch.select to top, to keep its top artists and songs."
            )
        yield row
