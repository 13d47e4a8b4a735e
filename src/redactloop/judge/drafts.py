"""What an agent may do with a draft before it proposes it. A draft is confined like a candidate."""

from collections.abc import Sequence
from dataclasses import dataclass

from redactloop.cases.model import Value
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version
from redactloop.judge.scoring import Score
from redactloop.judge.verdict import Verdict, judge
from redactloop.languages.base import Language
from redactloop.languages.runner import Call


@dataclass
class Drafts:
    base: Base
    parent: Version

    def __post_init__(self) -> None:
        self.language: Language = self.parent.evaluator.language

    def score(self, source: bytes) -> Score:
        """May raise CandidateError, as may `outputs`."""
        return self.parent.evaluator.score(source)

    def outputs(self, source: bytes, calls: Sequence[Call]) -> list[Value]:
        return self.parent.evaluator.outputs(source, calls)

    def verdict(self, source: bytes) -> Verdict:
        """Of every guard but growth, and without the unit tests."""
        return judge(self.base, self.parent, source, quick=True)
