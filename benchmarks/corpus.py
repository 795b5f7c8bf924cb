"""Importing, anonymizing and de-duplicating lyrics, beside the obvious way to do each."""

import argparse
import csv
import multiprocessing
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_encoder.corpus import lexicon
from ghost_encoder.corpus.anonymize import anonymize
from ghost_encoder.corpus.duplicates import SHINGLE_WORDS, THRESHOLD, near_duplicate_groups
from ghost_encoder.corpus.importing import read_corpus
from ghost_encoder.corpus.phonetics import POOL_WORDS, similarity, sound_alike
from ghost_encoder.corpus.settings import AnonymizeSettings, FetchSettings

SIZES = (2_000, 20_000)
SONGS_PER_ARTIST = 20
SYLLABLES = ("vor", "kes", "lu", "thi", "bran", "ze", "quo", "sil", "nam", "dre", "mol", "tav")
NAME_WORDS = ("taylor", "marlow", "drake", "kendrick", "melissa")


class Writer:
    """Invented names, and lyrics whose words follow Zipf's law."""

    def __init__(self):
        self.random = random.Random(0)
        self.words = list(lexicon.commonest_words(5_000))
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def name(self):
        return " ".join("".join(self.random.choices(SYLLABLES, k=3)).title() for _ in range(2))

    def song(self, artist, *, names_artist):
        """About 400 words, with the headers and residue of a scraped page."""
        sections = []
        for header in ("Intro", "Verse 1", "Chorus", "Verse 2", "Chorus", "Outro"):
            words = self.random.choices(self.words, cum_weights=self.weights, k=64)
            lines = (" ".join(words[at : at + 8]).capitalize() for at in range(0, 64, 8))
            sections.append("\n".join([f"[{header}: {artist}]", *lines]))
        tag = f"\nIt’s {artist}, you know" if names_artist else ""
        return "12 ContributorsSong Lyrics" + "\n\n".join(sections) + f"{tag}7Embed"


def write_songs(path, count):
    writer = Writer()
    artists = [writer.name() for _ in range(count // SONGS_PER_ARTIST)]
    rows = [
        (artist, f"Song {number}", writer.song(artist, names_artist=number % 4 == 0))
        for artist in artists
        for number in range(SONGS_PER_ARTIST)
    ]
    pd.DataFrame(rows, columns=["artist", "title", "lyrics"]).to_csv(path, index=False)


def write_dump(path, count):
    """A table like Kaggle's: about eight rows an artist, and a few very popular ones."""
    writer = Writer()
    texts = [writer.song("Someone", names_artist=False)[:1_700] for _ in range(2_000)]
    tags = ("rap", "pop", "rock", "rb", "country", "misc")
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["title", "tag", "artist", "year", "views", "features", "lyrics", "language"]
        )
        for row in range(count):
            artist = int(writer.random.random() ** 2 * count / 8)
            views = int(writer.random.random() * 1e7 / (artist + 1))
            details = (f"Song {row}", tags[artist % 6], f"Act {artist}", 2020, views, "{}")
            table.writerow([*details, writer.random.choice(texts), "en"])


def import_and_anonymize(path):
    songs = read_corpus(path, FetchSettings()).songs
    result = anonymize(songs, AnonymizeSettings())
    return f"{len(songs):,} songs, {len(result.replacements):,} names"


def stream_dump(path):
    return f"{len(read_corpus(path, FetchSettings()).songs):,} songs"


def load_dump(path):
    """No filter on titles and no check for near-duplicates, so it does less."""
    table = pd.read_csv(path).query("language == 'en' and year <= 2024 and tag != 'misc'")
    views = table.groupby(["tag", "artist"])["views"].sum().sort_values(ascending=False)
    top = views.groupby("tag").head(20).index.get_level_values("artist")
    songs = table[table["artist"].isin(top)].sort_values("views", ascending=False)
    return f"{len(songs.groupby('artist').head(SONGS_PER_ARTIST)):,} songs"


def minhash_groups(path):
    return f"{near_duplicate_groups(pd.read_csv(path)['lyrics']).max() + 1:,} groups"


def all_pairs_groups(path):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from sklearn.feature_extraction.text import CountVectorizer

    lyrics = pd.read_csv(path)["lyrics"].str.replace(r"\[.*?\]", " ", regex=True)
    runs = CountVectorizer(ngram_range=(SHINGLE_WORDS,) * 2, binary=True, token_pattern=r"\w+")
    sets = runs.fit_transform(lyrics)
    shared, sizes = (sets @ sets.T).tocoo(), np.asarray(sets.sum(axis=1)).ravel()
    near = shared.data >= THRESHOLD * (sizes[shared.row] + sizes[shared.col] - shared.data)
    links = coo_array((shared.data[near], (shared.row[near], shared.col[near])), shared.shape)
    return f"{connected_components(links)[0]:,} groups"


def _measured(task, path):
    start = time.process_time()
    result = task(path)
    return time.process_time() - start, _peak_megabytes(), result


def _peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's peak too.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def report(name, task, path):
    """Run a task in a fresh process, so that it pays for its dictionaries and owns its memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, megabytes, result = pool.submit(_measured, task, path).result()
    print(f"| {name} | {seconds:.2f} | {megabytes:,.0f} | {result} |", flush=True)


def compare_searches():
    """The bounded search for a sound-alike, and scoring every word of as many syllables."""

    def syllables(sounds):
        return sum(sound[-1].isdigit() for sound in sounds)

    def score_all(target):
        alike = (s for s in pool if syllables(s) == syllables(target) and s != target)
        return max(similarity(target, sounds) for sounds in alike)

    def bounded(target):
        return sound_alike(target, allowed=lambda _: True)

    words = filter(lexicon.is_fit_stand_in, lexicon.commonest_words(POOL_WORDS))
    pool = list(filter(None, map(lexicon.listed_pronunciation, words)))
    bounded(lexicon.listed_pronunciation("warm"))
    for name, search in (("bounded search", bounded), ("scoring every word", score_all)):
        start = time.process_time()
        for word in NAME_WORDS:
            search(lexicon.listed_pronunciation(word))
        seconds = time.process_time() - start
        print(f"| Sound-alikes: {name} | {seconds:.2f} | | {len(NAME_WORDS)} words |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", nargs="?", type=Path, help="a table of your own, timed as well")
    parser.add_argument("--dump-rows", type=int, default=200_000, help="1.8 kB of disk each")
    parser.add_argument("--device", help="ignored: all of this runs on one CPU core")
    arguments = parser.parse_args()
    print("| Task | CPU seconds | Peak MB | Result |\n|---|--:|--:|---|")
    if arguments.lyrics:
        report(
            f"Import and anonymize {arguments.lyrics.name}", import_and_anonymize, arguments.lyrics
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "songs.csv")
        for size in SIZES:
            write_songs(path, size)
            report(f"Import and anonymize {size:,} songs", import_and_anonymize, path)
            report(f"Near-duplicates of {size:,}: MinHash", minhash_groups, path)
            if size == SIZES[0]:  # Its memory is quadratic.
                report(f"Near-duplicates of {size:,}: all pairs", all_pairs_groups, path)
        write_dump(path, arguments.dump_rows)
        dump = f"Top of {arguments.dump_rows:,} rows ({path.stat().st_size / 1e9:.1f} GB)"
        report(f"{dump}: streamed", stream_dump, path)
        if arguments.dump_rows <= 1_000_000:
            report(f"{dump}: loaded by pandas", load_dump, path)
    compare_searches()


if __name__ == "__main__":
    main()
