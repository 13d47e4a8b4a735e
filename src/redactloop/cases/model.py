"""A case, with its values drawn, and the two ways to read a JSON value as text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

Value: TypeAlias = Any  # anything that JSON can hold
Entry: TypeAlias = dict[str, Value]  # a case as a file has it, with its placeholders


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    id: str
    input: Value  # a string, an object or an array
    must_not_contain: tuple[str, ...] = ()
    must_contain: tuple[str, ...] = ()
    scope: str | None = None
    family: str | None = None
    origin: str | None = None  # such as "report" or "find"; None if it was written into the file


def as_text(value: Value) -> str:
    """The value as a function that takes only text receives it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def own_text(value: Value) -> str:
    """The value's own strings, keys included, one a line and free of JSON's escapes."""
    return value if isinstance(value, str) else "\n".join(_strings(value))


def _strings(value: Value) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            item = list(item.items())
        if isinstance(item, list | tuple):
            pending.extend(reversed(item))
        else:
            yield as_text(item)


def replace_in(value: Value, replacements: dict[str, str]) -> Value:
    """A copy of the value with the replacements made, in order, in every string and key.

    A number is replaced only as a whole.
    """
    if type(value) is int and (new := replacements.get(str(value))):
        return int(new) if re.fullmatch("[1-9][0-9]{0,99}", new) else new
    if isinstance(value, str):
        for old, new in replacements.items():
            value = value.replace(old, new)
        return value
    if isinstance(value, dict):
        return {replace_in(k, replacements): replace_in(v, replacements) for k, v in value.items()}
    if isinstance(value, list):
        return [replace_in(item, replacements) for item in value]
    return value
