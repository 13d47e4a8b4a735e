"""Draws strings that a regular expression matches, and says which characters were free.

A target's own patterns are the only place where its house formats are written down. A draw may
miss, as when a lookahead rejects it, so only the target's answer says whether it holds a secret.
"""

import random
import re
import string
import warnings
from functools import lru_cache
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

_ALPHANUMERIC = string.ascii_letters + string.digits
_CHARACTERS = _ALPHANUMERIC + string.punctuation + " \t\néж"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_USUAL_LENGTHS = (12, 24)
_LONGEST = 4000

_Node = tuple[Any, Any]  # an operation and its argument, as re's parser gives them


class Piece(NamedTuple):
    text: str
    is_free: bool  # drawn from a set of characters, and so not public


class Drawing:
    """A tame draw looks like a usual secret. A wild one tries whatever the pattern allows."""

    def __init__(self, pattern: str, chance: random.Random, turn: int, is_wild: bool) -> None:
        self._chance, self._turn, self._is_wild = chance, turn, is_wild
        self._groups: dict[int, list[Piece]] = {}
        self._budget = _LONGEST
        tree = parsed(pattern)
        self._swaps_case = bool(tree.state.flags & re.IGNORECASE)
        runs = groupby(self._sequence(tree), key=lambda piece: piece.is_free)
        self.pieces = [Piece("".join(p.text for p in run), is_free) for is_free, run in runs]

    def _sequence(self, nodes: list[_Node]) -> list[Piece]:
        pieces: list[Piece] = []
        for position, (operation, argument) in enumerate(nodes, start=1):
            if operation.name == "ASSERT":  # text behind, or text ahead that nothing else matches
                is_own_text = argument[0] < 0 or position == len(nodes)
                pieces += self._sequence(argument[1]) if is_own_text else []
            elif self._budget > 0:
                pieces += self._node(operation.name, argument)
        return pieces

    def _node(self, operation: str, argument: Any) -> list[Piece]:
        self._budget -= 1
        match operation:
            case "LITERAL":
                is_upper = self._swaps_case and self._turn % 3 == 2
                return [Piece(chr(argument).swapcase() if is_upper else chr(argument), False)]
            case "IN" | "NOT_LITERAL" | "ANY":
                return self._characters(_members(operation, _hashable(argument)), 1)
            case "BRANCH":  # in turn, so that each of many alternatives is drawn
                options = argument[1]
                choice = self._turn if len(options) > 4 else self._chance.randrange(len(options))
                return self._sequence(options[choice % len(options)])
            case "SUBPATTERN":
                self._swaps_case |= bool(argument[1] & re.IGNORECASE)
                self._groups[argument[0]] = self._sequence(argument[3])
                return self._groups[argument[0]]
            case "ATOMIC_GROUP":
                return self._sequence(argument)
            case "GROUPREF":
                return self._groups.get(argument, [])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._repeat(*argument)
        return []

    def _repeat(self, least: int, most: int, nodes: list[_Node]) -> list[Piece]:
        chance, members = self._chance, ""
        if len(nodes) == 1 and nodes[0][0].name in ("IN", "NOT_LITERAL", "ANY"):
            members = _members(nodes[0][0].name, _hashable(nodes[0][1]))
        if not any(map(str.isalnum, members)):
            count = chance.randint(least, min(most, least + 1 + self._is_wild))
            pieces = (self._sequence(nodes) for _ in range(min(count, _LONGEST)))
            return [piece for some in pieces for piece in some]
        usual = min(max(chance.randint(*_USUAL_LENGTHS), least), most)
        if self._is_wild:
            longest = most if most <= 300 else least + 70
            count = chance.choice([least, usual, usual, longest])
        elif least == 0 and len(members) < 75:  # as in \w*token\w*, where it adds to a name
            count = 0
        else:
            count = least if least >= 8 and self._turn % 2 else usual
        return self._characters(members, min(count, _LONGEST))

    def _characters(self, members: str, count: int) -> list[Piece]:
        self._budget -= count
        plain = "".join(c for c in members if c in _ALPHANUMERIC)
        if not members or not count:
            return []
        drawn = self._chance.choices(plain or members, k=count)
        if self._is_wild and count > 2:
            odd = 1 + (count - 3) // self._chance.choice([3, 16])
            for position in self._chance.sample(range(1, count - 1), odd):
                drawn[position] = self._chance.choice(members[::-1][:45])
        elif count > 3 and "1" in plain:  # or it could pass for a word
            drawn[self._chance.randrange(1, count)] = self._chance.choice("123456789")
        return [Piece("".join(drawn), len(plain) > 4)]


@lru_cache(maxsize=4096)
def parsed(pattern: str) -> Any:
    """None if the text is no pattern."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, RecursionError, OverflowError, ValueError):
        return None


def alternatives(pattern: str) -> int:
    return pattern.count("|") + 1


def _hashable(argument: Any) -> Any:
    return tuple(argument) if isinstance(argument, list) else argument


@lru_cache(maxsize=4096)
def _members(operation: str, argument: Any) -> str:
    if operation != "IN":
        return _CHARACTERS.replace("\n" if operation == "ANY" else chr(argument), "")
    listed = ""
    for kind, value in argument:
        if kind.name == "LITERAL":
            listed += chr(value)
        elif kind.name == "RANGE":
            listed += "".join(map(chr, range(value[0], min(value[1], value[0] + 63) + 1)))
        elif kind.name == "CATEGORY":
            shorthand = _CATEGORIES.get(value.name.rpartition("_")[2], r"\s")
            shorthand = shorthand.upper() if "_NOT_" in value.name else shorthand
            listed += "".join(re.findall(shorthand, _CHARACTERS))
    if argument[0][0].name == "NEGATE":
        return "".join(c for c in _CHARACTERS if c not in listed)
    return "".join(dict.fromkeys(listed))
