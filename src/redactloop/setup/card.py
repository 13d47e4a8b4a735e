"""The report card: any redactor on the starter cases, with no settings and no git."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from redactloop.errors import CandidateError
from redactloop.judge.checkout import Report
from redactloop.judge.evaluator import Evaluator
from redactloop.judge.interpreter import interpreter_of
from redactloop.judge.runner import Runner
from redactloop.judge.scoring import Score
from redactloop.judge.suite import Suite
from redactloop.repo.copies import copy_checkout
from redactloop.repo.git import Repo
from redactloop.setup.discovery import Chooser, Discovery
from redactloop.setup.locate import checked_target, names_functions, project_around, with_python
from redactloop.setup.loose_copy import copy_loose
from redactloop.setup.starter import starter_cases, try_cases


def report_card(
    file: Path,
    start: Path,
    functions: Sequence[str],
    choose: Chooser,
    python: str | None = None,
    timeout: float | None = None,
) -> Report:
    target = checked_target(file)
    repo = Repo.around(target.parent)
    if repo and repo.ask("check-ignore", "--", str(target.parent)):
        repo = None  # such as an installed package, of which a copy of the repo has nothing
    project = with_python(project_around(target, start, repo), python, start)
    project = project.overridden(timeout=timeout, tests="", corpus="", dev="")
    suite = Suite(starter_cases(), [], [])
    report = Report(project, suite, None, interpreter_of(project))
    with tempfile.TemporaryDirectory(prefix="redactloop-eval-") as name:
        temporary = Path(name).resolve()
        report.project = (copy_checkout if repo else copy_loose)(project, temporary / "repo")
        try:
            if functions or not names_functions(project):
                report.project = Discovery(report.project, temporary).settled(functions, choose)
            evaluator = Evaluator(Runner(report.project, temporary), suite.scored)
            report.score = Score([p for pairs in try_cases(evaluator, suite.scored) for p in pairs])
            report.slow_inputs = evaluator.survey(target.read_bytes())
        except CandidateError as error:
            report.error = error
    return report
