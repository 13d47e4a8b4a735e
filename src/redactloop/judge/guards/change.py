"""What every guard is asked about: a candidate beside its parent."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from redactloop.judge.evaluator import Evaluator, Version
from redactloop.judge.scoring import Pair

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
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

    def sample(self, items: Sequence[T], most: int) -> list[T]:
        return list(items) if len(items) <= most else self.chance.sample(items, most)
