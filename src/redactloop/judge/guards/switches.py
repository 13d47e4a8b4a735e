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
    idle = base.known.setdefault("idle switches", [])
    for function, switch in (pair for pair in found[:MOST_SWITCHES] if pair not in idle):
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
        *change.sample([trial for trial in changed if not isinstance(trial[0].input, str)], 5),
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
    if all(old[trial].output == usual[trial].output for trial in old.keys() & usual.keys()):
        base.known["idle switches"].append((function, switch))
        return []
    new = answers(change.candidate)
    untouched = [trial for trial in old if old[trial].output == given[trial]]
    was_changed = old.keys() & set(changed)
    if any(not isinstance(given[trial], str) for trial in was_changed.difference(untouched)):
        # It leaves the keys of objects on, so more of those may follow.
        untouched = [trial for trial in untouched if isinstance(given[trial], str)]
    if len(was_changed.intersection(untouched)) > 0.95 * len(was_changed):  # it turns all off
        what = "it changes what came back untouched"
        broken = [trial for trial in untouched if new[trial].output != given[trial]]
    else:
        # A switch for one kind of secret is silent on the others, which a new rule may match too.
        alike = (t for t in was_changed if usual[t].output == now[t].output != old[t].output)
        affected = {trial: new[trial].output != old[trial].output for trial in alike}
        what = "it no longer does what it did"
        broken = list(filter(affected.get, affected)) * (sum(affected.values()) > len(affected) / 2)
    if broken:
        return [Harm("regression", what, trial, old[trial], new[trial]) for trial in broken]
    return list(Comparison(base, change.candidate).harms(old, new))
