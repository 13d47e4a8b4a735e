"""Scores versions on the gate. Only counts leave it, on error too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from redactloop.cases.files import load_cases
from redactloop.cases.kinds import PII
from redactloop.cases.model import Case
from redactloop.cases.sets import hides_personal_data, in_scope
from redactloop.errors import CrashError, TimedOutError
from redactloop.gate.locate import Gate, Wear
from redactloop.gate.records import retired_from
from redactloop.judge.evaluator import Evaluator
from redactloop.matching.pairs import Pair, new_failure


@contextmanager
def _without_gate_text() -> Iterator[None]:
    """Errors are replaced whole: their text is the candidate's, and may quote its input."""
    try:
        yield
    except TimedOutError:
        raise TimedOutError("the target did not finish on the gate's inputs") from None
    except CrashError:
        raise CrashError("the target failed on the gate's inputs") from None


def gate_metric(evaluator: Evaluator, source: bytes, gate: Gate) -> int:
    with _without_gate_text():
        return evaluator.score(source, gate.cases).metric


@dataclass(frozen=True)
class GateCounts:
    """All that leaves the gate in a review. Each count is of pairs."""

    wear: Wear
    before: int
    after: int
    fixed: int
    newly_leaking: int
    newly_over_masked: int
    harmless: int  # the pairs with no secret: those of personal data or the others, if worse
    harmless_lost: int  # those of them among the newly over-masked
    newly_unsteady: int
    newly_raising: int
    can_reveal: bool


class GateChange:
    """What a change does to the gate, pair by pair.

    A revealed case is no evidence of a gain any more. It still shows harm, or revealing a branch's
    leaks would get that branch confirmed. Raises CandidateError if either side cannot be run.
    """

    def __init__(
        self, evaluator: Evaluator, before: bytes, after: bytes, gate: Gate, seen: Iterable[Case]
    ) -> None:
        def pairs(cases: list[Case]) -> list[tuple[Pair, Pair]]:
            limit = evaluator.settings.timeout
            with _without_gate_text():
                old, new = (evaluator.try_cases(source, cases, limit) for source in (before, after))
            return list(zip(chain(*old), chain(*new), strict=True))

        self.gate = gate
        self._apart = PII if hides_personal_data(evaluator.settings.scopes) else ""
        self._wear = gate.consult(seen)
        self._hidden = pairs(gate.cases)
        retired = load_cases(path) if (path := retired_from(gate.path)).exists() else []
        self._retired = pairs([case for case in retired if in_scope(case, evaluator.settings)])

    def counts(self) -> GateCounts:
        harms = [new_failure(*both) for both in self._hidden + self._retired]
        sorts = map(self._harmless_lost, (False, True))
        lost, harmless = max(sorts, key=lambda counts: counts[0] / max(counts[1], 1))
        return GateCounts(
            self._wear,
            before=sum(not old.passed for old, _ in self._hidden),
            after=sum(not new.passed for _, new in self._hidden),
            fixed=sum(new.passed and not old.passed for old, new in self._hidden),
            newly_leaking=harms.count("leak"),
            newly_over_masked=harms.count("overmask") + harms.count("context"),
            harmless=harmless,
            harmless_lost=lost,
            newly_unsteady=harms.count("unsteady"),
            newly_raising=harms.count("trouble"),
            can_reveal=bool(self.harmed_pairs()),
        )

    def _harmless_lost(self, is_apart: bool) -> tuple[int, int]:
        """How many, and of how many. Counted apart, neither sort thins out the other's share."""
        harms = [
            new_failure(old, new)
            for old, new in self._hidden + self._retired
            if not new.case.must_not_contain and (new.case.scope == self._apart) == is_apart
        ]
        return harms.count("overmask"), len(harms)

    def harmed_pairs(self) -> list[Pair]:
        """For `gate reveal` alone."""
        return [new for old, new in self._hidden if new_failure(old, new)]
