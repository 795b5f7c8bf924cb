"""Turning scraped text into lyrics: no page residue, and headers reduced to their type."""

import re

from ghost_encoder.corpus.characters import fold, repair
from ghost_encoder.corpus.lexicon import SMALL_WORDS

_SECTIONS = {
    "pre-?\\s?(?:chorus|hook)": "Pre-Chorus",
    "post-?\\s?(?:chorus|hook)": "Post-Chorus",
    "chorus|hook|refrain": "Chorus",
    "verse|couplet|verso": "Verse",
    "bridge": "Bridge",
    "intro(?:duction)?": "Intro",
    "outro": "Outro",
    "interlude": "Interlude",
    "instrumental|solo": "Instrumental",
    "break(?:down)?": "Break",
}
_TYPES = list(_SECTIONS.values())
_SECTION = re.compile(rf"\b(?:{'|'.join(f'({word})' for word in _SECTIONS)})(?![a-z])", re.I)

# Brackets that stand alone are a header, which may wrap once.
_HEADER = re.compile(r"^\[([^\[\]\n]{0,300}(?:\n[^\[\]\n]{0,300})?)\] ?:?", re.M)
_INLINE_BRACKETS = re.compile(r"\[([^\[\]\n]{0,300})\]")
_LABEL = rf"(?:{'|'.join(_SECTIONS)})(?: ?\d{{1,2}}| one| two| three| four)?(?: ?\(?x ?\d\)?)?"
_NAME = r"(?-i:[A-Z0-9$][^ \n()]{0,40})"
_NAMES = rf"{_NAME}(?: (?:{_NAME}|&|\+|and|the|feat\.?|ft\.?)){{0,7}}"
# "(Chorus: Name)", "Verse 2:", "Verse 2: Name", "Verse 2 - Name" or "Chorus (Name)". A lone
# "Bridge" may be sung, and so may "Break: ...", so a header without brackets needs its colon, its
# number or its performers.
_UNBRACKETED_HEADER = re.compile(
    rf"^(?:[({{](?P<enclosed>{_LABEL}(?: ?(?::| [-–—]) ?[^\n)}}]{{0,100}})?)[)}}]:?"
    rf"|(?P<labelled>{_LABEL}):(?: {_NAMES})?|(?P<numbered>verse \d{{1,2}})"
    rf"|(?P<credited>{_LABEL}|\[{_LABEL}\]):?(?P<names> ?\({_NAMES}\)| [-–—] {_NAMES}):?)$",
    re.I | re.M,
)
# A section's word that runs on as a sentence: "Break it down", "Hook - line and sinker".
_SUNG_PHRASE = re.compile(
    rf"(?i:(?:{'|'.join(_SECTIONS)})|(?:break|bridge|hook|refrain|solo),?(?: [-–—])?) "
    r"(?!(?:by|with|feat|ft|repeat|x ?\d+|one|two|three|four)\b)[a-z][^:]*"
)
_CREDIT = re.compile(r"(?:produced|prod\.?|written|lyrics|directed|feat\.?|ft\.?) ", re.I)

_PAGE_TITLE = re.compile(r"\A\d{1,5} Contributors?(?![a-z]).{0,1500}? Lyrics(?![a-z])", re.S)
_OLD_PAGE_TITLE = re.compile(
    r"\A(?:Translations(?! )[^\n]{1,1500}? Lyrics|[^\n\[]{1,200} Lyrics(?=\[))"
)
_TITLE_LINE = re.compile(r"\A([^\n]{1,200}) Lyrics\n")
_TITLE_PARTS = re.compile(r" [-–—] | ?[(\[]")
_DESCRIPTION = re.compile(r"\A.{0,3000}?(?:…|\.\.\.) ?Read More(?![,.!?]| ?[a-z])", re.S)
# With no page title to vouch for it, a description is whole sentences, and its link ends the line.
_BARE_DESCRIPTION = re.compile(
    r'\A(?:[^\n]|(?<=[.!?"”\n])\n){0,3000}?(?:…|\.\.\.) ?Read More(?= ?[\n\[])'
)
_TICKETS = re.compile(r"See [^\n]{1,100}? Live\n?Get tickets as low as \$\d+(?:,\d{3})*")
# Glued to its neighbours or alone on its line. With more words after a space, it is sung.
_RECOMMENDATION = re.compile(r"You might also like(?:(?=[A-Z\[(\"'\d]|$)|(?<=[a-z\]].{19}))", re.M)
# Adverts are first marked with NUL. One that opens a line must not leave a stanza break behind.
_ADVERT_LINE = re.compile(r"(?<=\n)\0++\n?(?!\[)")
_EMBED = re.compile(r"(?:(?<![\d.])\d{1,4}(?:\.\dK)?|(?<! ))Embed(?:Share URLCopyEmbedCopy)?\Z")
_SPACES = re.compile(r"  +")
_BLANK_LINES = re.compile(r"\n{3,}")
_OWN_HEADER = re.compile(rf"^\[(?:{'|'.join(_TYPES)})\]$", re.M)


