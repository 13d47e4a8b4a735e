"""Carries a change to the target over to a newer version of it."""

import re
import tempfile
from pathlib import Path

from redactloop.errors import GitError
from redactloop.repo.git import Repo

_MARKER = 41  # characters, which no source has by chance
_BOTH_ADD = re.compile(
    rb"^<{%d}[^\n]*\n((?:(?!\|{%d})[^\n]*\n)*)\|{%d}[^\n]*\n={%d}\r?\n(.*?)^>{%d}[^\n]*\n"
    % ((_MARKER,) * 5),
    re.DOTALL | re.MULTILINE,
)


def merged(parent: bytes, changed: bytes, current: bytes) -> bytes | None:
    """None on a conflict. Lines that both add in one place are none: the newer go last."""
    if parent == current:
        return changed
    with tempfile.TemporaryDirectory(prefix="redactloop-merge-") as name:
        folder = Path(name)
        sides = {"current": current, "parent": parent, "changed": changed}
        for side, source in sides.items():
            (folder / side).write_bytes(source)
        try:
            Repo(folder).git("merge-file", "--diff3", f"--marker-size={_MARKER}", *sides)
        except GitError:  # its status is the number of conflicts
            result, resolved = _BOTH_ADD.subn(rb"\1\2", (folder / "current").read_bytes())
            return result if resolved and b"<" * _MARKER not in result else None
        return (folder / "current").read_bytes()
