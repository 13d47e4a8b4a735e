"""Runs versions of the target, each confined in a folder of its own, from any number of threads.

Every language's worker is called in one way: a line of JSON in and a line out, on the descriptor
that its last argument names.

    {"functions": [NAME], "calls": [[NUMBER, INPUT]], "limit": S, "seconds": S, "outputs": true,
     "typed": false}
    {"results": [[OUTPUT, CPU_SECONDS, RAISED, DETAIL, FORM]], "effects": [], "patterns": [],
     "peak_mb": 9}

NUMBER is a place in "functions". A call is stopped after "limit" seconds of CPU time, and none is
begun after "seconds"; either may be null. With "typed", a value such as {"$tuple": [1]} stands for
a type that JSON lacks, in both directions. A worker that cannot go on replies {"error": TEXT}.
"""

import json
import math
import os
import resource
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from redactloop.cases.model import Value
from redactloop.config import Project
from redactloop.errors import CrashError, MissingFunctionError, TimedOutError
from redactloop.languages import language_of
from redactloop.languages.base import Launch, TestResults, Toolchain
from redactloop.sandbox.access import SYSTEM_FILES, Access, files_are_confined
from redactloop.sandbox.hidden import known_gates
from redactloop.sandbox.job import Child, Job, Outcome, require_room, started
from redactloop.text import last_line

MAX_PRINTED, MAX_REPLY, MAX_FILE_SIZE = 8 * 2**20, 32 * 2**20, 64 * 2**20
KEPT_FOLDERS = 4  # past these, a version takes over the folder that has lain idle longest

Call = tuple[str, Value]  # an entry of the `functions` setting, and an input


class Answer(NamedTuple):
    output: Any  # None if the call raised or stalled
    seconds: float
    raised: str  # such as an exception's name
    detail: str  # such as its line and message
    form: str  # how the output came back, unless as the only result, with the argument unchanged


class _Reply(BaseModel):
    results: list[Answer]
    effects: list[str]
    patterns: list[str]
    peak_mb: int


@dataclass
class _Process:
    child: Child
    subject: str  # what it is called in an error
    seconds: float
    timeout: float
    folder: Path

    def reply(self, outcome: Outcome) -> object:
        """Only a well-formed reply is believed."""
        require_room(self.folder)
        if outcome.cut_off == "time":
            if self.seconds < self.timeout:
                raise TimedOutError("the run's time cap cut the judging short")
            raise TimedOutError(f"{self.subject} did not finish within {self.seconds:g} s")
        if outcome.cut_off == "output":
            raise CrashError(f"{self.subject} flooded the output")
        try:
            reply = json.loads(outcome.reply)
        except (ValueError, RecursionError):
            said = last_line(outcome.stderr.decode(errors="replace"))
            raise CrashError(
                f"{self.subject} exited early, with status {outcome.code} and no results"
                + (f": {said[:200]}" if said else "")
            ) from None
        if isinstance(reply, dict) and "error" in reply:
            raise (MissingFunctionError if reply.get("missing") else CrashError)(reply["error"])
        return reply


@dataclass
class Worker:
    """A process that has one version loaded, and what it has been seen to do so far."""

    _process: _Process
    _toolchain: Toolchain
    effects: set[str] = field(default_factory=set)  # besides computing
    patterns: set[str] = field(default_factory=set)  # that it compiled
    peak_mb: int = 0

    def call(
        self,
        calls: Sequence[Call],
        limit: float | None = None,
        seconds: float | None = None,
        *,
        outputs: bool = True,
        typed: bool = False,
    ) -> list[Answer]:
        """The answers to as many calls as fit in `seconds`, each given `limit` of CPU time."""
        numbers = {name: number for number, name in enumerate(dict(calls))}
        request = {
            "functions": list(map(self._toolchain.function, numbers)),
            "calls": [(numbers[name], given) for name, given in calls],
            **{"limit": limit, "seconds": seconds, "outputs": outputs, "typed": typed},
        }
        outcome = self._process.child.ask(json.dumps(request).encode())
        try:
            reply = _Reply.model_validate(self._process.reply(outcome))
            if len(reply.results) > len(calls) or (len(reply.results) < len(calls) and not seconds):
                raise ValueError
        except ValueError:
            raise CrashError("the target tampered with its results") from None
        self.effects.update(reply.effects, ["printing"] * bool(outcome.stdout or outcome.stderr))
        self.patterns.update(reply.patterns)
        self.peak_mb = reply.peak_mb
        return reply.results


