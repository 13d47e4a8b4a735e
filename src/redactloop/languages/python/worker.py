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
from collections import OrderedDict
from types import MappingProxyType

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
        self.patterns: list[str] = []  # since the last reply
        sys.addaudithook(self.note_effect)
        self.watch_patterns()
        self.module = importlib.import_module(order["module"])
        if os.path.realpath(self.module.__file__ or "") != order["file"]:
            raise TargetError(f"the name {order['module']} imports another module")

    def function(self, source: str) -> Callable[[Any], Any]:
        if source not in self.functions:
            self.functions[source] = resolve(self.module, source)
        return self.functions[source]

    def watch_patterns(self) -> None:
        """A pattern that is put together at run time cannot be read from the source."""
        compiler: Any = sys.modules.get("re._compiler") or sys.modules["sre_compile"]
        compile_pattern = compiler.compile

        def noting(pattern: Any, flags: int = 0) -> Any:
            caller = sys._getframe(3).f_code.co_filename  # past re's own two frames
            if isinstance(pattern, str) and caller.startswith(self.order["tree"]):
                letters = "i" * bool(flags & 2) + "x" * bool(flags & 64)
                self.patterns.append(f"(?{letters}){pattern}" if letters else pattern)
            return compile_pattern(pattern, flags)

        compiler.compile = noting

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
            output, *rest = self.call(functions[number], given, request["limit"], request["typed"])
            results.append((output if request["outputs"] else None, *rest))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        patterns, self.patterns = self.patterns[:5000], []
        return {
            "results": results,
            "effects": sorted(self.effects),
            "patterns": patterns,
            "peak_mb": peak >> (20 if sys.platform == "darwin" else 10),
        }

    def call(
        self, function: Callable[[Any], Any], sent: Any, limit: float | None, typed: bool
    ) -> tuple[Any, ...]:
        """The output, the CPU time, which stops near `limit`, what went wrong, and the form."""
        given, seconds = revived(sent, typed), 0.0
        try:
            if limit:
                signal.setitimer(signal.ITIMER_PROF, limit, 0.01)  # again, if it is swallowed
            start = time.thread_time()
            try:
                result = function(given)
            finally:
                seconds = time.thread_time() - start
                if limit:
                    signal.setitimer(signal.ITIMER_PROF, 0)
            output, form = output_in(result, given)
            if not isinstance(given, str):
                form = "in its argument" if plain(given, typed) != sent else form
            elif not isinstance(output, str):
                kind = type(output).__name__
                return (
                    None,
                    seconds,
                    f"a result of type {kind}",
                    f"returned {kind} for a string",
                    "",
                )
            return plain(output, typed), seconds, "", "", form
        except OutOfTime:
            return None, max(limit or 0, seconds), "", "", ""
        except BaseException as error:
            return None, seconds, type(error).__name__, describe(error, self.order["file"]), ""


def output_in(result: Any, given: Any) -> tuple[Any, str]:
    """Of a tuple, the first item that has the input's type. Of none, the argument itself."""
    if result is None and not isinstance(given, str):
        return given, ""
    if isinstance(result, tuple) and not isinstance(given, tuple):
        for place, item in enumerate(result):
            if isinstance(item, type(given)):
                return item, f"at [{place}] in a tuple of {len(result)}"
    return result, ""


def run_tests(tests: list[str]) -> Message:
    from io import StringIO

    import pytest

    arguments = [*tests, "-q", "--color=no", "--tb=short", "--continue-on-collection-errors"]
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


def plain(value: Any, typed: bool) -> Any:
    """A copy made of JSON's types. If `typed`, it names any other type, as in {"$tuple": []}."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    content: Any
    if isinstance(value, (bytes, bytearray)):
        content = value.decode(errors="replace")
    elif isinstance(value, (list, tuple, set, frozenset)):
        content = [plain(item, typed) for item in value]
    elif hasattr(value, "items") or hasattr(value, "__dataclass_fields__"):
        items = value.items() if hasattr(value, "items") else vars(value).items()
        if not typed or (type(value) is dict and all(isinstance(key, str) for key in value)):
            return {str(plain(key, False)): plain(item, typed) for key, item in items}
        content = [[plain(key, typed), plain(item, typed)] for key, item in items]
    else:  # such as an object that stands for a hidden value
        content = str(value).partition(" at 0x")[0]
    return {f"${type(value).__name__}": content} if typed and type(value) is not list else content


def revived(value: Any, typed: bool) -> Any:
    """The reverse of `plain`, and a copy that the target may change."""
    if isinstance(value, list):
        return [revived(item, typed) for item in value]
    if not isinstance(value, dict):
        return value
    for name, content in value.items() if typed and len(value) == 1 else ():
        if name in TYPES:
            return TYPES[name](revived(content, typed))
    return {key: revived(item, typed) for key, item in value.items()}


def record(fields: list[list[Any]]) -> Any:
    from dataclasses import make_dataclass

    return make_dataclass("Record", [name for name, _ in fields])(**dict(fields))


TYPES: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$dict": dict,
    "$OrderedDict": OrderedDict,
    "$bytes": lambda text: text.encode(errors="replace"),
    "$mappingproxy": lambda items: MappingProxyType(dict(items)),
    "$Record": record,
}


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
