"""Writes the unit test that runs a project's corpus with nothing but its own test runner."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path

from redactloop.config import Project
from redactloop.functions import INPUT, uses_input
from redactloop.languages.javascript.callables import exports_of, spelled
from redactloop.languages.javascript.layout import Runner, manifest
from redactloop.languages.trees import TreeLanguage

_MODULE_SYNTAX = re.compile(r"(?m)^(?:export|import) ")


def corpus_test(project: Project, runner: Runner, place: Path) -> str:
    """`place` is the test's path within the project's folder."""
    settings, target = project.settings, project.target
    source = target.read_bytes()
    tree = TreeLanguage("typescript").parse(source)
    is_typed = place.suffix.endswith("ts")
    has_module_syntax = bool(_MODULE_SYNTAX.search(tree.text()))
    is_package_of_modules = manifest(project).get("type") == "module"
    is_module = place.suffix != ".cjs" and (
        is_typed
        or place.suffix == ".mjs"
        or is_package_of_modules
        or runner == "vitest"
        or (has_module_syntax and target.suffix == ".js")
    )
    path = Path(os.path.relpath(target, (project.folder / place).parent)).as_posix()
    if target.suffix.endswith("ts"):
        path = _as_imported(path, project, is_package_of_modules and runner != "jest")
    imports = {
        "assert": "node:assert/strict",
        "{ createHash }": "node:crypto",
        "{ readFileSync }": "node:fs",
        **({} if runner == "jest" else {"{ test }": runner}),
        "target": path if path.startswith("../") else f"./{path}",
    }
    lines = ["// Runs the redaction corpus through the redactor, from the package's folder."]
    lines += ["// @ts-nocheck"] * (is_typed or (project.folder / "tsconfig.json").exists())
    for names, module in imports.items():
        if not is_module:
            lines.append(f"const {names} = require({_literal(module)});")
        elif names == "assert":  # Jest may compile it without interoperation for default imports
            lines.append('import { strict as assert } from "node:assert";')
        else:
            whole = names == "target" and (has_module_syntax or "__esModule" in tree.text())
            lines.append(f"import {'* as ' * whole}{names} from {_literal(module)};")

    exported = exports_of(tree).keys()
    default = (
        "target.default" if has_module_syntax or "exports.default" in tree.text() else "target"
    )

    def call(entry: str) -> str:
        written = entry if uses_input(entry) else f"{spelled(tree, entry)}({INPUT})"
        return re.sub(
            r"""(["'`])(?:\\.|[^\\])*?\1|(?<![\w.$])([\w$]+)(?![\w$]|\s*:)""",
            lambda word: {
                **{name: f"target.{name}" for name in exported},
                "default": default,
            }.get(word[2], word[0]),
            written.replace("exported.default", "default"),
        )

    functions = (
        f"  {{\n    name: {_literal(entry)},\n    call: ({INPUT}) => {call(entry)},\n"
        f"    takes: {_literal(settings.takes(entry))},\n  }},"
        for entry in settings.functions
    )
    template = files(__package__).joinpath("corpus.test.js.txt").read_text(encoding="utf-8")
    body = template.replace("@corpus", _literal(settings.corpus))
    return "\n".join([*lines, body.replace("@functions", "\n".join(functions))])


def _as_imported(path: str, project: Project, needs_ending: bool) -> str:
    """With the ending that the project's own imports give a TypeScript file."""
    stem, _, ending = path.rpartition(".")
    beside = (file.read_text("utf-8", "replace") for file in project.target.parent.glob("*.*ts"))
    own = next(
        filter(None, (re.search(r"""from ["']\..*?(\.m?[jt]s)?["']""", c) for c in beside)), None
    )
    if own and own[1] and own[1].endswith("ts"):
        return path
    is_bare = ending == "ts" and (not own[1] if own else not needs_ending)
    return stem if is_bare else f"{stem}.{ending.replace('t', 'j')}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
