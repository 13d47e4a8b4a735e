"""Gives a version of the target to the confined worker, and believes only a well-formed reply."""

import json
import math
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from redactloop.cases.model import Value
from redactloop.config import Project, Settings
from redactloop.errors import CrashError, TimedOutError
from redactloop.functions import callee_of
from redactloop.judge.access import SYSTEM_FILES, Access, files_are_confined
from redactloop.judge.imports import Imports, plan_imports
from redactloop.judge.known_gates import known_gates
from redactloop.judge.sandbox import Job, Outcome, require_room, started
from redactloop.repo.copies import drop_byte_order_marks
from redactloop.text import last_line

WORKER = Path(__file__).with_name("child") / "worker.py"
MAX_PRINTED = 8 * 2**20
MAX_FILE_SIZE = 64 * 2**20
_FLAGS = ("-s", "-B", "-X", "utf8", "-W", "ignore")

Call = tuple[str, Value]
Growth = Literal["linear", "unclear", "quadratic", "exponential", "raising"]
ReplyT = TypeVar("ReplyT", bound=BaseModel)


class CallReply(BaseModel):
    outputs: list[Any]
    second_outputs: list[Any]
    effects: list[str]  # what the code did besides compute, as far as Python's audit hook saw
    forms: list[str]  # how each function hands back its output
    peak_mb: int


class Probed(NamedTuple):
    output: Any  # None if the call raised or stalled
    raised: str
    seconds: float


class ProbeReply(BaseModel):
    results: list[Probed]


class Attempted(NamedTuple):
    output: Any
    second_output: Any  # None if it is the same
    trouble: str  # an exception's name, or that there was no result in time
    seconds: float  # of the first pass


class AttemptReply(BaseModel):
    results: list[Attempted]


class TimeReply(BaseModel):
    growth: list[Growth]


class TestReply(BaseModel):
    code: int
    passed: list[str]
    failed: dict[str, str]
    said: str  # why pytest gave up, if it did


