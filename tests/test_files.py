import pandas as pd
import pytest

from ghost_encoder import files
from ghost_encoder.errors import GhostError

TABLE = pd.DataFrame({"title": ["NA", "1979", "Ünï"], "score": [0.5, -1.0, 2.0]})


@pytest.mark.parametrize(
    ("write", "read"),
    [(files.write_table, files.read_table), (files.write_records, files.read_records)],
)
def test_a_table_comes_back_whole_and_another_version_is_refused(
    tmp_path, monkeypatch, write, read
):
    write(tmp_path / "table", TABLE)
    pd.testing.assert_frame_equal(read(tmp_path / "table"), TABLE)
    monkeypatch.setattr(files, "FORMAT_VERSION", 0)
    with pytest.raises(GhostError, match="format version 1"):
        read(tmp_path / "table")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "metrics.json"
    files.write_json(path, {"accuracy": 0.5})
    with pytest.raises(UnicodeEncodeError):
        files.write_text(path, "\ud800")
    assert files.read_json(path) == {"accuracy": 0.5}
    assert list(tmp_path.iterdir()) == [path]


def test_a_formula_is_exported_as_text_and_a_negative_number_as_a_number(tmp_path):
    files.write_csv(tmp_path / "out.csv", pd.DataFrame({"artist": ["=1+1", "A=B"], "x": [-1, 2]}))
    assert (tmp_path / "out.csv").read_text() == "artist,x\n'=1+1,-1\nA=B,2\n"
