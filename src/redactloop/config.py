"""Settings: `[tool.redactloop]` in pyproject.toml, or the same keys in redactloop.toml."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from redactloop.errors import InputError
from redactloop.functions import FILTER, called_name, callee_of
from redactloop.repo.git import Repo
from redactloop.schema import Strings, first_problem, is_url, near_miss, read_toml


def checked_base_url(url: str) -> str:
    """Without the /v1 that other clients want, since the SDK adds its own."""
    if not is_url(url.strip(), "http", "https"):
        raise ValueError("must be a URL such as http://localhost:11434")
    parts = urlsplit(url.strip())
    if "@" in parts.netloc or parts.query:
        raise ValueError("must hold no password or query; put the key in ANTHROPIC_API_KEY")
    return parts.geturl().rstrip("/").removesuffix("/v1")


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    target: str = Field(min_length=1)
    functions: Strings = Field(default=("scrub_text", "redact"), min_length=1)
    value_functions: Strings = ("redact",)
    object_functions: Strings = ()
    python: str = ""
    filter: str = ""
    json_lines: bool = False
    build: str = ""
    corpus: str = "tests/redaction-cases.json"
    dev: str = "tests/redaction-holdout.json"
    tests: str = "tests/test_redact.py"
    more_tests: Strings = ()
    program: str = "program.md"
    shapes: str = "tests/redaction-shapes.toml"
    samples: str = ""
    suite: str = "python -m pytest tests"
    suite_timeout: float = Field(default=1800, gt=0, le=86_400)
    scopes: Strings | None = Field(default=None, min_length=1)
    shown_ends: int = Field(default=0, ge=0, le=16)
    twin_exempt: Strings = ()
    max_slowdown: float = Field(default=3, ge=1)
    timeout: float = Field(default=60, gt=0, le=86_400)
    memory_mb: int = Field(default=2048, ge=128, le=2**24)
    confine: bool = True
    environment: dict[str, str] = {}
    candidate_reads: Strings = ()
    agent_writes: Strings = ()
    model: str = Field(default="claude-sonnet-5-6", min_length=1)
    base_url: Annotated[str, AfterValidator(checked_base_url)] | None = None
    reply_tokens: int = Field(default=16_000, ge=1, le=1_000_000)
    # None leaves it to the model.
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    prices: dict[str, Price] = {}

    @property
    def run_files(self) -> tuple[str, ...]:
        """Those that a run reads from its base commit, besides the settings."""
        names = (self.target, self.corpus, self.dev, self.tests, *self.more_tests, self.program)
        return tuple(filter(None, names))

    def check_entry(self, function: str) -> None:
        """Raises ValueError for a bad one in Python. Elsewhere only the toolchain can tell."""
        if self.target.endswith(".py"):
            callee_of(function)

    def takes(self, function: str) -> Literal["text", "value", "object"]:
        if function in self.object_functions:
            return "object"
        return "value" if self.takes_values(function) else "text"

    def takes_values(self, function: str) -> bool:
        listed = (*self.value_functions, *self.object_functions)
        return function in listed or called_name(function) in self.value_functions


@dataclass(frozen=True)
class Project:
    """Settings, and the tree of files that they were read from."""

    tree: Path  # the top of the repo, or of a copy of it
    settings_file: Path
    settings: Settings
    checkout: Path  # the top of the repo itself

    @property
    def folder(self) -> Path:
        return self.settings_file.parent

    @property
    def target(self) -> Path:
        return Path(os.path.normpath(self.folder / self.settings.target))

    def path(self, setting: str) -> Path:
        path = Path(os.path.normpath(self.folder / setting))
        if path.resolve().is_relative_to(self.tree):
            return path
        # What a repo shares with others may lie outside it, where a copy does not reach.
        return Path(os.path.normpath(self.checkout / self.name(self.folder) / setting))

    def name(self, path: Path) -> str:
        """The path as git spells it."""
        return os.path.relpath(path, self.tree if path.is_relative_to(self.tree) else self.checkout)

    def optional_file(self, key: str) -> Path | None:
        """The file that a setting names. Only one at its default place may be absent."""
        value: str = getattr(self.settings, key)
        if value and self.path(value).exists():
            return self.path(value)
        if value in ("", Settings.model_fields[key].default):
            return None
        raise InputError(f'{self.name(self.settings_file)}: "{key}": {value} does not exist')

    def has_lost(self, key: str) -> bool:
        """Whether git shows that an optional file, now absent, was there before."""
        repo, value = Repo.around(self.checkout), getattr(self.settings, key)
        return bool(repo and repo.has_lost(self.name(self.path(value))))

    def has_history(self, key: str | None = None) -> bool:
        """Whether git has the whole past of the project, with that setting's file committed."""
        repo = Repo.around(self.checkout)
        if repo is None or repo.is_shallow():
            return False
        name = key and self.name(self.path(getattr(self.settings, key)))
        return not name or repo.ask("cat-file", "-e", f"HEAD:{name}") is not None

    @property
    def more_tests(self) -> list[Path]:
        for name in self.settings.more_tests:
            if not self.path(name).exists():
                label = self.name(self.settings_file)
                raise InputError(f'{label}: "more_tests": {name} does not exist')
        return list(map(self.path, self.settings.more_tests))

    @property
    def samples(self) -> Path | None:
        """Real output is seldom committed, so this lies in the checkout or outside it."""
        named = Path(self.settings.samples).expanduser()
        return self.checkout / self.name(self.folder) / named if self.settings.samples else None

    def moved_to(self, tree: Path) -> "Project":
        return Project(tree, tree / self.name(self.settings_file), self.settings, self.checkout)

    def overridden(self, **flags: object) -> "Project":
        """With the settings for which a person gave a flag."""
        changes = {key: value for key, value in flags.items() if value is not None}
        return replace(self, settings=self.settings.model_copy(update=changes))


