"""Keeps text from cases, candidates and agents inert wherever it is shown."""

import re
from collections.abc import Sequence


def printable(text: str, keep: str = "") -> str:
    """Spell out control and invisible characters, except those in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def one_line(text: str, limit: int = 200) -> str:
    return clip(printable(text[: limit + 1]), limit)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def first_difference(*texts: str) -> int:
    """The length of the start that all of them share."""
    one, other = min(texts, default=""), max(texts, default="")
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def quoted(text: str, limit: int = 120) -> str:
    return repr(clip(text, limit))


def listing(names: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(clip(name, 80) for name in names[:limit]) + more


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())) or "unnamed"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")
