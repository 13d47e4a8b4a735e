"""Stand-ins for a traceback's frames, from which reporters read source lines and variables."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

from redactloop.logs.values import changed
from redactloop.redact import Redactor

# These print variables or the lines around a call. Without one of them, no variable is read,
# since a `repr` can be slow or run a query.
_INSPECTORS = ("sentry_sdk", "structlog", "loguru", "rich.traceback")
_LINES_AROUND = 10
_MAX_SIZE = 2000  # items of one variable, or its characters in hundreds
_SHORTEST_TRACED = 6


class Frames:
    """The frames of some tracebacks, with the variables of each redacted."""

    def __init__(self, tracebacks: list[TracebackType | None], redactor: Redactor) -> None:
        self._redactor = redactor
        self._places = [place for top in tracebacks for place in traceback.walk_tb(top)]
        self._are_inspected = any(name in sys.modules for name in _INSPECTORS)
        frames = dict.fromkeys(frame for frame, _ in self._places if self._are_inspected)
        self._variables = {frame: _variables(frame) for frame in frames}
        self._changes = {frame: self._changed(given) for frame, given in self._variables.items()}
        # A value that one frame calls a password is the same secret in the next frame's `*args`.
        secrets = {
            secret
            for frame, changes in self._changes.items()
            for name, new in changes.items()
            for secret in _hidden_texts(self._variables[frame][name], new)
        }
        for frame, changes in self._changes.items() if secrets else ():
            for name, value in (self._variables[frame] | changes).items():
                changes[name] = _without(secrets, value, redactor.mask)

    def _changed(self, variables: dict[str, Any]) -> dict[str, Any]:
        large = {
            name: f"<{type(value).__name__} too large to redact>"
            for name, value in variables.items()
            if _is_large(value)
        }
        read = {
            name: value
            for name, value in variables.items()
            if name not in large and not isinstance(value, type | ModuleType | FunctionType)
        }
        return large | changed(read, self._redactor)

    def hold_secret(self) -> bool:
        return self._are_inspected and (
            any(self._changes.values())
            or any(self._filename(f, line) != f.f_code.co_filename for f, line in self._places)
        )

    def stand_in(self, top: TracebackType | None) -> TracebackType | None:
        below = None
        for frame, line in reversed(list(traceback.walk_tb(top))):
            line, original = max(line or 1, 1), frame.f_code
            code = _suspended.__code__.replace(
                co_filename=self._filename(frame, line),
                co_name=original.co_name,
                co_qualname=original.co_qualname,
                co_firstlineno=line,
            )
            module = {"__name__": frame.f_globals.get("__name__")}
            copy = FunctionType(code, module)().gi_frame
            copy.f_locals.update(self._variables.get(frame, {}) | self._changes.get(frame, {}))
            below = TracebackType(below, copy, -1, line)
        return below

    def _filename(self, frame: FrameType, line: int | None) -> str:
        """The frame's own, or the name of a redacted copy if a secret stands near that line."""
        filename, line = frame.f_code.co_filename, line or 1
        lines = linecache.getlines(filename, frame.f_globals)
        redacted = _redacted_lines("".join(lines), self._redactor)
        near = slice(max(line - 1 - _LINES_AROUND, 0), line + _LINES_AROUND)
        if not redacted or redacted[near] == lines[near]:
            return filename
        filename += " (redacted)"
        linecache.cache[filename] = (0, None, redacted, filename)
        return filename


def _suspended() -> Iterator[None]:
    """A generator's frame has no caller, through which the real frames could be reached."""
    yield


@lru_cache(maxsize=256)
def _redacted_lines(source: str, redactor: Redactor) -> list[str] | None:
    findings = redactor.find_secrets(source)
    for start, end, _, mask in reversed(findings):
        source = source[:start] + mask + "\n" * source.count("\n", start, end) + source[end:]
    return [line + "\n" for line in source.removesuffix("\n").split("\n")] if findings else None


def _variables(frame: FrameType) -> dict[str, Any]:
    pairs = list(frame.f_locals.items())
    return {name: value for name, value in pairs if name != "__builtins__"}


def _is_large(value: Any) -> bool:
    waiting, size = [value], 0
    while waiting and size <= _MAX_SIZE:
        item = waiting.pop()
        if isinstance(item, str | bytes | bytearray):
            size += len(item) // 100
        elif isinstance(item, dict | list | tuple | set | frozenset):
            size += len(item)
            if size <= _MAX_SIZE:
                waiting += item.values() if isinstance(item, dict) else item
    return size > _MAX_SIZE


def _hidden_texts(old: Any, new: Any) -> Iterator[str]:
    """The strings of a value that are no longer in its redacted copy."""
    if isinstance(old, str) and len(old) >= _SHORTEST_TRACED and old != new:
        yield old
    elif old is not new and isinstance(old, dict) and isinstance(new, dict):
        yield from _hidden_texts(list(old.values()), list(new.values()))
    elif old is not new and isinstance(old, list | tuple) and isinstance(new, list | tuple):
        for pair in zip(old, new, strict=False):
            yield from _hidden_texts(*pair)


def _without(secrets: set[str], value: Any, mask: str) -> Any:
    if type(value) is dict:
        return {key: _without(secrets, item, mask) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([_without(secrets, item, mask) for item in value])
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, mask) if secret in value else value
    return value