class Runner:
    """`project` is a disposable copy of the repo. It stays the folder of the version in it."""

    def __init__(self, project: Project, temporary: Path) -> None:
        self.project = project
        self.language = language_of(project.target)
        self.language.complete_copy(project)
        self.toolchain = self.language.toolchain(project)
        self._deadline = math.inf
        self._temporary = temporary
        self._lock = threading.Lock()
        self._copies = {project.target.read_bytes(): project}  # the last used comes last
        self._users = Counter(self._copies.keys())

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Cuts every run short at a moment on the time.monotonic() clock."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = math.inf

    @contextmanager
    def worker(
        self, source: bytes, subject: str = "the target", variables: Mapping[str, str] = {}
    ) -> Iterator[Worker]:
        """A fresh one. The `timeout` setting limits its whole life."""
        with (
            self._prepared(source) as copy,
            self._started(copy, self.toolchain.worker(copy), subject, variables) as process,
        ):
            yield Worker(process, self.toolchain)

    def run_tests(self, source: bytes, tests: Sequence[Path]) -> TestResults:
        """Raises CrashError unless they run to the end."""
        if not tests:
            return TestResults()
        with self._prepared(source) as copy:

            def run(launch: Launch) -> object:
                with self._started(copy, launch, "the unit tests", {}, testing=True) as process:
                    return process.reply(process.child.finish())

            places = [copy.path(os.path.relpath(path, self.project.folder)) for path in tests]
            try:
                return self.toolchain.run_tests(copy, places, run)
            except ValidationError:
                raise CrashError("the unit tests tampered with their results") from None

    @contextmanager
    def _prepared(self, source: bytes) -> Iterator[Project]:
        with self._lock:
            copy = self._copies.pop(source) if source in self._copies else self._copy_for(source)
            self._copies[source] = copy
            self._users[source] += 1
        try:
            yield copy
        finally:
            with self._lock:
                self._users -= Counter([source])

    def _copy_for(self, source: bytes) -> Project:
        idle = [other for other in self._copies if not self._users[other]]
        if idle and len(self._copies) >= KEPT_FOLDERS:
            copy = self._copies.pop(idle[0])
        else:
            tree = Path(tempfile.mkdtemp(prefix="version-", dir=self._temporary), "repo")
            shutil.copytree(self.project.tree, tree, symlinks=True, copy_function=os.link)
            copy = self.project.moved_to(tree)
        copy.target.unlink()  # the other files are links, shared with every version
        copy.target.write_bytes(source)
        shutil.copymode(self.project.target, copy.target)
        return copy

    @contextmanager
    def _started(
        self,
        copy: Project,
        launch: Launch,
        subject: str,
        variables: Mapping[str, str],
        testing: bool = False,
    ) -> Iterator[_Process]:
        settings = copy.settings
        with tempfile.TemporaryDirectory(dir=self._temporary) as private:
            own = {"HOME": private, "TMPDIR": private, "PYTHONHASHSEED": "0"}
            job = Job(
                argv=launch.argv,
                folder=copy.folder,
                environment={**own, **launch.variables, **settings.environment, **variables},
                stdin=launch.stdin,
                seconds=min(settings.timeout, self._deadline - time.monotonic()),
                files=self._access(copy, launch, Path(private), testing).rules()
                if files_are_confined(settings.confine)
                else None,
                network=not settings.confine,
                processes=testing,
                limits={
                    resource.RLIMIT_AS: settings.memory_mb * 2**20,
                    resource.RLIMIT_FSIZE: MAX_FILE_SIZE,
                    resource.RLIMIT_CORE: 0,
                },
                max_printed=MAX_PRINTED,
                max_reply=MAX_REPLY,
            )
            with started(job) as child:
                yield _Process(child, subject, job.seconds, settings.timeout, self._temporary)

    def _access(self, copy: Project, launch: Launch, private: Path, testing: bool) -> Access:
        settings = copy.settings
        # The unit tests read the corpus; code that is being scored has no business with either.
        cases = tuple(copy.path(path) for path in (settings.corpus, settings.dev) if path)
        listed = (copy.folder / Path(path).expanduser() for path in settings.candidate_reads)
        reads = (*SYSTEM_FILES, *launch.reads, *listed, copy.tree)
        # The target of a report card may be an installed package.
        checkout = () if self.toolchain.owns(copy.checkout) else (copy.checkout,)
        hidden = (*known_gates(), *checkout, Path.home(), copy.tree / ".git")
        if testing:
            return Access((*reads, *cases), (private,), hidden)
        return Access(reads, (private,), (*hidden, *cases))
