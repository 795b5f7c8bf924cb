import csv
import html
import re
import subprocess

from benchmarks.synthetic_sites import invent_labels
from ghost_encoder.checkpoints import MINIATURE_NOTICE
from ghost_encoder.params import Params
from ghost_encoder.report import audit
from ghost_encoder.report.provenance import describe_commit
from ghost_encoder.report.run import Run
from ghost_encoder.report.writing import write_page, write_paper
from tests.report.runs import AWKWARD_ARTISTS, write_run
from tests.study.studies import SMALL


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_same_run_gives_the_same_bytes(project, run, tmp_path):
    write_page(tmp_path / "report.html", run, "0123abc")
    write_paper(tmp_path / "paper", run)
    assert (tmp_path / "report.html").read_bytes() == (project / "plots/report.html").read_bytes()
    assert contents(tmp_path / "paper") == contents(project / "plots/paper")
    assert len(contents(tmp_path / "paper")) == 3 * 2 + 2 + 1


def test_every_figure_and_table_says_that_the_models_are_miniatures(project):
    page = (project / "plots/report.html").read_text("utf-8")
    figures = re.findall(r"<figure.*?</figure>", page, re.DOTALL)
    assert len(figures) > 30
    assert all(MINIATURE_NOTICE in figure for figure in figures)
    for name, content in contents(project / "plots/paper").items():
        assert name.endswith(".pdf") or MINIATURE_NOTICE.encode() in content


def test_the_page_can_be_traced_and_names_no_local_path(project, run):
    page = (project / "plots/report.html").read_text("utf-8")
    for fact in ("0123abc", "synthetic@0", "permutations: 1000", *run.hashes.values()):
        assert fact in page
    assert str(project) not in page


def test_names_stay_text_in_latex(project):
    table = (project / "plots/paper/table2.tex").read_text("utf-8")
    assert r"R\&B\_\$\textbackslash{}input\{x\}\$ 100\%" in table
    assert r"\textless{}script\textgreater{}" in table
    rows = [line for line in table.splitlines() if line.endswith(r"\\")]
    assert {row.count(" & ") for row in rows} == {3}


def test_names_stay_text_in_a_spreadsheet(project):
    with (project / "plots/paper/artists.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {"'=1+1", AWKWARD_ARTISTS[0], AWKWARD_ARTISTS[2]} <= {row["artist"] for row in rows}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_examples_are_songs_retrieved_first_and_at_most_so_many_a_genre(run):
    ranks = run.tables["ranks"].merge(run.songs)
    first = set(ranks.loc[ranks["rank"] == 1, ["artist", "title"]].itertuples(index=False))
    examples = audit.examples(run)
    assert {(example.artist, example.title) for example in examples} <= first
    assert sorted(example.genre for example in examples) == sorted(2 * run.genres)


def test_a_fit_that_did_not_converge_is_marked(run, tmp_path):
    run.tables["sites"]["converged"] = False
    run.metrics["probe"]["converged"] = False
    write_paper(tmp_path, run)
    table = (tmp_path / "table2.tex").read_text("utf-8")
    assert "did not converge" in table
    assert r"\dag" in table


def test_a_run_on_lyrics_alone_says_what_would_enable_the_rest(tmp_path):
    labels = invent_labels(SMALL).assign(genre="")
    run = Run.read(write_run(tmp_path, labels, SMALL, with_audio=False, permutations=0), Params())
    write_page(tmp_path / "report.html", run, "")
    write_paper(tmp_path / "paper", run)
    page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert page.count('class="verdict skipped"') == 6
    assert "Add cot to generate.conditions." in page
    assert "<audio" not in page
    assert not re.search(r"\b(nan|None)\b", page)
    assert "generate.conditions" in (tmp_path / "paper/figure3.svg").read_text("utf-8")
    assert "Skipped" in (tmp_path / "paper/table2.tex").read_text("utf-8")


def test_the_commit_is_dirty_for_changed_parameters_and_not_for_results(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=tmp_path, text=True)

    assert describe_commit(tmp_path).startswith("none")
    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    commit = git("rev-parse", "HEAD").strip()
    (tmp_path / "metrics").mkdir()
    (tmp_path / "metrics/probe.json").write_text("{}")
    (tmp_path / "dvc.lock").write_text("")
    assert describe_commit(tmp_path) == commit
    (tmp_path / "params.yaml").write_text("probe: {}")
    assert describe_commit(tmp_path) == f"{commit}, with uncommitted changes"
