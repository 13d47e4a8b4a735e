"""A pair, which is what one function did with one case, and the kinds of failure."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from redactloop.cases.model import Case, Entry, Value, as_text, own_text
from redactloop.matching.leaks import Leak, Secrets
from redactloop.text import quoted

# The worst first. `trouble` is no output at all, `overmask` a harmless case that is changed,
# `context` harmless text lost beside a secret, and `unsteady` a change on the second pass.
Failure = Literal["trouble", "leak", "overmask", "context", "unsteady"]
_RANKS = (*get_args(Failure), None)


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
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

    @property
    def failure(self) -> Failure | None:
        if self.trouble or self.leaks:
            return "trouble" if self.trouble else "leak"
        if self.destroyed:
            return "context" if self.case.must_not_contain else "overmask"
        return None if self.idempotent else "unsteady"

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


def worst(pairs: Iterable[Pair]) -> Pair:
    return min(pairs, key=lambda pair: _RANKS.index(pair.failure))


def asking_only_for_kept(entry: Entry, pairs: Sequence[Pair]) -> Entry:
    """A leak case without the context that is masked today, which may be so on purpose."""
    case, lost = pairs[0].case, {text for pair in pairs for text in pair.destroyed}
    if not (lost and case.must_not_contain):
        return entry
    written = entry["must_contain"]
    rows = zip([written] if isinstance(written, str) else written, case.must_contain, strict=True)
    return entry | {"must_contain": [text for text, drawn in rows if drawn not in lost]}


def new_failure(old: Pair, new: Pair) -> Failure | None:
    """How a pair got worse, which one that failed already can do too."""
    if new.trouble:
        return None if old.trouble else "trouble"
    if new.leaks and (_in_view(new) - _in_view(old) or any(_grew(old, x) for x in new.leaks)):
        return "leak"
    if old.trouble:
        return None
    if set(new.destroyed) - set(old.destroyed):
        return "context" if new.case.must_not_contain else "overmask"
    return "unsteady" if old.idempotent and not new.idempotent else None


def _grew(old: Pair, leak: Leak) -> bool:
    same = (x for x in old.leaks if x.secret in leak.secret or leak.secret in x.secret)
    return leak.share > max((x.share for x in same), default=0)


def _in_view(pair: Pair) -> set[str]:
    text = output_text(pair.case, pair.output) + as_text(pair.output)
    return {secret for secret in pair.case.must_not_contain if secret in text}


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
    secrets = Secrets.of(case, shown_ends)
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
