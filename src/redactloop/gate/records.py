"""What the user's data folder knows of gates: whose they are, and how often consulted."""

import hashlib
import os
from pathlib import Path

from redactloop.config import Project
from redactloop.repo.git import Repo
from redactloop.sandbox.hidden import WAY_OUT, data_folder, remember_gate, with_folder
from redactloop.saving import replace_file, writing
from redactloop.text import slug


def default_gate(project: Project) -> Path:
    """All worktrees of a repo share it; each project of a monorepo has its own."""
    repo = Repo.around(project.checkout)
    home = repo.git_folder if repo else project.checkout
    name = slug((home.parent if home.name == ".git" else home).name)[:40]
    return data_folder() / "gates" / f"{name}-{_key(home / project.name(project.folder))}.json"


def gate_of(project: Project) -> Path | None:
    """The one that `gate new` last made for the project, wherever it was put."""
    try:
        return Path(os.fsdecode(default_gate(project).with_suffix(".path").read_bytes()))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def require_recordable(project: Project) -> None:
    """To be called before anything is written: a gate on no record would be open to agents."""
    with_folder(default_gate(project))


def adopt_gate(project: Project, path: Path) -> None:
    """Makes a fresh gate the project's own."""
    remember_gate(path)
    _looks(path).unlink(missing_ok=True)
    retired_from(path).unlink(missing_ok=True)
    replace_file(
        with_folder(default_gate(project).with_suffix(".path")), os.fsencode(path.resolve())
    )


def note_look(path: Path) -> int:
    """How often the gate has been consulted, this time included. A look is one byte."""
    with writing(_looks(path), WAY_OUT), with_folder(_looks(path)).open("ab") as looks:
        looks.write(b"|")
        return looks.tell()


def retired_from(path: Path) -> Path:
    """The case file of what `gate reveal` has taken out of the gate."""
    return data_folder() / "retired" / f"{_key(path.resolve())}.json"


def _looks(path: Path) -> Path:
    return data_folder() / "looks" / _key(path.resolve())


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
