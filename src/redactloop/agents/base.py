"""What every agent gets and gives: a brief in, a proposal out."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from redactloop.cases.model import Value
from redactloop.errors import Status
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.scoring import Score
from redactloop.keys import without_keys, without_new_keys
from redactloop.languages.base import Language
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


@dataclass(frozen=True)
class Brief:
    iteration: int
    program: str  # the person's instructions
    target: str  # its path in the project
    functions: tuple[str, ...]
    source: bytes
    score: Score
    slow_inputs: tuple[str, ...]
    history: tuple[Attempt, ...]  # the ledger so far, baseline first
    drafts: Drafts
    deadline: float  # on the time.monotonic() clock
    # Saves what to judge, when the run resumes, if this turn is interrupted.
    checkpoint: Callable[["Proposal"], None] = lambda _: None

    @property
    def language(self) -> Language:
        return self.drafts.language

    @property
    def text(self) -> str:
        """The source as a model reads it, with plain line ends."""
        encoding = self.language.encoding(self.source)
        return io.TextIOWrapper(io.BytesIO(self.source), encoding, "replace").read()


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
    recent, unchanged = brief.history[-IDLE_TURNS:], digest_of(brief.source)
    if all(attempt.status in statuses and attempt.digest == unchanged for attempt in recent):
        return NothingLeft(f"it changed nothing in {IDLE_TURNS} turns")
    return None
