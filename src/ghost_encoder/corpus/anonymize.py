"""From songs to prompts: cleaned lyrics in which the artist's own name is replaced."""

from collections import defaultdict
from dataclasses import astuple, dataclass, fields
from difflib import get_close_matches

import pandas as pd

from ghost_encoder.corpus.characters import fold
from ghost_encoder.corpus.cleaning import clean_lyrics
from ghost_encoder.corpus.mentions import find_mentions
from ghost_encoder.corpus.names import Form, name_forms
from ghost_encoder.corpus.settings import AnonymizeSettings
from ghost_encoder.corpus.speakers import without_speakers
from ghost_encoder.corpus.stand_ins import Choice, StandIns
from ghost_encoder.errors import GhostError

_MENTION_COLUMNS = ["id", "artist", "title", "line", "found", "kind", "replacement"]


@dataclass(frozen=True)
class Anonymized:
    """The prompts, and an account of every change to a name.

    Attributes:
        prompts: `id, artist, genre, title, lyrics`, in the songs' order.
        replacements: `id, artist, title, line, found, kind, replacement` for each mention that
            was replaced. Lines count from 1 in the prompt.
        doubtful: The same columns for each mention that may be an ordinary word. Its replacement
            is empty unless `replace_doubtful` is set.
        stand_ins: One row for each `stand_ins.Choice`.
        songs_with_name: How many songs surely name their artist, in any mode.
    """

    prompts: pd.DataFrame
    replacements: pd.DataFrame
    doubtful: pd.DataFrame
    stand_ins: pd.DataFrame
    songs_with_name: int

    def summary(self) -> dict[str, object]:
        """Headline figures, for the metrics."""
        songs = max(len(self.prompts), 1)
        scores = self.stand_ins["similarity"]
        return {
            "songs": len(self.prompts),
            "share_with_name": self.songs_with_name / songs,
            "share_touched": self.replacements["id"].nunique() / songs,
            "replacements": len(self.replacements),
            "doubtful": len(self.doubtful),
            "guessed_pronunciations": int((self.stand_ins["pronounced_by"] == "guess").sum()),
            "mean_similarity": round(float(scores.mean()), 4) if len(scores) else None,
        }


def anonymize(songs: pd.DataFrame, settings: AnonymizeSettings) -> Anonymized:
    """Clean each song's lyrics and replace its own artist's name.

    Args:
        songs: `id, artist, genre, title, lyrics`, and optionally `aliases`, one a line.
        settings: The mode and the user's overrides.
    """
    forms = _forms_by_artist(songs, settings)
    stand_ins = StandIns(settings, (form for group in forms.values() for form in group))
    prompts, replacements, doubtful = [], [], []
    songs_with_name = 0
    for song in songs.itertuples():
        lyrics = without_speakers(clean_lyrics(song.lyrics, title=song.title), forms[song.artist])
        mentions = find_mentions(lyrics, forms[song.artist])
        songs_with_name += any(not mention.is_doubtful for mention in mentions)
        pieces, done = [], 0
        line, counted = 1, 0
        for mention in mentions:
            found, new = lyrics[mention.start : mention.end], ""
            if settings.mode == "placeholder":
                new = settings.placeholder
            if mention.is_doubtful and not settings.replace_doubtful:
                new = ""
            elif settings.mode == "phonetic":
                new = _in_case_of(found, stand_ins.for_form(mention.form))
            line, counted = line + lyrics.count("\n", counted, mention.start), mention.start
            row = (song.id, song.artist, song.title, line, found, mention.form.kind, new)
            if mention.is_doubtful:
                doubtful.append(row)
            if new:
                replacements.append(row)
                pieces += [lyrics[done : mention.start], new]
                done = mention.end
        prompts.append("".join(pieces) + lyrics[done:])

    choices = sorted(map(astuple, stand_ins.choices.values()))
    return Anonymized(
        songs[["id", "artist", "genre", "title"]].assign(lyrics=prompts).reset_index(drop=True),
        pd.DataFrame(replacements, columns=_MENTION_COLUMNS),
        pd.DataFrame(doubtful, columns=_MENTION_COLUMNS),
        pd.DataFrame(choices, columns=[field.name for field in fields(Choice)]),
        songs_with_name,
    )


def _forms_by_artist(songs: pd.DataFrame, settings: AnonymizeSettings) -> dict[str, list[Form]]:
    artists = {fold(artist): artist for artist in songs["artist"].unique()}
    given: dict[str, list[str]] = defaultdict(list)
    for artist, aliases in settings.aliases.items():
        if fold(artist) not in artists:
            near = get_close_matches(artist, artists.values(), n=1)
            raise GhostError(
                f"anonymize.aliases names {artist!r}, who is not in the corpus. "
                + (f"Did you mean {near[0]!r}?" if near else "Remove that entry.")
            )
        given[fold(artist)] += aliases

    listed: dict[str, set[str]] = defaultdict(set)
    if "aliases" in songs:
        for artist, cell in set(zip(songs["artist"], songs["aliases"].fillna(""), strict=True)):
            listed[artist].update(cell.splitlines())
    spared = set(map(fold, settings.spared))
    return {
        artist: [
            form
            for form in name_forms(
                artist, aliases=sorted(listed[artist]), given=given[fold(artist)]
            )
            if form.letters not in spared
        ]
        for artist in songs["artist"].unique()
    }


def _in_case_of(found: str, stand_in: str) -> str:
    """A stand-in in the case of the mention. One that the user wrote with capitals keeps them."""
    if not stand_in.islower() or not any(map(str.isupper, found)):
        return stand_in
    if found.isupper() and found.replace(" ", "").isalpha() and len(found.split()[0]) > 1:
        return stand_in.upper()
    first, *rest = stand_in.split()
    first = first if found[0].islower() else first.capitalize()
    return " ".join([first, *(map(str.capitalize, rest) if not found[1:].islower() else rest)])
