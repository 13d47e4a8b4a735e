"""What every guard is asked about: a candidate beside its parent."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from redactloop.judge.evaluator import Evaluator, Version
from redactloop.judge.guards.syntax import string_literals
from redactloop.judge.scoring import Pair

T = TypeVar("T")

_KEYWORD = re.compile(r"(?<![\\\w])[A-Za-z][\w-]{2,30}")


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

    @cached_property
    def new_literals(self) -> list[str]:
        old, new = (string_literals(version.source) for version in (self.parent, self.candidate))
        return sorted(new - old)

    @cached_property
    def new_keywords(self) -> list[str]:
        """Words from the new literals, which may be what switches a new rule on."""
        old = set(_KEYWORD.findall(" ".join(string_literals(self.parent.source))))
        return self.sample(sorted(set(_KEYWORD.findall(" ".join(self.new_literals))) - old), 40)

    def sample(self, items: Sequence[T], most: int) -> list[T]:
        return list(items) if len(items) <= most else self.chance.sample(items, most)
