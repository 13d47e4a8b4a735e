"""The diff of the target, made without git, whose drivers and attributes could hide it."""

import difflib


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    sides = [source.splitlines(keepends=True) for source in (old, new)]
    labels = [f"{side}/{name}".encode(errors="replace") for side in "ab"]
    lines = difflib.diff_bytes(difflib.unified_diff, sides[0], sides[1], labels[0], labels[1])
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)


def changed_lines(old: bytes, new: bytes) -> tuple[int, int]:
    """How many it adds, and how many it removes."""
    marks = [line[:1] for line in unified_diff("", old, new).splitlines()[2:]]
    return marks.count(b"+"), marks.count(b"-")
