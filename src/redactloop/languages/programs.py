"""Asks an installed toolchain about itself. No code of the project runs."""

import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.repo.git import child_environment
from redactloop.text import last_line


def ask_program(words: Sequence[str], copy: Project, advice: str) -> str:
    """In the checkout, since a version manager picks the version by the folder."""
    folder = copy.moved_to(copy.checkout).folder
    return _ask(tuple(words), folder if folder.is_dir() else copy.folder, advice)


@cache
def _ask(words: tuple[str, ...], folder: Path, advice: str) -> str:
    try:
        done = subprocess.run(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=child_environment(),
            errors="replace",
            timeout=300,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise InputError(f"cannot run {words[0]}; {advice}") from None
    if done.returncode:
        raise InputError(f"{words[0]} fails ({last_line(done.stderr)}); {advice}")
    return done.stdout
