"""Growth: time stays linear on awkward input, and memory stays modest."""

import ast
import re

from redactloop.cases.model import own_text
from redactloop.judge.awkward import AWKWARD_INPUTS, Awkward
from redactloop.judge.evaluator import SURVEY_SIZE
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.syntax import parse
from redactloop.judge.leaks import public_head, secret_spans

LARGEST = 131_072
MORE_MEMORY_MB = 256
_RANK = {"linear": 0, "unclear": 1, "quadratic": 2, "exponential": 3}
_LITERAL_WORD = re.compile(r"(?<![\\\w])[A-Za-z][\w-]{2,30}")


def cured_inputs(change: Change) -> list[Awkward]:
    """The inputs that are slow for the parent and plainly linear for the candidate."""
    slow = list(change.parent.slow_inputs or ())
    # The quick look first: most changes that leave the metric equal cure nothing.
    for largest in (SURVEY_SIZE, LARGEST):
        if slow:
            shapes = [awkward.shape(largest) for awkward in slow]
            growths = change.evaluator.runner.time(change.candidate.source, shapes)
            slow = [a for a, growth in zip(slow, growths, strict=True) if growth == "linear"]
    return slow


def memory(change: Change) -> str | None:
    if change.candidate.peak_mb <= change.parent.peak_mb + MORE_MEMORY_MB:
        return None
    return (
        f"growth: uses {change.candidate.peak_mb} MB of memory on the cases, "
        f"up from {change.parent.peak_mb} MB"
    )


def time(change: Change) -> str | None:
    runner = change.evaluator.runner
    keywords = _new_keywords(change)
    suspects = list(dict.fromkeys([*AWKWARD_INPUTS, *_aimed_at_new_rules(change)]))
    # The second round runs in fresh processes: only what shows twice is held against a change.
    for _ in range(2):
        shapes = [awkward.shape(LARGEST, keywords) for awkward in suspects]
        now = dict(zip(suspects, runner.time(change.candidate.source, shapes), strict=True))
        slow = [awkward for awkward in suspects if _RANK[now[awkward]] >= _RANK["quadratic"]]
        if not slow:
            return None
        before = runner.time(change.parent.source, [a.shape(LARGEST, keywords) for a in slow])
        suspects = [
            awkward
            for awkward, was in zip(slow, before, strict=True)
            if was == "linear" or (now[awkward] == "exponential" and was != "exponential")
        ]
        if not suspects:
            return None
    return (
        f"growth: time is now {now[suspects[0]]} on {suspects[0].name}; bound the new repetition "
        "(such as {1,200}), start it at a fixed word, and do not nest quantifiers"
    )


def _new_keywords(change: Change) -> str:
    """Words from the new string literals, to get past a pre-check that guards a slow rule."""
    old, new = (
        {
            word
            for node in ast.walk(parse(version.source))
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
            for word in _LITERAL_WORD.findall(node.value)
        }
        for version in (change.parent, change.candidate)
    )
    return " ".join(change.sample(sorted(new - old), 40))


def _aimed_at_new_rules(change: Change) -> list[Awkward]:
    """What leads up to a newly hidden secret triggers the new rule, so stretch what follows it."""
    leads = set()
    for pair in change.sample(change.fixed, 200):
        text = own_text(pair.case.input)
        for start, end in secret_spans(text, pair.case.must_not_contain)[:1]:
            last_word = re.search(r"\S*\s*\S?\Z", text[max(start - 30, 0) : start])
            leads.add((last_word[0] if last_word else "") + public_head(text[start:end]))
    return [
        awkward
        for lead in change.sample(sorted(filter(None, leads)), 3)
        for awkward in (
            Awkward("", lead),
            *(Awkward(lead, unit, "\0") for unit in ("a", "aB3-", "a ", " ", "\\")),
        )
    ]