def find_project(start: Path, top: Path | None, checkout: Path | None = None) -> Project:
    """The nearest settings from `start` up to `top`, which may be a copy of `checkout`."""
    for folder in (start, *start.parents):
        if project := project_in(folder, top or folder, checkout):
            return project
        if folder == top:
            break
    raise InputError(
        "no settings found in this folder or above it: `redactloop init FILE` writes them, and "
        "`redactloop eval --target FILE` needs none"
    )


def project_in(folder: Path, tree: Path, checkout: Path | None = None) -> Project | None:
    for name in ("redactloop.toml", "pyproject.toml"):
        label = os.path.relpath(folder / name, tree)
        table = _read_table(folder / name, label)
        if table is not None:
            project = Project(tree, folder / name, _validate(table, label), checkout or tree)
            _check_target(project, label)
            return project
    return None


def _read_table(path: Path, label: str) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    document = read_toml(path, label)
    tools = document.get("tool")
    table = tools.get("redactloop") if isinstance(tools, dict) else None
    if table is None:
        for name, other in tools.items() if isinstance(tools, dict) else ():
            # A project that redacts may have a table of its own with a name like ours.
            if near_miss(name, ["redactloop"]) and isinstance(other, dict) and "target" in other:
                raise InputError(f"{label}: unknown table [tool.{name}]; is it [tool.redactloop]?")
        return document if path.name == "redactloop.toml" else None
    if not isinstance(table, dict):
        raise InputError(f"{label}: [tool.redactloop] must be a table")
    if path.name == "redactloop.toml" and (stray := document.keys() - {"tool"}):
        raise InputError(f'{label}: "{min(stray)}" stands outside its [tool.redactloop] table')
    return table


def _validate(table: dict[str, Any], label: str) -> Settings:
    if table.get("filter"):
        table = {"functions": [FILTER], "tests": "", **table}
        if table["functions"] != [FILTER]:
            raise InputError(f'{label}: a "filter" is run whole, so it has no "functions"')
    elif key := next((key for key in ("build", "json_lines") if table.get(key)), None):
        raise InputError(f'{label}: "{key}" goes with "filter"')
    for key in table:
        if key not in Settings.model_fields:
            meant = near_miss(key, Settings.model_fields)
            hint = f'; did you mean "{meant}"?' if meant else ""
            raise InputError(f'{label}: unknown setting "{key}"{hint}')
    try:
        settings = Settings.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{label}: {first_problem(error, depth=3)}") from None
    if len(set(settings.functions)) < len(settings.functions):
        raise InputError(f'{label}: "functions" names a function twice')
    for position, function in enumerate(settings.functions, start=1):
        try:
            settings.check_entry(function)
        except ValueError as error:
            raise InputError(f'{label}: "functions" entry {position} {error}') from None
    names = {*settings.functions, *(called_name(function) for function in settings.functions)}
    for name in set(settings.value_functions) - names - {"redact"}:
        if meant := near_miss(name, names):
            raise InputError(f'{label}: "value_functions" has {name}; did you mean {meant}?')
    if stray := set(settings.object_functions) - set(settings.functions):
        raise InputError(f'{label}: "object_functions" has {min(stray)}, which "functions" lacks')
    for key in ("python", "samples", "candidate_reads", "agent_writes"):
        value = getattr(settings, key)
        for path in [value] if isinstance(value, str) else value:
            if os.path.expanduser(path).startswith("~"):  # noqa: PTH111  (pathlib's raises)
                raise InputError(f'{label}: "{key}": {path} starts with no known home folder')
    return settings


def _check_target(project: Project, label: str) -> None:
    target = project.target
    if Path(project.settings.target).is_absolute() or not target.is_relative_to(project.tree):
        problem = "must be a relative path inside the repo"
    elif not target.is_file():
        problem = "does not exist"
    elif target.resolve() != target:
        problem = "is behind a symbolic link; name the file itself"
    else:
        return
    raise InputError(f'{label}: "target": {project.settings.target} {problem}')