def clean_lyrics(text: str, *, title: str = "") -> str:
    """Lyrics as the model should see them, but with any names still in place.

    A header such as `[Verse 2: A & B]` becomes `[Verse]`. One with no known type, such as a
    performer's name or a credit, goes. So does a first line of the song's `title` and "Lyrics".
    """
    text = _tidy_lines(_without_residue(_tidy_lines(repair(text)), title))
    text = _UNBRACKETED_HEADER.sub(_bracketed, text)
    if "[" in text:
        text = _INLINE_BRACKETS.sub(_inline, _HEADER.sub(_leading, text))
        text = text.replace("\0\n", "").replace("\0", "")
    return _tidy_lines(text)


def sung_text(lyrics: str) -> str:
    """Cleaned lyrics with their headers blanked out, so that offsets still hold."""
    return _OWN_HEADER.sub(lambda found: " " * len(found[0]), lyrics) if "[" in lyrics else lyrics


def _without_residue(text: str, title: str) -> str:
    text, titles = _PAGE_TITLE.subn("", text)
    if not titles:
        text = _OLD_PAGE_TITLE.sub("", _without_title_line(text, title))
    if "Read More" in text:
        text = (_DESCRIPTION if titles else _BARE_DESCRIPTION).sub("", text)
    if titles and text[:1] not in ("\n", "[") and (start := _first_header(text)):
        text = text[start:]
    if "You might also like" in text or "Get tickets" in text:
        text = _TICKETS.sub("\0", text)
        text = _RECOMMENDATION.sub("\0", text)
        text = _ADVERT_LINE.sub("", text).replace("\0", "\n")
    text = text.rstrip()
    embed = _EMBED.search(text, max(len(text) - 50, 0))
    return text[: embed.start()] if embed else text


def _without_title_line(text: str, title: str) -> str:
    """Only the title tells "Low Tide Lyrics" from a sung line that ends in the same word."""
    if title and (line := _TITLE_LINE.match(text)):
        wanted = {fold(title), fold(_TITLE_PARTS.split(title)[0])} - {""}
        if wanted & set(map(fold, [line[1], *_TITLE_PARTS.split(line[1])])):
            return text[line.end() :]
    return text


def _first_header(text: str) -> int:
    """Where a header follows one paragraph of prose: a description too short for "Read More"."""
    prose, bracket, rest = text.partition("[")
    is_description = bracket and "\n" not in prose.strip() and prose.rstrip().endswith((".", '."'))
    return len(prose) if is_description and _section(rest.partition("]")[0]) else 0


def _section(label: str) -> str | None:
    """The type that a header names before its performers, if any."""
    if _CREDIT.match(label):
        return None
    before, _, after = label.partition(":")
    found = _SECTION.search(before) or _SECTION.fullmatch(after.strip())
    return _TYPES[found.lastindex - 1] if found and found.lastindex else None


def _bracketed(found: re.Match[str]) -> str:
    """A header in square brackets, unless the line is sung, or goes on with a cry like "(Oh)"."""
    label = found["enclosed"] or found["labelled"] or found["numbered"] or found["credited"]
    is_cry = found["names"] and SMALL_WORDS.issuperset(re.findall(r"\w+", found["names"].lower()))
    return found[0] if is_cry or _SUNG_PHRASE.fullmatch(label) else f"[{label.strip('[]')}]"


def _leading(found: re.Match[str]) -> str:
    alone = found.string[found.end() : found.end() + 1] in ("", "\n")
    if not alone and _SUNG_PHRASE.fullmatch(found[1]):
        return found[0]
    if section := _section(found[1]):
        return f"[{section}]" if alone else f"[{section}]\n"
    is_speaker = found[0].endswith(":") or found[1].endswith(":") or found[1][:1].isupper()
    return "\0" if alone else "" if is_speaker else found[0]


def _inline(found: re.Match[str]) -> str:
    """Brackets within a line: a glued header, a speaker, or sung words such as `[?]`."""
    if _OWN_HEADER.match(found.string, found.start()):
        return found[0]
    label = found[1]
    if _SECTION.match(label) and label[0].isupper() and not _SUNG_PHRASE.fullmatch(label):
        return f"\n[{_section(label)}]\n".removesuffix(
            "\n" if found.string[found.end() : found.end() + 1] == "\n" else ""
        )
    return "" if label.endswith(":") or _CREDIT.match(label) else found[0]


def _tidy_lines(text: str) -> str:
    if "  " in text:
        text = _SPACES.sub(" ", text)
    text = text.replace(" \n", "\n").replace("\n ", "\n")
    return (_BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text).strip()
