"""Redacts a record of `logging` in place: its message, its exception and its other fields."""

import logging
import sys
import weakref
from typing import Any

from redactloop.logs.exceptions import stand_in
from redactloop.logs.messages import redact_message
from redactloop.logs.values import changed
from redactloop.redact import Redactor

DEFAULT_REDACTOR = Redactor()
_STANDARD_FIELDS = frozenset(vars(logging.LogRecord("", 0, "", 0, "", (), None)))
_FORMATTED_FIELDS = frozenset({"message", "asctime"})
_NO_EXTRA_FIELDS = _STANDARD_FIELDS | _FORMATTED_FIELDS


class RedactingFilter(logging.Filter):
    """Redacts the records of one handler, in place. A part with no secret stays as it is."""

    def __init__(self, redactor: Redactor | None = None) -> None:
        super().__init__()
        self._redactor = redactor or DEFAULT_REDACTOR

    def filter(self, record: logging.LogRecord) -> bool:
        redact_record(record, self._redactor)
        return True


# The latest record, its redactor and its fields, so that its further handlers need not read it
# again. A mark on the record would show in JSON logs. A race of threads only costs a reading.
_latest: tuple[weakref.ref[logging.LogRecord], Redactor, dict[str, Any]] | None = None


def _forget(_: object) -> None:
    global _latest
    _latest = None


def is_latest(record: logging.LogRecord) -> bool:
    return (latest := _latest) is not None and latest[0]() is record


def redact_record(record: logging.LogRecord, redactor: Redactor, anew: bool = False) -> None:
    global _latest
    fields, latest = record.__dict__, _latest
    if latest and latest[0]() is record and latest[1] is redactor and not anew:
        seen = latest[2]
        for name in _FORMATTED_FIELDS:
            if name in fields:
                seen[name] = fields[name]
        if record.exc_text and record.exc_text is not seen.get("exc_text"):  # a formatter's own
            seen["exc_text"] = record.exc_text = redactor.scrub_text(record.exc_text)
        try:
            if seen == fields:
                return
        except Exception:  # a new field that cannot be compared, such as an array
            pass
    # Each part fails by itself, so that the others are still logged.
    if not _NO_EXTRA_FIELDS.issuperset(fields):
        fields.update(redacted_fields({n: fields[n] for n in _extra_names(fields)}, redactor))
    if record.stack_info:
        record.stack_info = redactor.scrub_text(str(record.stack_info))
    if record.exc_info or record.exc_text:
        _redact_exception(record, redactor)
    try:
        redact_message(record, redactor)
        if "message" in fields:
            record.message = record.getMessage()
    except Exception as error:
        # Left alone, `logging` would report such a record with its arguments in clear.
        template = record.msg if isinstance(record.msg, str) else redactor.mask
        place = f"{type(error).__name__} in the call at {record.filename}:{record.lineno}"
        record.msg, record.args = f"{redactor.scrub_text(template)} ({place})", ()
        fields.pop("message", None)
    _latest = weakref.ref(record, _forget), redactor, fields.copy()


def _extra_names(fields: dict[str, Any]) -> list[str]:
    return [name for name in fields if name not in _NO_EXTRA_FIELDS]


def redacted_fields(fields: dict[Any, Any], redactor: Redactor) -> dict[Any, Any]:
    """The fields that hold a secret, redacted. One that cannot be read is masked."""
    try:
        return changed(fields, redactor)
    except Exception:
        if len(fields) == 1:
            return dict.fromkeys(fields, redactor.mask)
        alone = (redacted_fields({name: value}, redactor) for name, value in fields.items())
        return {name: value for field in alone for name, value in field.items()}


def _redact_exception(record: logging.LogRecord, redactor: Redactor) -> None:
    if record.exc_text:
        record.exc_text = redactor.scrub_text(record.exc_text)
    if replaced := redacted_exception(record.exc_info, redactor):
        record.exc_info, record.exc_text = replaced[0], record.exc_text or replaced[1]


def redacted_exception(given: Any, redactor: Redactor) -> tuple[Any, str] | None:
    """A stand-in and its text for `exc_info` in any of its forms, unless it is safe."""
    if isinstance(given, BaseException):
        given = (type(given), given, given.__traceback__)
    elif not isinstance(given, tuple | list):
        given = sys.exc_info() if given else ()
    if len(given) != 3 or not isinstance(given[1], BaseException):
        return None
    try:
        return stand_in(tuple(given), redactor)
    except Exception as error:
        note = f"{type(given[1]).__name__} could not be redacted ({type(error).__name__})"
        return (Exception, Exception(note), None), note
