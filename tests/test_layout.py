"""The shape of the package."""

import ast
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "redactloop"
# A package may import only those in later rows.
LAYERS = [
    ["cli"],
    ["setup"],
    ["loop", "gaps", "review"],
    ["agents", "envs"],
    ["gate"],
    ["judge"],
    ["languages"],
    ["matching"],
    ["repo", "cases"],
    ["sandbox"],
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def test_imports_point_one_way_and_nothing_that_judges_imports_the_redactor():
    depth = {package: row for row, packages in enumerate(LAYERS) for package in packages}
    for package, row in depth.items():
        for path in (SOURCE / package).rglob("*.py"):
            used = {name.split(".")[1] for name in imports(path) if name.startswith("redactloop.")}
            assert all(depth.get(name, len(LAYERS)) > row for name in used - {package}), path
            is_scrub = path.name in ("scrub_command.py", "suspects.py")  # neither judges
            assert is_scrub or not used & {"redact", "stream", "logs"}, path


def test_nothing_outside_languages_parses_a_target_or_knows_its_language():
    parsers = {"ast", "ast_grep_py", "tokenize", "symtable", "pytest"}
    # functions.py reads an entry of the settings. The builtin agent's writers edit source.
    exempt = (SOURCE / "languages", SOURCE / "agents/builtin", SOURCE / "functions.py")
    shared = {f"redactloop.languages{name}" for name in ("", ".base", ".offers", ".runner")}
    for path in SOURCE.rglob("*.py"):
        if not any(map(path.is_relative_to, exempt)):
            used = set(imports(path))
            assert not used & parsers, path
            assert {name for name in used if name.startswith("redactloop.languages")} <= shared, (
                path
            )


def test_the_worker_and_the_redactor_need_only_the_standard_library():
    for path in (SOURCE / "redact.py", SOURCE / "languages/python/worker.py"):
        ast.parse(path.read_text(), feature_version=(3, 9))
        outside = {name.split(".")[0] for name in imports(path)} - sys.stdlib_module_names
        assert outside <= {"pytest"}, path


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "redactloop", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "demo" in done.stdout
    heavy = "pydantic|pytest|filelock|anthropic|openenv|git|redactloop.repo.git"
    assert not re.search(rf"\| +({heavy})$", done.stderr, re.MULTILINE)
