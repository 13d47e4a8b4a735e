"""Tries cases on the target as it stands in the checkout, confined like any candidate."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.model import Case, Entry
from redactloop.config import Project
from redactloop.gaps.model import Example, Symptom
from redactloop.judge.evaluator import Evaluator, build_evaluator
from redactloop.matching.pairs import Pair, asking_only_for_kept, worst
from redactloop.repo.copies import copy_checkout

CALL_LIMIT = 0.25  # seconds of CPU time for one short input


@dataclass(frozen=True, slots=True)
class Outcome:
    pair: Pair  # the worst of the case's
    symptom: Symptom | None
    pairs: Sequence[Pair]

    @property
    def passed(self) -> bool:
        return self.pair.passed

    def example(self, entry: Entry) -> Example:
        is_leak = self.symptom == "leak"
        return Example.of(asking_only_for_kept(entry, self.pairs) if is_leak else entry, self.pair)


@dataclass(frozen=True)
class Trial:
    evaluator: Evaluator
    source: bytes

    def run(self, cases: Sequence[Case]) -> list[Outcome]:
        """Of a slow target, only as many outcomes as fit well inside the timeout."""
        seconds = self.evaluator.settings.timeout / 2
        return list(
            map(_outcome, self.evaluator.try_cases(self.source, cases, CALL_LIMIT, seconds))
        )


def _outcome(pairs: list[Pair]) -> Outcome:
    """A case that raises has no symptom: in the dev set, it would leave nothing to score."""
    failure = (pair := worst(pairs)).failure
    if failure is None or failure == "trouble":
        return Outcome(pair, None, pairs)
    return Outcome(pair, failure if pair.case.must_not_contain else "overmask", pairs)


@contextmanager
def on_trial(project: Project) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="redactloop-find-") as name:
        temporary = Path(name).resolve()
        copy = copy_checkout(project, temporary / "repo")
        yield Trial(build_evaluator(copy, temporary), copy.target.read_bytes())
