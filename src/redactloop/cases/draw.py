"""Draws the value of a `<<NAME>>` placeholder.

Other repos repeat this draw, so it is frozen: docs/cases.md specifies it.
"""

import hashlib
import itertools
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MAX_LENGTH = 100_000

_PART = re.compile(
    r"""(?: \[ (?P<set> (?!\^) (?:\\[dw\W] | [^\]\\])+ ) \]
          | (?P<single> \\[dw\W] | [^\\\[\]{}()|*+?^$.] ) )
        (?: \{ (?P<least>[0-9]{1,9}) (?:,(?P<most>[0-9]{1,9}))? \} )?""",
    re.VERBOSE,
)
_MEMBER = re.compile(r"([^\\])-([^\\])|\\?.", re.DOTALL)
_SHORTHANDS = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}


class Part(NamedTuple):
    alphabet: str
    least: int
    most: int
    written: str


def draw(case_id: str, name: str, pattern: str) -> str:
    """The value for `name` in this case. Raises ValueError for a pattern it cannot draw from."""
    stream = _bytes(case_id, name)
    drawn: list[str] = []
    for alphabet, least, most, _ in parts_of(pattern):
        length = least if least == most else least + next(stream) % (most - least + 1)
        drawn += [alphabet[byte % len(alphabet)] for byte in itertools.islice(stream, length)]
    return "".join(drawn)


def _bytes(case_id: str, name: str) -> Iterator[int]:
    for block in itertools.count():
        yield from hashlib.sha256(f"{case_id}\n{name}\n{block}".encode()).digest()


@lru_cache(maxsize=1024)
def parts_of(pattern: str) -> tuple[Part, ...]:
    parts = []
    position = 0
    while position < len(pattern):
        part = _PART.match(pattern, position)
        if not part:
            raise ValueError(
                f"the pattern cannot be drawn from at character {position + 1}; "
                "use characters, sets such as [A-Z0-9], and counts such as {20} or {8,12}"
            )
        least = int(part["least"] or 1)
        most = int(part["most"] or least)
        alphabet = _alphabet(part["set"] or part["single"])
        if most < least:
            raise ValueError("a count in the pattern runs backwards")
        if len(alphabet) > 256:
            raise ValueError("a set in the pattern has more than 256 characters")
        parts.append(Part(alphabet, least, most, part[0]))
        position = part.end()
    if not any(part.least for part in parts):
        raise ValueError("the pattern can draw an empty value")
    if sum(part.most for part in parts) > MAX_LENGTH:
        raise ValueError(f"the pattern can draw more than {MAX_LENGTH:,} characters")
    return tuple(parts)


def _alphabet(members: str) -> str:
    alphabet = ""
    for member in _MEMBER.finditer(members):
        if member[0] in _SHORTHANDS:
            alphabet += _alphabet(_SHORTHANDS[member[0]])
        elif not member[1]:
            alphabet += member[0][-1]
        elif member[1] > member[2]:
            raise ValueError("a range in the pattern runs backwards")
        else:
            alphabet += "".join(map(chr, range(ord(member[1]), ord(member[2]) + 1)))
    return alphabet
