"""Decides whether a candidate may replace its parent."""

from collections.abc import Callable
from dataclasses import dataclass

from redactloop.errors import CandidateError, CrashError, Status
from redactloop.judge.access import files_are_confined
from redactloop.judge.evaluator import Evaluator, Version
from redactloop.judge.guards import collateral, growth, length, reach, regression, twins
from redactloop.judge.guards.change import Change
from redactloop.judge.scoring import Pair
from redactloop.text import counted, listing

MAX_SOURCE_BYTES = 2**20

# The cheapest first.
GUARDS: tuple[Callable[[Change], str | None], ...] = (
    reach.reach,
    regression.changed_results,
    growth.memory,
    collateral.in_cases,
    regression.unsteady_answers,
    twins.twins,
    twins.harmless_twins,
    collateral.in_unseen_text,
    growth.time,
    length.long_texts,
)


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    version: Version | None = None  # None if it has no finite metric
    fixed: tuple[Pair, ...] = ()
    cured: tuple[str, ...] = ()  # names of awkward inputs


def judge(parent: Version, source: bytes) -> Verdict:
    try:
        if len(source) > MAX_SOURCE_BYTES:
            raise CrashError(f"the target is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB")
        if reason := refuse_unconfined(parent.evaluator, parent.source, source):
            return Verdict("discard", reason)
        return compare(parent, parent.evaluator.measure(source))
    except CandidateError as error:
        return Verdict(error.status, str(error))


def refuse_unconfined(evaluator: Evaluator, parent: bytes, source: bytes) -> str | None:
    """Where the kernel cannot hold impure code, it must not run at all."""
    if source == parent or files_are_confined(evaluator.settings.confine):
        return None
    return reach.in_source(parent, source)


def compare(parent: Version, candidate: Version) -> Verdict:
    """Raises CandidateError if the candidate crashes or stalls, or its unit tests fail."""
    change = Change(parent, candidate)
    if reason := regression.broken_pairs(change):
        return Verdict("discard", reason, candidate)
    cured = () if change.fixed else tuple(a.name for a in growth.cured_inputs(change))
    if not change.fixed and not cured:
        return Verdict("discard", _no_gain(change), candidate)
    if reason := objection(change):
        return Verdict("discard", reason, candidate)

    fixed = tuple(change.fixed)
    gain = f"fixes {counted(len(fixed), 'pair')}" if fixed else f"cures {listing(cured)}"
    return Verdict("keep", gain, candidate, fixed, cured)


def objection(change: Change) -> str | None:
    """The first of the guards, gain or no gain. Raises CandidateError if the unit tests fail."""
    for guard in GUARDS:
        if reason := guard(change):
            return reason
    _check_tests(change)
    return None


def _check_tests(change: Change) -> None:
    """A skip is no pass. Parameters are left out, since they may come from the target."""
    now, before = (
        {test.partition("[")[0] for test in version.passed_tests}
        for version in (change.candidate, change.parent)
    )
    if before - now:
        raise CrashError(
            f"unit tests that passed no longer run: {listing(sorted(before - now), 3)}"
        )


def _no_gain(change: Change) -> str:
    reason = f"no improvement: the metric stays at {change.parent.score.metric}"
    for before, after in change.pairs:
        if not after.passed and after.output != before.output:
            return f"{reason}; {after.name} has a new output but {after.problems()[0]}"
    return reason
