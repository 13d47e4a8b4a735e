"""Disposable copies of a repo's files, for code that must not touch the real ones."""

import os
import shutil
import stat
from codecs import BOM_UTF8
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
    copy_generated_modules(copy := project.moved_to(tree))
    return copy


def copy_commit(repo: Repo, commit: str, start: Path, tree: Path) -> Project:
    """With the settings that the commit has for the folder `start`."""
    export_commit(repo, commit, tree)
    copy = find_project(tree / start.relative_to(repo.root), tree, repo.root)
    copy_generated_modules(copy)
    return copy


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


def copy_generated_modules(project: Project) -> None:
    """Git ignores the likes of `_version.py`, yet the target's package cannot load without them."""
    package, folder = None, project.target.parent
    while folder.is_relative_to(project.tree) and (folder / "__init__.py").exists():
        package, folder = folder, folder.parent
    if package is None or not (project.checkout / ".git").exists():
        return
    patterns = [f":(glob){project.name(package)}/**/*.{suffix}" for suffix in ("py", "so")]
    ignored = Repo(project.checkout).paths(
        "ls-files", "-zoi", "--exclude-standard", "--", *patterns
    )
    wanted = []
    for name in ignored:
        place = project.tree / name
        module = place.name.partition(".")[0]
        # Never in place of committed code, and nothing that pytest would run by itself.
        if (
            module != "conftest"
            and place.parent.is_dir()
            and not place.with_name(f"{module}.py").exists()
        ):
            wanted.append(name)
    copy_files(project.checkout, wanted, project.tree)


def drop_byte_order_marks(copy: Project) -> None:
    """pytest cannot read a pyproject.toml that starts with one."""
    for folder in (copy.folder, *copy.folder.parents):
        file = folder / "pyproject.toml"
        if folder.is_relative_to(copy.tree) and file.is_file():
            content = file.read_bytes()
            if content.startswith(BOM_UTF8):
                file.unlink()  # it may be a link to a file outside the copy
                file.write_bytes(content.removeprefix(BOM_UTF8))


def remove_tree(root: Path) -> None:
    """Also where untrusted code has left folders that are read-only."""
    shutil.rmtree(root, ignore_errors=True)
    if root.is_dir() and not root.is_symlink():
        with suppress(OSError):
            root.chmod(stat.S_IRWXU)
            for entry in list(root.iterdir()):
                remove_tree(entry)
        shutil.rmtree(root, ignore_errors=True)
