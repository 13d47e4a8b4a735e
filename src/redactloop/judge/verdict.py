"""Decides whether a candidate may replace its parent."""

from collections.abc import Callable
from dataclasses import dataclass

from redactloop.errors import CandidateError, CrashError, Status
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Evaluator, Version, failure_of
from redactloop.judge.guards import (
    collateral,
    fresh,
    growth,
    lists,
    reach,
    regression,
    switches,
    twins,
)
from redactloop.judge.guards.change import Change
from redactloop.judge.tidiness import tidies
from redactloop.matching.pairs import Pair
from redactloop.refusals import Refusal
from redactloop.repo.one_file import breach
from redactloop.sandbox.access import files_are_confined
from redactloop.sandbox.background import in_background
from redactloop.text import counted, listing

_Guard = Callable[[Change], Refusal | None]

# The cheapest first. The first few start no process.
AT_ONCE = (regression.broken_pairs, reach.reach, growth.memory, collateral.in_cases)
ON_CASES = (
    regression.unsteady_answers,
    twins.twins,
    twins.harmless_twins,
    collateral.in_unseen_text,
)
ON_FRESH_INPUTS = (fresh.on_fresh_inputs, switches.switches, lists.lists)
QUICK_GUARDS = (*AT_ONCE, *ON_CASES, *ON_FRESH_INPUTS, growth.speed)


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    version: Version | None = None  # None if it has no finite metric
    fixed: tuple[Pair, ...] = ()
    cured: tuple[str, ...] = ()  # names of slow inputs
    refusal: Refusal | None = None


def _discard(refusal: Refusal, version: Version | None = None) -> Verdict:
    return Verdict("discard", str(refusal), version, refusal=refusal)


def judge(base: Base, parent: Version, source: bytes, *, quick: bool = False) -> Verdict:
    """`quick` leaves out the growth guard and the unit tests, for an agent's draft."""
    try:
        if too_large := breach(parent.evaluator.settings.target, len(source)):
            return Verdict("forbidden", too_large)
        if refusal := refuse_unconfined(parent.evaluator, parent.source, source):
            return _discard(refusal)
        return compare(Change(base, parent, parent.evaluator.measure(source)), quick=quick)
    except CandidateError as error:
        return Verdict(error.status, str(error))


def refuse_unconfined(evaluator: Evaluator, parent: bytes, source: bytes) -> Refusal | None:
    """Where the kernel cannot hold impure code, it must not run at all."""
    if source == parent or files_are_confined(evaluator.settings.confine):
        return None
    return reach.in_source(evaluator.language, parent, source)


def compare(change: Change, *, quick: bool = False) -> Verdict:
    """Raises CandidateError if the candidate crashes or stalls, or its unit tests fail."""
    candidate, fixed = change.candidate, tuple(change.fixed)
    if refusal := regression.broken_pairs(change):
        return _discard(refusal, candidate)
    cured = () if fixed else tuple(slow.name for slow in growth.cured_inputs(change))
    if fixed or cured:
        gain = f"fixes {counted(len(fixed), 'pair')}" if fixed else f"cures {listing(cured)}"
    elif not (gain := tidies(change)):
        return _discard(_no_gain(change), candidate)
    if refusal := objection(change, quick=quick):
        return _discard(refusal, candidate)
    return Verdict("keep", gain, candidate, fixed, cured)


def objection(change: Change, *, quick: bool = False) -> Refusal | None:
    """The first of the guards, gain or no gain. Raises CandidateError if the unit tests fail."""

    def first(*guards: _Guard) -> Refusal | None:
        return next(filter(None, (guard(change) for guard in guards)), None)

    if quick:
        return first(*QUICK_GUARDS)
    if refusal := first(*AT_ONCE):
        return refusal
    # In two rounds, so that a refusal in the first is spared the cost of the second.
    with in_background(lambda: first(*ON_FRESH_INPUTS)) as comparing:
        if refusal := first(*ON_CASES, growth.time_on_short_inputs) or comparing.result():
            return refusal
    with (
        in_background(lambda: growth.time(change)) as timing,
        in_background(lambda: growth.speed(change)) as racing,
        in_background(lambda: check_tests(change)) as testing,
    ):
        return timing.result() or racing.result() or testing.result()


def check_tests(change: Change) -> None:
    now, before = change.candidate.tests, change.parent.tests
    if failed := {name: why for name, why in now.failed.items() if name not in before.failed}:
        raise failure_of(failed)
    # A skip is no pass. Parameters are left out, since they may come from the target.
    ran, had_run = ({test.partition("[")[0] for test in t.passed} for t in (now, before))
    if gone := sorted(had_run - ran):
        raise CrashError(f"unit tests that passed no longer run: {listing(gone, 3)}")


def _no_gain(change: Change) -> Refusal:
    message = f"the metric stays at {change.parent.score.metric}"
    tried = [new for old, new in change.pairs if not new.passed and new.output != old.output]
    if tried:
        message += f"; {tried[0].name} has a new output but {tried[0].problems()[0]}"
    return Refusal("no improvement", message, change.of_pairs(tried))
