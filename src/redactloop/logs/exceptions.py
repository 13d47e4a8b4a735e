"""Stand-ins for exceptions that hold a secret.

Formatters and error reporters print an exception anew, each in its own way. So they get a real
exception with real frames, in which only the secrets are missing. The program keeps its own.
"""

import traceback
from contextlib import suppress
from functools import lru_cache
from types import TracebackType
from typing import Any

from redactloop.logs.frames import Frames
from redactloop.logs.values import changed, cleaned, printed_forms
from redactloop.redact import Redactor

ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None]


def stand_in(exc_info: ExcInfo, redactor: Redactor) -> tuple[ExcInfo, str] | None:
    """An exception to log in place of this one, and its traceback as text. None if it is safe."""
    _, error, top = exc_info
    family = _family(error)
    tracebacks = [top, *(member.__traceback__ for member in family[1:])]
    frames = Frames(tracebacks, redactor)
    text = "".join(traceback.format_exception(*exc_info)).removesuffix("\n")
    scrubbed = redactor.scrub_text(text)
    if (
        scrubbed == text
        and not frames.hold_secret()
        and not any(changed({"args": e.args, **vars(e)}, redactor) for e in family)
    ):
        return None
    copies: dict[int, BaseException] = {}
    for member, original in zip(family, tracebacks, strict=True):
        copy = _copy(member, copies, redactor)
        copy.__traceback__ = frames.stand_in(original)
    for member in family:
        copy = copies[id(member)]
        copy.__cause__ = copies.get(id(member.__cause__))
        copy.__context__ = copies.get(id(member.__context__))
        copy.__suppress_context__ = member.__suppress_context__
    copy = copies[id(error)]
    return (type(copy), copy, copy.__traceback__), scrubbed


def _family(error: BaseException) -> list[BaseException]:
    """The exception, then its causes, contexts and members, each once."""
    family, seen = [error], {id(error), id(None)}
    for member in family:
        grouped = member.exceptions if isinstance(member, BaseExceptionGroup) else ()
        for relative in (member.__cause__, member.__context__, *grouped):
            if relative is not None and id(relative) not in seen:
                seen.add(id(relative))
                family.append(relative)
    return family


def _copy(
    error: BaseException, copies: dict[int, BaseException], redactor: Redactor
) -> BaseException:
    """Of the same class if that prints as it should, or else of a class with the same name."""
    if id(error) in copies:
        return copies[id(error)]
    kind: Any = type(error)
    # The class's name can be what marks a secret, as in `InvalidToken: …`.
    label = f"{kind.__name__}: "
    message = redactor.scrub_text(label + printed_forms(error)[0]).removeprefix(label)
    builtin: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    if isinstance(error, BaseExceptionGroup):
        members = [_copy(member, copies, redactor) for member in error.exceptions]
        arguments = plain_arguments = (redactor.scrub_text(error.message), members)
        plain_base: Any = BaseExceptionGroup
    else:
        builtin = builtin if issubclass(builtin, BaseException) else BaseException
        arguments = cleaned(builtin.__reduce__(error)[1], redactor)
        plain_base, plain_arguments = Exception, (message,)  # type: ignore[assignment]
    attributes = vars(error) | changed(vars(error), redactor)
    with suppress(Exception):
        copy: BaseException = builtin.__new__(kind, *arguments)
        builtin.__init__(copy, *arguments)  # its own `__init__` may take other arguments
        vars(copy).update(attributes)
        if str(copy) == message and not redactor.find_secrets(repr(copy)):
            return copies.setdefault(id(error), copy)
    copy = _namesake(kind, plain_base)(*plain_arguments)
    vars(copy).update(attributes)
    return copies.setdefault(id(error), copy)


@lru_cache(maxsize=256)
def _namesake(kind: type, base: type) -> Any:
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__}
    return type(kind.__name__, (base,), names)
