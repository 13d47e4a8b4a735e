"""Runs the project's whole test suite on a copy of one commit."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.judge.access import SYSTEM_FILES, Access, files_are_confined
from redactloop.judge.evaluator import NO_TESTS_COLLECTED
from redactloop.judge.imports import Imports, plan_imports
from redactloop.judge.known_gates import known_gates
from redactloop.judge.sandbox import Job, require_room, run_job
from redactloop.repo.copies import copy_commit, drop_byte_order_marks
from redactloop.review.branch import Branch

_DEFAULT = Settings.model_fields["suite"].default
_DEVICES = (Path("/dev/ptmx"), Path("/dev/pts"), Path("/dev/shm"))


@dataclass(frozen=True)
class SuiteResult:
    command: str
    holds: bool
    summary: str  # in the tool's own words
    output: str = ""


def suite_words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InputError(f'"suite" cannot be split into words: {error}') from None


def run_suite(branch: Branch) -> SuiteResult:
    command = branch.project.settings.suite
    words = suite_words(command)
    if not words:
        return SuiteResult(command, True, "none is set")
    if command == _DEFAULT and not (branch.project.folder / "tests").is_dir():
        return SuiteResult(command, True, "none, as there is no tests folder")
    code, output = _run(branch, branch.head, words)
    if code == 0:
        return SuiteResult(command, True, "passed", output)
    if code == NO_TESTS_COLLECTED and command == _DEFAULT:
        # No tests is no failure, unless the branch made them vanish.
        if _run(branch, branch.base, words)[0] == code:
            return SuiteResult(command, True, "none, as pytest finds no test")
        return SuiteResult(command, False, "no test runs any more", output)
    if code is None:
        seconds = branch.project.settings.suite_timeout
        return SuiteResult(command, False, f"did not finish within {seconds:g} s", output)
    at_base = "" if _run(branch, branch.base, words)[0] == 0 else ", and fails at the base too"
    return SuiteResult(command, False, f"failed with status {code}{at_base}", output)


def _run(branch: Branch, commit: str, words: list[str]) -> tuple[int | None, str]:
    """The status, None after the timeout, and the end of the output."""
    place = branch.temporary / f"suite-{commit[:8]}"
    folder = branch.project.moved_to(branch.repo.root).folder
    copy = copy_commit(branch.repo, commit, folder, place / "repo")
    drop_byte_order_marks(copy)
    (private := place / "tmp").mkdir()
    imports = plan_imports(copy)
    imports = imports.with_pytest() if "pytest" in words else imports
    python = imports.python
    programs = [str(python.executable.parent), *os.get_exec_path()]
    # First on the path, the copy wins over an editable install of the checkout.
    path = [entry for entry in (*imports.own, *imports.installed) if not python.owns(entry)]
    job = Job(
        argv=[str(python.executable), *words[1:]] if words[0] == "python" else words,
        folder=copy.folder,
        environment={
            "HOME": str(private),
            "TMPDIR": str(private),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(programs),
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            **imports.variables,
            **copy.settings.environment,
        },
        stdin=b"",
        seconds=copy.settings.suite_timeout,
        files=_access(branch, copy, imports, programs, place).rules()
        if files_are_confined(copy.settings.confine)
        else None,
        network=True,  # many suites start a server
        processes=True,
    )
    outcome = run_job(job)
    require_room(place)
    output = (outcome.stdout + outcome.stderr).decode(errors="replace")
    return None if outcome.cut_off else outcome.code, output


def _access(
    branch: Branch, copy: Project, imports: Imports, programs: list[str], place: Path
) -> Access:
    reads = (
        Path("/"),
        *SYSTEM_FILES,
        *imports.files,
        *(Path(folder) for folder in programs if Path(folder).is_absolute()),
        *(copy.folder / Path(path).expanduser() for path in copy.settings.candidate_reads),
    )
    hidden = (*known_gates(), *filter(None, [branch.project.samples]), copy.checkout, Path.home())
    return Access(reads, (place, *_DEVICES), hidden)