class CallError(CrashError):
    """One of the calls failed, and `position` says which."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


class Runner:
    """`project` is a disposable copy of the repo: each run overwrites its target."""

    def __init__(self, project: Project, temporary: Path) -> None:
        self.project = project
        self._deadline = math.inf
        self._temporary = temporary
        self.imports = plan_imports(project)

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def for_functions(self, *functions: str) -> "Runner":
        other = copy(self)  # its imports do not depend on the functions
        other.project = self.project.overridden(functions=functions)
        return other

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Cuts every run short at a moment on the time.monotonic() clock."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = math.inf

    def call(
        self, source: bytes, calls: Sequence[Call], twice: bool = False, hash_seed: int = 0
    ) -> CallReply:
        request = {"job": "call", "calls": calls, "twice": twice}
        reply = self._ask(source, request, CallReply, "the target", hash_seed)
        if (len(reply.outputs), len(reply.second_outputs)) != (len(calls), len(calls) * twice):
            raise CrashError("the target tampered with its results")
        for position, (function, given) in enumerate(calls):
            for outputs in (reply.outputs, reply.second_outputs)[: 1 + twice]:
                if len(str(outputs[position])) > 20 * len(str(given)) + 10_000:
                    raise CallError(f"{function} flooded its output", position)
        return reply

    def probe(self, source: bytes, calls: Sequence[Call]) -> list[Probed]:
        """Calls that may fail one by one, since the parent may not handle them either."""
        request = {"job": "probe", "calls": calls}
        results = self._ask(source, request, ProbeReply, "the target, on a guard's input,").results
        if len(results) != len(calls):
            raise CrashError("the target tampered with its results")
        return results

    def attempt(
        self, source: bytes, calls: Sequence[Call], limit: float, seconds: float = math.inf
    ) -> list[Attempted]:
        """The results of as many calls as fit in `seconds`, each given `limit` of CPU time."""
        request = {"job": "attempt", "calls": calls, "limit": limit, "seconds": seconds}
        results = self._ask(source, request, AttemptReply, "the target").results
        if len(results) > len(calls) or (len(results) < len(calls) and seconds == math.inf):
            raise CrashError("the target tampered with its results")
        return results

    def time(
        self, source: bytes, shapes: Sequence[tuple[str, str, str]], largest: int, patience: float
    ) -> list[Growth]:
        """How time grows on each (head, repeated unit, tail); see the worker's Stopwatch."""
        request = {"job": "time", "shapes": shapes, "largest": largest, "patience": patience}
        growth = self._ask(source, request, TimeReply, "the target, on awkward input,").growth
        if len(growth) != len(shapes):
            raise CrashError("the target tampered with its results")
        return growth

    @contextmanager
    def testing(self, source: bytes, tests: Path) -> Iterator[Callable[[], TestReply]]:
        """Starts the unit tests. Until they end, no other source may be run."""
        drop_byte_order_marks(self.project)
        request, seconds = {"job": "test", "tests": str(tests)}, self._seconds()
        with self._started(source, request, seconds, 0) as finish:
            yield lambda: self._reply(finish(), request, seconds, TestReply, "the unit tests")

    def _ask(
        self,
        source: bytes,
        request: dict[str, Any],
        shape: type[ReplyT],
        subject: str,
        hash_seed: int = 0,
    ) -> ReplyT:
        seconds = self._seconds()
        with self._started(source, request, seconds, hash_seed) as finish:
            outcome = finish()
        return self._reply(outcome, request, seconds, shape, subject)

    def _seconds(self) -> float:
        return min(self.settings.timeout, self._deadline - time.monotonic())

    def _reply(
        self,
        outcome: Outcome,
        request: dict[str, Any],
        seconds: float,
        shape: type[ReplyT],
        subject: str,
    ) -> ReplyT:
        require_room(self._temporary)
        if outcome.cut_off == "time":
            if seconds < self.settings.timeout:
                raise TimedOutError("the run's time cap cut the judging short")
            raise TimedOutError(f"{subject} did not finish within {seconds:g} s")
        if outcome.cut_off == "output":
            raise CrashError(f"{subject} flooded the output")
        try:
            reply = json.loads(outcome.reply)
            if isinstance(reply, dict) and "error" in reply:
                position = reply.get("at")
                if isinstance(position, int) and position in range(len(request.get("calls", ()))):
                    raise CallError(str(reply["error"]), position)
                raise CrashError(self._with_advice(str(reply["error"])))
            validated = shape.model_validate(reply)
        except (ValueError, RecursionError, ValidationError):
            said = last_line(outcome.stderr.decode(errors="replace"))
            raise CrashError(
                f"{subject} exited early, with status {outcome.code} and no results"
                + (f": {said[:200]}" if said else "")
            ) from None
        if isinstance(validated, CallReply) and (outcome.stdout or outcome.stderr):
            validated.effects.append("printing")
        return validated

    def _with_advice(self, error: str) -> str:
        """For a target that loads in the checkout, and not here."""
        if error.startswith("ModuleNotFoundError"):
            where = f"in {self.imports.python.executable} or in git"
            return f'{error} {where} (the "python" setting names another)'
        if error.startswith("KeyError"):
            return f'{error} (it has only the variables of the "environment" setting)'
        if error.startswith("PermissionError"):
            return f'{error} (it writes only to TMPDIR, and reads a copy and "candidate_reads")'
        return error

    @contextmanager
    def _started(
        self, source: bytes, request: dict[str, Any], seconds: float, hash_seed: int
    ) -> Iterator[Callable[[], Outcome]]:
        target = self.project.target
        # Not if it is there already, since the unit tests may be reading it.
        if not _holds(target, source):
            target.write_bytes(source)
        testing = request["job"] == "test"
        imports = self.imports.with_pytest() if testing else self.imports
        stdin = json.dumps(
            {
                **request,
                "module": imports.module,
                "file": str(self.project.target),
                "path": [str(entry) for entry in imports.path],
                "functions": {name: callee_of(name).source for name in self.settings.functions},
            }
        ).encode()
        with tempfile.TemporaryDirectory(dir=self._temporary) as private:
            job = Job(
                argv=[str(imports.python.executable), *_FLAGS, str(WORKER)],
                folder=self.project.folder,
                environment={"HOME": private, "TMPDIR": private, "PYTHONHASHSEED": str(hash_seed)}
                | imports.variables
                | self.settings.environment,
                stdin=stdin,
                seconds=seconds,
                files=self._access(imports, Path(private), testing).rules()
                if files_are_confined(self.settings.confine)
                else None,
                network=not self.settings.confine,
                processes=testing,
                limits={
                    resource.RLIMIT_AS: self.settings.memory_mb * 2**20,
                    resource.RLIMIT_FSIZE: MAX_FILE_SIZE,
                    resource.RLIMIT_CORE: 0,
                },
                # A target that logs each call prints in proportion to its inputs.
                max_printed=MAX_PRINTED + 8 * len(stdin),
                max_reply=32 * 2**20 + 8 * len(stdin),
            )
            with started(job) as finish:
                yield finish

    def _access(self, imports: Imports, private: Path, testing: bool) -> Access:
        settings, project = self.settings, self.project
        # The unit tests read the corpus; code that is being scored has no business with either.
        cases = tuple(project.path(path) for path in (settings.corpus, settings.dev) if path)
        reads = (
            *SYSTEM_FILES,
            *imports.files,
            *(project.folder / Path(path).expanduser() for path in settings.candidate_reads),
            project.tree,
            WORKER,
        )
        # The target of a report card may be an installed package.
        checkout = () if imports.python.owns(project.checkout) else (project.checkout,)
        hidden = (*known_gates(), *checkout, Path.home(), project.tree / ".git")
        if testing:
            return Access((*reads, *cases), (private,), hidden)
        return Access(reads, (private,), (*hidden, *cases))


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content
