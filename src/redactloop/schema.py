"""What the files that people write have in common: lenient lists and plain error messages."""

import difflib
from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator, ValidationError


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else [] if value is None else value


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]

_WORDING = {
    "missing": "is missing",
    "string_type": "must be a string",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "tuple_type": "must be a list of strings",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "extra_forbidden": "is not a known key",
}


def near_miss(key: str, known: Iterable[str]) -> str | None:
    """The known key that `key` most likely misspells."""
    matches = difflib.get_close_matches(key.strip().lower(), list(known), n=1, cutoff=0.8)
    return matches[0] if matches else None


def first_problem(error: ValidationError, depth: int = 2) -> str:
    """Names the key and what is wrong with it, and never quotes the value."""
    problem = error.errors()[0]
    key, *inner = problem["loc"][:depth]
    place = f'"{key}"' + "".join(
        f" entry {part + 1}" if isinstance(part, int) else f' entry "{part}"' for part in inner
    )
    message = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return f"{place} {_WORDING.get(problem['type'], message)}"
