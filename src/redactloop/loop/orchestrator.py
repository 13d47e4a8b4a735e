"""The loop: brief the agent, take its proposal, judge it, keep or revert it, write the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from redactloop.agents.base import Agent, Brief, NothingLeft, Proposal
from redactloop.errors import CandidateError
from redactloop.judge.evaluator import Version
from redactloop.judge.verdict import Verdict, judge
from redactloop.loop.caps import Caps
from redactloop.loop.journal import Journal
from redactloop.repo.ledger import Attempt
from redactloop.repo.runs import RunFolder


class Observer(Protocol):
    def started(self, folder: RunFolder, caps: Caps, isolation: str) -> None: ...

    def working(self, activity: str) -> None: ...

    def recorded(self, attempts: Sequence[Attempt]) -> None: ...


@dataclass
class Loop:
    agent: Agent
    program: str
    best: Version
    journal: Journal
    caps: Caps
    observer: Observer

    def run(self) -> str:
        """Returns why it stopped."""
        while not (reason := self.caps.reached(self.journal.attempts)):
            try:
                proposal = self.journal.unjudged_proposal() or self._ask_agent()
            except CandidateError as error:
                proposal, verdict = (
                    Proposal(self.best.source, ""),
                    Verdict(error.status, str(error)),
                )
            else:
                if isinstance(proposal, NothingLeft):
                    return f"the agent has nothing left: {proposal.reason}"
                self.journal.save_proposal(proposal, self.best.source)
                verdict = self._judge(proposal)
            self.journal.record(proposal, verdict)
            if verdict.status == "keep" and verdict.version:
                self.best = verdict.version
            self.observer.recorded(self.journal.attempts)
        return reason

    def _ask_agent(self) -> Proposal | NothingLeft:
        self.observer.working("the agent is working")
        settings = self.best.evaluator.settings
        brief = Brief(
            iteration=len(self.journal.attempts),
            program=self.program,
            target=settings.target,
            functions=settings.functions,
            source=self.best.source,
            score=self.best.score,
            slow_inputs=tuple(awkward.name for awkward in self.best.slow_inputs or ()),
            history=tuple(self.journal.attempts),
            drafts=self.best.evaluator,
            deadline=self.caps.deadline,
        )
        return self.agent.propose(brief)

    def _judge(self, proposal: Proposal) -> Verdict:
        self.observer.working("judging the proposal")
        if proposal.forbidden:
            return Verdict("forbidden", proposal.forbidden)
        if proposal.failure:
            return Verdict("crash", proposal.failure)
        if proposal.source == self.best.source:
            return Verdict("discard", "the agent changed nothing", self.best)
        return judge(self.best, proposal.source)
