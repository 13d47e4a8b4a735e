"""Where a Python project keeps its code and its tests, and which files a target needs."""

import re
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from redactloop.config import Project
from redactloop.functions import callee_of
from redactloop.languages.python.imports import above_package
from redactloop.repo.copies import copy_files, files_in_checkout
from redactloop.repo.git import Repo

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "redactloop.toml")
_TEST_FILE = re.compile(r"test_.*\.py|.*_tests?\.py|tests\.py")
_IMPORTED = re.compile(r"(?m)^\s*(?:from (\w+)|import ([\w., ]+))")
_QUOTED = re.compile(r"""["'](\w[\w.-]*)["'/]""")


def loose_files(project: Project) -> list[str]:
    """Its folder may be a home, so only what it names goes."""
    root = project.tree
    left = {entry.name: entry for entry in root.iterdir()}
    pending, files = [project.target.relative_to(root).parts[0]], []
    while pending:
        if entry := left.pop(pending.pop(), None):
            new = [entry / name for name in files_in_checkout(entry)] if entry.is_dir() else [entry]
            pending += [name for file in new for name in _named_in(file, root)]
            files += new
    return list(map(project.name, files))


def _named_in(file: Path, root: Path) -> list[str]:
    if file.suffix != ".py" or not file.is_file():
        return []
    code = file.read_text("utf-8", "replace")
    imported = re.findall(r"\w+", " ".join(map("".join, _IMPORTED.findall(code))))
    modules = [f"{name}.py" for name in imported]
    if Path.home().is_relative_to(root):
        return modules + [name for name in imported if (root / name / "__init__.py").exists()]
    return modules + imported + _QUOTED.findall(code)


def project_folder(target: Path, start: Path, top: Path | None) -> Path:
    """The nearest that is packaged, or that the person stands in."""
    if top is None:
        return _loose_folder(target)
    folders = [folder for folder in target.parents if folder.is_relative_to(top)]
    outside = [folder for folder in folders if not (folder / "__init__.py").exists()]
    for position, folder in enumerate(folders):
        if any((folder / name).is_file() for name in _MARKERS) and folder in outside:
            return folder
        is_source = any(above.name == "src" for above in folders[position : position + 2])
        if folder == start and folder in outside and not is_source:
            return folder
    return top


def _loose_folder(target: Path) -> Path:
    """Outside git: the nearest that is packaged, or else the one that it is imported from."""
    depth = max(map(len, re.findall(rb"(?m)^\s*from (\.+)", target.read_bytes())), default=0)
    outside = [f for f in target.parents[depth:] if not (f / "__init__.py").exists()]
    below_home = (folder for folder in outside if not Path.home().is_relative_to(folder))
    packaged = (f for f in below_home if any((f / name).is_file() for name in _MARKERS))
    return next(packaged, outside[0] if outside else target.parent)


def with_test_places(project: Project) -> Project:
    """Fits the new test, and the review's suite, in with the tests that the repo has."""
    tests, usual = _test_files(project), project.path(project.settings.tests)
    corpus = Path(project.settings.corpus).name.encode()
    if not usual.is_file() or corpus not in usual.read_bytes():
        # pytest refuses two files of one name, also in different projects of a monorepo.
        names = chain([usual.name], (f"test_redact_{number}.py" for number in count(2)))
        taken = {test.name for test in (*tests, usual) if test.exists()}
        free = next(name for name in names if name not in taken)
        project = project.overridden(tests=Path(project.settings.tests).with_name(free).as_posix())
    own = (test for test in tests if test.is_relative_to(project.folder))
    if not all(test.is_relative_to(usual.parent.resolve()) for test in own):
        project = project.overridden(suite="python -m pytest")
    return project


def _test_files(project: Project) -> list[Path]:
    paths = (project.tree / name for name in files_in_checkout(project.tree))
    return [path for path in paths if _TEST_FILE.fullmatch(path.name) and path.is_file()]


def tests_of(project: Project) -> list[str]:
    """Those that import its module, or that import one of its functions from its package."""
    target = project.target
    module = target.parent.name if target.stem == "__init__" else target.stem
    package = project.target.relative_to(above_package(project)).parts[0]
    names = (callee_of(function).name.partition(".")[0] for function in project.settings.functions)
    uses = re.compile(
        rf"^\s*(?:from|import) [\w., ]*\b{re.escape(module)}\b|{re.escape(target.name)}"
        rf"|^\s*from (?:{re.escape(package)}\b|\.)[\w.]* import (?:\([^)]*|.*)"
        rf"\b(?:{'|'.join(map(re.escape, [module, *names]))})\b",
        re.MULTILINE,
    )
    own = (path for path in _test_files(project) if path.is_relative_to(project.folder))
    using = (path for path in own if uses.search(path.read_text("utf-8", "replace")))
    return sorted(path.relative_to(project.folder).as_posix() for path in using)


def complete_copy(copy: Project) -> None:
    """Git ignores the likes of `_version.py`, yet the target's package cannot load without them."""
    package, folder = None, copy.target.parent
    while folder.is_relative_to(copy.tree) and (folder / "__init__.py").exists():
        package, folder = folder, folder.parent
    if package is None or not (copy.checkout / ".git").exists():
        return
    patterns = [f":(glob){copy.name(package)}/**/*.{suffix}" for suffix in ("py", "so")]
    ignored = Repo(copy.checkout).paths("ls-files", "-zoi", "--exclude-standard", "--", *patterns)
    wanted = []
    for name in ignored:
        place = copy.tree / name
        module = place.name.partition(".")[0]
        # Never in place of committed code, and nothing that pytest would run by itself.
        if (
            module != "conftest"
            and place.parent.is_dir()
            and not place.with_name(f"{module}.py").exists()
        ):
            wanted.append(name)
    copy_files(copy.checkout, wanted, copy.tree)


def needed_files(project: Project, names: Sequence[str]) -> list[str]:
    root = above_package(project)
    package = root / project.target.relative_to(root).parts[0]
    words = set(re.findall(r"\w+", project.target.read_text("utf-8", "replace")))
    return [
        name
        for name in names
        if (path := project.folder / name).suffix == ".py"
        and (
            path.is_relative_to(package)
            or (path.parent == project.target.parent and path.stem in words)
        )
    ]
