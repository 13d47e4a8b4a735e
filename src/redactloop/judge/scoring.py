"""Sums up the pairs of a version. The metric is the number of failing pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from redactloop.cases.model import Case, own_text
from redactloop.matching.leaks import WORD, between, secret_spans
from redactloop.matching.pairs import Pair, output_text, worst


@dataclass(frozen=True)
class Score:
    pairs: Sequence[Pair]  # in one order for every candidate

    @cached_property
    def failures(self) -> list[Pair]:
        return [pair for pair in self.pairs if not pair.passed]

    @property
    def metric(self) -> int:
        return len(self.failures)

    @cached_property
    def utility(self) -> float:
        """The share of the inputs' harmless words that the outputs keep."""
        kept = total = 0
        for pair in self.pairs:
            harmless = harmless_words(pair.case, own_text(pair.case.input))
            shown = harmless_words(pair.case, output_text(pair.case, pair.output))
            total += harmless.total()
            kept += (harmless & shown).total()
        return kept / total if total else 1.0


@dataclass(frozen=True)
class Tally:
    """Counts of cases, each under the worst that any function did with it."""

    passed: int = 0
    leaked: int = 0
    over_masked: int = 0
    other: int = 0  # a second pass changed the output, or there was none

    @property
    def cases(self) -> int:
        return self.passed + self.leaked + self.over_masked + self.other


_COLUMNS = {None: "passed", "leak": "leaked", "overmask": "over_masked", "context": "over_masked"}


def by_family(score: Score) -> dict[str, Tally]:
    """The family with the most failing cases first."""
    pairs: dict[Case, list[Pair]] = {}
    for pair in score.pairs:
        pairs.setdefault(pair.case, []).append(pair)
    counts: dict[str, Counter[str]] = {}
    for case, own in pairs.items():
        counts.setdefault(case.family or "", Counter())[
            _COLUMNS.get(worst(own).failure, "other")
        ] += 1
    tallies = ((family, Tally(**count)) for family, count in counts.items())
    return dict(sorted(tallies, key=lambda row: (row[1].passed - row[1].cases, row[0])))


def harmless_words(case: Case, text: str) -> Counter[str]:
    pieces = between(text, secret_spans(text, case.must_not_contain))
    return Counter(WORD.findall(" ".join(pieces)))
