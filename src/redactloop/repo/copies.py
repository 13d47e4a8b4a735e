"""Disposable copies of a repo's files, for code that must not touch the real ones."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from redactloop.config import Project, find_project
from redactloop.repo.git import Repo


def copy_checkout(project: Project, tree: Path) -> Project:
    # The files that the settings name count even if git ignores them.
    named = [project.target, *filter(None, map(project.optional_file, ("corpus", "dev", "tests")))]
    inside = [project.name(path) for path in named if path.is_relative_to(project.tree)]
    copy_files(project.tree, [*files_in_checkout(project.tree), *inside], tree)
    return project.moved_to(tree)


def writable_copy(copy: Project, tree: Path, without: Iterable[Path] = ()) -> Project:
    """Of a version's folder, whose files are links that every other version shares."""
    left_out = set(without)
    shutil.copytree(
        copy.tree,
        tree,
        symlinks=True,
        ignore=lambda folder, names: [name for name in names if Path(folder, name) in left_out],
        dirs_exist_ok=True,
    )
    return copy.moved_to(tree)


def copy_commit(repo: Repo, commit: str, start: Path, tree: Path) -> Project:
    """With the settings that the commit has for the folder `start`."""
    export_commit(repo, commit, tree)
    return find_project(tree / start.relative_to(repo.root), tree, repo.root)


def export_commit(repo: Repo, commit: str, destination: Path) -> None:
    destination.mkdir(parents=True, exist_ok=True)
    index = destination.with_name(f"{destination.name}.redactloop-index")
    elsewhere = {"GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(destination)}
    repo.git("read-tree", "--reset", "-u", commit, **elsewhere)
    index.unlink()
    export_submodules(repo, commit, destination)


def export_submodules(repo: Repo, commit: str, destination: Path) -> None:
    """A corpus that several repos share often comes as a submodule."""
    if not (destination / ".gitmodules").exists():
        return
    for entry in repo.paths("ls-tree", "-r", "-z", commit):
        details, _, name = entry.partition("\t")
        _, kind, pinned = details.split()
        if kind == "commit" and (repo.root / name / ".git").exists():
            export_commit(Repo(repo.root / name), pinned, destination / name)


def files_in_checkout(root: Path) -> Iterator[str]:
    """Those that git tracks or would track, or outside git all but hidden folders; no venv."""
    if (root / ".git").exists():
        names = Repo(root).paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        venvs = tuple(n.removesuffix("pyvenv.cfg") for n in names if n.endswith("/pyvenv.cfg"))
        for name in names:
            if name.startswith(venvs):
                continue
            if (root / name / ".git").exists():
                yield from (f"{name}/{inner}" for inner in files_in_checkout(root / name))
            else:
                yield name
        return
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith(".") and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        yield from (os.path.relpath(Path(folder, name), root) for name in names)


def copy_files(root: Path, names: Iterable[str], destination: Path) -> None:
    for name in dict.fromkeys(names):
        if (root / name).is_file() or (root / name).is_symlink():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, destination / name, follow_symlinks=False)


def remove_tree(root: Path) -> None:
    """Also where untrusted code has left folders that are read-only."""
    shutil.rmtree(root, ignore_errors=True)
    if root.is_dir() and not root.is_symlink():
        with suppress(OSError):
            root.chmod(stat.S_IRWXU)
            for entry in list(root.iterdir()):
                remove_tree(entry)
        shutil.rmtree(root, ignore_errors=True)
