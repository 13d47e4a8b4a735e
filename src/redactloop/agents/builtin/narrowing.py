"""Mends over-masking: finds the pattern at fault, and makes it pass over the harmless text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.causes import Masking, maskings
from redactloop.agents.builtin.evidence import NO_EFFECT, Effect, Sample, is_worth_a_rule
from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.rules import Exemption, Part, Position, matches
from redactloop.agents.builtin.writers.base import Cut, OwnRule
from redactloop.text import clip

MOST_SAMPLES = 300  # that are looked into, the weightiest first
MOST_CUTS = 3  # of each sort in one pattern
MOST_SPELLED_OUT = 8
_SPELLED_AT: tuple[Position, ...] = ("value", "start")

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
    items = {_item(*place): place for place in chosen}

    def write(wanted: Sequence[Item]) -> bytes:
        return _written(situation, [items[item] for item in wanted])

    return Offer("Stop masking", list(items), write) if items else None


def _useful_places(
    situation: Situation, rule: OwnRule, faults: Sequence[tuple[Sample, Masking]]
) -> dict[Place, dict[Sample, float]]:
    """The exemptions that mend a case and show nothing of any secret, with what each mends."""
    samples = list(dict.fromkeys(sample for sample, _ in faults))
    fitting = [e for e in library().exemptions if any(_fits(e, *fault) for fault in faults)]
    spelled = [
        replace(Exemption(**vars(part), at=at), leaves=(sample.text,))
        for sample, masking in faults
        if sample.is_a_persons and not any(_fits(e, sample, masking) for e in fitting)
        for part in learning.spelled_out(sample.text, masking.start)
        for at in _SPELLED_AT
    ]

    def effect(places: Sequence[Place], among: Sequence[Sample] | None) -> Effect:
        situation.check_deadline()
        return situation.evidence.effect_of(_written(situation, places), among) or NO_EFFECT

    places: list[Place] = []
    all_cuts = situation.target.writer.cuts(rule)
    for at in get_args(Position):
        parts = [part for part in (*fitting, *spelled[: 2 * MOST_SPELLED_OUT]) if part.at == at]
        cuts = [cut for cut in all_cuts if cut.at == at]
        cuts = (cuts[::-1] if at == "value" else cuts)[:MOST_CUTS]
        if len(cuts) > 1 and parts:
            cuts = [max(cuts, key=lambda cut: effect([(cut, p) for p in parts], samples).total)]
        places += [(cut, part) for cut in cuts for part in parts]
    useful = {
        place: dict(found.gains) for place in places if (found := effect([place], samples)).gains
    }
    exposed = effect(list(useful), None).harmed if useful else ()
    return {
        p: gains for p, gains in useful.items() if not (exposed and effect([p], exposed).harmed)
    }


def _fits(exemption: Exemption, sample: Sample, masking: Masking) -> bool:
    """Whether it matches about where it would stand, as seen from the start of the mask."""
    reach = 40 if exemption.at == "name" else 1
    found = matches(f"(?={exemption.expression})", sample.text[: masking.start + 200])
    last = masking.end if exemption.at == "name" else masking.start + 1
    return any(masking.start - reach <= match.start() <= last for match in found)


def _written(situation: Situation, places: Sequence[Place]) -> bytes:
    exemptions: dict[Cut, list[Part]] = {}
    for cut, part in places:
        exemptions.setdefault(cut, []).append(part)
    return situation.target.writer.with_exemptions(exemptions)


def _item(cut: Cut, part: Part) -> Item:
    what = part.title.removeprefix("Not ") if part.title.startswith("Not ") else part.example
    pattern = clip(cut.node.text(), 40)
    return Item(what, f"{pattern} leaves {what}", part.leaves[0])
