"""Runs git so that the user's hooks, signing and index stay out of it."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from redactloop.errors import GitError, InputError
from redactloop.keys import is_key_variable

BRANCH_NAMESPACE = "autoresearch/"

_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.fsync=objects,reference",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "commit.gpgSign=false",
    "submodule.recurse=false",
)
_REFTABLE_LOCK = "reftable/tables.list.lock"
# A hook that calls the tool exports these, and they would point every command at the user's index.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def child_environment(keys: Sequence[str] = ()) -> dict[str, str]:
    """Without git's location, and without model keys, except those that match a pattern."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _LOCATION_VARIABLES
        and (not is_key_variable(name) or any(fnmatchcase(name, pattern) for pattern in keys))
    }


@dataclass(frozen=True)
class Repo:
    root: Path

    @staticmethod
    def around(folder: Path) -> "Repo | None":
        try:
            return Repo(
                Path(Repo(folder).git("rev-parse", "--show-toplevel", LC_ALL="C")).resolve()
            )
        except GitError as error:
            if "not a git repository" in str(error):
                return None
            raise

    @staticmethod
    def require(folder: Path) -> "Repo":
        if repo := Repo.around(folder):
            return repo
        raise InputError(f"{folder} is not in a git repository")

    def git(self, *arguments: str, stdin: str = "", **variables: str) -> str:
        return os.fsdecode(self._output(arguments, stdin, variables)).removesuffix("\n")

    def file_at(self, commit: str, name: str) -> bytes:
        """As a checkout would have it, line ends included."""
        return self._output(("cat-file", "--filters", f"{commit}:{name}"), "", {})

    def _output(self, arguments: tuple[str, ...], stdin: str, variables: dict[str, str]) -> bytes:
        done = self._run(arguments, stdin, variables)
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())
            if "update-ref" in arguments and (lock := self.git_folder / _REFTABLE_LOCK).exists():
                said += f"; if no other git is running, delete {lock}"
            raise GitError(f"git {arguments[0]} failed: {said}")
        return done.stdout

    def ask(self, *arguments: str, stdin: str = "") -> str | None:
        """For commands whose failure means no."""
        done = self._run(arguments, stdin, {})
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def _run(
        self, arguments: tuple[str, ...], stdin: str, variables: dict[str, str]
    ) -> subprocess.CompletedProcess[bytes]:
        options = [word for setting in _CONFIG for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "--no-optional-locks", *options, *arguments],
                cwd=self.root,
                # Large files in LFS are no input to a redactor, and fetching them could hang.
                env=child_environment() | {"GIT_LFS_SKIP_SMUDGE": "1"} | variables,
                input=os.fsencode(stdin),
                capture_output=True,
                start_new_session=True,  # no terminal to prompt on, and Ctrl-C cannot cut a write
            )
        except FileNotFoundError as error:
            raise InputError(f"cannot run git: {error.filename} was not found") from None

    @cached_property
    def git_folder(self) -> Path:
        """The one that all worktrees share."""
        return (self.root / self.git("rev-parse", "--git-common-dir")).resolve()

    def commit_of(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")

    def tip_of(self, branch: str) -> str | None:
        return self.commit_of(f"refs/heads/{branch}")

    def unlock_branch(self, branch: str) -> None:
        """Removes the branch's own lock. Reftable has one for all refs, which any git may hold."""
        with suppress(FileNotFoundError, NotADirectoryError):
            (self.git_folder / "refs/heads" / f"{branch}.lock").unlink()

    def has_lost(self, name: str) -> bool:
        """Whether a commit deleted or renamed the file, or the checkout lacks one that it had."""
        path = f":(literal){name}"
        if self.ask("log", "-1", "--format=%h", "--no-renames", "--diff-filter=D", "--", path):
            return True
        is_known = self.ask("ls-files", "--", path) or self.ask("ls-tree", "HEAD", "--", path)
        return bool(is_known) and not (self.root / name).exists()

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", earlier, later) is not None

    def current_branch(self) -> str:
        return (self.ask("symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/")

    def default_branch(self) -> str | None:
        remote = self.ask("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD") or ""
        local = self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
        others = [name for name in local if not name.startswith(BRANCH_NAMESPACE)]
        configured = self.ask("config", "init.defaultBranch")
        for name in (remote.removeprefix("origin/"), "main", "master", configured, "trunk"):
            if name in others:
                return name
        return remote or (others[0] if len(others) == 1 else None)

    def checkouts(self) -> dict[Path, str]:
        """Every worktree of the repo, with the branch that it has checked out."""
        found = {}
        for block in self.git("worktree", "list", "--porcelain").split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in block.splitlines())
            branch = fields.get("branch", "").removeprefix("refs/heads/")
            found[Path(fields["worktree"]).resolve()] = branch
        return found

    def paths(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return self.git(*arguments).split("\0")[:-1]

    def changed_between(self, old: str, new: str) -> list[str]:
        return self.paths("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)

    def touched_between(self, old: str, new: str) -> list[str]:
        """Files that any commit changed, even if a later one changed them back."""
        log = ("log", "-z", "-c", "--format=", "--name-only", "--no-renames", "--no-show-signature")
        return sorted(set(filter(None, self.paths(*log, f"{old}..{new}", "--"))))

    def changed_since(self, commit: str) -> list[str]:
        """Files that differ from the commit in HEAD, the index or the folder, unless ignored."""
        committed = self.changed_between(commit, "HEAD")
        status = self.paths("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return sorted({*committed, *(entry[3:] for entry in status)})

    def uncommitted(self, names: Sequence[str]) -> list[str]:
        """Those of the files that differ from HEAD or are new, ignored ones too."""
        status = ("status", "--porcelain", "--untracked-files=all", "--ignored", "--")
        return [name for name in dict.fromkeys(names) if self.git(*status, f":(literal){name}")]

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that stand in for whichever identity the user has not set."""
        return {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            if self.ask("var", f"GIT_{role}_IDENT") is None
            for part, value in (("NAME", "redactloop"), ("EMAIL", "redactloop@localhost"))
        }
