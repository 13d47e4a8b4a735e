"""The one way into the dev set, and with it into the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.model import Entry
from redactloop.cases.sets import revising_dev
from redactloop.cases.write import add_entries
from redactloop.config import Project
from redactloop.gate.locate import revising_gate


@dataclass(frozen=True)
class Taken:
    cases: int
    variants: int | None  # None without a gate
    slow_inputs: int = 0


def take_in(
    project: Project, new: Sequence[Entry], gate: Path | None, vary: Callable[[], list[Entry]]
) -> Taken:
    """`new` have ids that neither the corpus nor the dev set has.

    The gate goes first: a spare variant does no harm, but a missing one would never be made.
    """
    if not new:
        return Taken(0, None)
    variants = None
    if gate:
        with revising_gate(gate, project) as document:
            variants = len(add_entries(document, vary()))
    with revising_dev(project) as document:
        return Taken(len(add_entries(document, new)), variants)
