"""The copy of the repo in which a command agent works, and what the agent changed in it."""

import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from redactloop.config import Project
from redactloop.languages import language_of
from redactloop.repo.copies import export_commit, remove_tree
from redactloop.repo.git import Repo
from redactloop.repo.one_file import MAX_SOURCE_BYTES

# What tools leave wherever they run. Like ignored files, it never leaves the scratch copy.
DROPPINGS = (".git", "__pycache__", ".*_cache", ".hypothesis", ".redactloop", ".venv")
# Coding agents keep their history and local settings beside the code. A repo may have committed
# files under these names, so only new ones are droppings.
AGENT_DROPPINGS = (".aider.*", ".claude", ".codex")

_Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Scratch:
    project: Project  # the copy
    private: Path  # the agent's own temporary folder
    template: Path
    stamps: dict[str, _Stamp]

    def source(self) -> bytes | None:
        """None unless the target is still a regular file, with no link on the way to it."""
        target = self.project.target
        if os.path.realpath(target) != str(target) or not os.access(target, os.R_OK):
            return None
        if not target.is_file():
            return None
        with target.open("rb") as stream:
            return stream.read(MAX_SOURCE_BYTES + 1)

    def other_changes(self) -> list[str]:
        now = _stamps(self.project.tree)
        new = {name for name in now.keys() - self.stamps.keys() if not _left_by_agent(name)}
        if new:
            # Asked in the template, whose ignore rules the agent cannot have edited.
            names = "".join(f"./{name}\0" for name in new)
            ignored = Repo(self.template).ask("check-ignore", "-z", "--stdin", stdin=names) or ""
            new -= {name.removeprefix("./") for name in ignored.split("\0")}
        changes = dict.fromkeys(new, "added")
        for name, stamp in self.stamps.items():
            if name not in now:
                changes[name] = "deleted"
            elif now[name] != stamp and not self._same_as_before(name):
                changes[name] = "changed"
        changes.pop(self.project.name(self.project.target), None)
        return [f"{how} {name}" for name, how in sorted(changes.items())]

    def _same_as_before(self, name: str) -> bool:
        """Formatters rewrite files without changing them."""
        old, new = self.template / name, self.project.tree / name
        if old.is_symlink() or new.is_symlink():
            return old.is_symlink() and new.is_symlink() and old.readlink() == new.readlink()
        if not new.is_file() or not os.access(new, os.R_OK):
            return False
        return old.stat().st_size == new.stat().st_size and old.read_bytes() == new.read_bytes()


class ScratchMaker:
    """Keeps templates: repos of their own that borrow the user's objects and know no branch."""

    def __init__(self, repo: Repo, project: Project, temporary: Path) -> None:
        self._repo = repo
        self._project = project
        self._temporary = temporary
        self._lock = threading.Lock()
        self._users: dict[str, int] = {}  # of each commit's template

    @contextmanager
    def scratch(self, commit: str, source: bytes) -> Iterator[Scratch]:
        """A checkout of the commit, in which the target is `source`."""
        turn = Path(tempfile.mkdtemp(prefix="turn-", dir=self._temporary))
        template = self._take_template(commit)
        try:
            shutil.copytree(template, turn / "repo", symlinks=True)
            (turn / "tmp").mkdir()
            project = self._project.moved_to(turn / "repo")
            project.target.write_bytes(source)
            yield Scratch(project, turn / "tmp", template, _stamps(project.tree))
        finally:
            with self._lock:
                self._users[commit] -= 1
            remove_tree(turn)

    def _take_template(self, commit: str) -> Path:
        with self._lock:
            if commit not in self._users:
                for idle in [other for other, users in self._users.items() if not users]:
                    remove_tree(self._temporary / f"template-{idle}")
                    del self._users[idle]
                self._make_template(commit, self._temporary / f"template-{commit}")
            self._users[commit] = self._users.get(commit, 0) + 1
        return self._temporary / f"template-{commit}"

    def _make_template(self, commit: str, folder: Path) -> None:
        export_commit(self._repo, commit, folder)
        language_of(self._project.target).complete_copy(self._project.moved_to(folder))
        template, own, users = Repo(folder), folder / ".git", self._repo.git_folder
        object_format = "sha256" if len(commit) == 64 else "sha1"
        template.git(
            "init", "-q", "--template=", "-b", "scratch", f"--object-format={object_format}"
        )
        (own / "objects/info/alternates").write_bytes(os.fsencode(users / "objects") + b"\n")
        copied = [name for name in ("shallow", "info/exclude") if (users / name).is_file()]
        for name in copied:
            (own / name).parent.mkdir(exist_ok=True)
            shutil.copy(users / name, own / name)
        template.git("update-ref", "HEAD", commit)
        template.git("read-tree", commit)


def _left_by_agent(name: str) -> bool:
    return any(fnmatchcase(part, p) for part in name.split("/") for p in AGENT_DROPPINGS)


def _stamps(root: Path) -> dict[str, _Stamp]:
    """For each file, what any write to it would alter."""
    stamps: dict[str, _Stamp] = {}
    for folder, subfolders, names in os.walk(root):
        for name in (*subfolders, *names):
            if any(fnmatchcase(name, pattern) for pattern in DROPPINGS):
                if name in subfolders:
                    subfolders.remove(name)
                continue
            path = f"{folder}/{name}"
            try:
                status = os.lstat(path)
            except OSError:  # the agent locked its folder, so it counts as deleted
                continue
            if not stat.S_ISDIR(status.st_mode):
                stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                stamps[path[len(str(root)) + 1 :]] = stamp
    return stamps
