"""Which files a person has to commit before the first run."""

import os

from redactloop.config import Project
from redactloop.languages import language_of
from redactloop.repo.git import Repo


def to_commit(project: Project) -> list[str]:
    """From the project's folder. It includes new modules that the target may import."""
    names = project.settings.run_files
    paths = [project.settings_file, *(project.path(name).resolve() for name in names)]
    inside = [os.path.relpath(p, project.folder) for p in paths if p.is_relative_to(project.tree)]
    repo = Repo(project.folder)
    new = repo.paths("ls-files", "-z", "--others", "--exclude-standard")
    return repo.uncommitted([*inside, *language_of(project.target).needed_files(project, new)])
