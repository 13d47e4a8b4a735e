"""The folder of one version of the target, and the confinement of every program that runs there."""

import json
import re
import resource
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from redactloop.config import Project
from redactloop.errors import CrashError, MissingFunctionError, TimedOutError
from redactloop.languages.base import Launch
from redactloop.sandbox.access import SYSTEM_FILES, Access, files_are_confined
from redactloop.sandbox.hidden import known_gates
from redactloop.sandbox.job import Child, Job, Outcome, require_room, started
from redactloop.text import clip, last_line

T = TypeVar("T")

MAX_PRINTED, MAX_REPLY, MAX_FILE_SIZE = 8 * 2**20, 32 * 2**20, 64 * 2**20
BUILD_ALLOWANCE = 10  # times the time and the file size that other programs get

_Purpose = Literal["answer", "build", "test"]


@dataclass
class Process:
    child: Child
    subject: str  # what it is called in an error
    timeout: float
    deadline: Callable[[], float]
    folder: Path

    def restart_clock(self) -> None:
        self.child.allow(min(self.timeout, self.deadline() - time.monotonic()))

    def require_whole(self, outcome: Outcome) -> None:
        require_room(self.folder)
        if outcome.cut_off == "time":
            if time.monotonic() >= self.deadline():
                raise TimedOutError("the run's time cap cut the judging short")
            raise TimedOutError(f"{self.subject} did not finish within {self.timeout:g} s")
        if outcome.cut_off == "output":
            raise CrashError(f"{self.subject} flooded the output")

    def printed(self) -> tuple[int, str]:
        self.require_whole(outcome := self.child.finish())
        return outcome.code, (outcome.stdout + outcome.stderr).decode(errors="replace")

    def reply(self, outcome: Outcome) -> object:
        """Only a well-formed reply is believed."""
        self.require_whole(outcome)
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


class ConfinedSite:
    """A `Site`. `deadline` gives a moment on the time.monotonic() clock."""

    def __init__(
        self,
        copy: Project,
        first: "ConfinedSite | None",
        temporary: Path,
        hidden: Sequence[Path],
        deadline: Callable[[], float],
    ) -> None:
        self.copy = copy
        self.first: ConfinedSite = first or self
        self.built = Path(tempfile.mkdtemp(prefix="built-", dir=temporary))
        self._temporary, self._hidden, self._deadline = temporary, hidden, deadline
        self._locks: dict[str, threading.Lock] = {}
        self._made: dict[str, Any] = {}

    def once(self, name: str, make: Callable[[], T]) -> T:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._made:
                try:
                    self._made[name] = make()
                except CrashError as error:
                    self._made[name] = error
        if isinstance(made := self._made[name], CrashError):
            raise made
        return cast(T, made)

    def build(self, launch: Launch, writes: Path) -> None:
        with self._started(launch, "build", "the build", writes=[writes]) as process:
            code, printed = process.printed()
        if code:
            if error := re.search(r"(?m)^error\b", printed):  # past the lines on its progress
                printed = printed[error.start() :]
            said = " ".join(printed.replace(f"{launch.folder or self.copy.folder}/", "").split())
            raise CrashError(f"the build failed: {clip(said, 900) or f'status {code}'}")

    def test(self, launch: Launch, writes: Sequence[Path] = ()) -> tuple[int, str]:
        with self._started(launch, "test", "the unit tests", writes=writes) as process:
            return process.printed()

    def reply(self, launch: Launch) -> object:
        with self._started(launch, "test", "the unit tests", replies=True) as process:
            return process.reply(process.child.finish())

    def worker(
        self, launch: Launch, subject: str, variables: Mapping[str, str]
    ) -> AbstractContextManager[Process]:
        return self._started(launch, "answer", subject, variables, replies=True)

    @contextmanager
    def _started(
        self,
        launch: Launch,
        purpose: _Purpose,
        subject: str,
        variables: Mapping[str, str] = {},
        writes: Sequence[Path] = (),
        replies: bool = False,
    ) -> Iterator[Process]:
        settings = self.copy.settings
        allowance = BUILD_ALLOWANCE if purpose == "build" else 1
        timeout = settings.timeout * allowance
        memory = resource.RLIMIT_DATA if launch.reserves_memory else resource.RLIMIT_AS
        with tempfile.TemporaryDirectory(dir=self._temporary) as private:
            own = {"HOME": private, "TMPDIR": private, "PYTHONHASHSEED": "0"}
            job = Job(
                argv=launch.argv,
                folder=launch.folder or self.copy.folder,
                environment={**own, **launch.variables, **settings.environment, **variables},
                stdin=launch.stdin,
                seconds=min(timeout, self._deadline() - time.monotonic()),
                files=self._access(launch, (Path(private), *writes), purpose).rules()
                if files_are_confined(settings.confine)
                else None,
                network=not settings.confine,
                processes=launch.processes or purpose != "answer",
                limits={
                    memory: settings.memory_mb * 2**20,
                    resource.RLIMIT_FSIZE: MAX_FILE_SIZE * allowance,
                    resource.RLIMIT_CORE: 0,
                },
                max_printed=MAX_PRINTED,
                kept_printed=MAX_PRINTED,
                max_reply=MAX_REPLY * replies,
            )
            with started(job) as child:
                yield Process(child, subject, timeout, self._deadline, self._temporary)

    def _access(self, launch: Launch, writes: tuple[Path, ...], purpose: _Purpose) -> Access:
        copy, settings = self.copy, self.copy.settings
        # The unit tests read the corpus; code that is being scored has no business with either.
        cases = tuple(copy.path(path) for path in (settings.corpus, settings.dev) if path)
        listed = (copy.folder / Path(path).expanduser() for path in settings.candidate_reads)
        reads = (*SYSTEM_FILES, *launch.reads, *listed, copy.tree)
        hidden = (*known_gates(), *self._hidden, Path.home(), copy.tree / ".git")
        if purpose == "test":
            return Access((*reads, *cases), writes, hidden)
        return Access(reads, writes, (*hidden, *cases))
