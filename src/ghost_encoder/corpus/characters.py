"""Repairing disguised characters, and folding names so that their spellings compare equal."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from anyascii import anyascii

# Cyrillic and Greek letters by their shape. Transliteration would go by their sound.
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕһԁԛԝАВЕКМНОРСТХУІЈЅοανιρυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijshdqwABEKMHOPCTXYIJSoavipuABEZHIKMNOPTYX",
)
_LOOK_ALIKE = re.compile(f"[{''.join(map(chr, _LOOK_ALIKES))}]")
_LATIN_LETTER = re.compile("[A-Za-z]")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_UNUSUAL = re.compile(r"[^\n -~]")
# Joiners spell Persian, Indic scripts and emoji. After anything else they only hide a word.
_STRAY_JOINERS = re.compile("(?<![\u0600-\u0dff\u2600-\u27bf\U0001f000-\U0001faff])[\u200c\u200d]")
_APOSTROPHES = "‘’‛ʼ´`"
_BLANKS_THAT_ARE_NOT_FORMAT_CHARACTERS = "\u034f\u115f\u1160\u3164\ufe0e\ufe0f\uffa0"
_STYLISED_I = re.compile(r"(?<=[^\W\d_])!(?=[^\W\d_])")


def repair(text: str) -> str:
    """Undo watermarks: invisible characters, odd spaces and quotes, and look-alike letters.

    Accents and words wholly in another script stay as they are.
    """
    text = text.replace("\r\n", "\n")
    text = _UNUSUAL.sub(lambda found: _plain(found[0]), text)
    if text.isascii():
        return text
    text = _STRAY_JOINERS.sub("", text)
    if _LOOK_ALIKE.search(text):
        text = _WORD.sub(lambda word: _unmix(word[0]), text)
    return unicodedata.normalize("NFC", text)


def tidy(name: str) -> str:
    """A name or a title, repaired and on one line."""
    return " ".join(repair(name).split())


def name_words(name: str) -> list[str]:
    """The plain lower-case words of a name: `A$AP Rocky` gives `asap` and `rocky`."""
    name = _STYLISED_I.sub("i", repair(name)).replace("$", "s").replace("&", " and ")
    name = name.replace(" + ", " and ")
    name = _UNUSUAL.sub(lambda found: _unaccented(found[0]), name.casefold().replace("'", ""))
    return "".join(" " if unicodedata.category(c)[0] in "PSZC" else c for c in name).split()


def fold(name: str) -> str:
    """What all spellings of a name share, whatever their case, accents and punctuation."""
    return "".join(name_words(name)) or tidy(name)


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name to the most frequent of the spellings that fold as it does."""
    counts = Counter(names)
    spellings = defaultdict(list)
    for name in sorted(counts):
        spellings[fold(name)].append(name)
    return {
        name: max(group, key=counts.__getitem__) for group in spellings.values() for name in group
    }


def fold_in_place(text: str) -> str:
    """Lower-case text without accents, in which every character keeps its offset."""
    if not text.isascii():
        text = _UNUSUAL.sub(lambda found: _unaccented(found[0].lower()[0])[0], text)
    return text.lower()


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character in "\r\v\f\x85\u2028\u2029":
        return "\n"
    if character == "\t" or category == "Zs":
        return " "
    if character in _APOSTROPHES:
        return "'"
    if character in "“”„":
        return '"'
    if character in "\u2010\u2011":
        return "-"
    if character in "\u200c\u200d":
        return character
    if category in ("Cf", "Cc", "Cs") or character in _BLANKS_THAT_ARE_NOT_FORMAT_CHARACTERS:
        return ""
    if category in ("Lu", "Ll"):  # Full-width and mathematical letters, and ligatures.
        return unicodedata.normalize("NFKC", character)
    return character


@cache
def _unaccented(character: str) -> str:
    is_latin = unicodedata.name(character, "").startswith("LATIN")
    return (anyascii(character).lower() or character) if is_latin else character


def _unmix(word: str) -> str:
    latin = word.translate(_LOOK_ALIKES)
    is_disguised = _LATIN_LETTER.search(word) and fold_in_place(latin).isascii()
    return latin if is_disguised else word
