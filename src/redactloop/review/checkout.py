"""Evaluates the target as it stands in a person's checkout, without running anything there."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.sets import CaseSet, load_case_set
from redactloop.cases.slow_inputs import SlowInput
from redactloop.config import Project, find_project
from redactloop.errors import CandidateError, CrashError, ForbiddenError
from redactloop.gate.locate import Gate, Wear, open_gate
from redactloop.gate.score import gate_metric
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Evaluator, Version, build_evaluator
from redactloop.judge.guards.change import Change
from redactloop.judge.scoring import Score
from redactloop.judge.verdict import Verdict, compare, refuse_unconfined
from redactloop.repo.base import find_base
from redactloop.repo.copies import copy_checkout, copy_commit
from redactloop.repo.git import Repo
from redactloop.repo.one_file import breach_in_checkout
from redactloop.sandbox.access import describe_isolation


@dataclass
class Report:
    """As much as was measured before an `error`, if there was one."""

    project: Project
    case_set: CaseSet
    base: str | None
    toolchain: tuple[str, str]  # its language, and which one it is
    score: Score | None = None
    passed_tests: int | None = None
    slow_inputs: list[SlowInput] | None = None
    verdict: Verdict | None = None  # of the change since the base
    error: CandidateError | None = None
    gate_metric: int | None = None
    gate_error: CandidateError | None = None
    gate_wear: Wear | None = None

    @staticmethod
    def of(evaluator: Evaluator, case_set: CaseSet, base: str | None) -> "Report":
        toolchain = evaluator.language.NAME, evaluator.runner.toolchain.description
        return Report(evaluator.project, case_set, base, toolchain)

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
            case_set = load_case_set(project)
        else:
            original = find_project(start, repo.root if repo else None)
            case_set = load_case_set(original)
            project = copy_checkout(original, tree)
        project = project.overridden(timeout=timeout)
        hidden = open_gate(gate, project) if gate else None
        evaluator = build_evaluator(project, temporary, case_set)

        report = Report.of(evaluator, case_set, commit)
        try:
            parent = source = project.target.read_bytes()
            if repo and commit:
                if breach := breach_in_checkout(repo, commit, project.name(project.target)):
                    raise ForbiddenError(breach)
                source = parent if baseline else project.moved_to(repo.root).target.read_bytes()
            _measure(report, evaluator, parent, source)
        except CandidateError as error:
            report.error = error
        else:
            if hidden:
                _measure_gate(report, evaluator, source, hidden)
        return report


def _measure(report: Report, evaluator: Evaluator, parent: bytes, source: bytes) -> None:
    if refusal := refuse_unconfined(evaluator, parent, source):
        raise ForbiddenError(str(refusal))
    try:
        with evaluator.measuring(source) as version:
            report.score = version.score
    except CrashError:
        if report.score and source != parent:  # a guard says more than a failed assertion does
            verdict = _verdict(evaluator, parent, version)
            report.verdict = verdict if verdict.refusal else None
        raise
    report.passed_tests = len(version.tests.passed)
    report.slow_inputs = version.slow_inputs
    if source != parent:
        report.verdict = _verdict(evaluator, parent, version)


def _verdict(evaluator: Evaluator, parent: bytes, version: Version) -> Verdict:
    try:
        base = Base.for_eval(evaluator.measure(parent))
        return compare(Change(base, base.version, version))
    except CandidateError as error:
        return Verdict(error.status, str(error))


def _measure_gate(report: Report, evaluator: Evaluator, source: bytes, gate: Gate) -> None:
    report.gate_wear = gate.consult(report.case_set.cases)
    try:
        report.gate_metric = gate_metric(evaluator, source, gate)
    except CandidateError as error:
        report.gate_error = error
