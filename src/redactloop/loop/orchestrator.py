"""The loop: brief agents, take their proposals, judge each, keep or revert it, write the ledger.

Turns may run side by side. Judging and recording happen in the main thread, one proposal after
another as they arrive, so the ledger and the branch have one order.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Protocol

from redactloop.agents.base import Agent, Brief, NothingLeft, Progress, Proposal
from redactloop.agents.causes import causes_of, first_share
from redactloop.agents.prompt import render
from redactloop.cases.model import Case
from redactloop.errors import CandidateError, TimedOutError
from redactloop.judge.base import Base
from redactloop.judge.drafts import Drafts
from redactloop.judge.evaluator import Version
from redactloop.judge.verdict import Verdict, judge
from redactloop.loop.caps import Caps
from redactloop.loop.journal import Journal, Outcome
from redactloop.loop.repairs import next_to_repair, prepare_repair
from redactloop.loop.turns import TurnFolder
from redactloop.repo.ledger import Attempt, Turn, digest_of, last_kept
from redactloop.repo.merge import merged
from redactloop.repo.runs import RunFolder
from redactloop.sandbox.background import in_background

Answer = Proposal | NothingLeft


class Observer(Progress, Protocol):
    def started(self, folder: RunFolder, caps: Caps, isolation: str) -> None: ...

    def recorded(self, attempts: Sequence[Attempt]) -> None: ...


@dataclass
class _Job:
    """A turn that is under way."""

    turn: Turn
    folder: TurnFolder
    share: frozenset[Case] | None
    thread: ExitStack = field(default_factory=ExitStack)


@dataclass
class Loop:
    agent: Agent
    program: str
    base: Base
    best: Version
    journal: Journal
    caps: Caps
    observer: Observer

    def __post_init__(self) -> None:
        self._jobs: dict[Future[Answer], _Job] = {}
        self._done: SimpleQueue[Future[Answer]] = SimpleQueue()
        self._shares: dict[int | None, frozenset[Case] | None] = {}  # by iteration

    def run(self) -> str:
        """Returns why it stopped, or raises CapReached."""
        for turn, folder, proposal in self.journal.unjudged():
            if self.caps.leaves_judging(self.journal.attempts):
                self._settle(turn, folder, proposal)
        with ExitStack() as threads:  # on leaving, whatever is still under way is cancelled
            halt = self._work(threads)
        if isinstance(halt, Exception):
            raise halt
        reason = self.caps.reached(self.journal.attempts)
        return reason or f"the agent has nothing left: {halt and halt.reason}"

    def _work(self, threads: ExitStack) -> NothingLeft | Exception | None:
        """After a halt no turn begins, but those under way are paid for, and so are judged."""
        halt: NothingLeft | Exception | None = None
        attempts = self.journal.attempts
        while True:
            while not halt and self.caps.allows_turn(attempts, len(self._jobs)):
                if not self._begin(threads):
                    break
            if self.best.score.metric == 0:
                return None
            if not self._jobs:
                return halt
            self.observer.working("the agent is working")
            job = self._jobs.pop(future := self._done.get())
            job.thread.close()
            try:
                answer = future.result()
            except Exception as error:
                halt = halt if isinstance(halt, Exception) else error
                continue
            if isinstance(answer, NothingLeft):
                halt = halt or answer
            elif answer.failure or self.caps.leaves_judging(attempts):
                self._shares[len(attempts)] = job.share
                self._settle(job.turn, job.folder, answer)
                if attempts[-1].status == "keep" and isinstance(halt, NothingLeft):
                    halt = None

    def _begin(self, threads: ExitStack) -> bool:
        """False if the turns under way leave nothing to work on."""
        options, attempts, others = self.caps.options, self.journal.attempts, self._jobs.values()
        turns_left = options.max_iterations - len(attempts) - len(others)
        draft = next_to_repair(attempts, [job.turn.repairs for job in others], options.most_repairs)
        if draft:
            share = self._shares.get(draft[0].iteration)
        else:
            share = self._free_share(min(options.most_jobs - len(others), turns_left + 1))
            if others and not share:
                return False
        turn, folder = self.journal.begin_turn(
            draft[0].iteration if draft else None,
            [job.turn.number for job in others],
            is_alone=options.most_jobs == 1,
        )
        brief = self._brief(turn, folder, share, turns_left)
        job, best = _Job(turn, folder, share), self.best

        def work() -> Answer:
            self.caps.meter.begin(folder.path)
            if not draft:
                return self._ask(brief, folder)
            sources = self.journal.draft_of(draft[0])
            repair = prepare_repair(*draft, *sources, self.base, best)
            return self._ask(replace(brief, repair=repair), folder)

        if options.most_jobs == 1:  # where Ctrl-C reaches an agent that only computes
            self.observer.working("the agent is working")
            future = _finished(work)
        else:
            future = threads.enter_context(job.thread).enter_context(in_background(work))
        self._jobs[future] = job
        future.add_done_callback(self._done.put)
        return True

    def _free_share(self, workers: int) -> frozenset[Case] | None:
        """None stands for all failing cases."""
        if workers == 1 and not self._jobs:
            return None
        if any(job.share is None for job in self._jobs.values()):
            return frozenset()
        taken = {case for job in self._jobs.values() for case in job.share or ()}
        free = [pair for pair in self.best.score.failures if pair.case not in taken]
        return first_share(causes_of(free, self.best.patterns), workers)

    def _brief(
        self, turn: Turn, folder: TurnFolder, share: frozenset[Case] | None, turns_left: int
    ) -> Brief:
        settings, source = self.best.evaluator.settings, self.best.source
        slow_inputs = () if self._jobs else self.best.slow_inputs  # one job's business
        return Brief(
            iteration=turn.number,
            program=self.program,
            target=settings.target,
            functions=settings.functions,
            source=source,
            score=self.best.score,
            slow_inputs=tuple(slow_input.name for slow_input in slow_inputs or ()),
            history=tuple(self.journal.attempts),
            drafts=Drafts(self.base, self.best),
            deadline=self.caps.deadline,
            checkpoint=lambda draft: self.journal.save(folder, draft.keyless(source), source),
            share=share,
            turns_left=turns_left,
            reopened_at=self.caps.reopened_at,
        )

    def _ask(self, brief: Brief, folder: TurnFolder) -> Answer:
        folder.save_prompt(render(brief))
        try:
            answer = self.agent.propose(brief)
        except CandidateError as error:
            timed_out = isinstance(error, TimedOutError)
            answer = Proposal(brief.source, "", failure=str(error), timed_out=timed_out)
        if isinstance(answer, Proposal):
            self.journal.save(folder, answer := answer.keyless(brief.source), brief.source)
        return answer

    def _settle(self, turn: Turn, folder: TurnFolder, proposal: Proposal) -> None:
        self.observer.working("judging the proposal")
        self.journal.make_next(folder)
        outcome = self._judge(turn, proposal)
        self.journal.record(turn, proposal, outcome)
        if outcome.verdict.status == "keep" and outcome.verdict.version:
            self.best = outcome.verdict.version
        self.observer.recorded(self.journal.attempts)

    def _judge(self, turn: Turn, proposal: Proposal) -> Outcome:
        """Always against the best version, which may be newer than the one that the agent saw."""
        source, latest = proposal.source, last_kept(self.journal.attempts)
        if proposal.forbidden:
            return Outcome(Verdict("forbidden", proposal.forbidden), source, was_judged=False)
        if proposal.failure:
            verdict = Verdict("timeout" if proposal.timed_out else "crash", proposal.failure)
            is_begun = proposal.timed_out and source != self.journal.source_at(turn.parent)
            return Outcome(verdict, source, was_judged=False, is_promising=is_begun)
        if turn.parent != latest.commit:
            carried = merged(self.journal.source_at(turn.parent), source, self.best.source)
            if carried is None:
                reason = "conflict: a change that was kept meanwhile edits the same lines"
                return Outcome(Verdict("discard", reason), source, False, is_promising=True)
            source = carried
        if source == self.best.source:
            reason = "the agent changed nothing"
            if proposal.source != self.journal.source_at(turn.parent):
                reason = "the same change was kept meanwhile"
            return Outcome(Verdict("discard", reason, self.best), source)
        code = self._code_digest(source)
        if earlier := self.journal.judged_before(source, code):
            return Outcome.repeating(earlier, source, code)
        verdict = judge(self.base, self.best, source)
        if verdict.status == "timeout" and self.caps.is_out_of_time:
            return Outcome(verdict, source, was_judged=False, is_promising=True)
        is_promising = self._gains(verdict, proposal.source)
        return Outcome(verdict, source, is_promising=is_promising, code_digest=code)

    def _code_digest(self, source: bytes) -> str:
        with suppress(CandidateError):
            return digest_of(ascii(self.best.evaluator.language.bare_code(source)).encode())
        return ""

    def _gains(self, verdict: Verdict, source: bytes) -> bool:
        """Whether a draft that was refused fixes a pair."""
        version = verdict.version
        # The crash may be a unit test's, or come from a merge.
        if verdict.status == "crash" and self.caps.options.most_repairs:
            with suppress(CandidateError):
                version = self.best.evaluator.measure(source)
        if verdict.status == "keep" or not version:
            return False
        pairs = zip(self.best.score.pairs, version.score.pairs, strict=True)
        return any(after.passed and not before.passed for before, after in pairs)


def _finished(work: Callable[[], Answer]) -> Future[Answer]:
    future: Future[Answer] = Future()
    future.set_result(work())
    return future
