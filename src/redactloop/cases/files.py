"""Reads case files, and says where and why one is wrong."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from redactloop.cases.draw import draw, parts_of
from redactloop.cases.model import Case, Entry, Value, own_text, replace_in
from redactloop.errors import InputError
from redactloop.schema import Strings, first_problem, near_miss, read_at_most
from redactloop.text import quoted

MAX_FILE_BYTES = 256 * 2**20
MAX_CASES = 500_000
MAX_DEPTH = 100
MAX_INPUT = 1_000_000  # characters, with its values drawn
MAX_DRAWN = 50_000_000  # characters in one file

_TOP_KEYS = ("cases", "slow_inputs")
_PLACEHOLDER = re.compile(r"<<(\w+)>>")


class _WrittenCase(BaseModel):
    id: str = Field(min_length=1)
    input: Any
    must_not_contain: Strings = ()
    must_contain: Strings = ()
    values: dict[str, str] | None = None
    scope: str | None = None
    family: str | None = None
    origin: Any = None  # older files use this key freely


class _CaseError(Exception):
    """`cause` holds nothing of the file, so it is safe to show for a gate; `detail` may."""

    def __init__(self, cause: str, detail: str = "") -> None:
        self.cause = cause
        self.detail = detail


class _RepeatedKeys(dict[str, Value]):
    """An object that names a key twice, where JSON would silently drop the first value."""


def load_cases(path: Path, label: str | None = None, *, hidden: bool = False) -> list[Case]:
    """The file's cases, with values drawn. With `hidden`, errors give positions only."""
    label = label or str(path)
    return cases_in(read_document(path, label)["cases"], label, hidden=hidden)


def cases_in(entries: Iterable[Entry], label: str, *, hidden: bool = False) -> list[Case]:
    cases: list[Case] = []
    positions: dict[str, int] = {}
    for position, entry in enumerate(entries, start=1):
        try:
            case = _read_case(entry, hidden)
            if positions.setdefault(case.id, position) != position:
                raise _CaseError(f"duplicate id, also used by case {positions[case.id]}")
        except _CaseError as error:
            place, detail = f"case {position}", ""
            if not hidden:
                detail = error.detail and f": {error.detail}"
                if isinstance(entry, dict) and isinstance(entry.get("id"), str):
                    place += f" ({quoted(entry['id'])})"
            raise InputError(f"{label}: {place}: {error.cause}{detail}") from None
        cases.append(case)
    return cases


def read_document(path: Path, label: str) -> dict[str, Value]:
    """The whole file, with a list under "cases" that is not checked yet."""
    try:
        document = json.loads(read_at_most(path, MAX_FILE_BYTES, label), object_pairs_hook=_object)
    except OSError as error:
        raise InputError(f"{label}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{label}: {_json_problem(error)}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{label}: byte {error.start}: not UTF-8; save it as UTF-8") from None
    except (RecursionError, ValueError):
        raise InputError(f"{label}: nested too deeply, or holds an overlong number") from None
    if isinstance(document, _RepeatedKeys):
        raise InputError(f"{label}: a top-level key stands twice")
    entries = document.get("cases") if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise InputError(f'{label}: expected a list of cases under the key "cases"')
    if len(entries) > MAX_CASES:
        raise InputError(f"{label}: {len(entries):,} cases, over the limit of {MAX_CASES:,}")
    if sum(_drawn_lengths(entries)) > MAX_DRAWN:
        raise InputError(
            f'{label}: its "values" can draw over the limit of {MAX_DRAWN:,} characters'
        )
    if not isinstance(document, dict):
        return {"cases": entries}
    for key in document.keys() - set(_TOP_KEYS):
        if meant := near_miss(key, set(_TOP_KEYS) - document.keys()):
            raise InputError(f'{label}: a top-level key looks like a misspelling of "{meant}"')
    return document


def _json_problem(error: json.JSONDecodeError) -> str:
    """Deleting a file's last case leaves a comma, which json reports at the bracket after it."""
    text = error.doc
    if not text.strip():
        return "the file is empty; one with no cases holds []"
    before = text[: error.pos].rstrip()
    if before.endswith(",") and text[error.pos : error.pos + 1] in ("]", "}"):
        error = json.JSONDecodeError("a comma after the last item", text, len(before) - 1)
    return f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"


def _drawn_lengths(entries: list[Value]) -> Iterator[int]:
    """At most, and without drawing. What is malformed gets its own message later."""
    for entry in entries:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            yield sum(part.most for text in entry["values"].values() for part in parts_of(text))


def _object(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    merged = dict(pairs)
    return merged if len(merged) == len(pairs) else _RepeatedKeys(merged)


@lru_cache(maxsize=1024)
def _misspelled(key: str) -> str | None:
    known = _WrittenCase.model_fields
    return None if key in known else near_miss(key, known)


def _read_case(entry: Value, hidden: bool) -> Case:
    if not isinstance(entry, dict):
        raise _CaseError("a case must be an object")
    if isinstance(entry, _RepeatedKeys):
        raise _CaseError("a key stands twice")
    for key in entry:
        if meant := _misspelled(key):
            raise _CaseError(f'a key looks like a misspelling of "{meant}"', quoted(key))
    try:
        written = _WrittenCase.model_validate(entry)
    except ValidationError as error:
        raise _CaseError(first_problem(error, depth=1 if hidden else 2)) from None
    if not isinstance(written.input, str | dict | list):
        raise _CaseError('"input" must be a string, an object or an array')
    if _too_deep(written.input):
        raise _CaseError(f'"input" is nested more than {MAX_DEPTH} levels deep')

    drawn = _drawn_values(written)
    texts = (own_text(written.input), *written.must_not_contain, *written.must_contain)
    if any(_drawn_length(text, drawn) > MAX_INPUT for text in texts):
        raise _CaseError(f"its text is longer than the limit of {MAX_INPUT:,} characters")
    case = Case(
        id=written.id,
        input=replace_in(written.input, drawn),
        must_not_contain=tuple(replace_in(text, drawn) for text in written.must_not_contain),
        must_contain=tuple(replace_in(text, drawn) for text in written.must_contain),
        scope=written.scope,
        family=written.family,
        origin=written.origin if isinstance(written.origin, str) else None,
    )
    _check_expectations(case)
    return case


def _too_deep(value: Value) -> bool:
    level: Iterable[Value] = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return False
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    return True


def _drawn_length(text: str, drawn: dict[str, str]) -> int:
    return len(text) + sum(text.count(name) * (len(v) - len(name)) for name, v in drawn.items())


def _drawn_values(written: _WrittenCase) -> dict[str, str]:
    patterns = written.values or {}
    for name in _PLACEHOLDER.findall("\n".join(written.must_not_contain)):
        if name not in patterns:
            raise _CaseError('a placeholder has no pattern under "values"', f"<<{name}>>")
    drawn = {}
    for name, pattern in patterns.items():
        try:
            drawn[f"<<{name}>>"] = draw(written.id, name, pattern)
        except ValueError as error:
            raise _CaseError(f'"values": {error}', f"{name} = {quoted(pattern)}") from None
    return drawn


def _check_expectations(case: Case) -> None:
    if not case.must_not_contain and not case.must_contain:
        raise _CaseError('no expectation: "must_not_contain" and "must_contain" are both empty')
    if "" in case.must_contain:
        raise _CaseError('"must_contain" holds an empty string')
    text = own_text(case.input)
    for secret in case.must_not_contain:
        if not secret.strip():
            raise _CaseError('"must_not_contain" holds an empty string')
        if secret not in text:
            raise _CaseError('a "must_not_contain" string is not in the input', quoted(secret))
