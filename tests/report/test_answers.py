"""Verdicts follow the numbers: each test changes some and watches the answer."""

from dataclasses import replace

import pandas as pd
import pytest

from benchmarks.synthetic_sites import invent_labels
from ghost_encoder.params import Params
from ghost_encoder.report import answers
from ghost_encoder.report.published import beside_the_paper, departures
from ghost_encoder.report.run import Run
from tests.report.runs import write_run
from tests.study.studies import SMALL

PAPER = {
    "models": {"acestep": {"hub": "ACE-Step/Ace-Step1.5@" + "0" * 40}},
    "fetch": {"source": "genius"},
}


def edit(run, table, query, **values):
    rows = run.tables[table].eval(query)
    assert rows.any()
    run.tables[table].loc[rows, list(values)] = list(values.values())


@pytest.mark.parametrize(
    "answer",
    [
        answers.decodable,
        answers.beyond_text,
        answers.artist_or_genre,
        answers.through_the_dit,
        answers.in_the_audio,
        answers.imitates,
        answers.causes,
    ],
)
def test_planted_signals_are_found(run, answer):
    assert answer(run).verdict == "Yes"


def test_decodable_audio_is_not_called_imitation(tmp_path):
    root = write_run(tmp_path, invent_labels(SMALL), SMALL, imitation=0, permutations=0)
    run = Run.read(root, Params())
    assert answers.in_the_audio(run).verdict == "Yes"
    assert answers.imitates(run).verdict == "Not shown"
    assert "flags 0 of 10" in answers.imitates(run).evidence
    assert answers.covers(run).verdict == "Not shown"


@pytest.mark.parametrize(("high", "verdict"), [(0.1, "Not shown"), (-0.1, "No")])
def test_an_encoder_no_better_than_text_is_not_credited(run, high, verdict):
    edit(run, "comparisons", "site == 'nocot/lyric_output'", low=-0.2, high=high)
    assert answers.beyond_text(run).verdict == verdict


def test_what_genre_explains_is_not_credited_to_the_artist(run):
    edit(run, "tests", "shuffle == 'within_genre'", corrected_p_value=0.5)
    edit(run, "transfer", "genre == ''", corrected_p_value=0.5)
    assert answers.decodable(run).verdict == "Yes"
    assert answers.artist_or_genre(run).verdict == "Not shown"
    assert answers.in_the_audio(run).verdict == "May be genre"
    assert answers.imitates(run).verdict == "May be genre"


def test_too_few_shuffles_leave_the_verdict_to_the_interval(run):
    edit(run, "tests", "accuracy > 0", permutations=9, corrected_p_value=0.1)
    assert answers.decodable(run).verdict == "Yes"
    edit(run, "sites", "site == 'nocot/lyric_output'", low=0.05)
    assert answers.decodable(run).verdict == "Not shown"


def test_a_trace_that_fades_in_the_dit_is_found_only_at_its_input(run):
    edit(run, "dit_states", "layer == 1 and step == 1", low=0.05)
    assert answers.through_the_dit(run).verdict == "At its input"


def test_cot_needs_both_embedders_to_agree_and_names_dilution(run):
    edit(run, "comparisons", "site.str.startswith('audio')", difference=-0.2, low=-0.3, high=-0.1)
    assert answers.with_cot(run).verdict == "Weakens it"
    assert "dilution" in answers.with_cot(run).evidence
    edit(run, "comparisons", "site == 'audio/cot/clap'", difference=0.2, low=0.1, high=0.3)
    edit(run, "comparisons", "site == 'cot/merged_lyric'", high=-0.1)
    assert answers.with_cot(run).verdict == "Not shown"
    assert "dilution" not in answers.with_cot(run).evidence


def test_an_edit_no_stronger_than_a_random_one_shows_nothing(run):
    edit(run, "arms", "arm != 'none'", value=0.2, low=0.1, high=0.3)
    assert answers.causes(run).verdict == "Not shown"


def test_only_the_papers_models_and_design_get_a_verdict(run):
    assert "Verdict" not in beside_the_paper(run).header
    sites = run.tables["sites"]
    more = [sites.query("genre != ''").assign(genre=name) for name in ("rock", "pop", "country")]
    like_paper = replace(
        run,
        params=Params.model_validate(PAPER),
        songs=pd.DataFrame({"artist": list(range(100)) * 20}),
        tables=run.tables | {"sites": pd.concat([sites, *more], ignore_index=True)},
    )
    assert departures(like_paper) == ["models"]
    del like_paper.metrics["probe"]["notice"]
    edit(like_paper, "sites", "site == 'text/words'", low=0.08, high=0.09)
    edit(like_paper, "sites", "site == 'text/token_embeddings'", low=0.1, high=0.12)
    rows = beside_the_paper(like_paper).rows
    assert [(row[1], row[3]) for row in rows[:3]] == [
        ("0.344", "higher here"),
        ("0.085", "agrees"),
        ("0.153", "lower here"),
    ]
    shorter = Params.model_validate(PAPER | {"generate": {"duration": 30}})
    assert departures(replace(like_paper, params=shorter)) == ["song length"]


def test_untested_audio_is_judged_within_genre_by_its_intervals(run):
    edit(run, "tests", "accuracy > 0", permutations=9)
    edit(run, "sites", "genre != ''", low=0.99)
    assert answers.in_the_audio(run).verdict == "Yes"
    edit(run, "sites", "genre != ''", low=0.0)
    assert answers.in_the_audio(run).verdict == "May be genre"
