"""The report card: any redactor on the starter cases, with no settings and no git."""

import os
import sys
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from redactloop.cases.kinds import PII
from redactloop.cases.sets import CaseSet
from redactloop.config import Project, Settings
from redactloop.errors import CandidateError, InputError
from redactloop.judge.evaluator import build_evaluator
from redactloop.judge.scoring import Score
from redactloop.languages import language_of
from redactloop.repo.copies import copy_checkout, copy_files
from redactloop.repo.git import Repo
from redactloop.review.checkout import Report
from redactloop.setup.discovery import Chooser, Discovery
from redactloop.setup.locate import (
    Means,
    checked_target,
    names_functions,
    project_around,
)
from redactloop.setup.starter import require_known, starter_cases, try_cases


def report_card(
    file: Path | None,
    start: Path,
    means: Means,
    choose: Chooser,
    timeout: float | None = None,
    scopes: Sequence[str] = (),
) -> Report:
    """Only a filter needs no file."""
    require_known(scopes)
    case_set = CaseSet(starter_cases(scopes), [], [])
    with tempfile.TemporaryDirectory(prefix="redactloop-eval-") as name:
        temporary = Path(name).resolve()
        project = _copied(file, start, means, temporary) if file else _in_place(start, means)
        project = project.overridden(timeout=timeout)
        evaluator = means.evaluator(project, temporary)
        report = Report.of(evaluator, case_set, None)
        try:
            if means.functions or not names_functions(project):
                evaluator = Discovery(evaluator).settled(means.functions, choose)
                report.project = evaluator.project
            results = try_cases(evaluator, case_set.scored)
            report.score = Score([pair for pairs in results for pair in pairs])
            report.slow_inputs = evaluator.survey(project.target.read_bytes())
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


def _copied(file: Path, start: Path, means: Means, temporary: Path) -> Project:
    target, tree = checked_target(file), temporary / "repo"
    repo = Repo.around(target.parent)
    if repo and repo.ask("check-ignore", "--", str(target.parent)):
        repo = None  # such as an installed package, of which a copy of the repo has nothing
    project = project_around(target, start, repo, means).overridden(tests="", corpus="", dev="")
    if repo:
        return copy_checkout(project, tree)
    copy_files(project.tree, language_of(target).loose_files(project), tree)
    return project.moved_to(tree)


def _in_place(start: Path, means: Means) -> Project:
    """With no file to change there is no need for a copy. The filter can only read the folder."""
    if means.build:
        raise InputError("--build works on a copy of a project; name its file with --target")
    settings = Settings(target=os.devnull, tests="", corpus="", dev="")
    project = Project(start, start / "redactloop.toml", settings, Path(os.devnull))
    return means.applied_to(project, start)
