"""Evaluates the target as it stands in a person's checkout, without running anything there."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from redactloop.config import Project, find_project
from redactloop.errors import CandidateError, ForbiddenError
from redactloop.judge.access import describe_isolation
from redactloop.judge.awkward import Awkward
from redactloop.judge.evaluator import Evaluator, Version
from redactloop.judge.gate import Gate, Wear, gate_metric, open_gate
from redactloop.judge.interpreter import Interpreter
from redactloop.judge.runner import Runner
from redactloop.judge.scoring import Score
from redactloop.judge.suite import Suite, load_suite
from redactloop.judge.verdict import Verdict, compare, refuse_unconfined
from redactloop.repo.base import find_base
from redactloop.repo.copies import copy_checkout, copy_commit
from redactloop.repo.git import Repo
from redactloop.text import listing


@dataclass
class Report:
    """As much as was measured before an `error`, if there was one."""

    project: Project
    suite: Suite
    base: str | None
    python: Interpreter
    score: Score | None = None
    passed_tests: int | None = None
    slow_inputs: list[Awkward] | None = None
    verdict: Verdict | None = None  # of the change since the base
    error: CandidateError | None = None
    gate_metric: int | None = None
    gate_error: CandidateError | None = None
    gate_wear: Wear | None = None

    @property
    def isolation(self) -> str:
        return describe_isolation(self.project.settings.confine)

    @property
    def any_error(self) -> CandidateError | None:
        return self.error or self.gate_error

    @property
    def metric(self) -> int | None:
        """None stands for inf."""
        return self.score.metric if self.score and not self.error else None

    def exceeds(self, limit: int | None) -> bool:
        return limit is not None and (self.metric is None or self.metric > limit)


def evaluate_checkout(
    start: Path,
    *,
    base: str | None = None,
    gate: Path | None = None,
    timeout: float | None = None,
    baseline: bool = False,
) -> Report:
    """With a base, all but the target comes from that commit; with `baseline`, the target too."""
    repo = Repo.around(start) if base is None else Repo.require(start)
    commit = find_base(repo, start, base) if repo else None
    with tempfile.TemporaryDirectory(prefix="redactloop-eval-") as name:
        temporary = Path(name).resolve()
        tree = temporary / "repo"
        if repo and commit:
            project = copy_commit(repo, commit, start, tree)
            suite = load_suite(project)
        else:
            original = find_project(start, repo.root if repo else None)
            suite = load_suite(original)
            project = copy_checkout(original, tree)
        project = project.overridden(timeout=timeout)
        hidden = open_gate(gate, project) if gate else None
        evaluator = Evaluator(Runner(project, temporary), suite.scored, suite.slow_inputs)

        report = Report(project, suite, commit, evaluator.runner.imports.python)
        try:
            parent = source = project.target.read_bytes()
            if repo and commit:
                _forbid_other_changes(repo, commit, project)
                source = parent if baseline else project.moved_to(repo.root).target.read_bytes()
            _measure(report, evaluator, parent, source)
        except CandidateError as error:
            report.error = error
        else:
            if hidden:
                _measure_gate(report, evaluator, source, hidden)
        return report


def _forbid_other_changes(repo: Repo, base: str, project: Project) -> None:
    name = project.name(project.target)
    if others := [path for path in repo.changed_since(base) if path != name]:
        raise ForbiddenError(f"only {name} may change since {base[:12]}, not {listing(others)}")
    target = repo.root / name
    if target.is_symlink() or not target.is_file():
        raise ForbiddenError(f"{name} must stay a regular file")


def _measure(report: Report, evaluator: Evaluator, parent: bytes, source: bytes) -> None:
    if reason := refuse_unconfined(evaluator, parent, source):
        raise ForbiddenError(reason)
    with evaluator.measuring(source) as version:
        report.score = version.score  # its failures are shown even if the unit tests fail
    report.passed_tests = len(version.passed_tests)
    report.slow_inputs = version.slow_inputs
    if source != parent:
        report.verdict = _verdict(evaluator, parent, version)


def _verdict(evaluator: Evaluator, parent: bytes, version: Version) -> Verdict:
    try:
        return compare(evaluator.measure(parent), version)
    except CandidateError as error:
        return Verdict(error.status, str(error))


def _measure_gate(report: Report, evaluator: Evaluator, source: bytes, gate: Gate) -> None:
    report.gate_wear = gate.consult(report.suite.cases)
    try:
        report.gate_metric = gate_metric(evaluator, source, gate)
    except CandidateError as error:
        report.gate_error = error
