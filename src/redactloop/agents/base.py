"""What every agent gets and gives: a brief in, a proposal out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from redactloop.cases.model import Value
from redactloop.judge.scoring import Score
from redactloop.repo.ledger import Attempt


class Drafts(Protocol):
    """Runs a draft of the target, confined like any candidate. Both raise CandidateError."""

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


@dataclass(frozen=True)
class Proposal:
    source: bytes
    description: str
    reply: str = ""  # whatever else the agent said
    forbidden: str = ""  # what it changed that it may not
    failure: str = ""  # why it produced nothing to judge


@dataclass(frozen=True)
class NothingLeft:
    reason: str


class Agent(Protocol):
    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        """Raises TimedOutError if the brief's deadline cuts the turn short."""
