"""Runs candidate code: inputs in, outputs out. It never sees a case id or an expected answer.

It runs in the project's interpreter, so it keeps to the standard library of Python 3.9.
Standard input says where the target is. Then it answers calls, as languages/runner.py describes
them, or else runs the unit tests.
"""

from __future__ import annotations

import importlib
import json
import os
import resource
import signal
import sys
import time

TYPE_CHECKING = False  # spares every child process the import of typing
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Message = dict[str, Any]

_EFFECTS = ("os.", "subprocess.", "socket.", "shutil.", "ctypes.", "tempfile.", "glob.", "sqlite3.")


class TargetError(Exception):
    pass


class OutOfTime(BaseException):
    pass


class MissingFunction(TargetError):
    pass


class Session:
    def __init__(self, order: Message) -> None:
        self.order = order
        self.functions: dict[str, Callable[[Any], Any]] = {}
        self.effects: set[str] = set()
        self.forms: set[tuple[str, int, int]] = set()  # name, the text's place, a tuple's length
        sys.addaudithook(self.note_effect)
        self.module = importlib.import_module(order["module"])
        if os.path.realpath(self.module.__file__ or "") != order["file"]:
            raise TargetError(f"the name {order['module']} imports another module")

    def function(self, source: str) -> Callable[[Any], Any]:
        if source not in self.functions:
            self.functions[source] = self.untupled(source, resolve(self.module, source))
        return self.functions[source]

    def untupled(self, name: str, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Of a tuple, the output is the first item that has the input's type."""

        def redactor(given: Any) -> Any:
            result = function(given)
            if isinstance(result, tuple) and not isinstance(given, tuple):
                for place, item in enumerate(result):
                    if isinstance(item, str if isinstance(given, str) else type(given)):
                        self.forms.add((name, place, len(result)))
                        return item
            self.forms.add((name, 0, 0))
            return result

        return redactor

    def note_effect(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" and not event.startswith(_EFFECTS):
            return
        if not sys._getframe(1).f_code.co_filename.startswith("<frozen "):  # not the import system
            reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            writing = "writing a file" if event == "open" else event
            self.effects.add("reading a file" if reading else writing)

    def answer(self, request: Message) -> Message:
        functions = list(map(self.function, request["functions"]))
        deadline = time.monotonic() + (request["seconds"] or float("inf"))
        results = []
        for number, given in request["calls"]:
            if time.monotonic() > deadline:
                break
            output, *rest = self.call(functions[number], given, request["limit"] or 0)
            results.append((output if request["outputs"] else None, *rest))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return {
            "results": results,
            "effects": sorted(self.effects),
            "forms": [
                (number, f"at [{at}] in a tuple of {length}" if length else "alone")
                for source, at, length in self.forms
                for number, asked in enumerate(request["functions"])
                if asked == source
            ],
            "peak_mb": peak >> (20 if sys.platform == "darwin" else 10),
        }

    def call(self, function: Callable[[Any], Any], given: Any, limit: float) -> tuple[Any, ...]:
        """The output, the CPU time, which stops near `limit`, and what went wrong."""
        start = time.thread_time()
        try:
            signal.setitimer(signal.ITIMER_PROF, limit, 0.01)  # again, if the target swallows it
            try:
                output = function(given)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                seconds = time.thread_time() - start
            if isinstance(given, str) and not isinstance(output, str):
                kind = type(output).__name__
                return None, seconds, f"a result of type {kind}", f"returned {kind} for a string"
            return plain(output), seconds, "", ""
        except OutOfTime:
            return None, max(limit, time.thread_time() - start), "", ""
        except BaseException as error:
            return None, seconds, type(error).__name__, describe(error, self.order["file"])


def run_tests(tests: str) -> Message:
    from io import StringIO

    import pytest

    arguments = [tests, "-q", "--color=no", "--tb=short"]
    # The project's own options may ask for reports and caches where nothing can be written.
    private = os.environ["TMPDIR"]
    arguments += ["-o", f"cache_dir={private}/cache", "-o", f"log_file={private}/log"]
    arguments += [f"--junitxml={private}/junit.xml"]
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = private

    class OneProcess:
        @pytest.hookimpl(hookwrapper=True)  # so that it runs before the plugins' own
        def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Any:
            options = early_config.known_args_namespace
            if hasattr(options, "numprocesses"):
                args.append("-n0")
            if hasattr(options, "no_cov"):
                options.no_cov = True
                args.append("--no-cov")
            yield

    outcomes = Outcomes()
    sys.stderr = complaints = StringIO()  # a broken conftest.py or option is reported only here
    code = pytest.main(arguments, plugins=[outcomes, OneProcess()])
    said = " ".join(complaints.getvalue().split())[-400:]
    return {
        "code": int(code),
        "passed": outcomes.passed,
        "failed": outcomes.failed,
        "said": said,
    }


def resolve(module: Any, source: str) -> Any:
    """A method is bound to an instance that is made with no arguments."""
    *owners, name = source.split(".")
    if not all(part.isidentifier() for part in (*owners, name)):
        try:
            return eval(source, vars(module))
        except NameError as error:
            raise TargetError(f'{error}, in {source} (the "functions" setting)') from None
    owner = module
    for part in owners:
        owner = getattr(owner, part, None)
    if not callable(getattr(owner, name, None)):
        raise MissingFunction(f'the target has no function {source} (the "functions" setting)')
    if isinstance(owner, type):
        found = next((vars(kind)[name] for kind in owner.__mro__ if name in vars(kind)), None)
        if not isinstance(found, (staticmethod, classmethod)):
            try:
                owner = owner()
            except TypeError as error:
                call = f"{'.'.join(owners)}(...).{name}"
                raise TargetError(f"{error}; name the function with them, as {call}") from None
    return getattr(owner, name)


def plain(value: Any) -> Any:
    """A copy made of JSON's types."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="replace")
    if hasattr(value, "items"):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(item) for item in value]
    raise TargetError(f"the output holds a {type(value).__name__}, which JSON cannot hold")


def interrupt(_: int, frame: Any) -> None:
    if frame.f_code.co_filename != __file__:
        raise OutOfTime


class Outcomes:
    """A pytest plugin. The exit code alone would let a target that exits early seem to pass."""

    def __init__(self) -> None:
        self.passed: list[str] = []
        self.failed: dict[str, str] = {}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = [
                line[1:].strip() for line in report.longreprtext.splitlines() if line[:1] == "E"
            ]
            self.failed[report.nodeid] = lines[0] if lines else ""

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.pytest_collectreport(report)
        if report.passed and report.when == "call":
            self.passed.append(report.nodeid)


def describe(error: BaseException, target: str) -> str:
    if isinstance(error, TargetError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the target ran out of memory (MemoryError)"
    place = ""
    frame = error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == target:
            place = f" at line {frame.tb_lineno}"
        frame = frame.tb_next
    return f"{type(error).__name__}{place}: {str(error)[:300]}"


def advice(error: BaseException) -> str:
    """For a target that loads in the checkout, and not here."""
    if isinstance(error, ModuleNotFoundError):
        return f' in {sys.executable} or in git (the "python" setting names another)'
    if isinstance(error, KeyError):
        return ' (it has only the variables of the "environment" setting)'
    if isinstance(error, PermissionError):
        return ' (it writes only to TMPDIR, and reads a copy and "candidate_reads")'
    return ""


def main(channel: int) -> None:
    os.set_inheritable(channel, False)
    order = json.loads(sys.stdin.buffer.read())
    del sys.argv[1:]
    sys.path[:] = order["path"]
    signal.signal(signal.SIGPROF, interrupt)
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:

        def reply(message: Message) -> None:
            replies.write(json.dumps(message).encode() + b"\n")
            replies.flush()

        try:
            if order["tests"]:
                reply(run_tests(order["tests"]))
            else:
                session = Session(order)
                for line in requests:
                    reply(session.answer(json.loads(line)))
        except BaseException as error:
            missing = isinstance(error, MissingFunction)
            reply({"error": describe(error, order["file"]) + advice(error), "missing": missing})
        os._exit(0)  # without waiting for the target's threads or exit handlers


if __name__ == "__main__":
    main(int(sys.argv[1]))
