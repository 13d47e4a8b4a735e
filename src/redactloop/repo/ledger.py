"""One row for each iteration of a run, and the rows as results.tsv."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from redactloop.errors import Status
from redactloop.refusals import Refusal
from redactloop.repo.spend import Spend
from redactloop.text import printable

HEADER = ("iteration", "commit", "metric", "status", "reason", "description")


@dataclass(frozen=True)
class ShownRule:
    """A rule that a proposal adds or narrows, with what it does to an invented input."""

    title: str
    input: str
    before: str
    after: str


@dataclass(frozen=True)
class Turn:
    """What a proposal was made from."""

    number: int  # in the order of beginning, which with several jobs is not the ledger's
    parent: str  # the commit of the best version at that time
    repairs: int | None = None  # the iteration whose draft it went on from


@dataclass(frozen=True)
class Attempt:
    iteration: int
    commit: str | None  # only a kept change has one
    metric: int | None  # None stands for inf
    status: Status
    reason: str
    description: str
    digest: str  # of the proposed source
    spend: Spend | None = None  # only where a model was called
    refusal: Refusal | None = None
    rules: tuple[ShownRule, ...] = ()  # only where the agent can name them
    turn: Turn | None = None
    code_digest: str = ""  # the same for sources that differ only in comments and layout
    was_judged: bool = True  # else its status says nothing of its source
    is_promising: bool = False  # it was not kept, and is worth a repair

    def cells(self) -> tuple[str, ...]:
        return (
            str(self.iteration),
            self.commit[:12] if self.commit else "-",
            "inf" if self.metric is None else str(self.metric),
            self.status,
            printable(self.reason),
            printable(self.description),
        )


def last_kept(attempts: Sequence[Attempt]) -> Attempt:
    return next(attempt for attempt in reversed(attempts) if attempt.status == "keep")


def digest_of(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()


def as_tsv(attempts: Iterable[Attempt]) -> str:
    rows: list[tuple[str, ...]] = [HEADER]
    for attempt in attempts:
        *figures, reason, description = attempt.cells()
        rows.append((*figures, _inert(reason), _inert(description)))
    return "".join("\t".join(row) + "\n" for row in rows)


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula; a quote swallows the rows below."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@", '"')) else cell
