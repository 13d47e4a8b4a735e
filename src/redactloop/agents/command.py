"""Any program as an agent: it reads the prompt and edits the target in a scratch copy."""

from dataclasses import replace

from redactloop.agents.base import TIME_IS_UP, Brief, NothingLeft, Proposal, gone_idle
from redactloop.agents.launch import run_program
from redactloop.agents.programs import Program
from redactloop.agents.prompt import render
from redactloop.agents.scratch import ScratchMaker
from redactloop.errors import InputError
from redactloop.keys import without_keys
from redactloop.repo.ledger import last_kept
from redactloop.repo.one_file import breach
from redactloop.sandbox.job import require_room
from redactloop.text import last_line, one_line


class CommandAgent:
    def __init__(self, program: Program, scratches: ScratchMaker) -> None:
        self._program = program
        self._scratches = scratches

    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        if idle := gone_idle(brief, ("discard",)):
            return idle
        with (
            self._scratches.scratch(str(last_kept(brief.history).commit), brief.start) as scratch,
            brief.drafts.base.shared(scratch.private / "shown.json") as variables,
        ):
            outcome = run_program(
                replace(self._program, variables={**self._program.variables, **variables}),
                scratch.project,
                scratch.private,
                render(brief),
                brief.iteration,
                brief.deadline,
            )
            require_room(scratch.template)
            source, others = scratch.source(), scratch.other_changes()

        said, complained = (s.decode(errors="replace") for s in (outcome.stdout, outcome.stderr))
        if outcome.cut_off:
            return Proposal(brief.source, "", said + complained, failure=TIME_IS_UP, timed_out=True)
        size, failure = None if source is None else len(source), ""
        forbidden = breach(brief.target, size, others, "the agent") or ""
        has_failed = outcome.code or self._program.reports_failure(said)
        if has_failed and not forbidden and source == brief.start:
            ending = f"exited with status {outcome.code}" if outcome.code else "failed"
            if self._program.preset:  # these retry by themselves, so it is a login or a limit
                lines = (one_line(last_line(without_keys(s)), 300) for s in (said, complained))
                raise InputError(
                    f"{self._program.preset} {ending}: {'; '.join(filter(None, lines))}"
                )
            failure = f"the agent {ending}: {last_line(complained or said)}"
        source = brief.start if source is None else source
        description = self._program.description_in(said)
        return Proposal(source, description, said + complained, forbidden, failure)
