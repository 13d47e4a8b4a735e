"""Copies the bundled redactor into a project. A digest in the copy tells whether it was edited."""

import hashlib
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Literal

from redactloop.errors import InputError
from redactloop.saving import replace_file, sole_writer

_HEADER = """\
# From redactloop {version}. `redactloop vendor PATH` updates this file unless it has been edited.
# sha256: {digest}
# fmt: off
# ruff: noqa
"""
_STAMPED = re.compile(
    re.escape(_HEADER).replace(r"\{version\}", r"\S+").replace(r"\{digest\}", r"(?P<digest>\w+)")
)
# The file as it was released before there was a header, for people to copy by hand.
_FIRST_RELEASE = "cb1d0f713744e17aca0df0a6efe591d7c73749743547287a190d96cab6a4c4b0"


def vendor(path: Path) -> tuple[Path, Literal["wrote", "updated", "current"]]:
    """Gives the file, and what became of it."""
    path = path.expanduser()
    file = path / "redact.py" if path.is_dir() or not (path.suffix or path.exists()) else path
    if file.suffix != ".py":
        raise InputError(f"{file} is neither a .py file nor a folder")
    source = files("redactloop").joinpath("redact.py").read_text(encoding="utf-8")
    copy = _HEADER.format(version=version("redactloop"), digest=_digest(source)) + source
    try:
        with sole_writer(file):
            old = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
            if old == copy:
                return file, "current"
            if old and old != source:
                _require_unedited(file, old)
            replace_file(file, copy.encode())
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
    return file, "updated" if old else "wrote"


def _require_unedited(file: Path, text: str) -> None:
    header = _STAMPED.match(text)
    digest, body = (header["digest"], text[header.end() :]) if header else (_FIRST_RELEASE, text)
    if _digest(body) == digest:
        return
    is_copy = _STAMPED.search(text)
    cause = "has been edited" if is_copy else "is not an unedited copy of the bundled redactor"
    raise InputError(f"{file} {cause}, so it stays as it is; vendor to another path and compare")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
