"""Reach: the new code stays a pure text function."""

from collections import Counter

from redactloop.errors import CrashError
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.purity import reaches
from redactloop.judge.guards.syntax import parse
from redactloop.text import listing

_ADVICE = "the target must stay a pure text function, built on modules such as re, string and json"


def in_source(parent: bytes, candidate: bytes) -> str | None:
    new = _reaches(candidate) - _reaches(parent)
    return f"reach: newly uses {listing(sorted(new))}; {_ADVICE}" if new else None


def _reaches(source: bytes) -> Counter[str]:
    try:
        return reaches(parse(source))
    except RecursionError:
        raise CrashError("the target is nested too deeply to be checked") from None


def reach(change: Change) -> str | None:
    """The source shows paths that no case takes; the run shows what reading the source missed."""
    if reason := in_source(change.parent.source, change.candidate.source):
        return reason
    effects = change.candidate.effects - change.parent.effects
    return f"reach: was seen {listing(sorted(effects))}; {_ADVICE}" if effects else None
