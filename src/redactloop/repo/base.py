"""Finds the commit that a branch is judged against."""

from pathlib import Path

from redactloop.errors import InputError
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.repo.runs import recorded_runs


def find_base(repo: Repo, start: Path, named: str | None) -> str | None:
    """None on an ordinary branch, where the maintainer may change anything."""
    if named is not None:
        return _merge_base(repo, named)
    branch = repo.current_branch()
    if not branch.startswith(BRANCH_NAMESPACE):
        return None
    for project in (start, *start.parents):
        for folder, record in recorded_runs(project) if project.is_relative_to(repo.root) else ():
            if (
                folder.branch == branch
                and repo.ask("merge-base", record.base, "HEAD") == record.base
            ):
                return record.base
    default = repo.default_branch()
    if default is None:
        raise InputError(f"cannot tell which branch {branch} started from; name it with --base")
    return _merge_base(repo, default)


def _merge_base(repo: Repo, revision: str) -> str:
    commit = repo.commit_of(revision)
    if commit is None:
        raise InputError(f"the base {revision} is not a commit of this repository")
    base = repo.ask("merge-base", commit, "HEAD")
    if base is None:
        raise InputError(f"the base {revision} shares no history with HEAD")
    return base
