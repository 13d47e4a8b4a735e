"""Works out how a child process imports the target from a copy of the repo."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from redactloop.config import Project


@dataclass(frozen=True)
class Imports:
    module: str
    path: tuple[Path, ...]  # the child's sys.path
    interpreter_files: tuple[Path, ...]


def plan_imports(project: Project) -> Imports:
    """`project` is the copy. Nothing on the resulting path leads back to the checkout's code."""
    checkout = project.checkout
    prefixes = {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}
    installed, editable = [], []
    # The first entry is the folder of whichever script started the tool.
    for entry in (Path(entry).resolve() for entry in sys.path[not sys.flags.safe_path :] if entry):
        in_interpreter = any(entry.is_relative_to(prefix / "lib") for prefix in prefixes)
        if entry.is_relative_to(checkout) and not in_interpreter:
            editable.append(project.tree / entry.relative_to(checkout))
        else:
            installed.append(entry)

    root = _import_root(project, editable)
    parts = project.target.relative_to(root).with_suffix("").parts
    module = ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    own = [root, *editable, project.folder / "src", project.folder]
    if root != project.target.parent and not (project.target.parent / "__init__.py").exists():
        installed.append(project.target.parent)  # a folder of scripts that import each other
    parts_of_prefix = ("lib", "lib64", "bin", "pyvenv.cfg")
    return Imports(
        module,
        tuple(dict.fromkeys([*own, *installed])),
        (
            Path(os.path.realpath(sys.executable)),
            *(prefix / part for prefix in prefixes for part in parts_of_prefix),
        ),
    )


def _import_root(project: Project, editable: list[Path]) -> Path:
    top = project.target.parent
    while top != project.tree and (top / "__init__.py").exists():
        top = top.parent
    # Folders without __init__.py between a known root and the target are namespace packages.
    for root in (top, *top.parents):
        if root in (*editable, project.folder / "src", project.folder):
            return root if all(map(str.isidentifier, top.relative_to(root).parts)) else top
    return top
