"""Compares outputs with what the cases expect. The metric is the number of failing pairs."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from redactloop.cases.model import Case, Value, as_text, own_text
from redactloop.judge.leaks import Leak, Secrets, between, secret_spans
from redactloop.text import quoted

WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    """What one function did with one case."""

    case: Case
    function: str
    output: Value
    second_output: Value
    leaks: tuple[Leak, ...]
    destroyed: tuple[str, ...]
    trouble: str = ""  # why there is no output, where that does not end the scoring

    @property
    def name(self) -> str:
        return f"{self.case.id} ({self.function})"

    @property
    def idempotent(self) -> bool:
        return self.output is self.second_output

    @property
    def passed(self) -> bool:
        return not (self.leaks or self.destroyed or self.trouble) and self.idempotent

    def problems(self) -> list[str]:
        problems = [
            f"leaked {quoted(leak.secret)}"
            + ("" if leak.verbatim else f" ({leak.share:.0%} of it can still be read)")
            for leak in self.leaks
        ]
        problems += [f"destroyed {quoted(text)}" for text in self.destroyed]
        if self.trouble:
            problems.append(f"failed with {self.trouble}")
        if not self.idempotent:
            second = quoted(as_text(self.second_output), 300)
            problems.append(f"changed on the second pass, to {second}")
        return problems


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


def by_family(score: Score) -> dict[str, Tally]:
    """The family with the most failing cases first."""
    pairs: dict[Case, list[Pair]] = {}
    for pair in score.pairs:
        pairs.setdefault(pair.case, []).append(pair)
    counts: dict[str, Counter[str]] = {}
    for case, own in pairs.items():
        counts.setdefault(case.family or "", Counter())[_worst(own)] += 1
    tallies = ((family, Tally(**count)) for family, count in counts.items())
    return dict(sorted(tallies, key=lambda row: (row[1].passed - row[1].cases, row[0])))


def _worst(pairs: list[Pair]) -> str:
    if any(pair.leaks for pair in pairs):
        return "leaked"
    if any(pair.destroyed for pair in pairs):
        return "over_masked"
    return "passed" if all(pair.passed for pair in pairs) else "other"


def harmless_words(case: Case, text: str) -> Counter[str]:
    pieces = between(text, secret_spans(text, case.must_not_contain))
    return Counter(WORD.findall(" ".join(pieces)))


def output_text(case: Case, output: Value) -> str:
    """The output's own strings. JSON text is parsed first, since escapes would hide a leak."""
    if isinstance(output, str) and not isinstance(case.input, str):
        try:
            return own_text(json.loads(output, object_pairs_hook=list))
        except (ValueError, RecursionError):
            return output
    return own_text(output)


def score_case(
    case: Case, results: dict[str, tuple[Value, Value]], shown_ends: int = 0
) -> list[Pair]:
    """A pair for each function, given what it returned on the first and on the second pass."""
    secrets = Secrets(own_text(case.input), case.must_not_contain, shown_ends)
    leaks: dict[str, tuple[Leak, ...]] = {}  # the functions of a target often agree
    pairs = []
    for function, (output, second) in results.items():
        text, dump = output_text(case, output), as_text(output)
        if text not in leaks:
            leaks[text] = tuple(secrets.leaks(text))
        destroyed = tuple(s for s in case.must_contain if s not in text and s not in dump)
        # Compared as text too, because NaN differs from itself.
        unchanged = second == output or as_text(second) == dump
        pairs.append(
            Pair(case, function, output, output if unchanged else second, leaks[text], destroyed)
        )
    return pairs
