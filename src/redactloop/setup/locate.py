"""Works out which project a redactor's file belongs to, before any settings say so."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from redactloop.config import Project, Settings, project_in
from redactloop.errors import InputError
from redactloop.languages import language_of
from redactloop.repo.git import Repo
from redactloop.repo.one_file import MAX_SOURCE_BYTES


def checked_target(file: Path) -> Path:
    target = file.expanduser().resolve()
    if not target.exists():
        raise InputError(f"{file} does not exist")
    language_of(target)
    if not target.is_file():
        raise InputError(f"{file} is not a file; name the one that holds the redactor")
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
    folder = language_of(target).project_folder(target, start, repo.root if repo else None)
    tree = repo.root if repo else folder
    settings = Settings(target=target.relative_to(folder).as_posix())
    return Project(tree, folder / "redactloop.toml", settings, tree).overridden(functions=())


def names_functions(project: Project) -> bool:
    return bool(project.settings.functions) and "functions" in project.settings.model_fields_set


def with_functions(project: Project, named: Sequence[str]) -> Project:
    """A compiler has to know every call before it builds a worker."""
    return project.overridden(functions=tuple(dict.fromkeys([*project.settings.functions, *named])))


def with_python(project: Project, named: str | None, start: Path) -> Project:
    language = language_of(project.target)
    return project if named is None else language.with_python(project, named, start)
