"""Writes the unit test that runs a project's corpus with nothing but pytest."""

import ast
import builtins
import json
import os
from importlib.resources import files
from string import Template

from redactloop.functions import INPUT, callee_of
from redactloop.judge.runner import Runner


def corpus_test(runner: Runner) -> str:
    project, imports = runner.project, runner.imports
    settings = project.settings

    def folder(path: os.PathLike[str]) -> str:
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
        depth=len(project.path(settings.tests).relative_to(project.folder).parts) - 1,
        paths="\n".join(paths),
        module=_literal(imports.module),
        functions="\n".join(functions),
        corpus=_literal(settings.corpus),
    )


def _spelled(function: str, runner: Runner) -> str:
    """As code outside the target has to write it."""
    callee = callee_of(function)
    owner, _, method = callee.name.rpartition(".")
    if owner and callee.source == callee.name and _needs_instance(callee.name, runner):
        return f"target.{owner}().{method}"
    return ast.unparse(_InTarget().visit(ast.parse(callee.source, mode="eval")))


def _needs_instance(name: str, runner: Runner) -> bool:
    direct = f"{name}({INPUT})"
    runner = runner.for_functions(direct)
    [result] = runner.probe(runner.project.target.read_bytes(), [(direct, "x")])
    return bool(result.raised)


class _InTarget(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == INPUT or hasattr(builtins, node.id):
            return node
        return ast.Attribute(ast.Name("target"), node.id)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
