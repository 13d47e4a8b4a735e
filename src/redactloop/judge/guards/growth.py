"""Time stays linear on the inputs that stall redactors, and speed and memory stay modest."""

import re

from redactloop.cases.model import own_text
from redactloop.cases.slow_inputs import SlowInput
from redactloop.judge.guards.change import Change
from redactloop.judge.speed import ORDINARY
from redactloop.judge.stopwatch import GLANCE, QUICK, SURVEY, THOROUGH, Effort, Growth
from redactloop.matching.leaks import secret_spans
from redactloop.matching.prefixes import public_prefix
from redactloop.refusals import Refusal
from redactloop.sandbox.background import in_background

MORE_MEMORY_MB = 256

_HARMLESS = ("linear", "unclear")


def cured_inputs(change: Change) -> list[SlowInput]:
    """The inputs that are slow for the parent and plainly linear for the candidate."""
    slow = change.parent.slow_inputs or []
    # The short look first: most changes that leave the metric equal cure nothing.
    for effort in (SURVEY, THOROUGH):
        growths = change.candidate.growths(slow, effort)
        slow = [slow_input for slow_input in slow if growths[slow_input] == "linear"]
    return slow


def memory(change: Change) -> Refusal | None:
    if change.candidate.peak_mb <= change.parent.peak_mb + MORE_MEMORY_MB:
        return None
    return Refusal(
        "growth",
        f"uses {change.candidate.peak_mb} MB of memory on the cases, "
        f"up from {change.parent.peak_mb} MB",
    )


def time_on_short_inputs(change: Change) -> Refusal | None:
    """Most slow edits show here, before they can hold up the guards that use long texts."""
    return _confirmed(change, _suspects(change, _inputs(change), SURVEY, stops_early=True))


def time(change: Change) -> Refusal | None:
    """In two processes, since no other guard takes as long."""
    inputs = _inputs(change)
    with in_background(lambda: _suspects(change, inputs[1::2], QUICK)) as others:
        suspects = _suspects(change, inputs[::2], QUICK) | others.result()
    return _confirmed(change, suspects)


def _inputs(change: Change) -> list[SlowInput]:
    return list(dict.fromkeys([*change.evaluator.slow_inputs, *_aimed_at_new_rules(change)]))


def _suspects(
    change: Change, inputs: list[SlowInput], effort: Effort, *, stops_early: bool = False
) -> dict[SlowInput, Growth]:
    slow_before = change.parent.slow_inputs or []  # only exponential time is worse there
    found: dict[SlowInput, Growth] = {}
    with change.evaluator.stopwatch(change.candidate.source, _keywords(change)) as stopwatch:
        for slow_input in inputs:
            growth = stopwatch.growth(slow_input, GLANCE if slow_input in slow_before else effort)
            if growth in _HARMLESS:
                continue
            found[slow_input] = growth
            if stops_early:
                effort = GLANCE  # since exponential time is graver, and quicker to confirm
                if growth == "exponential":
                    break
    return found


def _worse_than_parent(change: Change, now: dict[SlowInput, Growth]) -> list[SlowInput]:
    """The exponential ones first."""
    bad = [slow_input for slow_input in now if now[slow_input] not in _HARMLESS]
    was = change.parent.growths(bad, QUICK, _keywords(change))
    worse = [s for s in bad if was[s] == "linear" or now[s] == "exponential" != was[s]]
    return sorted(worse, key=lambda slow_input: now[slow_input] != "exponential")


def _keywords(change: Change) -> str:
    return " ".join(change.new_keywords)


def _confirmed(change: Change, suspects: dict[SlowInput, Growth]) -> Refusal | None:
    """Only what shows again, in a fresh process, is held against a change."""
    keywords = _keywords(change)
    for slow_input in _worse_than_parent(change, suspects):
        again = change.candidate.growths([slow_input], THOROUGH, keywords)
        if not _worse_than_parent(change, again):
            continue
        growth = again[slow_input]
        message = (
            f"now raises an exception on {slow_input.name}; handle any input"
            if growth == "raising"
            else f"time is now {growth} on {slow_input.name}; start the pattern at a fixed "
            "word or a boundary, and do not nest quantifiers"
        )
        call = (change.evaluator.settings.functions[0], slow_input.text(3, keywords))
        return Refusal("growth", message, change.of_calls([call]))
    return None


def speed(change: Change) -> Refusal | None:
    """Against the base, so that small steps cannot add up. It must show three times over."""
    limit = change.evaluator.settings.max_slowdown
    for _ in range(3):
        measured = change.base.speed_of(change.candidate, anew=True)
        if measured.is_within(limit):
            return None
    message = (
        f"{measured.function} takes {measured.describe()}, where max_slowdown is {limit:g}; "
        "merge patterns, or test for their keywords before you run them"
    )
    return Refusal("speed", message, change.of_calls([(measured.function, ORDINARY[0])]))


def _aimed_at_new_rules(change: Change) -> list[SlowInput]:
    """What leads up to a newly hidden secret triggers the new rule, so stretch what follows it."""
    leads = set()
    for pair in change.sample(change.fixed, 200):
        text = own_text(pair.case.input)
        for start, end in secret_spans(text, pair.case.must_not_contain)[:1]:
            last_word = re.search(r"\S*\s*\S?\Z", text[max(start - 30, 0) : start])
            leads.add((last_word[0] if last_word else "") + public_prefix(text[start:end]))
    return [
        slow_input
        for lead in change.sample(sorted(filter(None, leads)), 3)
        for slow_input in (
            SlowInput("", lead),
            *(SlowInput(lead, unit, "\0") for unit in ("a", "aB3-", "a ", " ", "\\")),
        )
    ]
