"""Any program as an agent: it reads the prompt and edits the target in a scratch copy."""

import time
from pathlib import Path

from redactloop.agents.base import TIME_IS_UP, Brief, NothingLeft, Proposal, gone_idle
from redactloop.agents.programs import Program
from redactloop.agents.prompt import render
from redactloop.agents.scratch import Scratch, ScratchMaker
from redactloop.errors import InputError
from redactloop.judge.access import Access, Rule, files_are_confined
from redactloop.judge.known_gates import known_gates
from redactloop.judge.sandbox import Job, Outcome, require_room, run_job
from redactloop.keys import without_keys
from redactloop.repo.git import child_environment
from redactloop.repo.ledger import last_kept
from redactloop.text import last_line, listing, one_line


class CommandAgent:
    def __init__(self, program: Program, scratches: ScratchMaker) -> None:
        self._program = program
        self._scratches = scratches

    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        if idle := gone_idle(brief, ("discard",)):
            return idle
        with self._scratches.scratch(str(last_kept(brief.history).commit)) as scratch:
            outcome = self._run(brief, scratch)
            require_room(scratch.template)
            source, others = scratch.source(), scratch.other_changes()

        said, complained = (s.decode(errors="replace") for s in (outcome.stdout, outcome.stderr))
        if outcome.cut_off:
            return Proposal(brief.source, "", said + complained, failure=TIME_IS_UP, timed_out=True)
        forbidden = failure = ""
        if source is None:
            forbidden = (
                f"{brief.target} must stay a regular file, not be deleted or become a symlink"
            )
        elif others:
            forbidden = f"only {brief.target} may change, but the agent {listing(others)}"
        elif source == brief.source and (outcome.code or self._program.reports_failure(said)):
            ending = f"exited with status {outcome.code}" if outcome.code else "failed"
            if self._program.preset:  # these retry by themselves, so it is a login or a limit
                lines = (one_line(last_line(without_keys(s)), 300) for s in (said, complained))
                raise InputError(
                    f"{self._program.preset} {ending}: {'; '.join(filter(None, lines))}"
                )
            failure = f"the agent {ending}: {last_line(complained or said)}"
        source = brief.source if source is None else source
        return Proposal(source, last_line(said), said + complained, forbidden, failure)

    def _run(self, brief: Brief, scratch: Scratch) -> Outcome:
        program, prompt = self._program, scratch.private / "prompt.md"
        text = render(brief).encode(errors="backslashreplace")
        prompt.write_bytes(text)
        blanks = {
            "{target}": brief.target,
            "{prompt}": str(prompt),
            "{private}": str(scratch.private),
        }
        variables = {
            **{name: blanks.get(value, value) for name, value in program.variables.items()},
            "PWD": str(scratch.project.folder),
            "TMPDIR": str(scratch.private),
            "REDACTLOOP_TARGET": brief.target,
            "REDACTLOOP_ITERATION": str(brief.iteration),
        }
        arguments = [blanks.get(w, w) if program.preset else w for w in program.words[1:]]
        job = Job(
            argv=[self._executable(scratch), *arguments],
            folder=scratch.project.folder,
            environment=child_environment(program.keys) | variables,
            stdin=text,
            seconds=brief.deadline - time.monotonic(),
            files=self._rules(scratch),
            network=True,
            processes=True,
        )
        return run_job(job)

    def _executable(self, scratch: Scratch) -> str:
        """A script of the repo runs from the copy, where it finds the copy's files beside it."""
        program, project = Path(self._program.words[0]), scratch.project
        if program.is_relative_to(project.checkout):
            copied = project.tree / program.relative_to(project.checkout)
            return str(copied if copied.exists() else program)
        return str(program)

    def _rules(self, scratch: Scratch) -> list[Rule] | None:
        project = scratch.project
        if not files_are_confined(project.settings.confine):
            return None
        folder = project.moved_to(project.checkout).folder
        listed = (*project.settings.agent_writes, *self._program.writes)
        writes = (project.tree, scratch.private, *(folder / Path(p).expanduser() for p in listed))
        return Access((Path("/"),), writes, hidden=tuple(known_gates())).rules()
