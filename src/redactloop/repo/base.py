"""Finds the commit that a branch is judged against."""

from pathlib import Path

from redactloop.errors import InputError
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.repo.runs import RunFolder, RunRecord, recorded_runs


def find_base(repo: Repo, start: Path, named: str | None) -> str | None:
    """Of the checkout. None on an ordinary branch, where the maintainer may change anything."""
    if named is not None:
        return merge_base(repo, named, "HEAD")
    branch = repo.current_branch()
    return base_of(repo, start, branch) if branch.startswith(BRANCH_NAMESPACE) else None


def base_of(repo: Repo, start: Path, branch: str) -> str:
    """Where its run started, or for a branch made by hand, where it left the default branch."""
    if run := run_of(repo, start, branch):
        return run[1].base
    default = repo.default_branch()
    if default is None:
        raise InputError(f"cannot tell which branch {branch} started from; name it with --base")
    return merge_base(repo, default, f"refs/heads/{branch}")


def run_of(repo: Repo, start: Path, branch: str) -> tuple[RunFolder, RunRecord] | None:
    """It may have been started in another worktree."""
    inner = start.relative_to(repo.root)
    for checkout in dict.fromkeys([repo.root, *repo.checkouts()]):
        for project in (inner, *inner.parents):
            for folder, record in recorded_runs(checkout / project):
                if folder.branch == branch and repo.is_ancestor(
                    record.base, f"refs/heads/{branch}"
                ):
                    return folder, record
    return None


def merge_base(repo: Repo, revision: str, tip: str) -> str:
    commit = repo.commit_of(revision)
    if commit is None:
        raise InputError(f"the base {revision} is not a commit of this repository")
    base = repo.ask("merge-base", commit, tip)
    if base is None:
        raise InputError(f"the base {revision} shares no history with {tip}")
    return base
