"""Copies a redactor that is in no repo. Its folder may be a home, so only what it names goes."""

import re
from pathlib import Path

from redactloop.config import Project
from redactloop.repo.copies import copy_files, files_in_checkout

_IMPORTED = re.compile(r"(?m)^\s*(?:from (\w+)|import ([\w., ]+))")
_QUOTED = re.compile(r"""["'](\w[\w.-]*)["'/]""")


def copy_loose(project: Project, tree: Path) -> Project:
    root = project.tree
    left = {entry.name: entry for entry in root.iterdir()}
    pending, files = [project.target.relative_to(root).parts[0]], []
    while pending:
        if entry := left.pop(pending.pop(), None):
            new = [entry / name for name in files_in_checkout(entry)] if entry.is_dir() else [entry]
            pending += [name for file in new for name in _named_in(file, root)]
            files += new
    copy_files(root, map(project.name, files), tree)
    return project.moved_to(tree)


def _named_in(file: Path, root: Path) -> list[str]:
    if file.suffix != ".py" or not file.is_file():
        return []
    code = file.read_text("utf-8", "replace")
    imported = re.findall(r"\w+", " ".join(map("".join, _IMPORTED.findall(code))))
    modules = [f"{name}.py" for name in imported]
    if Path.home().is_relative_to(root):
        return modules + [name for name in imported if (root / name / "__init__.py").exists()]
    return modules + imported + _QUOTED.findall(code)
