"""The report card: any redactor on the starter cases, with no settings and no git."""

import sys
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from redactloop.cases.kinds import PII
from redactloop.cases.sets import CaseSet
from redactloop.config import Project, Settings
from redactloop.errors import CandidateError
from redactloop.judge.evaluator import build_evaluator
from redactloop.judge.scoring import Score
from redactloop.languages import language_of
from redactloop.repo.copies import copy_checkout, copy_files
from redactloop.repo.git import Repo
from redactloop.review.checkout import Report
from redactloop.setup.discovery import Chooser, Discovery
from redactloop.setup.locate import checked_target, names_functions, project_around, with_python
from redactloop.setup.starter import require_known, starter_cases, try_cases


def report_card(
    file: Path,
    start: Path,
    functions: Sequence[str],
    choose: Chooser,
    python: str | None = None,
    timeout: float | None = None,
    scopes: Sequence[str] = (),
) -> Report:
    require_known(scopes)
    target = checked_target(file)
    repo = Repo.around(target.parent)
    if repo and repo.ask("check-ignore", "--", str(target.parent)):
        repo = None  # such as an installed package, of which a copy of the repo has nothing
    project = with_python(project_around(target, start, repo), python, start)
    project = project.overridden(timeout=timeout, tests="", corpus="", dev="")
    case_set = CaseSet(starter_cases(scopes), [], [])
    with tempfile.TemporaryDirectory(prefix="redactloop-eval-") as name:
        temporary = Path(name).resolve()
        copy = (copy_checkout if repo else _copy_loose)(project, temporary / "repo")
        evaluator = build_evaluator(copy, temporary)
        report = Report.of(evaluator, case_set, None)
        try:
            if functions or not names_functions(project):
                evaluator = Discovery(evaluator).settled(functions, choose)
                report.project = evaluator.project
            results = try_cases(evaluator, case_set.scored)
            report.score = Score([pair for pairs in results for pair in pairs])
            report.slow_inputs = evaluator.survey(target.read_bytes())
        except CandidateError as error:
            report.error = error
    return report


def bundled_score(scopes: Sequence[str] = ()) -> Score:
    """The bundled redactor on the same cases, run like any target."""
    with tempfile.TemporaryDirectory(prefix="redactloop-eval-") as name:
        temporary = Path(name).resolve()
        (tree := temporary / "repo").mkdir()
        (tree / "redact.py").write_bytes(
            source := files("redactloop").joinpath("redact.py").read_bytes()
        )
        names = ("Redactor(pii=True, ips=True).redact" if PII in scopes else "redact",)
        settings = Settings(
            target="redact.py", functions=names, value_functions=names, python=sys.executable
        )
        project = Project(tree, tree / "redactloop.toml", settings, temporary / "none")
        return build_evaluator(project, temporary).score(source, starter_cases(scopes))


def _copy_loose(project: Project, tree: Path) -> Project:
    copy_files(project.tree, language_of(project.target).loose_files(project), tree)
    return project.moved_to(tree)
