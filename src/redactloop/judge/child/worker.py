"""Runs candidate code: inputs in, outputs out. It never sees a case id or an expected answer.

It runs in the project's interpreter, so it keeps to the standard library of Python 3.9.
The request is JSON on standard input; the reply is JSON on the descriptor that argv names.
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


class Session:
    def __init__(self, request: Message) -> None:
        self.request = request
        self.position: int | None = None  # of the call in progress
        self.effects: set[str] = set()
        self.forms: set[tuple[str, int, int]] = set()  # name, the text's place, a tuple's length

    def load(self) -> dict[str, Callable[[Any], Any]]:
        module = importlib.import_module(self.request["module"])
        if os.path.realpath(module.__file__ or "") != self.request["file"]:
            raise TargetError(f"the name {self.request['module']} imports another module")
        functions = self.request["functions"].items()
        return {name: self.untupled(name, resolve(module, source)) for name, source in functions}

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

    def call(self) -> Message:
        sys.addaudithook(self.note_effect)
        functions = self.load()
        outputs, second_outputs = [], []
        for self.position, (name, given) in enumerate(self.request["calls"]):  # noqa: B020
            output = functions[name](given)
            if isinstance(given, str) and not isinstance(output, str):
                raise TargetError(f"{name} returned {type(output).__name__} for a string")
            outputs.append(plain(output))
            if self.request["twice"]:
                second_outputs.append(plain(functions[name](output)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return {
            "outputs": outputs,
            "second_outputs": second_outputs,
            "effects": sorted(self.effects),
            "forms": [
                f"{name} returns its output " + (f"at [{at}] in a tuple of {n}" if n else "alone")
                for name, at, n in self.forms
            ],
            "peak_mb": peak >> (20 if sys.platform == "darwin" else 10),
        }

    def probe(self) -> Message:
        """Like `call`, for inputs that the target was never promised to handle."""
        functions = self.load()
        results = [timed(functions[name], given, 2) for name, given in self.request["calls"]]
        return {"results": [(plain(output), raised, took) for output, raised, took in results]}

    def attempt(self) -> Message:
        """Both passes of each call, which may fail by itself, until the time for all is up."""
        functions, limit = self.load(), self.request["limit"]
        for function in functions.values():
            timed(function, "password=x", 30)  # lets lazy set-up happen
        deadline = time.monotonic() + self.request["seconds"]
        results = []
        for name, given in self.request["calls"]:
            if time.monotonic() > deadline:
                break
            first, trouble, took = timed(functions[name], given, limit)
            if isinstance(given, str) and not isinstance(first, (str, type(None))):
                first, trouble = None, f"a result of type {type(first).__name__}"
            output, second = plain(first), None
            if isinstance(given, str) and first == given:
                second = output  # the second pass would be the first again
            elif not trouble and first is not None:
                second, trouble, _ = timed(functions[name], first, limit)
                second = plain(second)
            if not trouble and second is None:
                trouble = "no result"
            results.append((output, None if second == output else second, trouble, took))
        return {"results": results}

    def time(self) -> Message:
        functions = list(self.load().values())
        bounds = self.request["largest"], self.request["patience"]
        shapes = self.request["shapes"]
        return {"growth": [Stopwatch(functions, shape).growth(*bounds) for shape in shapes]}

    def test(self) -> Message:
        from io import StringIO

        import pytest

        arguments = [self.request["tests"], "-q", "--color=no", "--tb=short"]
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
        raise TargetError(f'the target has no function {source} (the "functions" setting)')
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


def timed(function: Callable[[Any], Any], given: Any, limit: float) -> tuple[Any, str, float]:
    """The output, the exception if there was one, and the CPU time, which stops near `limit`."""
    output, raised = None, ""
    start = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, limit, 0.01)  # again, if the target swallows it
        try:
            output = function(given)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except OutOfTime:
        return None, "", max(limit, time.thread_time() - start)
    except Exception as error:
        raised = type(error).__name__
    return output, raised, time.thread_time() - start


def interrupt(_: int, frame: Any) -> None:
    if frame.f_code.co_filename != __file__:
        raise OutOfTime


class Stopwatch:
    """Tells linear from quadratic by how CPU time grows when the input grows fourfold."""

    SIZES = (128, 512, 2048, 8192, 32768, 131072)
    MEASURABLE = 0.008  # seconds; a ratio of shorter times is noise
    LINEAR, QUADRATIC = 6, 9  # ratios; the ideal ones are 4 and 16

    def __init__(self, functions: list[Callable[[Any], Any]], shape: list[str]) -> None:
        self.head, self.unit, self.tail = shape
        # A function that takes only objects gets the text inside one.
        self.functions = [(function, bool(timed(function, "x", 10)[1])) for function in functions]
        self.asked: dict[int, int] = {}
        self.raised = False

    def growth(self, largest: int, patience: float) -> str:
        """One of linear, unclear, quadratic, exponential and raising.

        A bounded repetition looks quadratic until the input outgrows its bound, so a steep rise
        is followed further for as long as one call takes less than `patience`.
        """
        self.seconds(self.head + self.unit + self.tail, 10)  # lets lazy compilation happen
        before = self.least(self.SIZES[0], 0.1)
        if before >= 0.1 and self.least(self.SIZES[0], 0.1) >= 0.1:
            return "exponential"
        verdict = "linear"
        for size in self.SIZES[1:]:
            steep = verdict == "quadratic"
            if before > patience if steep else size > largest or before > 0.25:
                break
            limit = max(18 * before, 2 * self.MEASURABLE)
            now = self.least(size, limit)
            if not steep and now >= max(self.MEASURABLE, self.LINEAR * before):
                # A busy machine only ever adds time, so the least of several tries is the truth.
                before = min(before, self.least(size // 4, 10, tries=3))
                now = min(now, self.least(size, limit, tries=2))
            if now >= self.MEASURABLE:
                ratio = now / max(before, 1e-9)
                verdict = "unclear" if ratio > self.LINEAR else "linear"
                verdict = "quadratic" if ratio > self.QUADRATIC else verdict
                if verdict == "linear" and now >= 2 * self.MEASURABLE:
                    break
            before = now
        return "raising" if self.raised and verdict != "quadratic" else verdict

    def least(self, size: int, limit: float, tries: int = 1) -> float:
        times = []
        for _ in range(tries):
            # A text that differs a little each time cannot be answered from a cache.
            self.asked[size] = self.asked.get(size, -1) + 1
            repeats = max(size // len(self.unit), size // self.SIZES[0]) + self.asked[size]
            times.append(self.seconds(self.head + self.unit * repeats + self.tail, limit))
        return min(times)

    def seconds(self, text: str, limit: float) -> float:
        total = 0.0
        for function, wants_object in self.functions:
            if total < limit:
                given = {"message": text} if wants_object else text
                _, raised, seconds = timed(function, given, limit - total + 1e-6)
                self.raised |= bool(raised)
                total += seconds
        return total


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


def main(reply_descriptor: int) -> None:
    os.set_inheritable(reply_descriptor, False)
    request = json.loads(sys.stdin.buffer.read())
    del sys.argv[1:]
    sys.path[:] = request["path"]
    signal.signal(signal.SIGPROF, interrupt)
    session = Session(request)
    try:
        reply = json.dumps(getattr(session, request["job"])())
    except BaseException as error:
        reply = json.dumps({"error": describe(error, request["file"]), "at": session.position})
    with open(reply_descriptor, "w", encoding="ascii") as stream:
        stream.write(reply)
    os._exit(0)  # without waiting for the target's threads or exit handlers


if __name__ == "__main__":
    main(int(sys.argv[1]))
