"""Build the corpus from the invented artists, the user's files, or Last.fm and Genius."""

from pathlib import Path

from ghost_encoder import files, layout
from ghost_encoder.corpus.importing import read_corpus
from ghost_encoder.corpus.manifest import write_manifest
from ghost_encoder.corpus.online import fetch_charts, fetch_manifest
from ghost_encoder.corpus.settings import is_manifest
from ghost_encoder.corpus.songs import Corpus, build_corpus
from ghost_encoder.demo.artists import invented_songs
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.store import STORE_FOLDER

MANIFEST = Path("data/manifest.json")


def collect(params: Params) -> Corpus:
    source = params.fetch.source
    cache = files.project_root() / STORE_FOLDER / "http"
    if source == "demo":
        return build_corpus(invented_songs(params.demo))
    if source == "genius":
        return fetch_charts(params.fetch, cache)
    if is_manifest(Path(source)):
        return fetch_manifest(Path(source), cache)
    return read_corpus(Path(source), params.fetch)


def main(params: Params) -> None:
    corpus = collect(params)
    # In a fixed order, so that shuffling a file's rows reruns no later stage.
    songs = corpus.songs.sort_values(["genre", "artist", "title", "id"])
    files.write_table(layout.SONGS_TABLE, songs)
    files.write_table(layout.CORPUS / "dropped.parquet", corpus.dropped)
    files.write_table(layout.CORPUS / "changes.parquet", corpus.changes)
    write_manifest(MANIFEST, songs)
    files.write_json(layout.METRICS / "fetch.json", corpus.summary())
    print(corpus.account(), *corpus.notes, sep="\n")


if __name__ == "__main__":
    run_stage(main)
