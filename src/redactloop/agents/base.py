"""What every agent gets and gives: a brief in, a proposal out."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from redactloop.cases.model import Case, Value
from redactloop.errors import Status
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.scoring import Score
from redactloop.judge.speed import Speed
from redactloop.judge.verdict import Verdict
from redactloop.keys import without_keys, without_new_keys
from redactloop.languages.base import Language
from redactloop.matching.pairs import Pair
from redactloop.refusals import Refusal
from redactloop.repo.ledger import Attempt, ShownRule, digest_of

IDLE_TURNS = 3
TIME_IS_UP = "the run's time cap cut the agent off"


class Drafts(Protocol):
    """Runs a draft of the target, confined like any candidate. It may raise CandidateError."""

    language: Language
    base: Base  # where the run began
    parent: Version  # the best version so far

    def score(self, source: bytes) -> Score: ...

    def outputs(self, source: bytes, calls: Sequence[tuple[str, Value]]) -> list[Value]:
        """The result of each (function name, input) call."""

    def verdict(self, source: bytes) -> Verdict:
        """Of every guard but growth, and without the unit tests."""


@dataclass(frozen=True)
class Repair:
    """A draft that was not kept, for a turn to go on from."""

    attempt: Attempt
    source: bytes  # the draft, carried over to the best version
    turns_left: int  # after this one
    objections: Sequence[Refusal | str] = ()
    fixed: Sequence[Pair] = ()  # as the best version fails them
    conflict: bytes = b""  # the draft's diff, if it could not be carried over


@dataclass(frozen=True)
class Brief:
    iteration: int
    program: str  # the person's instructions
    target: str  # its path in the project
    functions: tuple[str, ...]
    source: bytes  # of the best version
    score: Score
    slow_inputs: tuple[str, ...]
    history: tuple[Attempt, ...]  # the ledger so far, baseline first
    drafts: Drafts
    deadline: float  # on the time.monotonic() clock
    # Saves what to judge, when the run resumes, if this turn is interrupted.
    checkpoint: Callable[["Proposal"], None] = lambda _: None
    repair: Repair | None = None
    share: frozenset[Case] | None = None  # this turn's cases, where others work on the rest
    turns_left: int | None = None  # of the run, after this one
    reopened_at: int = 0
    wording: list[str] = field(default_factory=list, init=False)  # once it has been rendered

    @property
    def start(self) -> bytes:
        """The source that this turn edits."""
        return self.repair.source if self.repair else self.source

    def own(self, pairs: Sequence[Pair]) -> list[Pair]:
        return [pair for pair in pairs if self.share is None or pair.case in self.share]

    def speed(self) -> Speed:
        """Of the best version against the base. It may raise CandidateError."""
        return self.drafts.base.speed_of(self.drafts.parent)

    @property
    def language(self) -> Language:
        return self.drafts.language

    @property
    def text(self) -> str:
        """That source as a model reads it, with plain line ends."""
        encoding = self.language.encoding(self.source)
        return io.TextIOWrapper(io.BytesIO(self.start), encoding, "replace").read()


@dataclass(frozen=True)
class Proposal:
    source: bytes
    description: str
    reply: str = ""  # whatever else the agent said
    forbidden: str = ""  # what it changed that it may not
    failure: str = ""  # why it produced nothing to judge
    timed_out: bool = False  # that failure was the time cap
    rules: tuple[ShownRule, ...] = ()  # for the pull request to list

    def keyless(self, parent: bytes) -> "Proposal":
        """An agent may repeat a key from its environment, which must not be stored or committed."""
        source = without_new_keys(self.source, parent)
        forbidden = "the agent wrote an API key into the target" if source != self.source else ""
        texts = (self.description, self.reply, forbidden or self.forbidden, self.failure)
        description, reply, forbidden, failure = map(without_keys, texts)
        return Proposal(source, description, reply, forbidden, failure, self.timed_out, self.rules)


@dataclass(frozen=True)
class NothingLeft:
    reason: str


class CapReached(Exception):
    """An agent's next step would pass a cap, so the run pauses and no iteration is charged."""


class Progress(Protocol):
    def working(self, activity: str) -> None:
        """What is going on now."""

    def notice(self, news: str) -> None:
        """Something worth a line of its own, in a log too."""


class Agent(Protocol):
    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        """May raise CapReached, or TimedOutError if the brief's deadline cuts the turn short."""


def gone_idle(brief: Brief, statuses: Sequence[Status]) -> NothingLeft | None:
    """A program or a model says that it has nothing left by changing nothing, turn after turn."""
    recent = brief.history[brief.reopened_at + 1 :][-IDLE_TURNS:]
    idle = [a for a in recent if a.status in statuses and a.digest == digest_of(brief.source)]
    if len(idle) == IDLE_TURNS and not brief.repair:
        why = f", and the last one failed: {idle[-1].reason}" * (idle[-1].status == "crash")
        return NothingLeft(f"it changed nothing in {IDLE_TURNS} turns{why}")
    return None
