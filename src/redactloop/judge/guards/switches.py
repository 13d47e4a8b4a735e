"""A function's switches still work, such as `enabled=False` or a variable that turns it off."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from redactloop.cases.model import Value
from redactloop.errors import CrashError
from redactloop.judge.evaluator import Evaluator
from redactloop.judge.fresh.draw import CALL_LIMIT, Answers, Trial
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.fresh import Comparison, Harm, refusal_for
from redactloop.languages.base import Switch
from redactloop.languages.runner import Worker
from redactloop.refusals import Refusal

MOST_SWITCHES = 16  # of each function


class Effect(NamedTuple):
    """One version's answers without a switch, and with it."""

    usual: Answers
    switched: Answers


def switches(change: Change) -> Refusal | None:
    base, evaluator = change.base, change.evaluator
    for function in evaluator.settings.functions:
        found = evaluator.language.switches(base.version.source, function)[:MOST_SWITCHES]
        for switch in (switch for switch in found if switch not in base.idle_switches):
            if harms := _harms(change, function, switch):
                return refusal_with(switch, harms)
    return None


def refusal_with(switch: Switch, harms: Sequence[Harm]) -> Refusal:
    refusal = refusal_for(harms)
    return Refusal(refusal.guard, f"with {switch.name}, {refusal.message}", refusal.counterexamples)


def lost_effect(trials: Iterable[Trial], old: Effect, new: Effect) -> list[Harm]:
    """On most of the inputs where the switch had one, since a new rule may match a few too."""
    affected = [
        trial
        for trial in trials
        if old.usual[trial].output == new.usual[trial].output != old.switched[trial].output
    ]
    lost = [t for t in affected if new.switched[t].output != old.switched[t].output]
    if 2 * len(lost) <= len(affected):
        return []
    return _regressions("it no longer does what it did", lost, old, new)


def _harms(change: Change, function: str, switch: Switch) -> list[Harm]:
    draw, evaluator = change.base.draw(), change.evaluator
    trials = _sampled_trials(change, function)
    of_base = _answers_of_base(change, function, switch, trials)
    if not (trials := [trial for trial in trials if trial in of_base]):
        return []
    old = Effect(draw.answers(change.base.version), {trial: of_base[trial] for trial in trials})
    with evaluator.runner.worker(change.candidate.source, variables=switch.variables) as worker:
        new = Effect(draw.answers(change.candidate), _ask(evaluator, worker, switch, trials))

    changed = [t for t in trials if t in old.usual and old.usual[t].output != t[0].input]
    if off := _turned_off(evaluator, old.switched, changed):
        touched = [trial for trial in off if new.switched[trial].output != _given(evaluator, trial)]
        harms = _regressions("it changes what came back untouched", touched, old, new)
    else:
        harms = lost_effect(changed, old, new)
    comparison = Comparison(change.base.version, change.candidate)
    return harms or list(comparison.harms(old.switched, new.switched))


def _sampled_trials(change: Change, function: str) -> list[Trial]:
    """What the base hides, what the candidate treats otherwise, and what a switch may turn on."""
    draw = change.base.draw()
    usual, now = draw.answers(change.base.version), draw.answers(change.candidate)
    plain = draw.plain_secrets(function)
    changed = [trial for trial in plain if usual[trial].output != trial[0].input]
    fixed = [draw.failing[pair.case] for pair in change.fixed if pair.case in draw.failing]
    trials = [
        *change.sample(changed, 150),
        *change.sample([trial for trial in changed if not isinstance(trial[0].input, str)], 5),
        *change.sample([trial for trial in plain if usual[trial].output != now[trial].output], 100),
        *change.sample([trial for trial in plain if trial[0].from_pattern], 150),
        *((probe, function) for probe in change.sample(fixed, 50)),
    ]
    return list(dict.fromkeys(trials))


def _answers_of_base(change: Change, function: str, switch: Switch, first: list[Trial]) -> Answers:
    """To all that any candidate's sample may hold, so that it is asked once for each draw."""
    base, draw, evaluator = change.base, change.base.draw(), change.evaluator
    if switch in draw.switched:
        return draw.switched[switch]
    usual = draw.answers(base.version)
    try:
        with evaluator.runner.worker(base.version.source, variables=switch.variables) as worker:
            answers = _ask(evaluator, worker, switch, first)
            given = [trial for trial in first if trial in usual and not answers[trial].raised]
            if all(answers[trial].output == usual[trial].output for trial in given):
                base.idle_switches.add(switch)
                return {}
            cases = [(probe, function) for probe in draw.failing.values()]
            rest = [t for t in (*cases, *draw.plain_secrets(function)) if t not in answers]
            more = _ask(evaluator, worker, switch, rest, evaluator.settings.timeout / 10)
            draw.switched[switch] = {**answers, **more}
    except CrashError:  # it is no switch, or the value does not suit it
        draw.switched[switch] = {}
    return draw.switched[switch]


def _turned_off(evaluator: Evaluator, switched: Answers, changed: Sequence[Trial]) -> list[Trial]:
    """What must come back untouched, if the switch turns all off and not one kind of secret."""
    untouched = {t: None for t in switched if switched[t].output == _given(evaluator, t)}
    if any(t not in untouched and not isinstance(_given(evaluator, t), str) for t in changed):
        # It leaves the keys of objects on, so more of those may follow.
        untouched = {t: None for t in untouched if isinstance(_given(evaluator, t), str)}
    return list(untouched) if len(untouched.keys() & changed) > 0.95 * len(changed) else []


def _regressions(what: str, trials: Iterable[Trial], old: Effect, new: Effect) -> list[Harm]:
    return [Harm("regression", what, t, old.switched[t], new.switched[t]) for t in trials]


def _given(evaluator: Evaluator, trial: Trial) -> Value:
    probe, function = trial
    return evaluator.as_call(function, probe.input)[1]


def _ask(
    evaluator: Evaluator,
    worker: Worker,
    switch: Switch,
    trials: Sequence[Trial],
    seconds: float | None = None,
) -> Answers:
    calls = [(switch.function, _given(evaluator, trial)) for trial in trials]
    return dict(zip(trials, worker.call(calls, CALL_LIMIT, seconds, typed=True), strict=False))
