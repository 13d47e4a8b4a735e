"""A function's switches still work, such as `enabled=False` or a variable that turns it off."""

from redactloop.errors import CrashError
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh.draw import CALL_LIMIT, Trial
from redactloop.judge.fresh.probes import Probe
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.fresh import Comparison, Harm, refusal_for
from redactloop.languages.base import Switch
from redactloop.languages.runner import Answer
from redactloop.refusals import Refusal

MOST_SWITCHES = 16


def switches(change: Change) -> Refusal | None:
    base, evaluator = change.base.version, change.evaluator
    functions = evaluator.settings.functions
    found = [(f, s) for f in functions for s in evaluator.language.switches(base.source, f)]
    for function, switch in found[:MOST_SWITCHES]:
        if harms := _harms(change, function, switch):
            refusal = refusal_for(harms)
            message = f"with {switch.name}, {refusal.message}"
            return Refusal(refusal.guard, message, refusal.counterexamples)
    return None


def _harms(change: Change, function: str, switch: Switch) -> list[Harm]:
    draw, base, evaluator = change.base.draw(), change.base.version, change.evaluator
    usual, now = draw.answers(base), draw.answers(change.candidate)
    own = [t for t in usual if t[1] == function and t[0].secrets and not t[0].how]
    changed = [trial for trial in own if usual[trial].output != trial[0].input]
    fixed = [pair.case for pair in change.sample(change.fixed, 50)]
    trials = [
        *change.sample(changed, 150),
        *change.sample([trial for trial in own if usual[trial].output != now[trial].output], 100),
        *change.sample([trial for trial in own if trial[0].from_pattern], 150),
        *((Probe(c.input, "", c.must_not_contain, c.must_contain), function) for c in fixed),
    ]
    given = {trial: evaluator.as_call(function, trial[0].input)[1] for trial in trials}

    def answers(version: Version) -> dict[Trial, Answer]:
        calls = [(switch.function, value) for value in given.values()]
        with evaluator.runner.worker(version.source, variables=switch.variables) as worker:
            return dict(zip(given, worker.call(calls, CALL_LIMIT, typed=True), strict=True))

    try:
        old = answers(base)
    except CrashError:  # it is no switch, or the value does not suit it
        return []
    new = answers(change.candidate)
    untouched = [trial for trial in old if old[trial].output == given[trial]]
    turned_off = set(untouched) & set(changed)
    # A switch for one kind of secret says nothing of the others, which a new rule may also match.
    is_off = len(turned_off) > 0.95 * len(old.keys() & set(changed))
    touched = [t for t in (untouched if is_off else turned_off) if new[t].output != given[t]]
    if touched and (is_off or len(touched) > len(turned_off) / 2):
        what = "it changes what came back untouched"
        return [Harm("regression", what, trial, old[trial], new[trial]) for trial in touched]
    return list(Comparison(base, change.candidate).harms(old, new))
