"""Works out which project a redactor's file belongs to, before any settings say so."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from redactloop.config import Project, Settings, project_in
from redactloop.errors import InputError
from redactloop.judge.evaluator import Evaluator, build_evaluator
from redactloop.languages import language_of
from redactloop.repo.git import Repo
from redactloop.repo.one_file import MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Means:
    """How a person asked for the target to be run."""

    functions: Sequence[str] = ()
    python: str | None = None
    filter: str | None = None
    json_lines: bool = False
    build: str | None = None

    def __post_init__(self) -> None:
        if self.filter is None:
            if self.json_lines or self.build:
                raise InputError("--json-lines and --build go with --filter")
        elif self.functions or self.python:
            raise InputError("a filter is run whole, so it takes no --function or --python")
        elif not self.filter.strip():
            raise InputError("--filter needs a command")

    def applied_to(self, project: Project, start: Path) -> Project:
        if self.python is not None:
            return language_of(project.target).with_python(project, self.python, start)
        if self.filter is None:
            return project
        return project.overridden(filter=self.filter, json_lines=self.json_lines, build=self.build)

    def options(self) -> list[str]:
        """As they are typed, without the functions."""
        given = {"--python": self.python, "--filter": self.filter, "--build": self.build}
        words = [word for name, value in given.items() if value for word in (name, value)]
        return words + ["--json-lines"] * self.json_lines

    def evaluator(self, copy: Project, temporary: Path) -> Evaluator:
        """A compiler has to know every call before it builds a worker."""
        known = copy.overridden(functions=(*copy.settings.functions, *self.functions))
        return build_evaluator(known, temporary).overridden(functions=copy.settings.functions)


def checked_target(file: Path) -> Path:
    target = file.expanduser().resolve()
    if not target.exists():
        raise InputError(f"{file} does not exist")
    if not target.is_file():
        raise InputError(f"{file} is not a file; name the one that holds the redactor")
    if target.stat().st_size > MAX_SOURCE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB")
    return target


def project_around(target: Path, start: Path, repo: Repo | None, means: Means) -> Project:
    """With the settings that name the target, or else with a draft that has no functions yet."""
    folders = [folder for folder in target.parents if not repo or folder.is_relative_to(repo.root)]
    for folder in folders:
        with suppress(InputError):  # settings that do not load are not known to be the target's
            project = project_in(folder, repo.root if repo else folder)
            if project and project.target == target:
                return means.applied_to(project, start)
    folder = language_of(target).project_folder(target, start, repo.root if repo else None)
    if means.filter and target.is_relative_to(start) and (repo is None or start in folders):
        folder = start  # since the commands were written for it
    tree = repo.root if repo else folder
    settings = Settings(target=target.relative_to(folder).as_posix())
    draft = Project(tree, folder / "redactloop.toml", settings, tree).overridden(functions=())
    return means.applied_to(draft, start)


def names_functions(project: Project) -> bool:
    return bool(project.settings.functions) and "functions" in project.settings.model_fields_set
