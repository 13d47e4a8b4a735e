"""Mends over-masking: finds the pattern at fault, and makes it pass over the harmless text."""

from collections.abc import Sequence
from dataclasses import replace

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.causes import Masking, maskings
from redactloop.agents.builtin.evidence import NO_EFFECT, Effect, Sample, is_worth_a_rule
from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.rules import Exemption, Part, matches
from redactloop.agents.builtin.writers.base import Cut, OwnRule

MOST_SAMPLES = 300  # that are looked into, the weightiest first
MOST_CUTS = 3  # in one pattern, from its end
MOST_SPELLED_OUT = 8

Place = tuple[Cut, Part]


def offer_narrowing(situation: Situation, room: int) -> Offer | None:
    target, evidence = situation.target, situation.evidence
    losing = [sample for sample in evidence.samples if sample.pair.failure == "overmask"]
    losing = sorted(losing, key=lambda sample: -sample.weight)[:MOST_SAMPLES]
    if not losing:
        return None
    at_fault: dict[OwnRule, list[tuple[Sample, Masking]]] = {}
    calls = [(sample.functions[0], sample.case.input) for sample in losing]
    for sample, found in zip(losing, maskings(target, calls), strict=True):
        for masking in found:
            if masking.rule:
                at_fault.setdefault(masking.rule, []).append((sample, masking))

    trials: dict[Place, dict[Sample, float]] = {}
    for rule, faults in at_fault.items():
        trials |= _useful_places(situation, rule, faults)
    chosen: list[Place] = []
    mended: set[Sample] = set()
    while trials:
        place = max(trials, key=lambda p: sum(s.weight for s in trials[p].keys() - mended))
        gained = trials.pop(place).keys() - mended
        if (
            is_worth_a_rule(gained)
            and situation.lines(_written(situation, [*chosen, place])) <= room
        ):
            chosen.append(place)
            mended |= gained
    items = {
        Item(
            part.example, f"{part.title}, on line {cut.node.range().start.line + 1}", part.leaves[0]
        ): (cut, part)
        for cut, part in chosen
    }

    def write(wanted: Sequence[Item]) -> bytes:
        return _written(situation, [items[item] for item in wanted])

    return Offer("Stop masking", list(items), write) if items else None


def _useful_places(
    situation: Situation, rule: OwnRule, faults: Sequence[tuple[Sample, Masking]]
) -> dict[Place, dict[Sample, float]]:
    """The exemptions that mend a case and show nothing of any secret, with what each mends."""
    cuts = situation.target.writer.cuts(rule)
    starts, inner = [c for c in cuts if c.is_start], [c for c in cuts if not c.is_start]
    samples = list(dict.fromkeys(sample for sample, _ in faults))
    fitting = [e for e in library().exemptions if any(_fits(e, *fault) for fault in faults)]
    spelled = [
        replace(part, leaves=(sample.text,))
        for sample, masking in faults
        if not sample.is_generated and not any(_fits(e, sample, masking) for e in fitting)
        for part in learning.spelled_out(
            sample.text[: masking.start], sample.text[masking.start :], False
        )
    ]
    for_value = [*(e for e in fitting if e.at == "value"), *spelled[:MOST_SPELLED_OUT]]

    def effect(places: Sequence[Place], among: Sequence[Sample] | None) -> Effect:
        situation.check_deadline()
        return situation.evidence.effect_of(_written(situation, places), among) or NO_EFFECT

    values = inner[-MOST_CUTS:][::-1] or starts
    if len(values) > 1 and for_value:
        values = [max(values, key=lambda cut: effect([(cut, p) for p in for_value], samples).total)]
    places = [(cut, part) for cut in values[:1] for part in for_value]
    places += [(cut, e) for cut in starts for e in fitting if e.at == "start"]
    useful = {
        place: dict(found.gains) for place in places if (found := effect([place], samples)).gains
    }
    if useful and effect(list(useful), None).harmed:
        return {place: gains for place, gains in useful.items() if not effect([place], None).harmed}
    return useful


def _fits(exemption: Exemption, sample: Sample, masking: Masking) -> bool:
    """Whether it matches where the mask begins or, for the start of a pattern, shortly before."""
    earliest = max(masking.start - 40, 0) if exemption.at == "start" else max(masking.start - 1, 0)
    found = matches(f"(?i)(?={exemption.expression})", sample.text)
    return any(earliest <= match.start() <= masking.start + 1 for match in found)


def _written(situation: Situation, places: Sequence[Place]) -> bytes:
    exemptions: dict[Cut, list[Part]] = {}
    for cut, part in places:
        exemptions.setdefault(cut, []).append(part)
    return situation.target.writer.with_exemptions(exemptions)
