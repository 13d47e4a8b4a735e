"""The worktree of a run. It holds the run's branch, so nobody checks that out in mid-run."""

import os
from pathlib import Path

from redactloop.repo.copies import export_submodules, remove_tree
from redactloop.repo.git import Repo


class Worktree:
    def __init__(self, repo: Repo, temporary: Path, commit: str) -> None:
        # Git names its own records after the folder, which is how `release` finds them.
        self.root = temporary / temporary.name
        repo.git("worktree", "add", "--quiet", "--detach", str(self.root), commit)
        export_submodules(repo, commit, self.root)
        self._git = Repo(self.root).git
        self._identity = repo.identity

    def hold(self, branch: str) -> None:
        self._git("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def commit(self, name: str, source: bytes, parent: str, message: str) -> str:
        """Commits the one file on top of `parent`, and moves no branch."""
        # Not through the worktree's own file, from which the base may be running.
        blob = self._git("hash-object", "-w", "--stdin", "--path", name, stdin=os.fsdecode(source))
        mode = self._git("ls-tree", parent, "--", f":(literal){name}").split()[0]
        self._git("read-tree", parent)
        self._git("update-index", "--cacheinfo", mode, blob, name)
        tree = self._git("write-tree")
        return self._git("commit-tree", tree, "-p", parent, stdin=message, **self._identity)


def release(repo: Repo, temporary: Path) -> None:
    """Removes the worktree in `temporary`, in whatever state a kill left it.

    Not `git worktree prune`, which would also drop the user's worktrees on unmounted disks.
    """
    remove_tree(repo.git_folder / "worktrees" / temporary.name)
    remove_tree(temporary)
