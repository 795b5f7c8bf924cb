"""A corpus from a user's own table or folder."""

from pathlib import Path

from ghost_encoder.corpus.settings import FetchSettings
from ghost_encoder.corpus.songs import Corpus, Song, build_corpus
from ghost_encoder.corpus.tables import Table


def read_corpus(path: Path, settings: FetchSettings) -> Corpus:
    """Read a table, a lyricsgenius dump, or a folder of them or of text files."""
    path = Path(path)
    rows = Table(path, ("artist", "lyrics"), settings.columns, settings.encoding)
    return build_corpus(
        Song(r.get("artist", ""), r.get("title", ""), r.get("lyrics", ""), r.get("genre", ""))
        for r in rows
    )
