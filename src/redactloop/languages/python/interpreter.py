"""Finds the Python that the project runs on, and asks it where its packages are."""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.repo.git import Repo, child_environment
from redactloop.text import last_line

OVERRIDE = "REDACTLOOP_PYTHON"
OLDEST = (3, 9)
USUAL_NAMES = (".venv", "venv", ".env", "env")

# It imports nothing, so no file of the current folder can run. setuptools keeps some editable
# installs off sys.path, in the MAPPING of a module that it loads at start-up.
_QUESTION = """\
import sys
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
mapped = [path for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
prefixes = [sys.prefix, sys.base_prefix]
print(ascii((sys.executable, sys.version_info[:3], prefixes, sys.path, mapped)))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path  # not resolved, since a venv's is a link that must be run by its own name
    version: tuple[int, ...]
    prefixes: tuple[Path, ...]
    path: tuple[Path, ...]
    mapped: tuple[Path, ...]  # packages that it imports from outside its path

    @property
    def has_pytest(self) -> bool:
        return any((entry / "pytest").is_dir() for entry in self.path)

    @property
    def files(self) -> tuple[Path, ...]:
        parts = ("lib", "lib64", "bin", "pyvenv.cfg")
        return (self.executable.resolve(), *(p / part for p in self.prefixes for part in parts))

    def owns(self, entry: Path) -> bool:
        return any(entry.is_relative_to(p / lib) for p in self.prefixes for lib in ("lib", "lib64"))

    def describe(self) -> str:
        return f"{'.'.join(map(str, self.version))}, {self.executable}"


def own_interpreter() -> Interpreter:
    return _ask(Path(sys.executable))


def interpreter_of(project: Project) -> Interpreter:
    return _ask(executable_of(project))


def executable_of(project: Project) -> Path:
    folder = project.moved_to(project.checkout).folder
    if named := os.environ.get(OVERRIDE):
        return find_executable(named, Path.cwd(), OVERRIDE)
    if named := project.settings.python:
        label = f'{project.name(project.settings_file)}: "python"'
        main = _in_main_worktree(folder, project.checkout)
        shared = main and not (folder / named).exists() and (main / named).exists()
        return find_executable(named, main if main and shared else folder, label)
    for environment in _environments(folder, project.checkout):
        if os.path.lexists(environment / "bin/python") and not _is_committed(environment):
            return environment / "bin/python"
    return Path(sys.executable)


def with_python(project: Project, named: str, start: Path) -> Project:
    """One inside the repo gets a relative path, so that the setting holds in every clone."""
    found = find_executable(named, start, "--python")
    if found.is_relative_to(project.tree):
        return project.overridden(python=os.path.relpath(found, project.folder))
    return project.overridden(python=named if shutil.which(named) == str(found) else str(found))


def find_executable(named: str, folder: Path, label: str) -> Path:
    """`named` is an interpreter, an environment's folder, or a command."""
    path = Path(os.path.normpath(folder / Path(named).expanduser()))
    if found := shutil.which(path / "bin/python" if path.is_dir() else path):
        return Path(found)
    if os.sep not in named and (found := shutil.which(named)):
        return Path(found).absolute()
    raise InputError(f"{label}: {named} is neither a Python nor the folder of an environment")


def _environments(folder: Path, checkout: Path) -> Iterator[Path]:
    """The likeliest first. An active one may be another project's, or the tool's own."""
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(checkout)]
    yield from (place / name for place in places for name in USUAL_NAMES)
    for main in filter(None, (_in_main_worktree(place, checkout) for place in places)):
        yield from (main / name for name in USUAL_NAMES)
    conda = "" if os.environ.get("CONDA_DEFAULT_ENV") == "base" else os.environ.get("CONDA_PREFIX")
    for active in map(Path, filter(None, [os.environ.get("VIRTUAL_ENV"), conda])):
        if active != Path(sys.prefix) or active.parent in places:
            yield active
    others = [config.parent for place in places for config in place.glob("*/pyvenv.cfg")]
    if len(others) == 1:
        yield from others


def _in_main_worktree(folder: Path, checkout: Path) -> Path | None:
    """A linked worktree seldom has an environment of its own."""
    if not (checkout / ".git").is_file():
        return None
    return next(iter(Repo(checkout).checkouts())) / folder.relative_to(checkout)


def _is_committed(environment: Path) -> bool:
    """It is asked unconfined, so one that came with a branch must not be picked up by itself."""
    if Repo(environment.parent).ask("ls-files", "--", f":(literal){environment.name}"):
        return environment != Path(sys.prefix)
    return False


@cache
def _ask(executable: Path) -> Interpreter:
    advice = f'name a Python {OLDEST[0]}.{OLDEST[1]} or later in the "python" setting'
    try:
        done = subprocess.run(
            [executable, "-B", "-c", _QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=child_environment(),
            errors="replace",
            timeout=60,
        )
        found, version, prefixes, path, mapped = ast.literal_eval(last_line(done.stdout))
    except OSError as error:
        raise InputError(f"cannot run {executable}: {error.strerror}; {advice}") from None
    except (subprocess.TimeoutExpired, SyntaxError, ValueError, TypeError):
        raise InputError(f"{executable} does not answer as a Python does; {advice}") from None
    if version < OLDEST:
        raise InputError(f"{executable} is Python {version[0]}.{version[1]}; {advice}")
    return Interpreter(Path(found), version, *map(_resolved, (prefixes, path, mapped)))


def _resolved(names: list[str]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(Path(name).resolve() for name in names if name))
