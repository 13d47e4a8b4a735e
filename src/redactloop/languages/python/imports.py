"""Works out how a child process imports the target from a copy of the repo."""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from redactloop.config import Project
from redactloop.languages.python.interpreter import Interpreter, interpreter_of, own_interpreter
from redactloop.repo.git import Repo


@dataclass(frozen=True)
class Imports:
    module: str
    python: Interpreter
    own: tuple[Path, ...]  # the project's folders, first of all the one that holds the module
    installed: tuple[Path, ...]
    beside: tuple[Path, ...]  # a folder of scripts or packages that may import each other
    borrows_pytest: bool = False

    @property
    def path(self) -> tuple[Path, ...]:
        """The child's sys.path."""
        return tuple(dict.fromkeys([*self.own, *self.installed, *self.beside]))

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.python.files, *self.path, *self.python.mapped)

    @property
    def variables(self) -> dict[str, str]:
        """A borrowed pytest has none of the plugins that the project's options may be for."""
        bare = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-o addopts="}
        return bare if self.borrows_pytest else {}

    def moved(self, tree: Path, other: Path) -> "Imports":
        """For another copy of the same repo."""
        own, beside = (
            tuple(other / path.relative_to(tree) for path in paths)
            for paths in (self.own, self.beside)
        )
        return replace(self, own=own, beside=beside)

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
    beside = tuple({above_package(project)} - {root})
    return Imports(module, python, tuple(dict.fromkeys(own)), tuple(installed), beside)


def _holds_packages(entry: Path) -> bool:
    return entry.name in ("site-packages", "dist-packages")


def above_package(project: Project) -> Path:
    top = project.target.parent
    while top != project.tree and (top / "__init__.py").exists():
        top = top.parent
    return top


def _import_root(project: Project, editable: list[Path]) -> Path:
    """A folder without __init__.py may be a namespace package, or a mere folder such as `lib`."""
    target, top = project.target, above_package(project)
    for root in (top, *top.parents):
        names = target.parent.relative_to(root).parts
        if not root.is_relative_to(project.tree) or not all(map(str.isidentifier, names)):
            break
        if names and names[0] in sys.stdlib_module_names:
            continue
        if root in (*editable, project.folder / "src") or (names and _needs(names, target, top)):
            return root
        if root == project.folder:
            return root if top == target.parent else top
    return top


def _needs(packages: tuple[str, ...], target: Path, top: Path) -> bool:
    """Whether code around the target imports from the first of its packages."""
    relative = rf"from \.{{{len(packages)}}}(?!\.)" if len(packages) > 1 else "(?!)"
    statement = re.compile(rf"(?m)^\s*(?:(?:from|import) {packages[0]}\b|{relative})".encode())
    folders = (folder for folder in target.parents if folder.is_relative_to(top))
    modules = [*(folder / "__init__.py" for folder in folders), *target.parent.glob("*.py")]
    return any(statement.search(module.read_bytes()) for module in modules if module.is_file())
