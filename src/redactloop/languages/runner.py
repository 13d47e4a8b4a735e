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
One that can only stop a call by starting anew adds "restarts": true, and is sent the rest again.
"""

import json
import math
import os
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
from redactloop.errors import CrashError, InputError
from redactloop.languages import language_of, toolchain_of
from redactloop.languages.base import Raises, TestResults, Toolchain
from redactloop.languages.patterns import portable
from redactloop.languages.site import ConfinedSite, Process
from redactloop.repo.copies import remove_tree
from redactloop.sandbox.access import can_confine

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
    restarts: bool = False


@dataclass
class Worker:
    """A process that has one version loaded, and what it has been seen to do so far."""

    _process: Process
    _toolchain: Toolchain
    _batch: int | None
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
        answers: list[Answer] = []
        end = time.monotonic() + (seconds or math.inf)
        while True:
            options = {"limit": limit, "seconds": seconds, "outputs": outputs, "typed": typed}
            if self._batch:
                self.restart_clock()
            batch = calls[len(answers) :][: self._batch]
            reply = self._ask(batch, options)
            answers += reply.results
            seconds = seconds and end - time.monotonic()
            has_more = reply.restarts or len(reply.results) == len(batch)
            if not has_more or len(answers) == len(calls) or time.monotonic() >= end:
                return answers

    def restart_clock(self) -> None:
        """What follows gets the whole timeout, as it would in a new worker."""
        self._process.restart_clock()

    def _ask(self, calls: Sequence[Call], options: Mapping[str, object]) -> _Reply:
        numbers = {name: number for number, name in enumerate(dict(calls))}
        request = {
            "functions": list(map(self._toolchain.function, numbers)),
            "calls": [(numbers[name], given) for name, given in calls],
            **options,
        }
        outcome = self._process.child.ask(json.dumps(request).encode())
        try:
            reply = _Reply.model_validate(self._process.reply(outcome))
            least = 1 if reply.restarts else 0 if options["seconds"] else len(calls)
            if not least <= len(reply.results) <= len(calls):
                raise ValueError
        except ValueError:
            raise CrashError("the target tampered with its results") from None
        self.effects.update(reply.effects, ["printing"] * bool(outcome.stdout or outcome.stderr))
        self.patterns.update(map(portable, reply.patterns))
        self.peak_mb = reply.peak_mb
        return reply


class Runner:
    """`project` is a disposable copy of the repo. It stays the folder of the version in it."""

    def __init__(self, project: Project, temporary: Path) -> None:
        self.project = project
        self.language = language_of(project.target)
        self.language.complete_copy(project)
        self.toolchain = toolchain_of(project)
        self._deadline = math.inf
        self._temporary = temporary
        self._lock = threading.Lock()
        self._first = self._site(project, None)
        self._sites = {project.target.read_bytes(): self._first}  # the last used comes last
        self._users = Counter(self._sites.keys())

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
        with self._prepared(source) as site:
            launch = site.once("worker", lambda: self.toolchain.worker(site))
            with site.worker(launch, subject, variables) as process:
                yield Worker(process, self.toolchain, launch.batch)

    def run_tests(self, source: bytes, tests: Sequence[Path]) -> TestResults:
        """Raises CrashError unless they run to the end."""
        if not tests:
            return TestResults()
        with self._prepared(source) as site:
            places = [site.copy.path(os.path.relpath(path, self.project.folder)) for path in tests]
            try:
                return self.toolchain.run_tests(site, places)
            except ValidationError:
                raise CrashError("the unit tests tampered with their results") from None

    def corpus_test(self, project: Project, place: Path, raises: Raises) -> str:
        return self.toolchain.corpus_test(self._first, project, place, raises)

    @contextmanager
    def _prepared(self, source: bytes) -> Iterator[ConfinedSite]:
        with self._lock:
            site = self._sites.pop(source) if source in self._sites else self._site_for(source)
            self._sites[source] = site
            self._users[source] += 1
        try:
            yield site
        finally:
            with self._lock:
                self._users -= Counter([source])

    def _site_for(self, source: bytes) -> ConfinedSite:
        self._require_hold()
        idle = [other for other in self._sites if not self._users[other]]
        if idle and len(self._sites) >= KEPT_FOLDERS:
            old = self._sites.pop(idle[0])
            remove_tree(old.built)
            copy = old.copy
        else:
            tree = Path(tempfile.mkdtemp(prefix="version-", dir=self._temporary), "repo")
            shutil.copytree(self.project.tree, tree, symlinks=True, copy_function=os.link)
            copy = self.project.moved_to(tree)
        copy.target.unlink()  # the other files are links, shared with every version
        copy.target.write_bytes(source)
        shutil.copymode(self.project.target, copy.target)
        return self._site(copy, self._first)

    def _site(self, copy: Project, first: ConfinedSite | None) -> ConfinedSite:
        # The target of a report card may be an installed package.
        hidden = () if self.toolchain.owns(copy.checkout) else (copy.checkout,)
        return ConfinedSite(copy, first, self._temporary, hidden, lambda: self._deadline)

    def _require_hold(self) -> None:
        settings = self.project.settings
        if settings.confine and not (self.toolchain.is_held_by_source or can_confine()):
            raise InputError(
                f"this system cannot confine a changed {settings.target}, and reading its source "
                "cannot show that it is harmless; use Linux 5.13 or later, or set confine = false "
                "to let it run with your rights"
            )
