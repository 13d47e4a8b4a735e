"""Any program as an agent: it reads the prompt and edits the target in a scratch copy."""

import os
import shlex
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from redactloop.agents.base import Brief, NothingLeft, Proposal
from redactloop.agents.prompt import render
from redactloop.agents.scratch import Scratch, ScratchMaker
from redactloop.errors import InputError, TimedOutError
from redactloop.judge.access import Access, Rule, files_are_confined
from redactloop.judge.known_gates import known_gates
from redactloop.judge.sandbox import Job, Outcome, require_room, run_job
from redactloop.repo.git import environment_without_git
from redactloop.repo.ledger import digest_of, last_kept
from redactloop.text import last_line, listing

IDLE_TURNS = 3  # a program cannot say that it has nothing left, so this many in a row say it


def split_command(command: str | None, folder: Path) -> list[str]:
    """The command's words. A relative program is looked for from `folder`."""
    try:
        words = shlex.split(command or "")
    except ValueError as error:
        raise InputError(f"--command cannot be split into words: {error}") from None
    if not words:
        raise InputError("--agent command needs a program to run: give it with --command")
    program = shutil.which(folder / words[0] if os.sep in words[0] else words[0])
    if program is None:
        raise InputError(f"--command: the program {words[0]} was not found, or is not executable")
    return [os.path.abspath(program), *words[1:]]  # noqa: PTH100  (a venv's link must stay one)


class CommandAgent:
    def __init__(self, words: Sequence[str], scratches: ScratchMaker) -> None:
        self._words = words
        self._scratches = scratches

    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        recent = [(attempt.status, attempt.digest) for attempt in brief.history[-IDLE_TURNS:]]
        if recent == [("discard", digest_of(brief.source))] * IDLE_TURNS:
            return NothingLeft(f"it changed nothing in {IDLE_TURNS} turns")
        with self._scratches.scratch(str(last_kept(brief.history).commit)) as scratch:
            outcome = self._run(brief, scratch)
            require_room(scratch.template)
            source, others = scratch.source(), scratch.other_changes()
        if outcome.cut_off:
            raise TimedOutError("the run's time cap cut the agent off")

        said, complained = (s.decode(errors="replace") for s in (outcome.stdout, outcome.stderr))
        forbidden = failure = ""
        if source is None:
            forbidden = (
                f"{brief.target} must stay a regular file, not be deleted or become a symlink"
            )
        elif others:
            forbidden = f"only {brief.target} may change, but the agent {listing(others)}"
        elif outcome.code and source == brief.source:
            failure = (
                f"the agent exited with status {outcome.code}: {last_line(complained or said)}"
            )
        source = brief.source if source is None else source
        return Proposal(source, last_line(said), said + complained, forbidden, failure)

    def _run(self, brief: Brief, scratch: Scratch) -> Outcome:
        variables = {
            "PWD": str(scratch.project.folder),
            "TMPDIR": str(scratch.private),
            "REDACTLOOP_TARGET": brief.target,
            "REDACTLOOP_ITERATION": str(brief.iteration),
        }
        job = Job(
            argv=[self._program(scratch), *self._words[1:]],
            folder=scratch.project.folder,
            environment=environment_without_git() | variables,
            stdin=render(brief).encode(errors="backslashreplace"),
            seconds=brief.deadline - time.monotonic(),
            files=_rules(scratch),
            network=True,
            processes=True,
        )
        return run_job(job)

    def _program(self, scratch: Scratch) -> str:
        """A script of the repo runs from the copy, where it finds the copy's files beside it."""
        program, project = Path(self._words[0]), scratch.project
        if program.is_relative_to(project.checkout):
            copied = project.tree / program.relative_to(project.checkout)
            return str(copied if copied.exists() else program)
        return str(program)


def _rules(scratch: Scratch) -> list[Rule] | None:
    project = scratch.project
    if not files_are_confined(project.settings.confine):
        return None
    folder = project.moved_to(project.checkout).folder
    listed = (folder / Path(path).expanduser() for path in project.settings.agent_writes)
    writes = (project.tree, scratch.private, *listed)
    return Access((Path("/"),), writes, hidden=tuple(known_gates())).rules()
