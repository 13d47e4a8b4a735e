"""Redacts the values that a record carries, and keeps every object that holds no secret."""

import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from redactloop.redact import Redactor

_MAX_DEPTH = 32
SCALARS = (str, bytes, int, float, type(None))  # a message shows all that there is to these


class Printed(str):
    """Takes an object's place: its redacted `str`, with its redacted `repr`."""

    representation = ""

    def __repr__(self) -> str:
        return self.representation


def changed(fields: Mapping[Any, Any], redactor: Redactor) -> dict[Any, Any]:
    """The fields that hold a secret, redacted. A field's name counts."""
    shown = {name: _as_shown(value, (), redactor) for name, value in fields.items()}
    if (redacted := redactor.redact(shown)) == shown:
        return {}
    return {
        name: _restored(fields[name], old, new, redactor)
        for (name, old), new in zip(shown.items(), redacted.values(), strict=True)
        if new is not old and new != old
    }


def cleaned(value: Any, redactor: Redactor) -> Any:
    """The value itself if it holds no secret, or else a redacted copy."""
    shown = _as_shown(value, (), redactor)
    return _restored(value, shown, redactor.redact(shown), redactor)


def are_scalars(values: Iterable[Any]) -> bool:
    for value in values:  # noqa: SIM110 - twice as quick as `all`, and every record comes here
        if not isinstance(value, SCALARS):
            return False
    return True


def _as_shown(value: Any, above: tuple[int, ...], redactor: Redactor) -> Any:
    """A value with each object in it as a formatter would print it."""
    if isinstance(value, SCALARS):
        return value
    if id(value) in above:
        return "..."
    above = (*above, id(value))
    if len(above) < _MAX_DEPTH and isinstance(value, dict):
        return {
            key: item if isinstance(item, SCALARS) else _as_shown(item, above, redactor)
            for key, item in list(value.items())
        }
    if len(above) < _MAX_DEPTH and type(value) in (list, tuple):
        if are_scalars(value):
            return value
        return type(value)([_as_shown(item, above, redactor) for item in value])
    texts = dict.fromkeys(printed_forms(value))
    return next(filter(redactor.find_secrets, texts), next(iter(texts), ""))


def _restored(value: Any, shown: Any, redacted: Any, redactor: Redactor) -> Any:
    """The redacted value, with the original objects wherever nothing has changed."""
    if redacted is shown or redacted == shown:
        return value
    if isinstance(shown, dict | list | tuple) and type(redacted) is type(shown):
        parts = [x.values() if isinstance(x, dict) else x for x in (value, shown, redacted)]
        items = [_restored(item, old, new, redactor) for item, old, new in zip(*parts, strict=True)]
        is_dict = isinstance(shown, dict)
        return dict(zip(redacted, items, strict=True)) if is_dict else type(shown)(items)
    if shown is value or redacted != redactor.scrub_text(shown):  # then its name has masked it
        return redacted
    text, representation, *_ = map(redactor.scrub_text, printed_forms(value))
    printed = Printed(text)
    printed.representation = representation
    return printed


# An object may log itself while it is printed, and then has no form.
@reprlib.recursive_repr("")  # type: ignore[arg-type]
def printed_forms(value: Any) -> list[str]:
    """Its `str` and `repr`, and the fields of a dataclass, which JSON formatters print."""
    forms = []
    for show in (str, repr):
        try:
            forms.append(show(value))
        except Exception:  # so no formatter can print it that way either
            forms.append(object.__repr__(value))
    with suppress(Exception):
        if names := getattr(type(value), "__dataclass_fields__", ()):
            forms.append(repr({name: getattr(value, name) for name in names}))
    return forms
