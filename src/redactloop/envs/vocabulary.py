"""The ordinary words of masks and descriptions, which are never mistaken for a secret."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from faker.providers.lorem.en_US import Provider as CommonEnglish

from redactloop.matching.leaks import WORD


def words_of(texts: Iterable[str]) -> frozenset[str]:
    """In lower case, and without numbers."""
    return frozenset(filter(str.isalpha, WORD.findall(" ".join(texts).casefold())))


@cache
def stand_in_words() -> frozenset[str]:
    lines = Path(__file__).with_name("stand_ins.txt").read_text(encoding="utf-8").splitlines()
    return words_of([*CommonEnglish.word_list, *(x for x in lines if not x.startswith("#"))])
