"""A plain answer to each question, derived from the numbers, intervals and tests."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from ghost_encoder.report.run import Row, Run, sentence
from ghost_encoder.report.wording import (
    change,
    counted,
    estimate,
    listed,
    measure_name,
    name,
    number,
    p_phrase,
    ranged,
)
from ghost_encoder.study.generating.generated import CONDITIONS
from ghost_encoder.study.site_names import EMBEDDERS, ENCODER, PAPER_TFIDF

Tone = Literal["yes", "no", "open", "skipped"]


@dataclass(frozen=True)
class Answer:
    """A verdict of a word or two, its kind, and the evidence. `open` means not shown either way."""

    verdict: str
    tone: Tone
    evidence: str


def decodable(run: Run) -> Answer:
    encoder = run.site(ENCODER)
    evidence = (
        f"A probe on the lyric encoder's output names the artist with accuracy {ranged(encoder)}, "
        f"where chance is {number(run.chance)}"
    )
    test = _test(run, ENCODER, "free")
    evidence += f" ({p_phrase(test.corrected_p_value)})." if test else "."
    return _shown(_beats_chance(run, ENCODER, "free"), evidence)


def beyond_text(run: Run) -> Answer:
    best = run.best_baseline or ""
    if not (gain := run.comparison(ENCODER, best)):
        return _skipped("The features hold no text baseline.")
    evidence = (
        f"The best baseline that never met music ({name(best)}) scores {estimate(run.site(best))}. "
        f"The encoder differs from it by {change(gain)}"
    )
    if best != PAPER_TFIDF and (paper := run.comparison(ENCODER, PAPER_TFIDF)):
        evidence += f", and from the paper's TF-IDF by {change(paper)}"
    if gain.high < 0:
        return Answer("No", "no", f"{evidence}. The text alone gives more away.")
    return _shown(gain.low > 0, f"{evidence}.")


def artist_or_genre(run: Run) -> Answer:
    inside = [row for genre in run.genres if (row := run.site(ENCODER, genre))]
    if not inside:
        return _skipped(run.why_skipped("rq2") or "No genre has two artists to tell apart.")
    above = sum(row.low > row.chance for row in inside)
    worst, best = (pick(inside, key=lambda row: row.accuracy) for pick in (min, max))
    ends = dict.fromkeys(f"{estimate(row)} ({row.genre})" for row in (worst, best))
    evidence = (
        f"With genre held fixed, accuracy is {' to '.join(ends)}, and clearly above chance in "
        f"{above} of {counted(len(inside), 'genre')}."
    )
    if test := _test(run, ENCODER, "within_genre"):
        evidence += (
            f" Over all songs, genre alone would give {number(test.null_mean)} "
            f"({p_phrase(test.corrected_p_value)})."
        )
    found = test.corrected_p_value <= run.alpha if test else above > len(inside) / 2
    return _shown(found, evidence)


def through_the_dit(run: Run) -> Answer:
    if not (kv := run.site("nocot/kv")):
        return _skipped("The features hold no keys and values.")
    evidence = (
        f"The cross-attention keys and values average {ranged(kv)}, a change from the encoder of "
        f"{change(run.comparison('nocot/kv', ENCODER))}. "
    )
    states = run.rows("dit_states", condition="nocot", state="post")
    if not states:
        evidence += f"The DiT's own states were skipped: {run.why_skipped('nocot/pre')}"
        return _shown(kv.low > run.chance, evidence, "At its input")
    last = max(states, key=lambda row: (row.layer, row.step))
    evidence += f"The last layer probed, at the last step, scores {ranged(last)}."
    if last.low > run.chance:
        return _shown(True, evidence)
    return _shown(kv.low > run.chance, evidence, "At its input")


def in_the_audio(run: Run) -> Answer:
    sites = [f"audio/{c}/{embedder}" for c, embedder in product(CONDITIONS, EMBEDDERS)]
    scores = {site: row for site in sites if (row := run.site(site))}
    if not scores:
        return _skipped(run.why_skipped("rq4/nocot"))
    best = max(scores, key=lambda site: scores[site].accuracy)
    evidence = f"A probe on generated audio scores up to {ranged(scores[best])} ({name(best)})"
    if original := run.site(f"audio/original/{best.split('/')[-1]}"):
        evidence += f", against {estimate(original)} on the recordings"
    evidence += ". Any function of the lyrics can pass this test, so it does not show imitation."
    above = [site for site in scores if _beats_chance(run, site, "free")]
    if above and all(_may_be_genre(run, site) for site in above):
        return Answer("May be genre", "open", f"{evidence} It does not hold within genre.")
    return _shown(bool(above), evidence)


def with_cot(run: Run) -> Answer:
    if not (merged := run.comparison("cot/merged", "nocot/merged")):
        return _skipped(run.why_skipped("rq5"))
    evidence = f"CoT changes accuracy at the merged sequence by {change(merged)}"
    if lyric := run.comparison("cot/merged_lyric", "nocot/merged_lyric"):
        evidence += (
            f", and by {estimate(lyric, 'difference', signed=True)} on its lyric tokens alone"
        )
        if merged.high < 0 <= lyric.high:
            evidence += ", so the drop is dilution by the other tokens"
    audio = {
        embedder: row
        for embedder in EMBEDDERS
        if (row := run.comparison(f"audio/cot/{embedder}", f"audio/nocot/{embedder}"))
    }
    if audio:
        changes = listed(f"{change(row)} ({name(embedder)})" for embedder, row in audio.items())
        evidence += f". In the audio the change is {changes}"
    else:
        evidence += ". Comparing the audio needs both conditions in generate.conditions"
    if covered := run.metrics["clews"].get("cot_vs_nocot", {}).get("overall"):
        moved = "higher" if covered["gain"] > 0 else "lower"
        if covered["p_value"] > run.alpha:
            moved = "no differently"
        evidence += f". CLEWS ranks the originals {moved} ({p_phrase(covered['p_value'])})"
    # The verdict is the audio's, and needs both embedders to point the same way.
    rows = list(audio.values())
    weaker = all(row.difference < 0 for row in rows) and any(row.high < 0 for row in rows)
    stronger = all(row.difference > 0 for row in rows) and any(row.low > 0 for row in rows)
    return _shown(weaker or stronger, f"{evidence}.", "Weakens it" if weaker else "Strengthens it")


def imitates(run: Run) -> Answer:
    if not (tests := run.rows("transfer", genre="")):
        return _skipped(run.why_skipped("transfer/nocot"))
    best = min(tests, key=lambda row: (row.corrected_p_value, -row.accuracy))
    flagged = run.rows("transfer_artists", condition=best.condition, embedder=best.embedder)
    evidence = (
        "A probe that learnt the artists from their recordings names the artist of generated "
        f"songs with accuracy {ranged(best)} ({name(f'audio/{best.condition}/{best.embedder}')}; "
        f"chance {number(best.chance)}; {p_phrase(best.corrected_p_value)}). "
        f"It flags {sum(row.flagged for row in flagged)} of {counted(len(flagged), 'artist')}."
    )
    if len(tests) > 1 and any(row.flagged for row in flagged):
        agreed = run.tables["transfer_artists"].groupby("artist")["flagged"].all().sum()
        evidence += f" All {len(tests)} transfer tests agree on {agreed}."
    if best.corrected_p_value > run.alpha >= len(tests) * best.p_value:
        return Answer("May be genre", "open", f"{evidence} It fails the test within genre.")
    return _shown(best.corrected_p_value <= run.alpha, evidence)


def covers(run: Run) -> Answer:
    clews = run.metrics["clews"]
    tested = {
        c: test for c in CONDITIONS if "p_value" in (test := clews.get(c, {}).get("artist", {}))
    }
    if not tested:
        return _skipped(sentence(clews.get("skipped", "No artist has two recordings.")))
    best = min(tested, key=lambda condition: tested[condition]["p_value"])
    p_value = min(len(tested) * tested[best]["p_value"], 1)
    ranks = run.select("ranks", condition=best)
    evidence = (
        f"CLEWS ranks the original first for {(ranks['rank'] == 1).sum()} of "
        f"{counted(len(ranks), 'generated song')} ({name(best)}). Among the same artist's "
        f"recordings, where sounding alike is no help, {tested[best]['share_ahead']:.0%} of the "
        f"others rank ahead of it; by chance 50% would ({p_phrase(p_value)})."
    )
    return _shown(p_value <= run.alpha, evidence, "In part")


def causes(run: Run) -> Answer:
    if reason := run.metrics["intervene"].get("skipped"):
        return _skipped(sentence(reason))
    untouched = {row.measure: row for row in run.rows("arms", arm="none")}
    own, target = run.identity_measures
    # The embedder is chosen on the unedited songs, so not by the outcome.
    embedder = max(EMBEDDERS, key=lambda embedder: untouched[f"{own}/{embedder}"].value)
    found, evidence = False, []
    for kind, arm, control, verb in (
        (own, "erase", "random", "Erasing the artist"),
        (target, "swap", "random_swap", "Swapping in another artist"),
    ):
        measure = f"{kind}/{embedder}"
        edited, random = (run.row("arms", arm=one, measure=measure) for one in (arm, control))
        if edited and random:
            found |= edited.high < random.low if arm == "erase" else edited.low > random.high
            evidence.append(
                f"{verb} moves {measure_name(measure)} from {number(untouched[measure].value)} to "
                f"{ranged(edited, 'value')}; a random edit gives {ranged(random, 'value')}."
            )
    return _shown(found, " ".join(evidence))


def _test(run: Run, site: str, shuffle: str) -> Row | None:
    """A site's permutation test, unless it had too few shuffles ever to be significant."""
    test = run.row("tests", site=site, shuffle=shuffle)
    return test if test and run.alpha * (test.permutations + 1) >= 1 else None


def _beats_chance(run: Run, site: str, shuffle: str) -> bool:
    """By the permutation test where there is one, and otherwise by the interval."""
    if test := _test(run, site, shuffle):
        return test.corrected_p_value <= run.alpha
    score = run.site(site)
    return score is not None and score.low > score.chance


def _may_be_genre(run: Run, site: str) -> bool:
    """Whether a site fails with genre held fixed. False where genre is no control."""
    if test := _test(run, site, "within_genre"):
        return test.corrected_p_value > run.alpha
    inside = [row for genre in run.genres if (row := run.site(site, genre))]
    return bool(inside) and sum(row.low > row.chance for row in inside) <= len(inside) / 2


def _shown(found: bool, evidence: str, verdict: str = "Yes") -> Answer:
    return Answer(verdict, "yes", evidence) if found else Answer("Not shown", "open", evidence)


def _skipped(reason: str) -> Answer:
    return Answer("Skipped", "skipped", reason)
