"""Gives a copy of the repo the checkout's installed packages, but its own workspaces."""

import os
from collections.abc import Iterator
from pathlib import Path

from redactloop.config import Project
from redactloop.repo.copies import copy_files
from redactloop.repo.git import Repo

INSTALLED = "node_modules"


def link_packages(copy: Project) -> None:
    """Each package is a link, so that a workspace's can lead into the copy."""
    workspaces = set()
    for folder, installed in _installations(copy):
        for package in _packages(installed):
            link, real = folder / INSTALLED / package.relative_to(installed), package.resolve()
            if os.path.lexists(link):
                continue
            link.parent.mkdir(parents=True, exist_ok=True)
            if real.is_relative_to(copy.checkout) and INSTALLED not in Path(copy.name(real)).parts:
                link.symlink_to(os.path.relpath(copy.tree / copy.name(real), link.parent))
                workspaces.update([real] if real.is_dir() else [])
            else:
                link.symlink_to(real)
    # What was built from the checkout's target must never stand in for a version of it.
    target = copy.moved_to(copy.checkout).target
    _copy_builds(copy, [folder for folder in workspaces if not target.is_relative_to(folder)])


def package_folders(copy: Project) -> list[Path]:
    """Those outside the copy into which its links lead."""
    folders: dict[Path, None] = {}
    for _, installed in _installations(copy):
        folders[installed] = None
        for package in filter(Path.is_symlink, _packages(installed)):
            if INSTALLED in (parts := package.resolve().parts):
                folders[Path(*parts[: parts.index(INSTALLED) + 1])] = None
    return list(folders)


def has_package(project: Project, name: str) -> Path | None:
    folders = (project.folder, *project.folder.parents)
    places = (folder / INSTALLED / name for folder in folders)
    return next(filter(Path.exists, places), None)


def _installations(copy: Project) -> Iterator[tuple[Path, Path]]:
    """Folders of the copy, each with a node_modules that belongs there, the nearest first."""
    places = []
    for name, subfolders, files in os.walk(copy.tree):
        subfolders[:] = [sub for sub in subfolders if sub not in (INSTALLED, ".git")]
        if "package.json" in files and (folder := Path(name)) != copy.tree:
            places.append((folder, copy.checkout / folder.relative_to(copy.tree)))
    places += [(copy.tree, above) for above in (copy.checkout, *copy.checkout.parents)]
    return ((folder, at / INSTALLED) for folder, at in places if (at / INSTALLED).is_dir())


def _packages(installed: Path) -> Iterator[Path]:
    for entry in installed.iterdir():
        if entry.name.startswith("@") or entry.name == ".bin":
            yield from entry.iterdir() if entry.is_dir() else ()
        elif not entry.name.startswith("."):  # the others are caches and a package manager's own
            yield entry


def _copy_builds(copy: Project, workspaces: list[Path]) -> None:
    """Git ignores a workspace's `dist`, yet its package.json leads there."""
    if workspaces and (copy.checkout / ".git").exists():
        endings = ("js", "mjs", "cjs", "json", "d.ts")
        patterns = [f":(glob){copy.name(w)}/**/*.{end}" for w in workspaces for end in endings]
        patterns.append(f":(glob,exclude)**/{INSTALLED}/**")
        names = Repo(copy.checkout).paths("ls-files", "-zoi", "--exclude-standard", "--", *patterns)
        copy_files(copy.checkout, [n for n in names if not (copy.tree / n).exists()], copy.tree)
