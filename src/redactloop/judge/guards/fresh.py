"""On fresh inputs, a candidate hides all that earlier versions hid, and changes nothing else."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import regex

from redactloop.cases.kinds import PII
from redactloop.cases.model import own_text
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.draw import Answers, Trial
from redactloop.judge.fresh.probes import Probe
from redactloop.judge.fresh.variations import LINE_END
from redactloop.judge.guards.change import Change
from redactloop.languages.runner import Answer
from redactloop.matching.exposure import newly_shown_secrets
from redactloop.matching.leaks import WORD
from redactloop.refusals import Counterexample, Guard, Refusal
from redactloop.text import counted

MOST_LOST = 0.008  # of the look-alikes; below the gate's limit, so that a run seldom meets that
_SHORT = 2000  # characters; a stall on more is the growth guard's business


class Harm(NamedTuple):
    guard: Guard
    what: str
    trial: Trial
    before: Answer
    after: Answer


def on_fresh_inputs(change: Change) -> Refusal | None:
    draw, candidate = change.base.draw(), change.candidate
    # The parent's own change had its aimed probes when it was judged.
    aimed = draw.aimed_at(change.parent, candidate, change.sample(change.fixed, 20))
    new = draw.answers_with(candidate, list(aimed))
    for old in dict.fromkeys([change.base.version, change.parent]):
        answers = draw.answers(old)
        before = {**answers, **aimed} if old is change.parent else answers
        if harms := list(Comparison(old, candidate).harms(before, new)):
            change.base.note_shown(harm.trial[0] for harm in harms)
            return refusal_for(harms)
        for scope in (None, PII) if old is change.base.version else ():
            if refusal := _lookalikes_lost(answers, new, scope):
                change.base.note_shown(())
                return refusal
    return None


def refusal_for(harms: Sequence[Harm]) -> Refusal:
    """The gravest kind first, and of it the plainest input."""
    harms = sorted(harms, key=lambda h: (h.guard != "exposure", len(str(h.trial[0].input))))
    examples = (
        Counterexample(function, probe.input, before.output, after.output)
        for _, _, (probe, function), before, after in harms
    )
    inputs = counted(len({harm.trial[0] for harm in harms}), "fresh input")
    return Refusal(harms[0].guard, f"{harms[0].what}, on {inputs}", tuple(examples))


class Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        self._as_call = new.evaluator.as_call
        self._shown_ends = new.evaluator.settings.shown_ends
        pairs = zip(old.score.pairs, new.score.pairs, strict=True)
        self._mended = [a for a, b in pairs if set(a.destroyed) - set(b.destroyed)]
        self._at_fault: dict[str, bool] = {}

    def harms(self, old: Answers, new: Answers) -> Iterator[Harm]:
        forms = {(function, answer.form) for (_, function), answer in old.items()}
        for trial, before in old.items():
            probe, function = trial
            after = new[trial]
            if after.output is None or before.output is None:
                is_new = before.output is not None
                is_harm = is_new and (after.raised or len(str(probe.input)) < _SHORT)
                found = f"fails with {after.raised or 'no result'}" if is_harm else ""
            elif (before.output, before.form) == (after.output, after.form) and (
                probe.secrets or probe.harmless
            ):
                continue
            elif self._exposes(probe, before, after):
                what = f"a secret that was hidden comes into view{probe.how and f' ({probe.how})'}"
                yield Harm("exposure", what, trial, before, after)
                continue
            elif self._has_other_form(trial, before, after, forms):
                form = after.form or "alone, as a copy"
                found = f"{function} returns its output {form}, unlike before"
            else:
                found = _alteration(probe, before, after)
            if found:
                yield Harm("regression", found, trial, before, after)

    def _has_other_form(
        self, trial: Trial, before: Answer, after: Answer, forms: set[tuple[str, str]]
    ) -> bool:
        """A function that works in place shows that only where it changes something."""
        probe, function = trial
        if before.form == after.form or (function, after.form) not in forms:
            return before.form != after.form
        return bool(before.form) and after.output != self._as_call(function, probe.input)[1]

    def _exposes(self, probe: Probe, before: Answer, after: Answer) -> bool:
        ends = self._shown_ends
        secrets = [s[ends : len(s) - ends] if len(s) > 3 * ends else s for s in probe.secrets]
        given, old, new = map(own_text, (probe.input, before.output, after.output))
        shown = newly_shown_secrets(given, secrets, old, new)
        if not shown or not probe.from_pattern or not self._mended:
            return bool(shown)
        # To mend over-masking is to show some of what a pattern matches. A pattern that names what
        # it hides must still hide a usual value; for any other, the catalogue's secrets speak.
        if probe.is_wild or not self._over_masked(probe.source):
            return not probe.is_wild
        is_named = re.search(r"[^\W\d]{2}", probe.public_text.replace("http", " "))
        return bool(is_named) and all(secret in new for secret in secrets)

    def _over_masked(self, pattern: str) -> bool:
        if pattern not in self._at_fault:
            self._at_fault[pattern] = False
            with suppress(regex.error, TimeoutError):
                texts = (own_text(pair.case.input) for pair in self._mended)
                self._at_fault[pattern] = any(regex.search(pattern, t, timeout=1) for t in texts)
        return self._at_fault[pattern]


def _alteration(probe: Probe, before: Answer, after: Answer) -> str:
    if not probe.secrets and not probe.harmless:
        is_same = json.dumps(before.output) == json.dumps(after.output)  # 1 is not True
        return "" if is_same else "changes a value that holds nothing to hide"
    old, new = own_text(before.output), own_text(after.output)
    if probe.inert == (LINE_END,):
        is_changed = old.count("\n") == new.count("\n") and old.count("\r") != new.count("\r")
        return "changes the line end after a secret" * is_changed
    for piece in probe.inert:
        if piece in old and piece not in new:
            words = WORD.findall(piece)
            if len(words) == 1:
                return f"loses harmless text {probe.how}"
            if words[0] in new.lower() and words[-1] in new.lower():  # else a mask took it
                return "changes the text beside a secret: its line ends, spaces, escapes or letters"
    return ""


def _lookalikes_lost(old: Answers, new: Answers, scope: str | None) -> Refusal | None:
    trials = [trial for trial in old if trial[0].harmless and trial[0].scope == scope]
    lost = [
        Harm("collateral", "", trial, old[trial], new[trial])
        for trial in trials
        if old[trial].output != new[trial].output
        for before, after in [(own_text(old[trial].output), own_text(new[trial].output))]
        if any(text in before and text not in after for text in trial[0].harmless)
    ]
    count, total = len({harm.trial[0] for harm in lost}), len({probe for probe, _ in trials})
    if count <= max(MOST_LOST * total, 2):
        return None
    message = (
        f"newly masks harmless text in {count} of {total} fresh look-alikes, such as references, "
        f"code and format strings, where the limit is {MOST_LOST:.1%}"
    )
    return Refusal("collateral", message, refusal_for(lost).counterexamples)
