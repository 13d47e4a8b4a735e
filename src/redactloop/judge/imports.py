"""Works out how a child process imports the target from a copy of the repo."""

from dataclasses import dataclass, replace
from pathlib import Path

from redactloop.config import Project
from redactloop.judge.interpreter import Interpreter, interpreter_of, own_interpreter
from redactloop.repo.git import Repo


@dataclass(frozen=True)
class Imports:
    module: str
    python: Interpreter
    own: tuple[Path, ...]  # the project's folders, first of all the one that holds the module
    installed: tuple[Path, ...]
    borrows_pytest: bool = False

    @property
    def path(self) -> tuple[Path, ...]:
        """The child's sys.path."""
        return tuple(dict.fromkeys([*self.own, *self.installed]))

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.python.files, *self.path, *self.python.mapped)

    @property
    def variables(self) -> dict[str, str]:
        """The plugins that come with the tool are not the project's."""
        return {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} if self.borrows_pytest else {}

    def with_pytest(self) -> "Imports":
        """Where the project's Python has none, the tool's runs its tests, with its packages."""
        if self.python.has_pytest:
            return self
        tool, bases = own_interpreter(), self.python.prefixes
        packages = [
            entry
            for entry in self.installed
            if _holds_packages(entry) or not any(map(entry.is_relative_to, bases))
        ]
        library = [entry for entry in tool.path if tool.owns(entry) and not _holds_packages(entry)]
        installed = (*library, *packages, *filter(_holds_packages, tool.path))
        return replace(self, python=tool, installed=installed, borrows_pytest=True)


def plan_imports(project: Project) -> Imports:
    """`project` is the copy. Nothing on the resulting path leads back to a checkout's code."""
    python, checkouts = interpreter_of(project), [project.checkout]
    if (project.checkout / ".git").is_file():  # the environment may be another worktree's
        checkouts += Repo(project.checkout).checkouts()

    def in_copy(entry: Path) -> Path | None:
        homes = [] if python.owns(entry) else filter(entry.is_relative_to, checkouts)
        return next((project.tree / entry.relative_to(home) for home in homes), None)

    entries = [*python.path, *(package.parent for package in python.mapped)]
    editable = list(filter(None, map(in_copy, entries)))
    installed = [entry for entry in python.path if not in_copy(entry)]
    python = replace(python, mapped=tuple(path for path in python.mapped if not in_copy(path)))

    root = _import_root(project, editable)
    parts = project.target.relative_to(root).with_suffix("").parts
    module = ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    own = [root, *editable, project.folder / "src", project.folder]
    if root != project.target.parent and not (project.target.parent / "__init__.py").exists():
        installed.append(project.target.parent)  # a folder of scripts that import each other
    return Imports(module, python, tuple(dict.fromkeys(own)), tuple(installed))


def _holds_packages(entry: Path) -> bool:
    return entry.name in ("site-packages", "dist-packages")


def _import_root(project: Project, editable: list[Path]) -> Path:
    top = project.target.parent
    while top != project.tree and (top / "__init__.py").exists():
        top = top.parent
    # Folders without __init__.py between a known root and the target are namespace packages.
    for root in (top, *top.parents):
        if root in (*editable, project.folder / "src", project.folder):
            return root if all(map(str.isidentifier, top.relative_to(root).parts)) else top
    return top
