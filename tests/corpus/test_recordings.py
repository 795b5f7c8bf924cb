import pandas as pd
import pytest

from ghost_encoder.corpus.recordings import match_recordings


def match(folder, songs, files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    table = pd.DataFrame(songs, columns=["artist", "title"]).assign(id=range(len(songs)))
    matches = match_recordings(table, folder)
    paths = {song: path.relative_to(folder).as_posix() for song, path in matches.paths.items()}
    return paths, matches.problems.to_numpy().tolist()


@pytest.mark.parametrize(
    ("artist", "title", "file"),
    [
        ("Birch", "Low Tide", "Birch/Low Tide.wav"),
        ("Birch", "Low Tide", "rock/birch/low_tide.FLAC"),
        ("Birch", "Low Tide", "Birch - Low Tide.mp3"),
        ("Birch", "Low Tide", "misc/03. Birch – Low Tide.opus"),
        ("Birch", "Low Tide", "Birch/Harbour (2019)/CD 1/1-03 Low Tide.m4a"),
        ("Birch", "Low Tide", "Birch - Harbour/03 - Low Tide.wav"),
        ("Birch", "Low Tide", "Birch - Harbour - 03 - Low Tide.wav"),
        ("Birch", "Low Tide", "Birch/Low Tide (feat. Elm) [2011 Remaster].wav"),
        ("Zoë", "Café", "Zoe\u0308/cafe.wav"),
        ("UP/DOWN", 'Why? "No": Yes', "UP_DOWN/Why_ _No__ Yes.wav"),
        ("Ca$h & Co", "Go", "Cah Co/Go.wav"),
        ("The Elms", "1979", "Elms, The/1979.wav"),
        ("Lanterns", "Low Tide", "The Lanterns/Low Tide.mp3"),
        ("The Lanterns", "Low Tide", "Lanterns/Low Tide.mp3"),
        ("Elm", "Harbour (feat. Oak)", "Elm/Harbour.mp3"),
        ("Elm", "Dawn - 2011 Remaster", "Elm/Dawn.mp3"),
        ("Elm", "Dawn - 2011 Remaster", "The Elm/Dawn (feat. Oak).mp3"),
        ("Birch", "7 Gulls", "Birch/02 7 Gulls.wav"),
        ("50 Oaks", "Salt - Part 2", "50 Oaks - Salt - Part 2.wav"),
        ("Birch", "Salt - Part 2", "Birch/02 - Salt - Part 2.wav"),
    ],
)
def test_usual_file_names_match(tmp_path, artist, title, file):
    assert match(tmp_path, [(artist, title)], [file]) == ({0: file}, [])


def test_other_recordings_are_listed_and_other_files_ignored(tmp_path):
    strangers = ["Birch/Elm - Salt.wav", "Birch/Salt (Live).wav", "Elm/Salt.wav"]
    litter = [".gitkeep", "Birch/._Salt.wav", "Birch/cover.jpg", ".trash/Birch/Salt.wav"]
    paths, problems = match(tmp_path, [("Birch", "Salt")], strangers + litter)
    assert paths == {}
    assert problems == [[file, "", "", "unmatched"] for file in strangers] + [
        ["", "Birch", "Salt", "unmatched"]
    ]


def test_ambiguity_is_never_guessed(tmp_path):
    songs = [("Birch", "Salt"), ("Birch", "Intro"), ("Birch", "Intro")]
    paths, problems = match(
        tmp_path, songs, ["Birch/Salt.wav", "Birch/Salt.mp3", "Birch/Intro.wav"]
    )
    assert paths == {}
    assert [row[3] for row in problems] == ["ambiguous"] * 4


def test_the_literal_reading_wins(tmp_path):
    songs = [("Birch", "Gulls"), ("Birch", "7 Gulls"), ("Birch", "Go"), ("Birch", "Go!")]
    songs += [("Birch", "Gulls (feat. Oak)")]
    files = [f"Birch/{title}.wav" for _, title in songs]
    assert match(tmp_path, songs, files) == (dict(enumerate(files)), [])


def test_a_missing_folder_matches_nothing(tmp_path):
    assert match(tmp_path / "absent", [("Birch", "Salt")], [])[0] == {}
