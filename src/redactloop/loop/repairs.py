"""Picks the refused draft that a turn goes on from, and gathers what is wrong with it."""

from collections.abc import Collection, Sequence

from redactloop.agents.base import Repair
from redactloop.errors import CandidateError
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.guards.change import Change
from redactloop.judge.objections import objections
from redactloop.judge.verdict import refuse_unconfined
from redactloop.repo.diff import unified_diff
from redactloop.repo.ledger import Attempt
from redactloop.repo.merge import merged


def next_to_repair(
    attempts: Sequence[Attempt], taken: Collection[int | None], most: int
) -> tuple[Attempt, int] | None:
    """The oldest open draft that no turn has taken, and how many turns may follow this one.

    It follows from the ledger alone, so a resumed run picks the same.
    """
    drafts: dict[int, tuple[Attempt, int]] = {}  # with the repair turns that each has had
    for attempt in attempts:
        repaired = attempt.turn.repairs if attempt.turn else None
        earlier, turns = drafts.pop(repaired or 0, (None, -1))
        if attempt.is_promising:
            drafts[attempt.iteration] = attempt, turns + 1
        elif earlier and _is_slip(attempt, earlier):
            drafts[earlier.iteration] = earlier, turns + 1
    free = (row for number, row in drafts.items() if number not in taken and row[1] < most)
    return next(((attempt, most - turns - 1) for attempt, turns in free), None)


def _is_slip(repair: Attempt, draft: Attempt) -> bool:
    """A turn that crashed or left the code as it was has not given the draft up."""
    if repair.status == "discard":
        return repair.code_digest == draft.code_digest != ""
    return repair.status != "keep"


def prepare_repair(
    attempt: Attempt, turns_left: int, made_from: bytes, draft: bytes, base: Base, best: Version
) -> Repair:
    source = merged(made_from, draft, best.source)
    if source is None:
        diff = unified_diff(best.evaluator.settings.target, made_from, draft)
        return Repair(attempt, best.source, turns_left, conflict=diff)
    if refusal := refuse_unconfined(best.evaluator, best.source, source):
        return Repair(attempt, source, turns_left, objections=[refusal])
    try:
        change = Change(base, best, best.evaluator.measure(source))
    except CandidateError as error:
        return Repair(attempt, source, turns_left, objections=[f"{error.status}: {error}"])
    fixed = [before for before, after in change.pairs if after.passed and not before.passed]
    return Repair(attempt, source, turns_left, objections(change, attempt.refusal), fixed)
