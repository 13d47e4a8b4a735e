"""Places and writes the unit test that runs a project's corpus with nothing but pytest."""

import json
import os
from importlib.resources import files
from itertools import chain, count
from pathlib import Path
from string import Template

from redactloop.config import Project
from redactloop.functions import INPUT, callee_of
from redactloop.judge.runner import Runner
from redactloop.repo.copies import files_in_checkout


def with_test_places(project: Project) -> Project:
    """Fits the new test, and the review's suite, in with the tests that the repo has."""
    tests = [project.tree / name for name in files_in_checkout(project.tree)]
    tests = [path for path in tests if path.match("test_*.py")]
    usual = project.path(project.settings.tests)
    if not usual.exists():
        # pytest refuses two files of one name, also in different projects of a monorepo.
        names = chain([usual.name], (f"test_redact_{number}.py" for number in count(2)))
        free = next(name for name in names if all(test.name != name for test in tests))
        project = project.overridden(tests=Path(project.settings.tests).with_name(free).as_posix())
    own = (test for test in tests if test.is_relative_to(project.folder))
    if not all(test.is_relative_to(usual.parent.resolve()) for test in own):
        project = project.overridden(suite="python -m pytest")
    return project


def corpus_test(runner: Runner, place: Path) -> str:
    """`place` is the test's path within the project's folder."""
    project, imports = runner.project, runner.imports
    settings = project.settings

    def folder(path: Path) -> str:
        relative = os.path.relpath(path, project.folder)
        return "str(PROJECT)" if relative == "." else f"str(PROJECT / {_literal(relative)})"

    paths = [f"sys.path.insert(0, {folder(imports.own[0])})"]
    paths += [f"sys.path.append({folder(path)})" for path in imports.beside]
    functions = (
        f"    {_literal(name)}: ({_spelled(name, runner)}, {settings.takes_values(name)}),"
        for name in settings.functions
    )
    template = files(__package__).joinpath("test_corpus.py.txt").read_text(encoding="utf-8")
    return Template(template).substitute(
        depth=len(place.parts) - 1,
        paths="\n".join(paths),
        module=_literal(imports.module),
        functions="\n".join(functions),
        corpus=_literal(settings.corpus),
    )


def _spelled(function: str, runner: Runner) -> str:
    """As code outside the target has to write it."""
    callee = callee_of(function)
    *owners, method = callee.source.split(".")
    if not all(map(str.isidentifier, (*owners, method))):
        return f"eval({_literal(callee.source)}, vars(target))"
    if owners and _needs_instance(callee.name, runner):
        return f"target.{'.'.join(owners)}().{method}"
    return f"target.{callee.name}"


def _needs_instance(name: str, runner: Runner) -> bool:
    direct = f"{name}({INPUT})"
    runner = runner.for_functions(direct)
    [result] = runner.probe(runner.project.target.read_bytes(), [(direct, "x")])
    return bool(result.raised)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
