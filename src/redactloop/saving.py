"""Writes files so that a crash, a full disk or a second writer loses nothing."""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redactloop.errors import InputError

_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


@contextmanager
def writing(path: Path, way_out: str = "make it writable, or use another place") -> Iterator[None]:
    """Turns a place that cannot be written into an error that says what to do."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NOT_WRITABLE:
            raise
        is_blocked = error.errno in (errno.ENOTDIR, errno.EEXIST)
        cause = "a file stands where a folder must be" if is_blocked else error.strerror
        raise InputError(f"cannot write {path} ({cause}); {way_out}") from None


def require_new_or_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder")


def replace_file(path: Path, content: bytes, mode: int | None = None) -> None:
    """Leaves the old content or the new. Without `mode`, a file keeps the one that it has."""
    path = path.resolve()  # a link stays a link
    with writing(path):
        _replace(path, content, mode)


def _replace(path: Path, content: bytes, mode: int | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    unfinished = path.with_name(f".{path.name}.new")
    try:
        with unfinished.open("wb") as stream:
            if mode is not None:
                os.fchmod(stream.fileno(), mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Locks the file's folder, since the file itself is replaced and a lock file would litter."""
    folder = path.resolve().parent
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
