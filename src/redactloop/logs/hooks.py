"""Puts the redactor in the way of every record of the process and of its workers.

A hook is set once and stays, since another library may have wrapped it since. It does nothing
while no redactor is installed.
"""

import logging
import multiprocessing
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any

from redactloop.logs.imports import when_imported
from redactloop.logs.records import (
    DEFAULT_REDACTOR,
    is_latest,
    redact_record,
    redacted_exception,
    redacted_fields,
)
from redactloop.logs.values import cleaned
from redactloop.redact import Redactor

_installed: Redactor | None = None


def install(redactor: Redactor | None = None) -> None:
    """Redacts what every handler of the process is given, also a handler that is added later.

    A filter on the root logger would not do: the records of other loggers pass it by.
    """
    global _installed
    _set_hooks()
    _installed = redactor or DEFAULT_REDACTOR


def uninstall() -> None:
    global _installed
    _installed = None


@cache
def _set_hooks() -> None:
    _hook_logging()
    when_imported(
        {"structlog": _hook_structlog, "loguru": _hook_loguru, "sentry_sdk": _hook_sentry}
    )
    # Each new process gets a copy of this, which one that is not forked must unpickle.
    multiprocessing.current_process()._config[__name__] = _Inheritance()  # type: ignore[attr-defined]


class _Inheritance:
    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (_installed,)


def _inherit(redactor: Redactor | None) -> _Inheritance:
    if redactor:
        install(redactor)
    return _Inheritance()


def _around(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Has a method's calls go to the hook, which gets the redactor and the method first."""
    method = getattr(owner, name)

    def replace(hook: Callable[..., Any]) -> None:
        @wraps(method)
        def hooked(*arguments: Any, **options: Any) -> Any:
            if redactor := _installed:
                return hook(redactor, method, *arguments, **options)
            return method(*arguments, **options)

        setattr(owner, name, hooked)

    return replace


def _hook_logging() -> None:
    # Every record passes these two for each handler, so they are spared the cost of `_around`.
    filter_record, format_record = logging.Handler.filter, logging.Handler.format

    def filter_and_redact(handler: logging.Handler, record: logging.LogRecord) -> Any:
        verdict = filter_record(handler, record)
        if verdict and (redactor := _installed):
            # Since Python 3.12 the verdict may be a new record. A filter may have changed either.
            passed = verdict if isinstance(verdict, logging.LogRecord) else record
            redact_record(passed, redactor, bool(handler.filters))
        return verdict

    def redact_and_format(handler: logging.Handler, record: logging.LogRecord) -> str:
        if (redactor := _installed) and not is_latest(record):  # a handler that skips `filter`
            redact_record(record, redactor)
        return format_record(handler, record)

    logging.Handler.filter = filter_and_redact  # type: ignore[method-assign,assignment]
    logging.Handler.format = redact_and_format  # type: ignore[method-assign,assignment]

    @_around(logging.Handler, "handleError")
    def report(redactor: Redactor, method: Any, handler: Any, record: Any) -> None:
        """The report of a full disk would print the exception that was being logged."""
        if (failure := sys.exception()) and (
            safe := redacted_exception(failure.__context__, redactor)
        ):
            failure.__context__ = safe[0][1]
        method(handler, record)


def _hook_structlog() -> None:
    import structlog

    @_around(structlog.BoundLoggerBase, "_process_event")
    def process(redactor: Redactor, method: Any, logger: Any, *call: Any, **options: Any) -> Any:
        """Exceptions are replaced before any processor prints them, fields once all are there."""

        def replace_exception(_: Any, __: str, event: Any) -> Any:
            if safe := redacted_exception(event.get("exc_info"), redactor):
                event["exc_info"] = safe[0]
            return event

        def redact(_: Any, __: str, event: Any) -> Any:
            if isinstance(event, dict):
                _redact_event(event, redactor)
            return event

        *leading, renderer = logger._processors or [lambda _, __, event: event]
        processors = [replace_exception, *leading, redact, renderer]
        view = SimpleNamespace(
            _context=logger._context, _logger=logger._logger, _processors=processors
        )
        return method(view, *call, **options)

    @_around(structlog.stdlib.ProcessorFormatter, "format")
    def format_record(redactor: Redactor, method: Any, formatter: Any, record: Any) -> str:
        """Its own processors add fields, such as context variables, after the record is read."""
        return redactor.scrub_text(method(formatter, record))


def _redact_event(event: dict[str, Any], redactor: Redactor) -> None:
    if arguments := event.get("positional_args"):
        record = logging.LogRecord("", 0, "", 0, event.get("event"), arguments, None)
        redact_record(record, redactor)
        event.update(event=record.msg, positional_args=record.args)
    if event.get("exc_info") is True and (safe := redacted_exception(True, redactor)):
        event["exc_info"] = safe[0]
    event.update(redacted_fields({n: v for n, v in event.items() if n != "exc_info"}, redactor))


def _hook_loguru() -> None:
    from loguru._better_exceptions import ExceptionFormatter
    from loguru._handler import Handler

    @_around(Handler, "emit")
    def emit(redactor: Redactor, method: Any, handler: Any, record: Any, *rest: Any) -> None:
        if handler.levelno <= record["level"].no:
            for name in ("message", "template"):
                if name in record:
                    record[name] = redactor.scrub_text(str(record[name]))
            if extra := record["extra"]:
                extra.update(redacted_fields(extra, redactor))
            if safe := redacted_exception(record["exception"], redactor):
                record["exception"] = type(record["exception"])(*safe[0])
        method(handler, record, *rest)

    # loguru also prints the callers above a traceback, and the globals and attributes on a line.
    @_around(ExceptionFormatter, "format_exception")
    def lines(redactor: Redactor, method: Any, *call: Any, **options: Any) -> list[str]:
        return [redactor.scrub_text(line) for line in method(*call, **options)]

    @_around(ExceptionFormatter, "_get_relevant_values")
    def values(
        redactor: Redactor, method: Any, formatter: Any, source: str, frame: Any
    ) -> Iterator[tuple[int, str]]:
        for column, shown in method(formatter, source, frame):
            name = re.split(r"\W", source[column:], maxsplit=1)[0]
            line = redactor.scrub_text(f"{name}={shown}")
            yield column, line.removeprefix(f"{name}=")


def _hook_sentry() -> None:
    from sentry_sdk.scope import add_global_event_processor

    def redact_stack(event: Any, hint: Any) -> Any:
        """For `stack_info`, Sentry reads the live stack, whose variables hold the arguments."""
        if (redactor := _installed) and "log_record" in hint and "threads" in event:
            for thread in event["threads"]["values"]:
                for frame in thread.get("stacktrace", {}).get("frames", ()):
                    frame.pop("vars", None)
            event["threads"] = cleaned(event["threads"], redactor)
        return event

    add_global_event_processor(redact_stack)
