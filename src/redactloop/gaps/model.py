"""A gap: failures with one cause, and the cases that would put it into the dev set."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from redactloop.cases.model import Entry, as_text
from redactloop.cases.slow_inputs import SlowInput
from redactloop.matching.pairs import Pair
from redactloop.text import clip, quoted

# In the order of their rank. `context` is harmless text lost beside a secret that is hidden.
Symptom = Literal["leak", "slow", "overmask", "context", "unsteady"]
Factor = Literal["carrier", "token", "name", "prefix", "casing", "value", "wrapper", "edge", "mix"]

_SHOWN = 400  # characters


@dataclass(frozen=True)
class Cause:
    factor: Factor
    level: str  # a group in the catalogue; empty where the factor has none

    @property
    def needs_wrapper(self) -> bool:
        return self.factor in ("wrapper", "edge")


@dataclass(frozen=True)
class Example:
    """All but the entry is for a person to read."""

    entry: Entry
    input: str
    output: str
    function: str
    problem: str

    @staticmethod
    def of(entry: Entry, pair: Pair) -> "Example":
        given, output = (quoted(as_text(v), _SHOWN) for v in (pair.case.input, pair.output))
        return Example(entry, given, output, pair.function, clip(pair.problems()[0], _SHOWN))


@dataclass(frozen=True)
class Gap:
    id: str  # the same whenever that cause is found
    title: str
    symptom: Symptom
    count: int
    scope: str | None = None
    cause: Cause | None = None  # if the generator found it
    examples: list[Example] = field(default_factory=list)  # the simplest first
    lookalikes: list[Entry] = field(default_factory=list)  # harmless, and passing today
    slow_inputs: list[SlowInput] = field(default_factory=list)

    @property
    def shows_more(self) -> bool:
        """Whether closing it means showing text that is masked today."""
        return self.symptom in ("overmask", "context")

    def is_within(self, scopes: Collection[str] | None) -> bool:
        return not self.scope or not scopes or self.scope in scopes

    @property
    def entries(self) -> list[Entry]:
        return [example.entry for example in self.examples]
