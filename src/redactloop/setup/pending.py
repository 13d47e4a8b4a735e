"""Which files a person has to commit before the first run."""

import os
import re

from redactloop.config import Project
from redactloop.judge.imports import above_package
from redactloop.repo.git import Repo


def to_commit(project: Project) -> list[str]:
    """From the project's folder. It includes new modules that the target may import."""
    names = project.settings.run_files
    paths = [project.settings_file, *(project.path(name).resolve() for name in names)]
    inside = [os.path.relpath(p, project.folder) for p in paths if p.is_relative_to(project.tree)]
    root = above_package(project)
    package = root / project.target.relative_to(root).parts[0]
    words = set(re.findall(r"\w+", project.target.read_text("utf-8", "replace")))
    repo = Repo(project.folder)
    for name in repo.paths("ls-files", "-z", "--others", "--exclude-standard", "--", "*.py"):
        path = project.folder / name
        is_named = path.parent == project.target.parent and path.stem in words
        if is_named or path.is_relative_to(package):
            inside.append(name)
    return repo.uncommitted(inside)
