"""Tells a token's public head from its secret rest, by what several secrets have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import comb

from redactloop.agents.builtin.rules import Engine
from redactloop.matching.prefixes import public_prefix

ENOUGH = 3  # different values that agree, before that is taken for more than chance

_WHOLE_WORD = re.compile(r"[A-Z][a-z]{4}|(?<![A-Za-z\d])[a-z]{4,12}(?![A-Za-z])")
_LONGEST_HEAD = 24
_SHORTEST_REST = 8


def is_wordy(text: str) -> bool:
    return bool(_WHOLE_WORD.search(text))


class Heads:
    def __init__(self, values: Iterable[str]) -> None:
        distinct = set(values)
        self._lengths = Counter(map(len, distinct))
        self._rests: dict[str, list[str]] = defaultdict(list)
        for value in sorted(distinct):
            for start in _starts(value):
                self._rests[start].append(value[len(start) :])
        self._verdicts: dict[str, bool] = {}

    def of(self, value: str) -> str:
        """What other secrets share comes first: in one value, random text can pass for a head."""
        head = public_prefix(value)
        if head.startswith("eyJ"):  # the rest of such a head differs from token to token
            return head[:3]
        if shared := next((start for start in _starts(value) if self._is_shared(start)), None):
            return shared
        if len(set(map(len, re.split(r"[-_.]", value)))) == 1:
            return ""  # the first of several like groups
        rest = value[len(head) :]
        drawn = Engine.grade(rest[:200]) >= Engine.HEX or (len(rest) >= 12 and not is_wordy(rest))
        return head if len(head) >= 3 and drawn else ""

    def _is_shared(self, start: str) -> bool:
        if start not in self._verdicts:
            rests = self._rests[start]
            self._verdicts[start] = (
                len(rests) >= ENOUGH and _are_drawn(rests) and not self._by_chance(start, rests)
            )
        return self._verdicts[start]

    def _by_chance(self, start: str, rests: list[str]) -> bool:
        """Whether as many random hex values could be expected to start alike."""
        peers = sum(self._lengths[length] for length in {len(start + rest) for rest in rests})
        agreeing = min(len(rests), 30)
        if start.isalpha() and 2 * len(rests) < len(self._rests[start[:2]]):
            return True  # a shorter head, and then the first letters of some of its rests
        return bool(comb(peers, agreeing) * 100 > 16 ** (len(start) * (agreeing - 1)))


def _starts(value: str) -> Iterator[str]:
    """The longest first: those that end in punctuation, then bare letters."""
    room = value[: min(_LONGEST_HEAD, len(value) - _SHORTEST_REST)]
    marks = [mark.end() for mark in re.finditer(r"(?<=\w\w)[^A-Za-z0-9]", room)]
    letters = None if public_prefix(value) else re.match(r"[A-Za-z]{0,12}", room)
    for end in (*reversed(marks), *range(letters.end() if letters else 0, 1, -1)):
        yield value[:end]


def _are_drawn(rests: list[str]) -> bool:
    """Passwords made from one list of words start alike too, but they go on in words."""
    sample = rests[:20]
    if all(Engine.grade(rest[:200]) >= Engine.HEX for rest in sample):
        return True
    one_length = len(set(map(len, rests))) == 1
    return one_length and sum(map(is_wordy, sample)) < 0.7 * len(sample)
