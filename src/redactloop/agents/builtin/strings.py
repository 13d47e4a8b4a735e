"""Small string helpers that several learners share."""

from collections.abc import Iterable


def common_start(strings: Iterable[str]) -> str:
    first, *others = sorted(strings)
    last = others[-1] if others else first
    differing = (i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    return first[: next(differing, len(first))]
