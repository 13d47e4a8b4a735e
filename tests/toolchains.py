"""Finds the toolchains that `.ci/run` installs, and skips a test that lacks one."""

import os
import shutil
from pathlib import Path

import pytest

CI = Path(__file__).parents[1] / ".ci"
PACKAGES = CI / "npm/node_modules"
REDACTORS = Path(__file__).with_name("redactors")


def equip(repo, *programs):
    """Go's standard library is compiled once, and not once for each test's home."""
    path = f"{repo.environment['PATH']}{os.pathsep}{CI / 'tools/bin'}"
    for program in programs:
        if not shutil.which(program, path=path):
            pytest.skip(f"{program} is not installed; .ci/run installs it")
    repo.environment |= {
        "PATH": path,
        "XDG_CACHE_HOME": str(CI / "cache"),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }
    return repo


def install(repo, *names):
    """As links, which is how some package managers do it too."""
    repo.write(".gitignore", "node_modules\ndist\n")
    for name in names:
        if not (PACKAGES / name).is_dir():
            pytest.skip(f"{name} is not installed; .ci/run installs it")
        (link := repo.root / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to((PACKAGES / name).resolve())
    return repo
