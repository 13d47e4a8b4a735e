"""What the user's data folder knows of gates: where they are, whose, and how often consulted."""

import hashlib
import json
import os
from pathlib import Path

from platformdirs import user_data_path

from redactloop.config import Project
from redactloop.repo.git import Repo
from redactloop.saving import replace_file
from redactloop.text import slug


def _data_folder() -> Path:
    return user_data_path("redactloop")


def _made(path: Path) -> Path:
    _data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    return path


def _registry() -> Path:
    return _data_folder() / "known-gates.jsonl"


def known_gates() -> list[Path]:
    """The tool's data folder, and every gate that this user has ever named."""
    try:
        lines = _registry().read_text().split("\n")
    except (FileNotFoundError, PermissionError):  # the latter inside an agent's confinement
        lines = []
    # A line that a full disk cut short names nothing.
    return [_data_folder(), *(Path(json.loads(line)) for line in lines if line.endswith('"'))]


def is_known_gate(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, known_gates()))


def remember_gate(path: Path) -> None:
    if path.resolve() not in known_gates():
        with _made(_registry()).open("a") as registry:
            registry.write("\n" + json.dumps(str(path.resolve())))


def default_gate(project: Project) -> Path:
    """All worktrees of a repo share it; each project of a monorepo has its own."""
    repo = Repo.around(project.checkout)
    home = repo.git_folder if repo else project.checkout
    name = slug((home.parent if home.name == ".git" else home).name)[:40]
    return _data_folder() / "gates" / f"{name}-{_key(home / project.name(project.folder))}.json"


def gate_of(project: Project) -> Path | None:
    """The one that `gate new` last made for the project, wherever it was put."""
    try:
        return Path(os.fsdecode(default_gate(project).with_suffix(".path").read_bytes()))
    except FileNotFoundError:
        return None


def adopt_gate(project: Project, path: Path) -> None:
    """Makes a fresh gate the project's own."""
    remember_gate(path)
    _looks(path).unlink(missing_ok=True)
    retired_from(path).unlink(missing_ok=True)
    replace_file(_made(default_gate(project).with_suffix(".path")), os.fsencode(path.resolve()))


def note_look(path: Path) -> int:
    """How often the gate has been consulted, this time included. A look is one byte."""
    with _made(_looks(path)).open("ab") as looks:
        looks.write(b"|")
        return looks.tell()


def retired_from(path: Path) -> Path:
    """The case file of what `gate reveal` has taken out of the gate."""
    return _data_folder() / "retired" / f"{_key(path.resolve())}.json"


def _looks(path: Path) -> Path:
    return _data_folder() / "looks" / _key(path.resolve())


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
