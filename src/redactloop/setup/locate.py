"""Works out which project a redactor's file belongs to, before any settings say so."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from redactloop.config import Project, Settings, project_in
from redactloop.errors import InputError
from redactloop.judge.interpreter import find_executable
from redactloop.judge.verdict import MAX_SOURCE_BYTES
from redactloop.repo.git import Repo

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "redactloop.toml")


def checked_target(file: Path) -> Path:
    target = file.expanduser().resolve()
    if not target.exists():
        raise InputError(f"{file} does not exist")
    if not target.is_file() or target.suffix != ".py":
        raise InputError(f"{file} is not a .py file; name the one that holds the redactor")
    if target.stat().st_size > MAX_SOURCE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB")
    return target


def project_around(target: Path, start: Path, repo: Repo | None) -> Project:
    """With the settings that name the target, or else with a draft that has no functions yet."""
    folders = [folder for folder in target.parents if not repo or folder.is_relative_to(repo.root)]
    for folder in folders:
        with suppress(InputError):  # settings that do not load are not known to be the target's
            project = project_in(folder, repo.root if repo else folder)
            if project and project.target == target:
                return project
    folder = _project_folder(folders, start, repo) if repo else _loose_folder(target)
    tree = repo.root if repo else folder
    settings = Settings(target=target.relative_to(folder).as_posix())
    return Project(tree, folder / "redactloop.toml", settings, tree).overridden(functions=())


def names_functions(project: Project) -> bool:
    return bool(project.settings.functions) and "functions" in project.settings.model_fields_set


def with_python(project: Project, named: str | None, start: Path) -> Project:
    """One inside the repo gets a relative path, so that the setting holds in every clone."""
    if named is None:
        return project
    found = find_executable(named, start, "--python")
    if found.is_relative_to(project.tree):
        return project.overridden(python=os.path.relpath(found, project.folder))
    return project.overridden(python=named if shutil.which(named) == str(found) else str(found))


def _project_folder(folders: list[Path], start: Path, repo: Repo) -> Path:
    """The nearest that is packaged, or that the person stands in. `folders` go upwards."""
    outside = [folder for folder in folders if not (folder / "__init__.py").exists()]
    for position, folder in enumerate(folders):
        if any((folder / name).is_file() for name in _MARKERS) and folder in outside:
            return folder
        is_source = any(above.name == "src" for above in folders[position : position + 2])
        if folder == start and folder in outside and not is_source:
            return folder
    return repo.root


def _loose_folder(target: Path) -> Path:
    """Outside git: the nearest that is packaged, or else the one that it is imported from."""
    depth = max(map(len, re.findall(rb"(?m)^\s*from (\.+)", target.read_bytes())), default=0)
    outside = [f for f in target.parents[depth:] if not (f / "__init__.py").exists()]
    below_home = (folder for folder in outside if not Path.home().is_relative_to(folder))
    packaged = (f for f in below_home if any((f / name).is_file() for name in _MARKERS))
    return next(packaged, outside[0] if outside else target.parent)
