"""Spells a text as a reader would take it, whatever alphabet it borrows."""

import re
import unicodedata
from functools import lru_cache

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

_DIGIT_WORD = re.compile("|".join(DIGIT_WORDS), re.IGNORECASE | re.ASCII)
_IN_WORDS = re.compile(rf"(?<![a-z])(?:{_DIGIT_WORD.pattern})+(?![a-z])", _DIGIT_WORD.flags)
_LOOK_ALIKES = str.maketrans(
    "аеіјорсѕухкмтАВЕІЈКМНОРСЅТХУαεικνορυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeijopcsyxkmtABEIJKMHOPCSTXYaeikvopuABEZHIKMNOPTYX",
)
_LATIN_NAME = re.compile(r".*(?:LATIN|INDICATOR) .* ([A-Z])(?: WITH .*)?")


def plain(text: str) -> str:
    """Without accents and invisible characters, in Latin letters and ASCII digits if it can be."""
    return text if text.isascii() else "".join(map(_plain_character, text))


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).translate(_LOOK_ALIKES)
    kept = "".join(c for c in parts if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    if kept.isascii():
        return kept
    if unicodedata.category(character) == "Pd":
        return "-"
    if latin := _LATIN_NAME.fullmatch(unicodedata.name(character, "")):  # small capitals and such
        return latin[1].lower()
    return str(unicodedata.digit(character, character))


def in_figures(text: str) -> str:
    """With "four two" and "FourTwo" as digits."""

    def digit(word: re.Match[str]) -> str:
        return str(DIGIT_WORDS.index(word[0].lower()))

    return _IN_WORDS.sub(lambda row: _DIGIT_WORD.sub(digit, row[0]), text)
