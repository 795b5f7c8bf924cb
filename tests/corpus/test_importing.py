import csv
import io
import json
import tracemalloc

import pandas as pd
import pytest

from ghost_encoder.corpus import importing
from ghost_encoder.corpus.importing import read_corpus
from ghost_encoder.corpus.settings import FetchSettings
from ghost_encoder.corpus.songs import build_corpus
from ghost_encoder.corpus.tables import read_labels
from ghost_encoder.errors import GhostError
from tests.corpus.verses import verse

HEADER = ["artist", "genre", "title", "lyrics"]
ROWS = [
    ["Tin, The Lantern", "rock", "1979", 'Kettle on; lights low\n\nShe said "stay"'],
    ["Tin, The Lantern", "rock", "NA", "Salt | rope, and\ttar"],
    ["Zoë Marlow", "pop", "Café", "[Verse: Zoë]\nPaper boats"],
]
TABLE = pd.DataFrame(ROWS, columns=HEADER)
RECORDS = TABLE.to_dict("records")


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(content, name="songs.csv", **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(tmp_path / name, FetchSettings(**settings))

    return run


def assert_is_the_table(corpus):
    assert corpus.songs[HEADER].to_numpy().tolist() == ROWS
    assert corpus.songs["id"].tolist() == build_corpus(TABLE).songs["id"].tolist()
    assert corpus.dropped.empty


SAVED = {
    "plain.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "pipes.txt": as_csv(delimiter="|"),
    "tabs.TSV": as_csv(delimiter="\t"),
    "tabs-named.csv": as_csv(delimiter="\t"),
    "excel.csv": "\ufeff" + as_csv().replace("\n", "\r\n"),
    "old-mac.csv": as_csv().replace("\n", "\r"),
    "sep-line.csv": "sep=;\n" + as_csv(delimiter=";"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "header-case.csv": as_csv([[" Artist Name", "GENRE ", "Song_Title", "Text"], *ROWS]),
    "title-rows.csv": as_csv([["My lyrics, by artist"], ["Lyrics", "", ""], [], HEADER, *ROWS]),
    "empty-rows.csv": as_csv([HEADER, [], ROWS[0], ["", " ", "", ""], *ROWS[1:], [], []]),
    "empty-columns.csv": as_csv([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "joined-files.csv": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "index.csv": TABLE[HEADER[::-1]].to_csv(),
    "escaped.tsv": "\n".join(
        "\t".join(cell.replace("\n", "\\n") if "\t" not in cell else f'"{cell}"' for cell in row)
        for row in (HEADER, *ROWS)
    ),
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"songs": RECORDS}),
    "columns.json": TABLE.to_json(),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "nested.json": json.dumps(
        [{"lyrics": r["lyrics"].split("\n"), "metadata": r} for r in RECORDS]
    ),
    "table.parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_same_corpus(read, name):
    assert_is_the_table(read(SAVED[name], name))


def test_a_workbook_with_notes_a_title_a_number_and_merged_cells(tmp_path):
    with pd.ExcelWriter(tmp_path / "songs.xlsx") as book:
        pd.DataFrame({"notes": ["draft"]}).to_excel(book, sheet_name="Notes")
        TABLE.astype(object).replace("1979", 1979).to_excel(book, sheet_name="Songs", startrow=2)
        book.sheets["Songs"]["A1"] = "My songs"
        book.sheets["Songs"].merge_cells("B4:B5")
    assert_is_the_table(read_corpus(tmp_path / "songs.xlsx", FetchSettings()))


def test_other_column_names_and_encodings_are_settings(read):
    text = as_csv([["Interprète", "genre", "Morceau", "Paroles"], *ROWS])
    columns = {"artist": "Interprète", "title": "morceau", "lyrics": "Paroles"}
    assert_is_the_table(read(text.encode("cp1252"), columns=columns, encoding="cp1252"))
    assert_is_the_table(read(as_csv(delimiter="\t").encode("utf-16"), encoding="utf-16"))
    with pytest.raises(GhostError, match="no column 'Sorte'"):
        read(as_csv(), columns={"genre": "Sorte"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", as_csv().encode("cp1252"), "not UTF-8 text.*fetch.encoding"),
        ("a.csv", as_csv().encode("utf-16"), "not UTF-8 text"),
        ("a.csv", "", "no column 'artist' or 'lyrics'"),
        ("a.csv", as_csv(ROWS), "no column 'artist' or 'lyrics'"),
        (
            "a.csv",
            "artist,paroles\nA,Paper boats",
            r"no column 'lyrics' \(it has artist, paroles\)",
        ),
        ("a.csv", "artist,lyrics,Lyrics\nA,Paper boats,b", "two 'lyrics' columns"),
        ("a.csv", "artist,lyrics\n", "no usable song .it is empty"),
        ("a.csv", "artist,lyrics\nA,\n", "no usable song .no lyrics: 1"),
        ("a.csv", "artist,lyrics\nA,Paper boats, go", "line 2: 3 cells under a header of 2"),
        ("a.csv", "artist,lyrics\nA,Salt\nPaper boats", "line 3: 1 cells"),
        ("a.csv", 'artist,lyrics\nA,Salt\nB,"Paper boats\nC,Rope', "line 3: broken quotes"),
        ("a.json", '[{"lyrics": "Paper boats"', "line 1: not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '[{"lyrics": "Paper boats"}]', "no column 'artist'"),
        ("a.jsonl", '{"artist": "A", "lyrics": "b"}\nPaper boats', "line 2: not valid JSON"),
        ("a.xlsx", "Paper boats", "not a readable workbook"),
        ("a.parquet", "Paper boats", "not readable Parquet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_its_cause_and_no_lyrics_in_the_message(read, name, content, message):
    with pytest.raises(GhostError, match=message) as error:
        read(content, name)
    assert "Paper boats" not in str(error.value)


def test_a_sung_line_with_a_column_name_in_it_is_not_quoted(read):
    with pytest.raises(GhostError, match="no column 'artist'") as error:
        read("Words, all I have are these, hold me close tonight")
    assert "it has" not in str(error.value)


def test_a_folder_of_text_files(tmp_path):
    for artist, genre, title, lyrics in ROWS:
        path = tmp_path / genre / artist / f"{title}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{lyrics}\n", encoding="utf-8-sig", newline="\r\n")
        path.with_name(f"._{path.name}").write_bytes(b"\xff\0")
    (tmp_path / "README.txt").write_text("Notes")
    songs = read_corpus(tmp_path, FetchSettings()).songs
    assert sorted(songs[HEADER].to_numpy().tolist()) == ROWS
    rock = read_corpus(tmp_path / "rock", FetchSettings()).songs
    assert rock[["artist", "genre"]].to_numpy().tolist() == [["Tin, The Lantern", ""]] * 2
    with pytest.raises(GhostError, match="holds no lyrics"):
        read_corpus(tmp_path / "rock" / "Tin, The Lantern", FetchSettings())
    with pytest.raises(GhostError, match="does not exist"):
        read_corpus(tmp_path / "jazz", FetchSettings())


def test_a_folder_of_lyricsgenius_dumps(tmp_path):
    def song(artist, title, lyrics):
        primary = {"id": 1, "name": artist}
        return {"title": title, "artist": artist, "primary_artist": primary, "lyrics": lyrics}

    songs = [song("Birch", "One", verse(1)), song("Birch", "Two", None)]
    dump = {"name": "Birch", "alternate_names": ["Betula", "B"], "songs": songs}
    album = {
        "name": "Harbour",
        "artist": "Ash",
        "tracks": [{"song": song("Ash", "Four", verse(4))}],
    }
    for name, content in {"a": album, "b": dump, "c": song("Elm", "Three", verse(3))}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    corpus = read_corpus(tmp_path, FetchSettings())
    assert corpus.songs[["artist", "title", "aliases"]].to_numpy().tolist() == [
        ["Ash", "Four", ""],
        ["Birch", "One", "Betula\nB"],
        ["Elm", "Three", ""],
    ]
    assert corpus.dropped.to_numpy().tolist() == [["Birch", "Two", "no lyrics"]]


def test_ids_survive_added_and_reordered_rows():
    more = pd.concat([TABLE.assign(lyrics="Other words"), TABLE[::-1]])
    ids = build_corpus(more).songs["id"].tolist()
    assert len(set(ids)) == 6
    assert ids[3:] == build_corpus(TABLE).songs["id"].tolist()[::-1]


def test_unusable_rows_are_dropped_with_a_reason_and_spellings_unified():
    rows = [
        ("Zoë", "Kept", "Salt"),
        ("ZOE ", "Kept too", "Rope"),
        ("Zoë", "Kept as well", "Tar"),
        ("zoe", "kept", "Salt "),
        (None, "Orphan", "Salt"),
        ("Zoë", "Headers", "[Intro]\n[Outro]"),
        ("Zoë", "Wordless", "(Instrumental)"),
        ("Zoë", "Book", "word " * 20_000),
        ("Zoë", verse(0, 20), "Swapped"),
    ]
    corpus = build_corpus(pd.DataFrame(rows, columns=["artist", "title", "lyrics"]))
    assert corpus.songs["artist"].tolist() == ["Zoë"] * 3
    assert corpus.dropped[["title", "reason"]].to_numpy().tolist() == [
        ["kept", "duplicate"],
        ["Orphan", "no artist"],
        ["Headers", "no lyrics"],
        ["Wordless", "instrumental"],
        ["Book", "longer than 50,000 characters"],
        ["", "artist, title or genre longer than 300 characters"],
    ]


def test_a_plain_table_is_never_cut_but_refused_when_too_long(read, monkeypatch):
    text = as_csv([["artist", "views", "lyrics"], *(["Birch", n, verse(n)] for n in range(30))])
    assert len(read(text).songs) == 30
    assert read(text, select="top", songs_per_artist=2).songs["lyrics"].tolist() == [
        verse(29),
        verse(28),
    ]
    monkeypatch.setattr(importing, "MAX_SONGS", 29)
    with pytest.raises(GhostError, match=r"more than 29 songs.*fetch\.select"):
        read(text)


def test_listing_artists_selects_them_from_a_plain_table(read):
    text = as_csv([["artist", "lyrics"], ["Birch", verse(1)], ["411", verse(2)]])
    songs = read(text, artists={411: "ska"}).songs
    assert songs[["artist", "genre"]].to_numpy().tolist() == [["411", "ska"]]


def kaggle(rows):
    header = ["title", "tag", "artist", "year", "views", "features", "lyrics", "language"]
    return as_csv([header, *rows])


def entry(artist, title, views, *, tag="rap", year=2020, language="en", lyrics=None):
    return [title, tag, artist, year, views, "{}", lyrics or verse((artist, title)), language]


def test_a_ranked_dump_yields_its_top_artists_and_songs(read):
    rows = [
        entry("Ash", "Third", 10),
        entry("Ash", "First", 90),
        entry("Ash", "First (Remix)", 999),
        entry("Ash", "Copy", 80, lyrics=verse(("Ash", "First"))),
        entry("Ash", "Late", 999, year=2025),
        entry("Ash", "Foreign", 999, language="de"),
        entry("Ash", "Second", 50, tag="pop"),
        entry("One Hit", "Hit", 5000),
        *(entry("Birch", title, 20) for title in "AB"),
        *(entry("Elm", title, 5, tag="rb") for title in "AB"),
        *(entry("A Novelist", title, 9000, tag="misc") for title in "AB"),
        *(entry("Genius English Translations", title, 9000) for title in "AB"),
    ]
    sizes = {"artists_per_genre": 1, "songs_per_artist": 2}
    corpus = read(kaggle(rows), **sizes)
    assert corpus.songs[["genre", "artist", "title"]].to_numpy().tolist() == [
        ["hip-hop", "Ash", "First"],
        ["hip-hop", "Ash", "Second"],
        ["rnb", "Elm", "A"],
        ["rnb", "Elm", "B"],
    ]
    assert dict(corpus.dropped.query("artist == 'Ash'")[["title", "reason"]].to_numpy()) == {
        "Third": "less popular",
        "First (Remix)": "remix",
        "Copy": "near-duplicate",
        "Late": "released after 2024",
        "Foreign": "other language",
    }
    assert "rock has 0 of 1 artists." in corpus.notes
    assert len(read(kaggle(rows), select="all").songs) == len(rows)
    listed = read(kaggle(rows), artists={"birch": "folk", "Absent": "folk"}, **sizes)
    assert listed.songs[["genre", "artist"]].to_numpy().tolist() == [["folk", "Birch"]] * 2
    assert "Absent has 0 of 2 songs." in listed.notes


def test_a_ranked_dump_is_streamed(tmp_path):
    path = tmp_path / "song_lyrics.csv"
    padding = "la " * 1500
    path.write_text(
        kaggle(
            entry(f"Act {n % 500}", f"Song {n}", n, lyrics=f"{verse(n, 2)} {padding}")
            for n in range(4000)
        )
    )
    tracemalloc.start()
    try:
        corpus = read_corpus(path, FetchSettings(artists_per_genre=2, songs_per_artist=2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert set(corpus.songs["artist"]) == {"Act 499", "Act 498"}
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "artist\nTin, The Lantern\nNA\n007\n",
            [["Tin, The Lantern", ""], ["NA", ""], ["007", ""]],
        ),
        ('Artist\n"Tin, The Lantern"\n\n', [["Tin, The Lantern", ""]]),
        ('artist,\n"Tin, The Lantern",\n', [["Tin, The Lantern", ""]]),
        ("Labels\n\nGenre;Artist\npop;B\n;A\npop;b", [["B", "pop"], ["A", ""], ["B", "pop"]]),
    ],
)
def test_labels_keep_their_order(tmp_path, text, expected):
    (tmp_path / "labels.csv").write_text(text)
    assert read_labels(tmp_path / "labels.csv").to_numpy().tolist() == expected


def test_a_label_with_no_artist_is_refused(tmp_path):
    (tmp_path / "labels.csv").write_text("artist,genre\nA,pop\n,pop\n")
    with pytest.raises(GhostError, match="song 2 has no artist"):
        read_labels(tmp_path / "labels.csv")
