"""Reach: the new code stays a pure text function."""

from redactloop.judge.guards.change import Change
from redactloop.languages.base import Language
from redactloop.refusals import Refusal
from redactloop.text import listing

_ADVICE = "the target must stay a pure text function, with no files, processes, network or clock"


def in_source(language: Language, parent: bytes, candidate: bytes) -> Refusal | None:
    new = language.impurities(candidate) - language.impurities(parent)
    return Refusal("reach", f"newly uses {listing(sorted(new))}; {_ADVICE}") if new else None


def reach(change: Change) -> Refusal | None:
    """The source shows paths that no case takes; the run shows what reading the source missed."""
    parent, candidate = change.parent, change.candidate
    if refusal := in_source(change.evaluator.language, parent.source, candidate.source):
        return refusal
    effects = sorted(candidate.effects - parent.effects)
    return Refusal("reach", f"was seen {listing(effects)}; {_ADVICE}") if effects else None
