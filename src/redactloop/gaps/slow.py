"""Looks for inputs on which the target's time grows faster than their length."""

import random
import statistics
from collections.abc import Iterator

from redactloop.cases.generator.model import Catalogue, Slot
from redactloop.cases.generator.patterns import Run
from redactloop.cases.slow_inputs import KNOWN_SLOW_INPUTS, SlowInput
from redactloop.errors import CandidateError
from redactloop.gaps.model import Gap
from redactloop.gaps.trial import Trial

# A quick look at many, each of this size and for this long at most, then a careful one at a few.
SIZE, CALL_LIMIT, SCREENING_SECONDS = 2000, 0.02, 0.75
MOST_SUSPECTS = 6


def slow_gap(trial: Trial, catalogue: Catalogue, chance: random.Random) -> Gap | None:
    composed = list(dict.fromkeys(_composed(catalogue)))
    inputs = [*trial.evaluator.slow_inputs, *chance.sample(composed, len(composed))]
    try:
        slow = trial.evaluator.slow_among(trial.source, _suspects(trial, inputs))
    except CandidateError:  # timing is no reason to lose the other findings
        return None
    if not slow:
        return None
    title = "time grows faster than the input"
    return Gap("slow-inputs", title, "slow", len(slow), slow_inputs=slow)


def _composed(catalogue: Catalogue) -> Iterator[SlowInput]:
    """What leads up to a secret starts a rule, so repeat it, or stretch what follows it."""
    for lead in _leads(catalogue):
        yield SlowInput("", lead)
        yield from (SlowInput(lead, unit, "\0") for unit in catalogue.units)


def _leads(catalogue: Catalogue) -> Iterator[str]:
    for carrier in catalogue.carriers:
        lead = ""
        for piece in () if carrier.is_gate_only else carrier.template:
            if isinstance(piece, Slot) and piece.name == "value":
                yield lead[-40:] or " "
            lead += piece if isinstance(piece, str) else "password" if piece.name == "name" else "a"
    for value in catalogue.formats:
        prefix = ""
        for part in value.pieces if value.kind == "token" else ():
            if isinstance(part, Run):
                yield prefix[:20] or " "
                break
            prefix += part.alphabet[0]


def _suspects(trial: Trial, inputs: list[SlowInput]) -> list[SlowInput]:
    """The slowest of each repeated unit: the others most likely stall the same rule."""
    function = trial.evaluator.settings.functions[0]
    calls = [(function, slow_input.text(SIZE // len(slow_input.unit))) for slow_input in inputs]
    with trial.evaluator.warmed_up(trial.source) as worker:
        results = worker.call(calls, CALL_LIMIT, SCREENING_SECONDS, outputs=False)
    seconds = {
        slow_input: result.seconds for slow_input, result in zip(inputs, results, strict=False)
    }
    usual = statistics.quantiles([*seconds.values(), 0, 0], n=10)[0]
    slowest = sorted(seconds, key=lambda a: (-min(seconds[a], CALL_LIMIT), len(a.head)))
    by_unit: dict[str, SlowInput] = {}
    for slow_input in slowest:
        if seconds[slow_input] > min(4 * usual, CALL_LIMIT / 2):
            by_unit.setdefault(slow_input.unit, slow_input)
    new = [slow_input for slow_input in by_unit.values() if slow_input not in KNOWN_SLOW_INPUTS]
    known = [slow_input for slow_input in by_unit.values() if slow_input in KNOWN_SLOW_INPUTS]
    return new[:MOST_SUSPECTS] + known[: MOST_SUSPECTS // 2]
