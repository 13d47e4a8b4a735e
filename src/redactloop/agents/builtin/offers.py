"""An offer: changes that the agent would like to make together, and could also make apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from redactloop.agents.builtin.evidence import Evidence
from redactloop.agents.builtin.target import Target
from redactloop.agents.builtin.writers.base import added_lines
from redactloop.cases.model import Value


@dataclass(frozen=True)
class Item:
    name: str  # for the ledger
    title: str  # for the pull request
    # Invented inputs that it is for. The target may get some right already.
    examples: Sequence[Value] = field(compare=False)


@dataclass(frozen=True)
class Offer:
    verb: str
    items: Sequence[Item]  # the most useful first
    write: Callable[[Sequence[Item]], bytes]


@dataclass(frozen=True)
class LeftOut:
    """The rules for which there was no room."""

    pairs: int = 0  # that they would fix
    lines: int = 0  # of the whole diff, with them
    is_too_slow: bool = False


@dataclass
class Situation:
    """What every way of improving the target starts from."""

    target: Target
    evidence: Evidence
    base: bytes
    max_lines: int
    check_deadline: Callable[[], None]
    left_out: LeftOut = field(default_factory=LeftOut)

    def lines(self, source: bytes) -> int:
        """Of the run's whole diff, with this as its last version."""
        self.check_deadline()
        return added_lines(self.base, source)
