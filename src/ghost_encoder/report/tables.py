"""Tables of results, as text cells that the page and LaTeX both set."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ghost_encoder.report.run import Run
from ghost_encoder.report.wording import (
    capital,
    change,
    estimate,
    label,
    measure_name,
    name,
    number,
    p_number,
    ranged,
)
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.listening.ranks import ALL_GENRES
from ghost_encoder.study.site_names import COT_CONTRASTS, EMBEDDERS, ENCODER, LADDER, PAPER_TFIDF


@dataclass(frozen=True)
class Table:
    """Text cells under a header. The first `words` columns are words, and the rest numbers."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1


def ladder(run: Run) -> Table:
    return Table(
        "The encoder's gain over each baseline",
        "Gains are paired song by song. Top 5 counts the artist among the five likeliest. "
        "Lower log loss is better.",
        ["Features", "Top 5", "Log loss", "Encoder's gain"],
        [
            [
                label(site),
                number(row.top5_accuracy),
                number(row.log_loss, digits=2),
                change(run.comparison(ENCODER, site)),
            ]
            for site in (*LADDER, ENCODER)
            if (row := run.site(site))
        ],
    )


def genres(run: Run) -> Table:
    rows = []
    for genre in run.genres:
        if gains := run.rows("comparisons", site=ENCODER, genre=genre):
            over_best = min(gains, key=lambda row: row.difference)
            over_paper = run.comparison(ENCODER, PAPER_TFIDF, genre)
            rows.append([genre, change(over_paper), change(over_best)])
    decoded = run.site(ENCODER, target="genre")
    return Table(
        "The encoder's gain within each genre",
        f"The genre itself is read from the encoder with accuracy {ranged(decoded)}, where chance "
        f"is {number(decoded and decoded.chance)}.",
        ["Genre", "Over the paper's TF-IDF", "Over its best baseline"],
        rows,
    )


def permutation_tests(run: Run) -> Table:
    return Table(
        "Permutation tests",
        "The corrected p-value allows for all the sites tested.",
        ["Site", "Shuffled", "Accuracy", "Null mean", "Shuffles", "p", "Corrected p"],
        [
            [
                label(row.site),
                name(row.shuffle),
                estimate(row),
                number(row.null_mean),
                str(row.permutations),
                p_number(row.p_value),
                p_number(row.corrected_p_value),
            ]
            for row in sorted(run.rows("tests"), key=lambda row: (row.site != ENCODER, row.site))
        ],
        words=2,
    )


def configurations(run: Run) -> Table:
    """The paper's Table 1, with what each configuration did to accuracy."""
    planned, duration = "from the LM", f"{run.params.generate.duration} s"
    rows = [
        ["Language model (LM)", "off", "on", ""],
        ["Caption, tempo and key", "none", planned, ""],
        ["Audio codes", "none", planned if run.params.cot.codes else "none", ""],
        ["Timbre reference", "none", "none", ""],
        ["Duration", duration, duration, ""],
    ]
    for pattern in COT_CONTRASTS:
        nocot, cot = (pattern.format(condition) for condition in CONDITIONS)
        if run.site(nocot) or run.site(cot):
            scores = [estimate(run.site(site)) for site in (nocot, cot)]
            rows.append(
                [label(pattern.split("/")[-1]), *scores, change(run.comparison(cot, nocot))]
            )
    return Table(
        "The two configurations",
        "Their inputs, and the artist accuracy at each site with its paired change and 95% "
        f"interval. Chance is {number(run.chance)}.",
        ["", *map(label, CONDITIONS), "Change"],
        rows,
    )


def audio_by_genre(run: Run) -> Table:
    """The paper's Table 2."""
    rows = []
    chances: dict[tuple[str, ...], str] = {}
    for embedder, source in product(EMBEDDERS, (*CONDITIONS, "original")):
        site = f"audio/{source}/{embedder}"
        scores = [run.site(site, genre) for genre in ("", *run.genres)]
        if any(scores):
            rows.append([label(site), *map(estimate, scores)])
            # Recordings may cover only some songs, and then have their own chance levels.
            title = f"Chance, {name(source)}" if chances else "Chance"
            chances.setdefault(tuple(number(row and row.chance) for row in scores), title)
    rows += [[title, *levels] for levels, title in chances.items()]
    return Table(
        "Artist accuracy in the audio",
        "Over all songs, and within each genre.",
        ["Audio", "All", *run.genres],
        rows,
    )


def transfer(run: Run) -> Table:
    return Table(
        "Transfer tests",
        "Whole artists are relabelled, freely and within genre. The corrected p-value is the "
        "larger of the two, allowing for all the rows.",
        ["Audio", "Accuracy", "Chance", "p, free", "p, within genre", "Corrected p"],
        [
            [
                label(f"audio/{row.condition}/{row.embedder}"),
                ranged(row),
                number(row.chance),
                *map(p_number, (row.p_value, row.p_value_within_genre, row.corrected_p_value)),
            ]
            for row in run.rows("transfer", genre="")
        ],
    )


def retrieval(run: Run) -> Table:
    curves = run.rows("retrieval", scope="overall")
    ks = sorted({row.k for row in curves})
    rows = []
    for genre in dict.fromkeys(row.genre for row in curves):
        where = {"scope": "overall", "genre": genre}
        songs = "All songs" if genre == ALL_GENRES else genre
        for condition in CONDITIONS:
            points = [run.row("retrieval", condition=condition, k=k, **where) for k in ks]
            if any(points):
                rows.append([songs, name(condition), *(estimate(p, "retrieval") for p in points)])
        paired = [run.row("paired", k=k, **where) for k in ks]
        if genre == ALL_GENRES and all(paired):
            rows.append([songs, "p, paired", *(p_number(row.p_value) for row in paired if row)])
    return Table(
        "Retrieval@K by genre",
        "The share of generated songs whose original is among the K nearest of all recordings. "
        "The paired test compares the two conditions.",
        ["Songs", "Condition", *(f"K = {k}" for k in ks)],
        rows,
        words=2,
    )


def replication(run: Run) -> Table:
    def cell(condition: str, site: str, measure: str) -> str:
        row = run.row("replication", condition=condition, site=site, measure=measure)
        return ranged(row, "value", signed=measure == "spearman")

    pairs = dict.fromkeys((row.condition, row.site) for row in run.rows("replication"))
    return Table(
        "Is the artist named because the song is covered?",
        "A probe's accuracy on the songs whose original CLEWS ranks first, and on the rest. "
        "ρ correlates closeness in rank with the probability given to the right artist.",
        ["Probe", "Ranks from", "Ranked first", "The rest", "ρ"],
        [
            [label(site), name(condition)]
            + [cell(condition, site, measure) for measure in ("retrieved", "rest", "spearman")]
            for condition, site in pairs
        ],
        words=2,
    )


def interventions(run: Run) -> Table:
    effects = run.rows("arms")
    arms = dict.fromkeys(row.arm for row in effects)
    return Table(
        "Every measure in every arm",
        "All are scored on songs that neither the edit nor the probes were fitted on.",
        ["Measure", *map(label, arms)],
        [
            [capital(measure_name(measure))]
            + [estimate(run.row("arms", arm=arm, measure=measure), "value") for arm in arms]
            for measure in dict.fromkeys(row.measure for row in effects)
        ],
    )
