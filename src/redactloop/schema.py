"""What the files that people write have in common: lenient lists and plain error messages."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ValidationError

from redactloop.errors import InputError


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else [] if value is None else value


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]

MAX_TOML_BYTES = 4 * 2**20

_WORDING = {
    "missing": "is missing",
    "string_type": "must be a string",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "tuple_type": "must be a list of strings",
    "dict_type": "must be an object",
    "list_type": "must be a list",
    "model_type": "must be an object",
    "extra_forbidden": "is not a known key",
}


def read_at_most(path: Path, limit: int, label: str) -> bytes:
    with path.open("rb") as stream:  # a pipe has no size until it is read
        if path.stat().st_size > limit or len(content := stream.read(limit + 1)) > limit:
            raise InputError(f"{label}: larger than the limit of {limit >> 20} MB")
    return content


def read_toml(path: Path, label: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_at_most(path, MAX_TOML_BYTES, label).decode("utf-8-sig"))
    except RecursionError:
        raise InputError(f"{label}: nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{label}: not valid TOML: {error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{label}: byte {error.start}: not UTF-8; save it as UTF-8") from None


def is_url(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:  # its message would quote the URL
        return False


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
