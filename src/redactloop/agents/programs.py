"""What the command agent runs: a person's own command, or a preset from presets.toml."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from redactloop.errors import InputError
from redactloop.saving import writing
from redactloop.text import last_line


@dataclass(frozen=True)
class Program:
    words: Sequence[str]  # the first is an absolute path
    preset: str | None = None
    writes: Sequence[str] = ()
    keys: Sequence[str] = ("*",)
    variables: Mapping[str, str] = field(default_factory=dict)
    failure: str | None = None
    noise: str | None = None

    def description_in(self, output: str) -> str:
        """What the agent says of its change."""
        return last_line(re.sub(self.noise, "", output) if self.noise else output)

    def reports_failure(self, output: str) -> bool:
        return bool(self.failure and re.search(self.failure, output))


def own_program(command: str | None, folder: Path) -> Program:
    """A relative program is looked for from `folder`."""
    try:
        words = shlex.split(command or "")
    except ValueError as error:
        raise InputError(f"--command cannot be split into words: {error}") from None
    if not words:
        raise InputError("--agent command needs a program to run: give it with --command")
    path = _locate(folder / words[0] if os.sep in words[0] else words[0])
    if path is None:
        raise InputError(f"--command: the program {words[0]} was not found, or is not executable")
    return Program([path, *words[1:]])


def preset_program(name: str, model: str | None, is_confined: bool) -> Program:
    presets = files(__package__).joinpath("presets.toml").read_text(encoding="utf-8")
    preset = tomllib.loads(presets)[name]
    program, *arguments = shlex.split(preset["command"])
    arguments += shlex.split(preset.get("confined" if is_confined else "unconfined", ""))
    path = _locate(program)
    if path is None:
        raise InputError(
            f"--agent {name} needs the program {program}, which was not found on PATH; "
            f"install it with: {preset['install']}"
        )
    state = Path(os.environ.get(preset.get("state_variable", "")) or preset["state"]).expanduser()
    variable = preset.get("state_variable", "HOME")
    with writing(state, f"{program} keeps its state there, so set {variable} to a writable folder"):
        state.mkdir(mode=0o700, parents=True, exist_ok=True)  # confinement opens only what exists
    return Program(
        words=[path, *arguments, *(["--model", model] if model else [])],
        preset=name,
        writes=[str(state.absolute()), *preset.get("writes", ())],
        keys=preset["keys"],
        variables=preset.get("variables", {}),
        failure=preset.get("failure"),
        noise=preset.get("noise"),
    )


def _locate(program: str | Path) -> str | None:
    found = shutil.which(program)
    return found and os.path.abspath(found)  # noqa: PTH100  (a venv's link must stay one)
