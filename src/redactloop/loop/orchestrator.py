"""The loop: brief the agent, take its proposal, judge it, keep or revert it, write the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from redactloop.agents.base import Agent, Brief, NothingLeft, Progress, Proposal
from redactloop.agents.prompt import render
from redactloop.errors import CandidateError, TimedOutError
from redactloop.judge.base import Base
from redactloop.judge.drafts import Drafts
from redactloop.judge.evaluator import Version
from redactloop.judge.verdict import Verdict, judge
from redactloop.loop.caps import Caps
from redactloop.loop.journal import Journal
from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder


class Observer(Progress, Protocol):
    def started(self, folder: RunFolder, caps: Caps, isolation: str) -> None: ...

    def recorded(self, attempts: Sequence[Attempt]) -> None: ...


@dataclass
class Loop:
    agent: Agent
    program: str
    base: Base
    best: Version
    journal: Journal
    caps: Caps
    observer: Observer

    def run(self) -> str:
        """Returns why it stopped, or raises CapReached."""
        while not (reason := self.caps.reached(self.journal.attempts)):
            proposal = self.journal.unjudged_proposal() or self._ask_agent()
            if isinstance(proposal, NothingLeft):
                return f"the agent has nothing left: {proposal.reason}"
            self.journal.save_proposal(proposal, self.best.source)
            self._settle(proposal)
            self.observer.recorded(self.journal.attempts)
        return reason

    def _ask_agent(self) -> Proposal | NothingLeft:
        self.observer.working("the agent is working")
        settings, source = self.best.evaluator.settings, self.best.source
        brief = Brief(
            iteration=len(self.journal.attempts),
            program=self.program,
            target=settings.target,
            functions=settings.functions,
            source=source,
            score=self.best.score,
            slow_inputs=tuple(slow_input.name for slow_input in self.best.slow_inputs or ()),
            history=tuple(self.journal.attempts),
            drafts=Drafts(self.base, self.best),
            deadline=self.caps.deadline,
            checkpoint=lambda draft: self.journal.save_proposal(draft.keyless(source), source),
        )
        self.journal.save_prompt(render(brief))
        try:
            answer = self.agent.propose(brief)
        except CandidateError as error:
            timed_out = isinstance(error, TimedOutError)
            return Proposal(source, "", failure=str(error), timed_out=timed_out)
        return answer.keyless(source) if isinstance(answer, Proposal) else answer

    def _settle(self, proposal: Proposal) -> None:
        self.observer.working("judging the proposal")
        if proposal.forbidden:
            verdict = Verdict("forbidden", proposal.forbidden)
        elif proposal.failure:
            verdict = Verdict("timeout" if proposal.timed_out else "crash", proposal.failure)
        elif proposal.source == self.best.source:
            verdict = Verdict("discard", "the agent changed nothing", self.best)
        elif earlier := self.journal.judged_before(proposal.source):
            self.journal.record_repeat(proposal, earlier)
            return
        else:
            verdict = judge(self.base, self.best, proposal.source)
        self.journal.record(proposal, verdict)
        if verdict.status == "keep" and verdict.version:
            self.best = verdict.version
