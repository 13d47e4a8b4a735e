"""Redacts a message within its template and arguments, since formatters also read those apart."""

import copy
import logging
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from redactloop.logs.values import SCALARS, are_scalars, changed, cleaned
from redactloop.redact import Finding, Redactor

_FIELD = re.compile(r"%%|%(?:\((?P<name>[^()]*)\))?(?P<form>[-#0 +\d.]*[hlL]?[A-Za-z])")
_GUNICORN_HEADER = re.compile(r"\{(.+)\}[ioe]")


class _Part(NamedTuple):
    """A field of a template, or the text between two."""

    source: str
    key: str | int | None = None  # of a field's argument
    form: str = ""

    def as_text(self) -> str:
        """The field for an argument that has become text, which no longer fits `%d`."""
        return f"%({self.key})s" if isinstance(self.key, str) else "%s"


def redact_message(record: logging.LogRecord, redactor: Redactor) -> None:
    if not isinstance(record.msg, str):
        record.msg = cleaned(record.msg, redactor)
        if isinstance(record.msg, dict) and not record.args:  # a formatter expects its fields
            return
    if isinstance(record.args, tuple):
        if not are_scalars(record.args):
            record.args = tuple(
                [
                    item if isinstance(item, SCALARS) else cleaned(item, redactor)
                    for item in record.args
                ]
            )
    elif isinstance(record.args, Mapping):
        _redact_mapping(record, record.args, redactor)
    message = record.getMessage()
    if findings := redactor.find_secrets(message):
        try:
            is_done = record.args and _mask_in_parts(record, message, findings)
        except (LookupError, TypeError, ValueError):  # such as `%*d`, or a template in braces
            is_done = False
        if not is_done:
            record.msg, record.args = _masked_whole(record, message, findings), ()


def _redact_mapping(
    record: logging.LogRecord, given: Mapping[str, Any], redactor: Redactor
) -> None:
    """Also the entries that the message leaves out, which an error reporter would send."""
    if not isinstance(record.msg, str) or "%(" not in record.msg:
        redacted = cleaned(given, redactor)
        record.args = redacted if isinstance(redacted, Mapping) else (redacted,)
        return
    keys = {_name_in(key): key for key in given}
    found = changed({name: given[key] for name, key in keys.items()}, redactor)
    if replaced := {keys[name]: value for name, value in found.items()}:
        _replace_arguments(record, replaced)
        record.msg = "".join(
            part.as_text() if part.key in replaced and part.form[-1] not in "sra" else part.source
            for part in _parts(record.msg)
        )


@lru_cache(maxsize=1024)
def _name_in(key: Any) -> Any:
    """gunicorn calls a header `{authorization}i`. The rest keeps the names distinct."""
    header = _GUNICORN_HEADER.fullmatch(key) if isinstance(key, str) else None
    return f"{key[-1]}:{header[1]}" if header else key


def _replace_arguments(record: logging.LogRecord, replaced: dict[Any, Any]) -> None:
    given: Any = record.args
    if isinstance(given, tuple):
        record.args = tuple([replaced.get(index, old) for index, old in enumerate(given)])
    elif 0 in replaced:  # a mapping that is the only argument
        record.args = (replaced[0],)
    else:
        # A copy of the same class, which may supply missing keys, as gunicorn's does.
        record.args = arguments = copy.copy(given) if isinstance(given, dict) else dict(given)
        arguments.update(replaced)


@lru_cache(maxsize=256)
def _parts(template: str) -> list[_Part]:
    parts: list[_Part] = []
    position = 0
    for field in _FIELD.finditer(template):
        if field["form"]:
            key = len(parts) // 2 if field["name"] is None else field["name"]
            between = _Part(template[position : field.start()])
            parts += (between, _Part(field[0], key, "%" + field["form"]))
            position = field.end()
    return [*parts, _Part(template[position:])]


def _mask_in_parts(record: logging.LogRecord, message: str, findings: list[Finding]) -> bool:
    """Puts each mask into the part that held the secret. Says whether the parts were understood."""
    parts, given = _parts(str(record.msg)), record.args
    arguments: Any = given if isinstance(given, tuple) or "%(" in str(record.msg) else (given,)
    texts = [
        source.replace("%%", "%") if key is None else form % (arguments[key],)
        for source, key, form in parts
    ]
    if "".join(texts) != message:
        return False
    template: list[str] = []
    replaced: dict[str | int, str] = {}
    for part, old, new in zip(parts, texts, _masked_texts(texts, findings), strict=True):
        if new == old:
            template.append(part.source)
        elif part.key is None:
            template.append(new.replace("%", "%%"))
        elif not new and part.source == "%d":
            # An open quote in a URL has run over it, and uvicorn still needs its status code.
            template.append("%.0s")
        else:
            template.append(part.as_text())
            if replaced.setdefault(part.key, new) != new:  # one name in two fields
                return False
    record.msg = "".join(template)
    _replace_arguments(record, replaced)
    return True


def _masked_texts(texts: list[str], findings: list[Finding]) -> Iterator[str]:
    """The texts are the template's own and the arguments' in turn.

    An argument shows where a value ends, even one with spaces or commas. So a secret that starts
    with an argument takes all of it.
    """
    waiting, first, hidden_to = findings[::-1], 0, 0
    for index, text in enumerate(texts):
        last, shown = first + len(text), ""
        while waiting and waiting[-1].start < last:
            start, end, _, mask = waiting.pop()
            if start >= hidden_to:
                shown += text[max(hidden_to - first, 0) : start - first] + mask
            if index % 2 and start == first:
                end = max(end, last)
            hidden_to = max(hidden_to, end)
        yield shown + text[max(hidden_to - first, 0) :]
        first = last


def _masked_whole(record: logging.LogRecord, message: str, findings: list[Finding]) -> str:
    given = record.args.values() if isinstance(record.args, dict) else record.args or ()
    arguments = [argument for argument in given if isinstance(argument, str)]
    for index, found in enumerate(findings if arguments else ()):
        lengths = [len(text) for text in arguments if message.startswith(text, found.start)]
        findings[index] = found._replace(end=max(found.end, found.start + max(lengths, default=0)))
    return next(_masked_texts([message], findings))
