"""Runs an agent's program on a prompt, in a copy of the repo, kept from gates and real output."""

import time
from pathlib import Path

from redactloop.agents.programs import Program
from redactloop.config import Project
from redactloop.languages import toolchain_of
from redactloop.repo.git import child_environment
from redactloop.sandbox.access import Access, Rule, files_are_confined
from redactloop.sandbox.hidden import known_gates
from redactloop.sandbox.job import Job, Outcome, run_job


def run_program(
    program: Program, copy: Project, private: Path, prompt: str, iteration: int, deadline: float
) -> Outcome:
    """`private` is the program's own temporary folder."""
    text, prompt_file = prompt.encode(errors="backslashreplace"), private / "prompt.md"
    prompt_file.write_bytes(text)
    target = copy.settings.target
    blanks = {"{target}": target, "{prompt}": str(prompt_file), "{private}": str(private)}
    variables = {
        **{name: blanks.get(value, value) for name, value in program.variables.items()},
        "PWD": str(copy.folder),
        "TMPDIR": str(private),
        "REDACTLOOP_TARGET": target,
        "REDACTLOOP_ITERATION": str(iteration),
        **toolchain_of(copy).agent_variables,
    }
    arguments = [blanks.get(w, w) if program.preset else w for w in program.words[1:]]
    job = Job(
        argv=[_executable(program, copy), *arguments],
        folder=copy.folder,
        environment=child_environment(program.keys) | variables,
        stdin=text,
        seconds=deadline - time.monotonic(),
        files=_rules(program, copy, private),
        network=True,
        processes=True,
    )
    return run_job(job)


def _executable(program: Program, copy: Project) -> str:
    """A script of the repo runs from the copy, where it finds the copy's files beside it."""
    path = Path(program.words[0])
    if path.is_relative_to(copy.checkout):
        copied = copy.tree / path.relative_to(copy.checkout)
        return str(copied if copied.exists() else path)
    return str(path)


def _rules(program: Program, copy: Project, private: Path) -> list[Rule] | None:
    if not files_are_confined(copy.settings.confine):
        return None
    folder = copy.moved_to(copy.checkout).folder
    listed = (*copy.settings.agent_writes, *program.writes)
    writes = (copy.tree, private, *(folder / Path(path).expanduser() for path in listed))
    hidden = (*known_gates(), *filter(None, [copy.samples]))
    return Access((Path("/"),), writes, hidden).rules()
