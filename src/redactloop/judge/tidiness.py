"""Tells whether a change that fixes nothing makes the run's own diff clearly better."""

import difflib

from redactloop.judge.evaluator import Version
from redactloop.judge.guards.change import Change
from redactloop.judge.speed import measure_speed

CLEARLY = 0.75  # of the size or the time before


def tidies(change: Change) -> str:
    """What it gains, if anything."""
    base, parent, candidate = change.base.version, change.parent, change.candidate
    if parent is base:
        return ""
    old, new = (_code(version) for version in (parent, candidate))
    if old == new or any(a.failure != b.failure for a, b in change.pairs):
        return ""
    before, after = (_changed_characters(_code(base), code) for code in (old, new))
    if 0 < after <= CLEARLY * before:
        return f"makes the diff {1 - after / before:.0%} smaller"
    if after * CLEARLY > before + 200:
        return ""
    times = (measure_speed(parent, candidate).slowdown for _ in range(3))
    if (
        all(time <= CLEARLY for time in times)
        and measure_speed(base, parent).slowdown > 1 / CLEARLY
    ):
        return "makes the new code clearly quicker"
    return ""


def _code(version: Version) -> list[str]:
    """Without comments and layout, which are no burden to remove."""
    return version.evaluator.language.bare_code(version.source).split()


def _changed_characters(old: list[str], new: list[str]) -> int:
    changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return sum(len("".join(old[a:b] + new[c:d])) for kind, a, b, c, d in changes if kind != "equal")
