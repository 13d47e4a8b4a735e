"""Which test runner a JavaScript project has, and where it keeps its tests."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.functions import called_name
from redactloop.languages.javascript.packages import INSTALLED, has_package
from redactloop.repo.copies import files_in_checkout

Runner = Literal["vitest", "jest", "node:test"]

_TEST_FILE = re.compile(
    r"(?:[.-](?:test|spec)|(?:^|/)(?:__tests__|tests?)/(?!.*(?:fixture|helper)).*)\.[cm]?[jt]s$"
)
_NO_TESTS = "no test specified"  # what `npm init` writes


def manifest(project: Project) -> dict[str, Any]:
    path = project.folder / "package.json"
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{project.name(path)} is not a JSON object: {error}") from None


def test_script(project: Project) -> str:
    script = str(manifest(project).get("scripts", {}).get("test", ""))
    return "" if _NO_TESTS in script else script


def runner_of(project: Project) -> Runner:
    """The one that the test script names, or else the one that is installed."""
    script = test_script(project)
    runners: tuple[Runner, ...] = ("vitest", "jest")
    present = [runner for runner in runners if has_package(project, runner)]
    named = [runner for runner in present if runner in script]
    return (named or (present if "--test" not in script else []) or ["node:test"])[0]


def with_test_places(project: Project) -> Project:
    """The new test is named and placed like most that the project has."""
    runner, target = runner_of(project), project.target
    homes = Counter(test.parent for test in _test_files(project))
    own = [project.path(name) for name in tests_of(project)] or _test_files(project)
    model = max(own, key=lambda test: homes[test.parent], default=None)
    folder = model.parent if model else target.parent
    kind = "spec" if model and ".spec." in model.name else "test"
    suffix = model.suffix if model and not target.suffix.endswith("ts") else target.suffix
    place = folder / f"redaction-corpus.{kind}{suffix}"
    if test_script(project):
        suite = "npm test"
    elif runner == "node:test":
        suite = "" if suffix.endswith("ts") else "node --test"
    else:
        suite = {"vitest": "vitest run", "jest": "jest"}[runner]
    return project.overridden(tests=os.path.relpath(place, project.folder), suite=suite)


def tests_of(project: Project) -> list[str]:
    """Those that import its file, or that import from the project and name one of its functions."""
    target = project.target
    stem = target.parent.name if target.stem == "index" else target.stem
    names = {called_name(f).partition(".")[0] for f in project.settings.functions} - {"default"}
    imports = r"""\b(?:from|import|require)\s*\(?\s*["'][.@~#]"""
    of_file = re.compile(rf"""{imports}[^"']*\b{re.escape(stem)}(?:/index)?(?:\.\w+)?["']""")
    found = []
    for path in _test_files(project):
        code = path.read_text("utf-8", "replace")
        if of_file.search(code) or (re.search(imports, code) and names & {*re.split(r"\W+", code)}):
            found.append(path.relative_to(project.folder).as_posix())
    return sorted(found)


def _test_files(project: Project) -> list[Path]:
    paths = (project.tree / name for name in files_in_checkout(project.tree))
    return [
        path
        for path in paths
        if path.is_relative_to(project.folder) and INSTALLED not in path.parts and path.is_file()
        if _TEST_FILE.search(path.relative_to(project.folder).as_posix())
    ]
