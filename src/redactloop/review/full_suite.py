"""Runs the project's whole test suite on a copy of one commit."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from redactloop.config import Settings
from redactloop.errors import InputError
from redactloop.repo.copies import export_commit
from redactloop.review.branch import Branch
from redactloop.sandbox.access import SYSTEM_FILES, Access, files_are_confined
from redactloop.sandbox.hidden import known_gates
from redactloop.sandbox.job import Job, require_room, run_job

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
    if not (result := _run(branch, branch.head, words)):
        return SuiteResult(command, True, "none, as there is no tests folder")
    code, output = result

    def code_at_base() -> int | None:
        return (_run(branch, branch.base, words) or (0, ""))[0]

    if code == 0:
        return SuiteResult(command, True, "passed", output)
    if code == branch.evaluator.runner.toolchain.no_tests_status and command == _DEFAULT:
        # No tests is no failure, unless the branch made them vanish.
        if code_at_base() == code:
            return SuiteResult(command, True, "none, as pytest finds no test")
        return SuiteResult(command, False, "no test runs any more", output)
    if code is None:
        seconds = branch.project.settings.suite_timeout
        return SuiteResult(command, False, f"did not finish within {seconds:g} s", output)
    at_base = "" if code_at_base() == 0 else ", and fails at the base too"
    return SuiteResult(command, False, f"failed with status {code}{at_base}", output)


def _run(branch: Branch, commit: str, words: list[str]) -> tuple[int | None, str] | None:
    """The status, None after the timeout, and the end of the output."""
    place = branch.temporary / f"suite-{commit[:8]}"
    export_commit(branch.repo, commit, place / "repo")
    copy, runner = branch.project.moved_to(place / "repo"), branch.evaluator.runner
    runner.language.complete_copy(copy)
    if not (launch := runner.toolchain.suite(copy, words)):
        return None
    (private := place / "tmp").mkdir()
    own = {"HOME": str(private), "TMPDIR": str(private), "LANG": "C.UTF-8"}
    programs = map(Path, os.get_exec_path(launch.variables))
    listed = (copy.folder / Path(path).expanduser() for path in copy.settings.candidate_reads)
    reads = (Path("/"), *SYSTEM_FILES, *launch.reads, *filter(Path.is_absolute, programs), *listed)
    hidden = (*known_gates(), *filter(None, [copy.samples]), copy.checkout, Path.home())
    job = Job(
        argv=launch.argv,
        folder=copy.folder,
        environment={**own, **launch.variables, **copy.settings.environment},
        seconds=copy.settings.suite_timeout,
        files=Access(reads, (place, *_DEVICES), hidden).rules()
        if files_are_confined(copy.settings.confine)
        else None,
        network=True,  # many suites start a server
        processes=True,
    )
    outcome = run_job(job)
    require_room(place)
    output = (outcome.stdout + outcome.stderr).decode(errors="replace")
    return None if outcome.cut_off else outcome.code, output
