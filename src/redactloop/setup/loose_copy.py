"""Copies a redactor that is in no repo. Its folder may be a home, so only what it names goes."""

import re
from pathlib import Path

from redactloop.config import Project
from redactloop.repo.copies import copy_files, files_in_checkout

_IMPORTED = re.compile(r"(?m)^\s*(?:from (\w+)|import ([\w., ]+))")
_QUOTED = re.compile(r"""["'](\w[\w.-]*)["'/]""")


def copy_loose(project: Project, tree: Path) -> Project:
    root = project.tree
    is_private = Path.home().is_relative_to(root)
    left = {entry.name: entry for entry in root.iterdir()}
    pending, files = [project.target.relative_to(root).parts[0]], []
    while pending:
        if entry := left.pop(pending.pop(), None):
            new = [entry / name for name in files_in_checkout(entry)] if entry.is_dir() else [entry]
            for code in (_code(file) for file in new):
                for name in re.findall(r"\w+", " ".join(map("".join, _IMPORTED.findall(code)))):
                    is_code = not is_private or (root / name / "__init__.py").exists()
                    pending += [f"{name}.py", *[name] * is_code]
                pending += [] if is_private else _QUOTED.findall(code)
            files += new
    copy_files(root, map(project.name, files), tree)
    return project.moved_to(tree)


def _code(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.suffix == ".py" and file.is_file() else ""
