"""Finds which of the target's rules masks what, by switching them off one after another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from redactloop.agents.builtin.rules import matches
from redactloop.agents.builtin.target import Target
from redactloop.agents.builtin.writers.base import OwnRule
from redactloop.cases.model import Value, own_text

_PIECE = re.compile(r"[^\W_]+|.", re.DOTALL)


@dataclass(frozen=True)
class Masking:
    """A stretch of an input's own text that its output lacks."""

    start: int
    end: int
    rule: OwnRule | None  # None if it is code, or a pattern from another file


def maskings(target: Target, calls: Sequence[tuple[str, Value]]) -> list[list[Masking]]:
    """For each call. Where two rules would mask the same text, the first in the file is named."""
    texts = [own_text(given) for _, given in calls]
    pieces = [_PIECE.findall(text) for text in texts]

    def hidden(source: bytes) -> list[set[int] | None]:
        outputs = target.answers(source, calls)
        return [None if o is None else _missing(p, o) for p, o in zip(pieces, outputs, strict=True)]

    blamed: list[dict[int, OwnRule | None]] = [
        dict.fromkeys(h or ()) for h in hidden(target.source)
    ]
    off: list[OwnRule] = []
    # A pattern that is put together from others would take the blame for them all, so it is last.
    rules = sorted(target.writer.own_rules(), key=lambda rule: rule.expression is not None)
    for rule in reversed(rules):
        open_texts = [t for t, own in zip(texts, blamed, strict=True) if None in own.values()]
        if not any(_may_match(rule, text) for text in open_texts):
            continue
        still = hidden(target.writer.without([*off, rule]))
        if any(own and now is None for own, now in zip(blamed, still, strict=True)):
            continue  # the target needs it in order to run at all
        off.append(rule)
        for own, now in zip(blamed, still, strict=True):
            own.update({i: rule for i in own.keys() - (now or ()) if own[i] is None})
    return [_joined(*pair) for pair in zip(pieces, blamed, strict=True)]


def _may_match(rule: OwnRule, text: str) -> bool:
    try:
        return rule.expression is None or bool(matches(f"(?ims){rule.expression}", text))
    except regex.error:
        return True


def _missing(pieces: Sequence[str], output: Value) -> set[int]:
    matcher = SequenceMatcher(None, pieces, _PIECE.findall(own_text(output)), autojunk=False)
    kept = {
        i for start, _, size in matcher.get_matching_blocks() for i in range(start, start + size)
    }
    return set(range(len(pieces))) - kept


def _joined(pieces: Sequence[str], blamed: dict[int, OwnRule | None]) -> list[Masking]:
    found: list[Masking] = []
    start = 0
    for number, piece in enumerate(pieces):
        if number in blamed:
            goes_on = found and found[-1].end == start and found[-1].rule is blamed[number]
            found.append(
                Masking(found.pop().start if goes_on else start, start + len(piece), blamed[number])
            )
        start += len(piece)
    return found
