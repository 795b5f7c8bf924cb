import json
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from ghost_encoder import files, layout
from ghost_encoder.corpus.settings import AnonymizeSettings, FetchSettings
from stages import anonymize, fetch
from tests.corpus.verses import verse

SONGS = pd.DataFrame(
    [
        ("Vorlane", "Two", f"[Hook: Vorlane]\n{verse(2)}\nI am Vorlane"),
        ("Future", "One", f"{verse(1)}\nin the future"),
        ("Future", "Empty", ""),
    ],
    columns=["artist", "title", "lyrics"],
)


@pytest.fixture
def run_both(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(songs):
        songs.to_csv("songs.csv", index=False)
        params = SimpleNamespace(
            fetch=FetchSettings(source="songs.csv"), anonymize=AnonymizeSettings()
        )
        fetch.main(params)
        anonymize.main(params)
        return {path: path.read_bytes() for path in Path().glob("*/**/*.*")}

    return run


def test_the_stages_write_prompts_and_keep_lyrics_out_of_what_is_public(run_both, capsys):
    outputs = run_both(SONGS)
    prompts = files.read_table(layout.PROMPTS_TABLE)
    assert prompts["title"].tolist() == ["One", "Two"]
    assert prompts["lyrics"][1].startswith(f"[Chorus]\n{verse(2)}\nI am ")
    assert "Vorlane" not in prompts["lyrics"][1]
    assert files.read_table(layout.CORPUS / "dropped.parquet")["reason"].tolist() == ["no lyrics"]
    metrics = json.loads(outputs[layout.METRICS / "anonymize.json"])
    assert (metrics["share_touched"], metrics["doubtful"]) == (0.5, 1)

    public = [content.decode() for path, content in outputs.items() if path.suffix == ".json"]
    assert len(public) == 3
    assert not any("with our" in text for text in [*public, *capsys.readouterr()])


def test_reordered_rows_change_no_output_and_an_edit_does(run_both):
    outputs = run_both(SONGS)
    assert run_both(SONGS[::-1]) == outputs
    edited = run_both(SONGS.replace("in the future", "in the past", regex=True))
    assert edited[layout.PROMPTS_TABLE] != outputs[layout.PROMPTS_TABLE]
