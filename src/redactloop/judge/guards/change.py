"""What every guard is asked about: a candidate beside its parent and the base."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from redactloop.judge.base import Base
from redactloop.judge.evaluator import Evaluator, Version
from redactloop.languages.runner import Call
from redactloop.matching.pairs import Pair
from redactloop.refusals import Counterexample

T = TypeVar("T")

_KEYWORD = re.compile(r"(?<![\\\w])[A-Za-z][\w-]{2,30}")


@dataclass(frozen=True)
class Change:
    base: Base
    parent: Version
    candidate: Version
    # Seeded by the system for each change and never stored, so no agent can prepare for a draw.
    chance: random.Random = field(default_factory=random.Random)

    @property
    def evaluator(self) -> Evaluator:
        return self.candidate.evaluator

    @cached_property
    def pairs(self) -> list[tuple[Pair, Pair]]:
        """Each pair before and after."""
        return list(zip(self.parent.score.pairs, self.candidate.score.pairs, strict=True))

    @cached_property
    def fixed(self) -> list[Pair]:
        return [after for before, after in self.pairs if after.passed and not before.passed]

    @cached_property
    def new_literals(self) -> list[str]:
        return sorted(self.candidate.literals - self.parent.literals)

    @cached_property
    def new_keywords(self) -> list[str]:
        """Words from the new literals, which may be what switches a new rule on."""
        old = set(_KEYWORD.findall(" ".join(self.parent.literals)))
        return self.sample(sorted(set(_KEYWORD.findall(" ".join(self.new_literals))) - old), 40)

    def of_pairs(self, pairs: Iterable[Pair]) -> tuple[Counterexample, ...]:
        """The candidate's pairs as counterexamples."""
        old = {after: before.output for before, after in self.pairs}
        return tuple(Counterexample(p.function, p.case.input, old[p], p.output) for p in pairs)

    def of_calls(self, calls: Sequence[Call]) -> tuple[Counterexample, ...]:
        """Calls as counterexamples, with what both versions make of them."""
        old, new = (self.evaluator.probe(v.source, calls) for v in (self.parent, self.candidate))
        rows = zip(calls, old, new, strict=True)
        return tuple(Counterexample(*call, a.output, b.output) for call, a, b in rows)

    def sample(self, items: Sequence[T], most: int) -> list[T]:
        return list(items) if len(items) <= most else self.chance.sample(items, most)
