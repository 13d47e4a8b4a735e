"""What a branch does to the gate, pair by pair."""

from dataclasses import dataclass

from redactloop.cases.model import as_text
from redactloop.judge.gate import Gate, Wear, without_gate_text
from redactloop.judge.scoring import Pair, output_text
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

    @property
    def harmed(self) -> int:
        return (
            self.newly_leaking + self.newly_over_masked + self.newly_unsteady + self.newly_raising
        )


class GateChange:
    """Raises CandidateError, which holds nothing of the gate, if either side cannot be run."""

    def __init__(self, branch: Branch, gate: Gate) -> None:
        self._wear = gate.consult(branch.suite.cases)
        evaluator = branch.evaluator
        with without_gate_text():
            before, after = (
                evaluator.attempt(source, gate.cases, evaluator.settings.timeout)
                for source in (branch.before, branch.after)
            )
        self._pairs = [
            both
            for old, new in zip(before, after, strict=True)
            for both in zip(old, new, strict=True)
        ]

    def counts(self) -> GateCounts:
        harms = [_harm(*both) for both in self._pairs]
        return GateCounts(
            self._wear,
            before=sum(not old.passed for old, _ in self._pairs),
            after=sum(not new.passed for _, new in self._pairs),
            fixed=sum(new.passed and not old.passed for old, new in self._pairs),
            newly_leaking=harms.count("leak"),
            newly_over_masked=harms.count("mask"),
            newly_unsteady=harms.count("unsteady"),
            newly_raising=harms.count("raise"),
        )

    def harmed_pairs(self) -> list[Pair]:
        """For `gate reveal` alone."""
        return [new for old, new in self._pairs if _harm(old, new)]


def _harm(old: Pair, new: Pair) -> str | None:
    """A pair that failed already can get worse, too."""
    if new.trouble:
        return None if old.trouble else "raise"
    if new.leaks and (not old.leaks or _in_view(new) - _in_view(old)):
        return "leak"
    if old.trouble:
        return None
    if set(new.destroyed) - set(old.destroyed):
        return "mask"
    return "unsteady" if old.idempotent and not new.idempotent else None


def _in_view(pair: Pair) -> set[str]:
    text = output_text(pair.case, pair.output) + as_text(pair.output)
    return {secret for secret in pair.case.must_not_contain if secret in text}
