"""Why the judge refused a candidate, as data for the ledger, the agents and the review."""

from dataclasses import dataclass
from typing import Any, Literal

from redactloop.cases.model import as_text
from redactloop.text import first_difference, one_line, quoted

Guard = Literal[
    "no improvement", "regression", "exposure", "twins", "collateral", "growth", "speed", "reach"
]

_SHOWN = 140  # characters of each text


@dataclass(frozen=True)
class Counterexample:
    function: str
    input: Any
    before: Any  # the earlier version's output; None if it gave none
    after: Any  # the candidate's

    def __str__(self) -> str:
        """Of long texts, the stretch where the outputs part."""
        texts = list(map(as_text, values := (self.input, self.before, self.after)))
        start = max(first_difference(*texts[1:]) - _SHOWN // 2, 0)
        start *= max(map(len, texts)) > _SHOWN
        given, before, after = (
            "..." * bool(start)
            + (quoted if isinstance(value, str) else one_line)(text[start:], _SHOWN)
            for value, text in zip(values, texts, strict=True)
        )
        if self.before == self.after:  # the fault is not in the output
            return f"for example {self.function}({given})"
        return f"{self.function}({given}) gave {before}, and now gives {after}"


@dataclass(frozen=True)
class Refusal:
    guard: Guard
    message: str
    counterexamples: tuple[Counterexample, ...] = ()  # none where the source alone shows it

    def __str__(self) -> str:
        return "; ".join([f"{self.guard}: {self.message}", *map(str, self.counterexamples[:1])])
