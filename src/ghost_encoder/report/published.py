"""The numbers that the paper gives in its text, beside this run's."""

from pathlib import Path

from ghost_encoder.corpus.settings import (
    PAPER_ARTISTS_PER_GENRE,
    PAPER_SONGS_PER_ARTIST,
    is_manifest,
)
from ghost_encoder.report.run import Row, Run
from ghost_encoder.report.tables import Table
from ghost_encoder.report.wording import MISSING, label, listed, number, ranged
from ghost_encoder.study.site_names import CAPTION_TFIDF, ENCODER, PAPER_TFIDF, TOKEN_EMBEDDINGS

_HUB, _GENRES, _FOLDS, _SECONDS, _STEPS = "ace-step/ace-step1.5", 5, 5, 180, 8

# Artist accuracy by site and genre.
_ACCURACIES = {
    (ENCODER, ""): 0.344,
    (PAPER_TFIDF, ""): 0.085,
    (TOKEN_EMBEDDINGS, ""): 0.153,
    (ENCODER, "hip-hop"): 0.585,
    (ENCODER, "country"): 0.338,
    (PAPER_TFIDF, "hip-hop"): 0.403,
    ("nocot/kv", ""): 0.292,
    ("audio/nocot/muq", ""): 0.109,
    ("audio/nocot/clap", ""): 0.043,
    ("audio/original/muq", ""): 0.449,
    ("audio/nocot/muq", "rock"): 0.208,
    ("audio/nocot/muq", "pop"): 0.128,
    ("nocot/text", ""): 0.008,
    ("cot/text", ""): 0.069,
    (CAPTION_TFIDF, ""): 0.073,
    ("cot/merged", ""): 0.085,
    ("cot/kv", ""): 0.089,
}


def departures(run: Run) -> list[str]:
    """How this run differs from the paper in its models and design."""
    params, sizes = run.params, run.songs.groupby("artist").size()
    source, hub = params.fetch.source, params.models.acestep.hub or ""
    has_shape = (
        len(run.genres) == _GENRES
        and len(sizes) == _GENRES * PAPER_ARTISTS_PER_GENRE
        and sizes.median() == PAPER_SONGS_PER_ARTIST
    )
    is_miniature = any("notice" in stage for stage in run.metrics.values())
    same = {
        "models": hub.lower().partition("@")[0] == _HUB and not is_miniature,
        "source of lyrics": source == "genius" or is_manifest(Path(source)),
        "number of artists and songs": has_shape,
        "name replacement": params.anonymize.mode == "phonetic",
        "song length": params.generate.duration == _SECONDS,
        "denoising steps": params.generate.steps == _STEPS,
        "folds": params.probe.folds == _FOLDS,
    }
    return [what for what, is_same in same.items() if not is_same]


def beside_the_paper(run: Run) -> Table:
    """The paper's numbers and the run's, with a verdict only if the two are comparable."""
    pairs = [
        (label(site) + (f", within {genre}" if genre else ""), value, run.site(site, genre))
        for (site, genre), value in _ACCURACIES.items()
        if not genre or genre in run.genres
    ]
    noise = run.row("dit_states", condition="nocot", state="pre", layer=0, step=0)
    pairs += [
        ("Lyric encoder, layer 5", 0.361, run.row("layers", layer=5)),
        ("Genre, at the lyric encoder", 0.764, run.site(ENCODER, target="genre")),
        ("DiT layer 0, before any denoising", 0.01, noise),
    ]
    rows = [[text, number(value), ranged(row), _verdict(value, row)] for text, value, row in pairs]
    rq3 = run.metrics["probe"].get("rq3", {})
    for text, value, ours in (
        ("Spearman's ρ of recalls, encoder and K/V", 0.90, rq3.get("spearman")),
        ("Pearson's r of recalls, encoder and K/V", 0.91, rq3.get("pearson")),
        ("Chance", 0.01, run.chance),
    ):
        rows.append([text, number(value), number(ours), MISSING])

    header = ["Accuracy", "The paper's", "This run's", "Verdict"]
    caption = "A number agrees when the paper's lies inside this run's 95% interval."
    if differences := departures(run):
        header, rows = header[:-1], [row[:-1] for row in rows]
        caption = (
            f"There is no verdict: this run differs from the paper in its {listed(differences)}."
        )
    return Table("The paper's numbers and this run's", caption, header, rows)


def _verdict(published: float, row: Row | None) -> str:
    if row is None or not row.converged:
        return MISSING
    return (
        "higher here" if row.low > published else "lower here" if row.high < published else "agrees"
    )
