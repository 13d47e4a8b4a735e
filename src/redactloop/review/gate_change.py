"""What a branch does to the gate, pair by pair."""

from dataclasses import dataclass
from itertools import chain

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case, as_text
from redactloop.judge.gate import Gate, Wear, without_gate_text
from redactloop.judge.known_gates import retired_from
from redactloop.judge.leaks import Leak
from redactloop.judge.scoring import Pair, output_text
from redactloop.judge.suite import in_scope
from redactloop.review.branch import Branch


@dataclass(frozen=True)
class GateCounts:
    """All that leaves the gate in a review. Each count is of pairs."""

    wear: Wear
    before: int
    after: int
    fixed: int
    newly_leaking: int
    newly_over_masked: int
    newly_unsteady: int
    newly_raising: int
    can_reveal: bool


_Both = tuple[Pair, Pair]  # before and after


class GateChange:
    """Raises CandidateError, which holds nothing of the gate, if either side cannot be run.

    A revealed case is no evidence of a gain any more. It still shows harm, or revealing a branch's
    leaks would get that branch confirmed.
    """

    def __init__(self, branch: Branch, gate: Gate) -> None:
        self._wear = gate.consult(branch.suite.cases)
        self._hidden = _pairs(branch, gate.cases)
        retired = load_cases(path) if (path := retired_from(gate.path)).exists() else []
        self._retired = _pairs(branch, [c for c in retired if in_scope(c, branch.project.settings)])

    def counts(self) -> GateCounts:
        harms = [_harm(*both) for both in self._hidden + self._retired]
        return GateCounts(
            self._wear,
            before=sum(not old.passed for old, _ in self._hidden),
            after=sum(not new.passed for _, new in self._hidden),
            fixed=sum(new.passed and not old.passed for old, new in self._hidden),
            newly_leaking=harms.count("leak"),
            newly_over_masked=harms.count("mask"),
            newly_unsteady=harms.count("unsteady"),
            newly_raising=harms.count("raise"),
            can_reveal=bool(self.harmed_pairs()),
        )

    def harmed_pairs(self) -> list[Pair]:
        """For `gate reveal` alone."""
        return [new for old, new in self._hidden if _harm(old, new)]


def _pairs(branch: Branch, cases: list[Case]) -> list[_Both]:
    if not cases:
        return []
    evaluator = branch.evaluator
    with without_gate_text():
        before, after = (
            evaluator.attempt(source, cases, evaluator.settings.timeout)
            for source in (branch.before, branch.after)
        )
    return list(zip(chain(*before), chain(*after), strict=True))


def _harm(old: Pair, new: Pair) -> str | None:
    """A pair that failed already can get worse, too."""
    if new.trouble:
        return None if old.trouble else "raise"
    if new.leaks and (_in_view(new) - _in_view(old) or any(_grew(old, x) for x in new.leaks)):
        return "leak"
    if old.trouble:
        return None
    if set(new.destroyed) - set(old.destroyed):
        return "mask"
    return "unsteady" if old.idempotent and not new.idempotent else None


def _grew(old: Pair, leak: Leak) -> bool:
    same = (x for x in old.leaks if x.secret in leak.secret or leak.secret in x.secret)
    return leak.share > max((x.share for x in same), default=0)


def _in_view(pair: Pair) -> set[str]:
    text = output_text(pair.case, pair.output) + as_text(pair.output)
    return {secret for secret in pair.case.must_not_contain if secret in text}
