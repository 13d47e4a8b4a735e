"""Splits a value's pattern into runs that a case file draws, and the characters between them.

What an escape would change has to stand in the case as it is; the rest stays a placeholder.
"""

import random
import re
import string
from dataclasses import dataclass

from redactloop.cases.draw import Part, parts_of

_PLAIN = frozenset(string.ascii_letters + string.digits + "-_")
_RANGES = {"A-Z": string.ascii_uppercase, "a-z": string.ascii_lowercase, "0-9": string.digits}


@dataclass(frozen=True)
class Run:
    pattern: str
    least: int


def split_pattern(pattern: str) -> tuple[Run | Part, ...]:
    """Raises ValueError for a pattern that cannot be drawn from."""
    pieces: list[Run | Part] = []
    for piece in (piece for part in parts_of(pattern) for piece in _split_part(part)):
        if isinstance(piece, Run) and pieces and isinstance(last := pieces[-1], Run):
            pieces[-1] = Run(last.pattern + piece.pattern, last.least + piece.least)
        else:
            pieces.append(piece)
    return tuple(pieces)


def _split_part(part: Part) -> list[Run | Part]:
    plain = "".join(c for c in part.alphabet if c in _PLAIN)
    if len(part.alphabet) == 1 or not plain:
        return [part]
    if plain == part.alphabet:
        return [Run(part.written, part.least)]
    if part.least < 3:
        return [part]
    # One of the other characters stands in the middle, so that every value has one.
    others = Part("".join(c for c in part.alphabet if c not in _PLAIN), 1, 1, "")
    first, rest = part.least // 2, part.least - part.least // 2 - 1
    members = _members(plain)
    count = f"{rest}" if part.least == part.most else f"{rest},{part.most - first - 1}"
    return [Run(f"[{members}]{{{first}}}", first), others, Run(f"[{members}]{{{count}}}", rest)]


def _members(alphabet: str) -> str:
    members = alphabet.replace("-", "")
    for written, characters in _RANGES.items():
        members = members.replace(characters, written)
    return members + "-" * ("-" in alphabet)


def pick(part: Part, chance: random.Random) -> str:
    if len(part.alphabet) == 1 and part.least == part.most:
        return part.alphabet * part.least
    return "".join(chance.choices(part.alphabet, k=chance.randint(part.least, part.most)))


def literal(text: str) -> str:
    """A pattern that draws just this text."""
    return re.sub(r"[\\\[\]{}()|*+?^$.]", r"\\\g<0>", text)
