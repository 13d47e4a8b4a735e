"""Starts the worker, the unit tests and the full suite in a project's own Python."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from redactloop.config import Project, Settings
from redactloop.errors import CrashError
from redactloop.functions import callee_of
from redactloop.languages.base import Launch, Raises, Site, TestResults, Toolchain
from redactloop.languages.python.corpus_test import corpus_test
from redactloop.languages.python.imports import Imports, plan_imports
from redactloop.languages.python.interpreter import OVERRIDE

WORKER = Path(__file__).with_name("worker.py")
_FLAGS = ("-s", "-B", "-X", "utf8", "-W", "ignore")


class _TestReply(BaseModel):
    code: int
    passed: list[str]
    failed: dict[str, str]
    said: str  # why pytest gave up, if it did


def toolchain(copy: Project) -> Toolchain:
    return _Python(copy)


class _Python:
    no_tests_status: int | None = 5
    test_runner = "pytest"
    is_held_by_source = True

    def __init__(self, copy: Project) -> None:
        self._tree, self._imports = copy.tree, plan_imports(copy)
        python = self._imports.python
        self.description = python.describe()
        self.agent_variables: Mapping[str, str] = {OVERRIDE: str(python.executable)}

    def owns(self, folder: Path) -> bool:
        return self._imports.python.owns(folder)

    def worker(self, site: Site) -> Launch:
        return _worker(site.copy, self._imports.moved(self._tree, site.copy.tree), tests=[])

    def function(self, entry: str) -> str:
        return callee_of(entry).source

    def run_tests(self, site: Site, tests: Sequence[Path]) -> TestResults:
        _drop_byte_order_marks(copy := site.copy)
        imports = self._imports.moved(self._tree, copy.tree).with_pytest()
        launch = _worker(copy, imports, list(map(str, tests)))
        reply = _TestReply.model_validate(site.reply(launch))
        if reply.code not in (0, self.no_tests_status) and not reply.failed:
            raise CrashError(f"unit tests failed: {reply.said or f'pytest status {reply.code}'}")
        return TestResults(frozenset(reply.passed), reply.failed)

    def suite(self, copy: Project, words: Sequence[str]) -> Launch | None:
        is_default = copy.settings.suite == Settings.model_fields["suite"].default
        if is_default and not (copy.folder / "tests").is_dir():
            return None
        _drop_byte_order_marks(copy)
        imports = self._imports.moved(self._tree, copy.tree)
        imports = imports.with_pytest() if "pytest" in words else imports
        python = imports.python
        # First on the path, the copy wins over an editable install of the checkout.
        path = [entry for entry in (*imports.own, *imports.installed) if not python.owns(entry)]
        variables = {
            "PATH": os.pathsep.join([str(python.executable.parent), *os.get_exec_path()]),
            "PYTHONPATH": os.pathsep.join(map(str, path)),
        }
        argv = [str(python.executable), *words[1:]] if words[0] == "python" else words
        return Launch(argv, variables | imports.variables, imports.files)

    def corpus_test(self, site: Site, project: Project, place: Path, raises: Raises) -> str:
        return corpus_test(project, self._imports, place, raises)


def _worker(copy: Project, imports: Imports, tests: list[str]) -> Launch:
    path = list(map(str, imports.path))
    order = {"module": imports.module, "file": str(copy.target), "path": path, "tests": tests}
    order["tree"] = str(copy.tree)
    argv = [str(imports.python.executable), *_FLAGS, str(WORKER)]
    reads, stdin = (*imports.files, WORKER), json.dumps(order).encode()
    return Launch(argv, imports.variables, reads, stdin, reserves_memory=False)


def _drop_byte_order_marks(copy: Project) -> None:
    """pytest cannot read a pyproject.toml that starts with one."""
    for folder in (copy.folder, *copy.folder.parents):
        file = folder / "pyproject.toml"
        if folder.is_relative_to(copy.tree) and file.is_file():
            content = file.read_bytes()
            if content.startswith(BOM_UTF8):
                file.unlink()  # it may be a link to a file outside the copy
                file.write_bytes(content.removeprefix(BOM_UTF8))
