"""Builds and starts the program that the `filter` setting names."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.languages.base import Launch, Raises, Site, TestResults
from redactloop.languages.python.interpreter import own_interpreter
from redactloop.repo.copies import writable_copy

BATCH = 50
WORKER = Path(__file__).with_name("worker.py")
# What a folder of programs needs of the folders beside it. Their parent may hold credentials.
_BESIDE_PROGRAMS = ("bin", "lib", "lib64", "libexec", "versions", "pyvenv.cfg")


class Filter:
    no_tests_status: int | None = None
    test_runner = ""
    is_held_by_source = False
    agent_variables: Mapping[str, str] = {}

    def __init__(self, copy: Project) -> None:
        self.description = (
            "a filter that answers in JSON lines"
            if copy.settings.json_lines
            else "a filter, started once for each input; find and the guards try as many as fit "
            "their time"
        )
        # Rust's tools are found by way of the home folder, which a confined program lacks.
        cargo, rustup = (
            Path(os.environ.get(f"{name.upper()}_HOME") or Path.home() / f".{name}")
            for name in ("cargo", "rustup")
        )
        self._variables = {
            "PATH": os.pathsep.join(os.get_exec_path()),
            "LANG": "C.UTF-8",
            "CARGO_HOME": str(cargo),
            "CARGO_NET_OFFLINE": "true",
            "RUSTUP_HOME": str(rustup),
        }
        rust = (rustup, cargo / "registry", cargo / "git", cargo / "config.toml")
        self._reads = (*_programs(copy), *rust)

    def owns(self, folder: Path) -> bool:
        return False

    def function(self, entry: str) -> str:
        return entry

    def worker(self, site: Site) -> Launch:
        copy, settings = site.copy, site.copy.settings
        if settings.build:
            cases = (copy.path(name) for name in (settings.corpus, settings.dev) if name)
            copy = writable_copy(copy, site.built / "repo", without=cases)
            argv = ["/bin/sh", "-c", settings.build]
            site.build(Launch(argv, self._variables, self._reads, folder=copy.folder), copy.tree)
        python = own_interpreter()
        return Launch(
            [str(python.executable), "-I", "-S", "-B", str(WORKER)],
            self._variables,
            (*python.files, WORKER, *self._reads, site.built),
            json.dumps([_in_place_of_shell(settings.filter), settings.json_lines]).encode(),
            copy.folder,
            processes=True,
            batch=None if settings.json_lines else BATCH,
        )

    def run_tests(self, site: Site, tests: Sequence[Path]) -> TestResults:
        raise InputError('a filter has no unit tests: set tests = "", and name them in "suite"')

    def suite(self, copy: Project, words: Sequence[str]) -> Launch | None:
        if copy.settings.suite == Settings.model_fields["suite"].default:
            return None
        return Launch(words, self._variables, self._reads)

    def corpus_test(self, site: Site, project: Project, place: Path, raises: Raises) -> str:
        raise InputError('a filter has no unit tests: set tests = "", and name them in "suite"')


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InputError(f"{command} cannot be split into words: {error}") from None


def _in_place_of_shell(command: str) -> str:
    """The CPU time of a program that still runs cannot be read through the shell above it."""
    unquoted = re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", "", command)
    is_plain = not re.search(r"[|&;(\n]|^\s*(?:\w+=|exec\b)", unquoted)
    return f"exec {command}" if is_plain else command


def _programs(copy: Project) -> Iterator[Path]:
    """Those on the path, and those that the commands name. Never the checkout's own target."""
    words = words_of(copy.settings.filter) + words_of(copy.settings.build)
    named = [
        Path(found).resolve() for found in map(shutil.which, words) if found and found[0] == os.sep
    ]
    folders = [*map(Path, os.get_exec_path()), *(program.parent for program in named)]
    beside = (folder.parent / name for folder in folders for name in _BESIDE_PROGRAMS)
    files = (copy.folder / os.path.expanduser(word) for word in words)  # noqa: PTH111  (never raises)
    target = copy.moved_to(copy.checkout).target
    for path in (*map(Path, os.get_exec_path()), *named, *beside, *filter(os.path.isfile, files)):
        if path.is_absolute() and not target.is_relative_to(path.resolve()):
            yield path
