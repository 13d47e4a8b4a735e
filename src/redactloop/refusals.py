"""Why the judge refused a candidate, as data for the ledger, the agents and the review."""

from dataclasses import dataclass
from typing import Any, Literal

Guard = Literal["no improvement", "regression", "twins", "collateral", "growth", "reach"]


@dataclass(frozen=True)
class Counterexample:
    function: str
    input: Any
    before: Any  # the earlier version's output; None if it gave none
    after: Any  # the candidate's


@dataclass(frozen=True)
class Refusal:
    guard: Guard
    message: str
    counterexamples: tuple[Counterexample, ...] = ()  # none where the source alone shows it

    def __str__(self) -> str:
        return f"{self.guard}: {self.message}"
