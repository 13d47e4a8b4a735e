"""What the tool needs to know of a language. A module or an object fulfils `Language`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from redactloop.config import Project
from redactloop.languages.offers import Offer

T = TypeVar("T")
Raises = Callable[[str], bool]  # tries an entry of the `functions` setting

WORDS = "REDACTLOOP_WORDS"  # the variable with the strings of a list option, one a line
POLICY_MASK = "<hidden by policy>"  # as a pattern it matches only itself


@dataclass(frozen=True)
class Launch:
    """A program for the sandbox to start in the project's folder of a copy."""

    argv: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    reads: Sequence[Path] = ()  # besides the copy and the system's files
    stdin: bytes = b""
    folder: Path | None = None  # to start in instead
    processes: bool = False  # whether a worker may start others, as builds and tests may
    batch: int | None = None  # of calls that each get the whole timeout, where any call is slow
    reserves_memory: bool = True  # so that only what it uses can be limited, not its addresses


@dataclass(frozen=True)
class TestResults:
    passed: frozenset[str] = frozenset()
    failed: Mapping[str, str] = field(default_factory=dict)  # with why


@dataclass(frozen=True)
class Switch:
    """Another way to call a function, with one of its options turned."""

    name: str  # as in enabled=False
    function: str  # as an entry of the `functions` setting
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)


class Site(Protocol):
    """Where one version of the target is built and tested. Every program runs confined."""

    @property
    def copy(self) -> Project: ...

    @property
    def built(self) -> Path:
        """A folder of its own, empty at first."""

    @property
    def first(self) -> "Site":
        """That of the version that the work began with. No agent wrote it, so others may use it."""

    def build(self, launch: Launch, writes: Path) -> None:
        """Raises CrashError with what the program printed, if it fails."""

    def test(self, launch: Launch, writes: Sequence[Path] = ()) -> tuple[int, str]:
        """The program's status, and what it printed."""

    def reply(self, launch: Launch) -> object:
        """The JSON that a program of tests wrote to the descriptor in its last argument."""

    def once(self, name: str, make: Callable[[], T]) -> T:
        """Makes a thing for this version, unless that was done or has failed before."""


class Toolchain(Protocol):
    """The programs that run one project's code. Each `copy` holds one version of the target."""

    description: str  # of the interpreter or compiler, for a person
    agent_variables: Mapping[str, str]  # with which an agent's own `eval` finds it
    no_tests_status: int | None  # with which the default suite says that it found none
    test_runner: str  # for a person
    is_held_by_source: bool  # whether `impurities` can stand in for the kernel's confinement

    def owns(self, folder: Path) -> bool:
        """Whether the folder is among its installed packages."""

    def worker(self, site: Site) -> Launch:
        """Builds the program that answers calls, as runner.py describes them."""

    def function(self, entry: str) -> str:
        """An entry of the `functions` setting, as the worker wants it."""

    def run_tests(self, site: Site, tests: Sequence[Path]) -> TestResults:
        """Raises CrashError unless they run to the end."""

    def suite(self, copy: Project, words: Sequence[str]) -> Launch | None:
        """The project's whole test suite. None if it plainly has none."""

    def corpus_test(self, site: Site, project: Project, place: Path, raises: Raises) -> str:
        """A test at `place` that runs the corpus."""


class Language(Protocol):
    """Those that take a source run none of it, and may raise CrashError if it does not parse."""

    NAME: str  # as a Markdown fence has it

    def toolchain(self, copy: Project) -> Toolchain: ...

    def encoding(self, source: bytes) -> str: ...

    def literals(self, source: bytes) -> set[str]:
        """Its strings and patterns, without comments."""

    def bare_code(self, source: bytes) -> str:
        """The same for two sources that differ only in comments and layout."""

    def switches(self, source: bytes, function: str) -> list[Switch]:
        """What may turn that entry of `functions` off, or a part of it. A guess does no harm."""

    def list_options(self, source: bytes, function: str) -> list[Switch]:
        """Each way in which that entry may take a collection of strings, given those of `WORDS`."""

    def impurities(self, source: bytes) -> Counter[str]:
        """How often it uses each thing that reaches beyond computing on text."""

    def offers(self, source: bytes) -> list[Offer]:
        """What it has that could be called with one string."""

    def project_folder(self, target: Path, start: Path, top: Path | None) -> Path:
        """Where new settings belong, for a person in `start`. `top` is the repo's, if any."""

    def with_python(self, project: Project, named: str, start: Path) -> Project:
        """With the setting for the interpreter that a person named."""

    def with_test_places(self, project: Project) -> Project:
        """With the settings that fit a new test in with those that the project has."""

    def tests_of(self, project: Project) -> list[str]:
        """The project's own test files that use the target, from the project's folder."""

    def needed_files(self, project: Project, names: Sequence[str]) -> list[str]:
        """Those of the files that the target may import."""

    def loose_files(self, project: Project) -> list[str]:
        """The files to copy for a target that is in no repo."""

    def complete_copy(self, copy: Project) -> None:
        """Adds what git ignores and the target cannot load without."""
