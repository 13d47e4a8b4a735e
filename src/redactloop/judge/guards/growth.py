"""Growth: time stays linear on awkward input, and memory stays modest."""

import re

from redactloop.cases.model import own_text
from redactloop.judge.awkward import Awkward
from redactloop.judge.evaluator import SURVEY
from redactloop.judge.guards.change import Change
from redactloop.judge.leaks import public_head, secret_spans
from redactloop.judge.runner import Growth

# The largest size, and how long one call may take while a steep rise is followed.
QUICK, THOROUGH = (131_072, 0.0), (131_072, 0.25)
MORE_MEMORY_MB = 256


def cured_inputs(change: Change) -> list[Awkward]:
    """The inputs that are slow for the parent and plainly linear for the candidate."""
    slow = change.parent.slow_inputs or []
    # The short look first: most changes that leave the metric equal cure nothing.
    for effort in (SURVEY, THOROUGH):
        growths = change.candidate.growths(slow, effort)
        slow = [awkward for awkward in slow if growths[awkward] == "linear"]
    return slow


def memory(change: Change) -> str | None:
    if change.candidate.peak_mb <= change.parent.peak_mb + MORE_MEMORY_MB:
        return None
    return (
        f"growth: uses {change.candidate.peak_mb} MB of memory on the cases, "
        f"up from {change.parent.peak_mb} MB"
    )


def time(change: Change) -> str | None:
    keywords = " ".join(change.new_keywords)

    def worse(inputs: list[Awkward], effort: tuple[int, float]) -> dict[Awkward, Growth]:
        now = change.candidate.growths(inputs, effort, keywords)
        bad = [awkward for awkward in inputs if now[awkward] not in ("linear", "unclear")]
        was = change.parent.growths(bad, QUICK, keywords)
        return {
            awkward: now[awkward]
            for awkward in bad
            if was[awkward] == "linear" or now[awkward] == "exponential" != was[awkward]
        }

    inputs = [*change.evaluator.awkward, *_aimed_at_new_rules(change)]
    suspects = worse(list(dict.fromkeys(inputs)), QUICK)
    # Only what shows again, in a fresh process, is held against a change.
    for awkward in sorted(suspects, key=lambda awkward: suspects[awkward] != "exponential"):
        growth = worse([awkward], THOROUGH).get(awkward)
        if growth == "raising":
            return f"growth: now raises an exception on {awkward.name}; handle any input"
        if growth:
            return (
                f"growth: time is now {growth} on {awkward.name}; bound the new repetition (such "
                "as {1,200}), start it at a fixed word, and do not nest quantifiers"
            )
    return None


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
