"""Tries cases on the target as it stands in the checkout, confined like any candidate."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.model import Case
from redactloop.config import Project
from redactloop.gaps.model import Symptom
from redactloop.judge.evaluator import Evaluator
from redactloop.judge.runner import Runner
from redactloop.judge.scoring import Pair
from redactloop.repo.copies import copy_checkout

CALL_LIMIT = 0.25  # seconds of CPU time for one short input


@dataclass(frozen=True, slots=True)
class Outcome:
    pair: Pair  # the worst of the case's
    symptom: Symptom | None

    @property
    def passed(self) -> bool:
        return self.pair.passed


@dataclass(frozen=True)
class Trial:
    evaluator: Evaluator
    source: bytes

    def run(self, cases: Sequence[Case]) -> list[Outcome]:
        """Of a slow target, only as many outcomes as fit well inside the timeout."""
        if not cases:
            return []
        seconds = self.evaluator.settings.timeout / 2
        return list(map(_outcome, self.evaluator.attempt(self.source, cases, CALL_LIMIT, seconds)))


def _outcome(pairs: list[Pair]) -> Outcome:
    """A case that raises has no symptom: in the dev set, it would leave nothing to score."""
    pair = min(pairs, key=lambda p: (not p.trouble, not p.leaks, not p.destroyed, p.idempotent))
    if pair.passed or pair.trouble:
        return Outcome(pair, None)
    if not pair.case.must_not_contain:
        return Outcome(pair, "overmask")
    return Outcome(pair, "leak" if pair.leaks else "context" if pair.destroyed else "unsteady")


@contextmanager
def on_trial(project: Project) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="redactloop-find-") as name:
        temporary = Path(name).resolve()
        copy = copy_checkout(project, temporary / "repo")
        yield Trial(Evaluator(Runner(copy, temporary), ()), copy.target.read_bytes())
