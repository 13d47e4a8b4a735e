"""Finds the commit that a branch is judged against."""

from pathlib import Path

from redactloop.errors import InputError
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.repo.runs import recorded_runs


def find_base(repo: Repo, start: Path, named: str | None) -> str | None:
    """Of the checkout. None on an ordinary branch, where the maintainer may change anything."""
    if named is not None:
        return merge_base(repo, named, "HEAD")
    branch = repo.current_branch()
    return base_of(repo, start, branch) if branch.startswith(BRANCH_NAMESPACE) else None


def base_of(repo: Repo, start: Path, branch: str) -> str:
    """Where its run started, or for a branch made by hand, where it left the default branch."""
    tip = f"refs/heads/{branch}"
    for project in (start, *start.parents):
        for folder, record in recorded_runs(project) if project.is_relative_to(repo.root) else ():
            if folder.branch == branch and repo.is_ancestor(record.base, tip):
                return record.base
    default = repo.default_branch()
    if default is None:
        raise InputError(f"cannot tell which branch {branch} started from; name it with --base")
    return merge_base(repo, default, tip)


def merge_base(repo: Repo, revision: str, tip: str) -> str:
    commit = repo.commit_of(revision)
    if commit is None:
        raise InputError(f"the base {revision} is not a commit of this repository")
    base = repo.ask("merge-base", commit, tip)
    if base is None:
        raise InputError(f"the base {revision} shares no history with {tip}")
    return base
