"""Mends over-masking: finds the pattern at fault, and makes it pass over the harmless text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.causes import Masking, maskings
from redactloop.agents.builtin.evidence import NO_EFFECT, Effect, Sample, is_worth_a_rule
from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.rules import Exemption, Part, matches
from redactloop.agents.builtin.writers.base import Cut, OwnRule

MOST_SAMPLES = 300  # that are looked into, the weightiest first
MOST_CUTS = 3  # of each sort in one pattern
MOST_SPELLED_OUT = 8

Fault = tuple[Sample, Masking]
# An exemption with one part, and the cuts at which all parts of that exemption stand.
Choice = tuple[Exemption, tuple[Cut, ...]]


def offer_narrowing(situation: Situation, room: int) -> Offer | None:
    losing = [sample for sample in situation.evidence.samples if sample.pair.failure == "overmask"]
    losing = sorted(losing, key=lambda sample: -sample.weight)[:MOST_SAMPLES]
    if not losing:
        return None
    at_fault: dict[OwnRule, list[Fault]] = {}
    calls = [(sample.functions[0], sample.case.input) for sample in losing]
    for sample, found in zip(losing, maskings(situation.target, calls), strict=True):
        for masking in found:
            if masking.rule:
                at_fault.setdefault(masking.rule, []).append((sample, masking))

    trials = _safe(situation, _useful(situation, at_fault, library().exemptions))
    mendable = {sample for gains in trials.values() for sample in gains}
    left = {r: [f for f in own if f[0] not in mendable] for r, own in at_fault.items()}
    trials |= _safe(situation, _useful(situation, left, _spelled_out(left)))

    chosen: list[Choice] = []
    mended: set[Sample] = set()
    while trials:
        choice = max(trials, key=lambda c: sum(sample.weight for sample in trials[c] - mended))
        gained = trials.pop(choice) - mended
        if (
            is_worth_a_rule(gained)
            and situation.lines(_written(situation, [*chosen, choice])) <= room
        ):
            chosen.append(choice)
            mended |= gained
    chosen = _with_fewer_cuts(situation, chosen, list(mended))
    for choice in _safe(situation, {choice: set() for choice in _likely(chosen)}):
        if situation.lines(_written(situation, [*chosen, choice])) <= room:
            chosen.append(choice)
    items = {_item(choice[0].parts[0]): choice for choice in chosen}

    def write(wanted: Sequence[Item]) -> bytes:
        return _written(situation, [items[item] for item in wanted])

    return Offer("Stop masking", list(items), write) if items else None


def _useful(
    situation: Situation, at_fault: dict[OwnRule, list[Fault]], exemptions: Sequence[Exemption]
) -> dict[Choice, set[Sample]]:
    """The parts that mend a case, with the cases that each mends."""
    useful = {}
    for exemption in exemptions:
        singles = [exemption.only(part) for part in exemption.parts]
        fitting = {
            rule: {one: [s for s, masking in own if _fits(one, s, masking)] for one in singles}
            for rule, own in at_fault.items()
        }
        found = (_best_cut(situation, rule, exemption, own) for rule, own in fitting.items())
        cuts = tuple(dict.fromkeys(filter(None, found)))
        for one in singles if cuts else ():
            samples = list(dict.fromkeys(s for own in fitting.values() for s in own[one]))
            if samples and (gains := _effect(situation, [(one, cuts)], samples).gains):
                useful[one, cuts] = set(gains)
    return useful


def _best_cut(
    situation: Situation,
    rule: OwnRule,
    exemption: Exemption,
    fitting: dict[Exemption, list[Sample]],
) -> Cut | None:
    samples = list(dict.fromkeys(sample for own in fitting.values() for sample in own))
    cuts = [cut for cut in situation.target.writer.cuts(rule) if cut.at == exemption.at]
    cuts = (cuts[::-1] if exemption.at == "value" else cuts)[:MOST_CUTS] if samples else []
    gains = {
        cut: _effect(situation, [(one, (cut,)) for one in fitting if fitting[one]], samples).total
        for cut in cuts
    }
    return max(filter(gains.get, cuts), key=gains.__getitem__, default=None)


def _safe(situation: Situation, useful: dict[Choice, set[Sample]]) -> dict[Choice, set[Sample]]:
    """Those that show nothing of any secret."""
    exposed = _effect(situation, list(useful), None).harmed if useful else ()
    return {
        choice: gains
        for choice, gains in useful.items()
        if not (exposed and _effect(situation, [choice], exposed).harmed)
    }


def _with_fewer_cuts(
    situation: Situation, chosen: list[Choice], mended: Sequence[Sample]
) -> list[Choice]:
    """Without those at which an exemption mends only what another mends too."""
    total = _effect(situation, chosen, mended).total
    for cuts in dict.fromkeys(cuts for _, cuts in chosen if cuts[1:]):
        for cut in cuts:
            fewer = [(one, tuple(c for c in own if c != cut) or own) for one, own in chosen]
            if _effect(situation, fewer, mended).total >= total:
                chosen = fewer
    return chosen


def _likely(chosen: Sequence[Choice]) -> Iterator[Choice]:
    """A pattern that needs several parts of an exemption is taken to need the others too."""
    for exemption in library().exemptions:
        own = {one.parts[0]: cuts for one, cuts in chosen if one.name == exemption.name}
        if len(own) >= min(learning.ENOUGH, len(exemption.parts) - 1) > 0:
            cuts = next(iter(own.values()))
            yield from ((exemption.only(part), cuts) for part in exemption.parts if part not in own)


def _spelled_out(at_fault: dict[OwnRule, list[Fault]]) -> list[Exemption]:
    """For the cases of a person's, the very text that they hold."""

    def parts() -> Iterator[Part]:
        for sample, masking in (fault for own in at_fault.values() for fault in own):
            for part in learning.spelled_out(sample.text, masking.start):
                if sample.is_a_persons:
                    yield replace(part, leaves=(sample.text,))

    own = tuple(dict.fromkeys(parts()))[:MOST_SPELLED_OUT]
    title = "These are known to be harmless."
    return [
        Exemption(name="not a harmless value", title=title, at="value", parts=own),
        Exemption(name="not a harmless run", title=title, at="start", parts=own),
    ]


def _fits(exemption: Exemption, sample: Sample, masking: Masking) -> bool:
    """Whether it matches about where it would stand, as seen from the start of the mask."""
    reach = 40 if exemption.at == "name" else 1
    found = matches(f"(?={exemption.expression})", sample.text[: masking.start + 200])
    last = masking.end if exemption.at == "name" else masking.start + 1
    return any(masking.start - reach <= match.start() <= last for match in found)


def _effect(
    situation: Situation, choices: Sequence[Choice], among: Sequence[Sample] | None
) -> Effect:
    situation.check_deadline()
    return situation.evidence.effect_of(_written(situation, choices), among) or NO_EFFECT


def _written(situation: Situation, choices: Sequence[Choice]) -> bytes:
    parts: dict[Choice, list[Part]] = {}
    for one, cuts in choices:
        parts.setdefault((one.only(), cuts), []).extend(one.parts)
    exemptions = {frame.only(*own): cuts for (frame, cuts), own in parts.items()}
    return situation.target.writer.with_exemptions(exemptions)


def _item(part: Part) -> Item:
    is_spelled_out = not any(part in exemption.parts for exemption in library().exemptions)
    what = part.example if is_spelled_out else part.title[0].lower() + part.title[1:]
    return Item(what, f"Leaves {what}", part.leaves)
