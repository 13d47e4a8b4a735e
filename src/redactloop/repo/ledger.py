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
