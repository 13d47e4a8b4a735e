"""Small string helpers that several learners share."""

import re
from collections.abc import Iterable


def common_start(strings: Iterable[str]) -> str:
    first, *others = sorted(strings)
    last = others[-1] if others else first
    differing = (i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    return first[: next(differing, len(first))]


def words_of(name: str) -> tuple[str, ...]:
    """`("db", "api", "key")` for `db_APIKey`, in any script."""
    words = []
    for run in re.findall(r"[^\W\d_]+", name):
        cases = "".join("A" if letter.isupper() else "a" for letter in run)
        words += [run[slice(*word.span())].lower() for word in re.finditer("A+(?!a)|A?a+", cases)]
    return tuple(words)
