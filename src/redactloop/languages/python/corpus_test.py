"""Writes the unit test that runs a project's corpus with nothing but pytest."""

import json
import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from string import Template

from redactloop.config import Project
from redactloop.functions import INPUT, callee_of
from redactloop.languages.python.imports import Imports


def corpus_test(
    project: Project, imports: Imports, place: Path, raises: Callable[[str], bool]
) -> str:
    """`place` is the test's path within the project's folder."""
    settings = project.settings

    def folder(path: Path) -> str:
        relative = os.path.relpath(path, project.folder)
        return "str(PROJECT)" if relative == "." else f"str(PROJECT / {_literal(relative)})"

    paths = [f"sys.path.insert(0, {folder(imports.own[0])})"]
    paths += [f"sys.path.append({folder(path)})" for path in imports.beside]
    functions = (
        f"    {_literal(name)}: ({_spelled(name, raises)}, {_literal(settings.takes(name))}),"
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


def _spelled(function: str, raises: Callable[[str], bool]) -> str:
    """As code outside the target has to write it."""
    callee = callee_of(function)
    *owners, method = callee.source.split(".")
    if not all(map(str.isidentifier, (*owners, method))):
        return f"eval({_literal(callee.source)}, vars(target))"
    if owners and raises(f"{callee.name}({INPUT})"):  # so it needs an instance
        return f"target.{'.'.join(owners)}().{method}"
    return f"target.{callee.name}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
