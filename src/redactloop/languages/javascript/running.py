"""Starts the worker, the unit tests and the full suite in the Node that is on the path."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from redactloop.config import Project, Settings
from redactloop.errors import CrashError, InputError, TimedOutError
from redactloop.functions import INPUT, uses_input
from redactloop.languages.base import Launch, Raises, Site, TestResults
from redactloop.languages.javascript import layout
from redactloop.languages.javascript.corpus_test import corpus_test
from redactloop.languages.javascript.packages import INSTALLED, has_package, package_folders
from redactloop.languages.programs import ask_program
from redactloop.repo.copies import writable_copy
from redactloop.text import clip

OLDEST = 20
_HERE = Path(__file__).parent
_LOADING = ("--no-warnings", "--experimental-vm-modules", "--experimental-import-meta-resolve")
# CPU time is then the call's own, and a pattern is as quick on its first use as on its last.
_TIMING = ("--single-threaded", "--no-regexp-tier-up")
_HOST_NAMES = (Path("/etc/hosts"), Path("/etc/nsswitch.conf"))  # Vite looks up localhost
_QUIET = {"CI": "1", "NO_COLOR": "1", "npm_config_update_notifier": "false"}


class _Assertion(BaseModel):
    fullName: str
    status: str
    failureMessages: list[str] | None = None


class _File(BaseModel):
    name: str
    message: str = ""
    assertionResults: list[_Assertion]


class _Report(BaseModel):
    testResults: list[_File]

    def results(self, folder: Path) -> TestResults:
        passed, failed = set(), {}
        for file in self.testResults:
            prefix = file.name and os.path.relpath(file.name, folder)
            if file.message and not file.assertionResults:
                failed[prefix] = " ".join(file.message.split())
            for test in file.assertionResults:
                name = f"{prefix} {test.fullName}".strip()
                if test.status == "passed":
                    passed.add(name)
                elif test.status == "failed":
                    failed[name] = "".join(test.failureMessages or []).partition("\n")[0]
        return TestResults(frozenset(passed - failed.keys()), failed)


class Node:
    no_tests_status: int | None = None
    is_held_by_source = False  # any computed property may be a function's `constructor`
    agent_variables: Mapping[str, str] = {}

    def __init__(self, copy: Project) -> None:
        advice = f"install Node.js {OLDEST} or later, so that `node` is on the PATH"
        question = ("node", "-p", "process.versions.node + ' ' + process.execPath")
        version, _, path = ask_program(question, copy, advice).strip().partition(" ")
        if int(version.partition(".")[0]) < OLDEST:
            raise InputError(f"{path} is Node {version}; {advice}")
        self._node, self._copy = Path(path), copy
        self.description = f"Node {version}, {path}"
        self._runner = layout.runner_of(copy)
        self.test_runner: str = self._runner

    def owns(self, folder: Path) -> bool:
        return INSTALLED in folder.parts

    def worker(self, site: Site) -> Launch:
        built = self._transpiled(site, [site.copy.target])
        arguments = (*_LOADING, *_TIMING, _HERE / "worker.cjs", built, site.copy.target)
        return self._launch(site, arguments, built)

    def function(self, entry: str) -> str:
        return f"({INPUT}) => ({entry})" if uses_input(entry) else entry

    def run_tests(self, site: Site, tests: Sequence[Path]) -> TestResults:
        if site is not site.first and site.copy.target.suffix.endswith("ts"):
            self._check_types(site)
        with tempfile.TemporaryDirectory(dir=site.built) as name:
            report = Path(name, "report.json")
            launch = self._test_launch(site, tests, report)
            variables = {**launch.variables, "NODE_OPTIONS": f'--require "{_HERE}/memory.cjs"'}
            code, printed = site.test(replace(launch, variables=variables), [report.parent])
            folder = launch.folder or site.copy.folder
            if not report.is_file() or not report.stat().st_size:
                said = clip(" ".join(printed.replace(f"{folder}/", "").split()), 400)
                raise CrashError(f"unit tests failed: {said or f'status {code}'}")
            return _Report.model_validate_json(report.read_bytes()).results(folder)

    def _test_launch(self, site: Site, tests: Sequence[Path], report: Path) -> Launch:
        copy = site.copy
        names = [os.path.relpath(test, copy.folder) for test in tests]
        arguments: list[str | Path]
        if self._runner == "vitest":
            copy = writable_copy(copy, report.with_name("repo"))  # Vite writes beside its settings
            arguments = [f"{has_package(copy, 'vitest')}/vitest.mjs", "run", "--reporter=json"]
            arguments += [f"--outputFile={report}", "--coverage.enabled=false", *names]
            return replace(self._launch(site, arguments, *_HOST_NAMES), folder=copy.folder)
        if self._runner == "jest":
            arguments = re.findall(r"--experimental-[\w-]+", layout.test_script(copy))
            arguments += [f"{has_package(copy, 'jest')}/bin/jest.js", "--json", "--runInBand"]
            arguments += [f"--outputFile={report}", "--coverage=false", "--no-watchman"]
            return self._launch(site, [*arguments, "--runTestsByPath", *names])
        built = self._transpiled(site, tests)
        arguments = [f"--test-reporter={_HERE}/reporter.cjs", *_LOADING]
        arguments += [f"--test-reporter-destination={report}", _HERE / "loader.cjs", "test", built]
        return self._launch(site, [*arguments, *tests], built)

    def _check_types(self, site: Site) -> None:
        """Transpiling sees no types, and the compiler is too slow to ask about every draft."""
        before = site.first.once("types", lambda: self._type_errors(site.first))
        if before is not None:
            now = site.once("types", lambda: self._type_errors(site))
            if new := (now or Counter()) - before:
                raise CrashError(f"the build failed: {clip(' '.join(new), 900)}")

    def _type_errors(self, site: Site) -> Counter[str] | None:
        """Without their line numbers, which any edit moves. None if tsc cannot tell."""
        copy = site.copy
        folders = (folder for folder in copy.target.parents if folder.is_relative_to(copy.tree))
        config = next(filter(Path.is_file, (folder / "tsconfig.json" for folder in folders)), None)
        if not config or not (compiler := has_package(copy, "typescript")):
            return None
        with tempfile.TemporaryDirectory(dir=site.built) as name:
            arguments = [f"{compiler}/bin/tsc", "--noEmit", "--pretty", "false", "-p", str(config)]
            arguments += ["--incremental", "--tsBuildInfoFile", f"{name}/types"]
            try:
                _, printed = site.test(self._launch(site, arguments), [Path(name)])
            except TimedOutError:
                if site is site.first:
                    return None
                raise
        return Counter(map(": ".join, re.findall(r"(?m)^(.+)\(\d+,\d+\): error (.*)", printed)))

    def _transpiled(self, site: Site, files: Sequence[Path]) -> Path:
        built = Path(tempfile.mkdtemp(dir=site.built))
        if any(file.suffix.endswith("ts") for file in (*files, site.copy.target)):
            arguments = (*_LOADING, str(_HERE / "loader.cjs"), "build", *map(str, (built, *files)))
            site.build(self._launch(site, arguments), built)
        return built

    def _launch(self, site: Site, arguments: Sequence[str | Path], *reads: Path) -> Launch:
        packages = site.first.once("packages", lambda: package_folders(self._copy))
        prefix = self._node.parent.parent
        return Launch(
            [str(self._node), *map(str, arguments)],
            {**_QUIET, "PATH": os.pathsep.join([str(self._node.parent), os.defpath])},
            (self._node, prefix / "lib", prefix / "ssl", _HERE, *packages, *reads),
        )

    def suite(self, copy: Project, words: Sequence[str]) -> Launch | None:
        if copy.settings.suite == Settings.model_fields["suite"].default:
            return None
        folders = (f for f in (copy.folder, *copy.folder.parents) if f.is_relative_to(copy.tree))
        programs = [*(folder / INSTALLED / ".bin" for folder in folders), self._node.parent]
        path = os.pathsep.join([*map(str, programs), *os.get_exec_path()])
        reads = (self._node.parent.parent / "lib", *package_folders(copy))
        return Launch(words, {**_QUIET, "PATH": path}, reads)

    def corpus_test(self, site: Site, project: Project, place: Path, raises: Raises) -> str:
        code = corpus_test(project, self._runner, place)
        if not (prettier := has_package(site.copy, ".bin/prettier")):
            return code
        launch = self._launch(site, [prettier, "--log-level=silent", f"--stdin-filepath={place}"])
        status, formatted = site.test(replace(launch, stdin=code.encode()))
        return code if status else formatted
