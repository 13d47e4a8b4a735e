"""Decides whether a candidate may replace its parent."""

from collections.abc import Callable
from dataclasses import dataclass

from redactloop.errors import CandidateError, CrashError, Status
from redactloop.judge.evaluator import Evaluator, Version
from redactloop.judge.guards import collateral, growth, length, reach, regression, twins
from redactloop.judge.guards.change import Change
from redactloop.matching.pairs import Pair
from redactloop.refusals import Refusal
from redactloop.repo.one_file import breach
from redactloop.sandbox.access import files_are_confined
from redactloop.sandbox.background import in_background
from redactloop.text import counted, listing

# The cheapest first.
GUARDS: tuple[Callable[[Change], Refusal | None], ...] = (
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
    cured: tuple[str, ...] = ()  # names of slow inputs
    refusal: Refusal | None = None


def _discard(refusal: Refusal, version: Version | None = None) -> Verdict:
    return Verdict("discard", str(refusal), version, refusal=refusal)


def judge(parent: Version, source: bytes) -> Verdict:
    try:
        if too_large := breach(parent.evaluator.settings.target, len(source)):
            return Verdict("forbidden", too_large)
        if refusal := refuse_unconfined(parent.evaluator, parent.source, source):
            return _discard(refusal)
        return compare(parent, parent.evaluator.measure(source))
    except CandidateError as error:
        return Verdict(error.status, str(error))


def refuse_unconfined(evaluator: Evaluator, parent: bytes, source: bytes) -> Refusal | None:
    """Where the kernel cannot hold impure code, it must not run at all."""
    if source == parent or files_are_confined(evaluator.settings.confine):
        return None
    return reach.in_source(evaluator.language, parent, source)


def compare(parent: Version, candidate: Version) -> Verdict:
    """Raises CandidateError if the candidate crashes or stalls, or its unit tests fail."""
    change = Change(parent, candidate)
    if refusal := regression.broken_pairs(change):
        return _discard(refusal, candidate)
    cured = () if change.fixed else tuple(slow.name for slow in growth.cured_inputs(change))
    if not change.fixed and not cured:
        return _discard(_no_gain(change), candidate)
    if refusal := objection(change):
        return _discard(refusal, candidate)

    fixed = tuple(change.fixed)
    gain = f"fixes {counted(len(fixed), 'pair')}" if fixed else f"cures {listing(cured)}"
    return Verdict("keep", gain, candidate, fixed, cured)


def objection(change: Change) -> Refusal | None:
    """The first of the guards, gain or no gain. Raises CandidateError if the unit tests fail."""
    for guard in GUARDS:
        if refusal := guard(change):
            return refusal
    _check_tests(change)
    return None


def _check_tests(change: Change) -> None:
    """A skip is no pass. Parameters are left out, since they may come from the target."""
    with in_background(lambda: change.candidate.slow_inputs) as survey:  # for the next brief
        now, before = (
            {test.partition("[")[0] for test in version.passed_tests}
            for version in (change.candidate, change.parent)
        )
        survey.result()
    if before - now:
        raise CrashError(
            f"unit tests that passed no longer run: {listing(sorted(before - now), 3)}"
        )


def _no_gain(change: Change) -> Refusal:
    message = f"the metric stays at {change.parent.score.metric}"
    tried = [new for old, new in change.pairs if not new.passed and new.output != old.output]
    if tried:
        message += f"; {tried[0].name} has a new output but {tried[0].problems()[0]}"
    return Refusal("no improvement", message, change.of_pairs(tried))
