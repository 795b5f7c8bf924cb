"""`ghost doctor` and `ghost score` in a finished study."""

import json

import pytest
import soundfile

from ghost_encoder.cli import main


@pytest.fixture(autouse=True)
def _inside(project, monkeypatch):
    monkeypatch.chdir(project.root)


def test_the_doctor_runs_one_song_in_each_condition(project, capsys):
    main(["doctor"])
    report = capsys.readouterr().out
    assert "18 of 18 songs have one" in report
    assert "50 codes for 10 s" in report
    assert "Roughly" in report
    assert report.count("different sounds get different vectors") == 2
    assert soundfile.info(project.root / "data/doctor/cot.flac").duration == 10


def test_the_doctor_names_what_the_papers_run_lacks(project, miniatures, capsys, monkeypatch):
    monkeypatch.delenv("GENIUS_ACCESS_TOKEN", raising=False)
    monkeypatch.setenv("LASTFM_API_KEY", "secret-value")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(project.root / "no-cache"))
    (project.root / "params.yaml").write_text(f"recordings: {miniatures / 'recordings'}")
    main(["preset", "demo"])
    main(["preset", "paper"])
    with pytest.raises(SystemExit, match="Fix each problem"):
        main(["doctor"])
    report = capsys.readouterr().out
    assert "GENIUS_ACCESS_TOKEN is not set" in report
    assert "secret-value" not in report
    assert "clews.zip" in report
    assert "About 118.4 GB needed" in report


def test_lyrics_in_text_files_are_given_to_their_artist(project, songs, capsys):
    known = songs[:18]
    for title, lyrics in zip(known["title"], known["lyrics"], strict=True):
        (project.root / f"{title}.txt").write_text(lyrics, encoding="utf-8-sig", newline="\r\n")
    main(["score", *(known["title"] + ".txt"), "--false-alarms", "1"])
    answers = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert (known["artist"] == [answer["answer"] for answer in answers]).sum() >= 16
    assert "not findings about ACE-Step" in answers[0]["notice"]

    main(["score", f"{title}.txt", "--false-alarms", "0.001"])
    assert json.loads(capsys.readouterr().out)["answer"] == "none of these"


def test_a_probe_saved_for_other_settings_is_refused(project):
    (project.root / "song.txt").write_text("la la la")
    project.set({"generate.language": "fr"})
    with pytest.raises(SystemExit, match="another model or settings"):
        main(["score", "song.txt"])
