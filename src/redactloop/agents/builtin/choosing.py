"""Chooses new rules: the most gain for each added line and each unit of time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import NO_EFFECT, Effect, Sample, is_worth_a_rule
from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.offers import Item, LeftOut, Offer, Situation
from redactloop.agents.builtin.plans import Choice, Plan, effort
from redactloop.agents.builtin.rules import AnyRule, NamedRule, Part, Rule, matches
from redactloop.agents.builtin.simulation import Simulation
from redactloop.agents.builtin.writers.base import Placement

MOST_NAMES, MOST_PREFIXES = 12, 30  # past these, a pattern is too long to read
USUAL_NAMES, USUAL_PREFIXES = 6, 7  # the first in the library; such names are never given up
MOST_STAND_INS = 6  # that one choice may bring along
UNSEEN_HUNDREDS = 3  # of reported leaks that rules are chosen for, beyond the cases
CLEARLY_MORE = 1.03  # the gain for which a list of its own beats rows in the file's table


class Chooser:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._target = situation, situation.target
        self._simulation = Simulation(situation)
        names, separators = self._target.writer.named_parts()
        written = ([names], [Part(title="", pattern=separators)]) if names else ([], [])
        self._empty = Plan(library().named_rule(*written))
        self._line_counts: dict[tuple[Placement, tuple[AnyRule, ...]], int] = {}
        self._placement = Placement()
        self._candidates: tuple[Plan, list[Choice]] | None = None
        self._effort, self._max_effort = 0.0, math.inf
        self.expected = NO_EFFECT

    def offer(self) -> Offer | None:
        """Where lines or time run short in the file's table, a list of its own is tried too."""
        self._candidates = self._candidates or self._all_candidates()
        start, choices = self._candidates
        self._placement = self._target.placement
        plan = self._best_plan(start, choices)
        whole = self._greedy(plan, choices, math.inf, math.inf)
        if whole != plan and (apart := self._target.placement_apart):
            first, self._placement = self._placement, apart
            other = self._best_plan(start, choices)
            if self._worth(other) > CLEARLY_MORE * self._worth(plan):
                plan, whole = other, self._greedy(other, choices, math.inf, math.inf)
            else:
                self._placement = first
        plan, whole = self._with_fewer_names(plan), self._with_fewer_names(whole)
        self.expected, self._effort = self._effect(plan), self._effort_of(plan)
        pairs = sum(len(sample.functions) for sample in self._effect(whole).beyond(self.expected))
        is_too_slow = self._effort_of(whole) > self._max_effort
        self._situation.left_out = LeftOut(pairs, self._lines(whole), is_too_slow)
        return self._offer_of(plan) if self.expected.gains else None

    def yardstick(self) -> bytes:
        """A draft whose measured time tells how much effort there is room for."""
        known, self._placement = library(), self._target.placement
        names = [*self._empty.named.names, *(name.pattern for name in known.names[:USUAL_NAMES])]
        separators = [*self._empty.named.separators, *known.separators[:2]]
        rules = tuple(filter(self._placement.takes, known.rules[:8]))
        named = known.named_rule(names, separators)
        plan = Plan(named if self._placement.takes(named) else self._empty.named, rules)
        self._effort = self._effort_of(plan)
        return self._written(plan, self._placement)

    def reconsider(self) -> None:
        """A draft has shown that some samples behave otherwise."""
        self._simulation.forget()
        self._candidates = None

    def allow(self, share: float) -> None:
        """There is room for this share of the time that the last draft added."""
        self._max_effort = self._effort * share if self._effort else math.inf

    def _offer_of(self, plan: Plan) -> Offer:
        items = {_item(choice): choice for choice in plan.chosen}
        new_names = plan.named.names[1:] if self._empty.named.names else ()
        names = Item("named values", f"More names of secrets: {'|'.join(new_names)}", "")
        placement = self._placement

        def write(wanted: Sequence[Item]) -> bytes:
            part = plan
            for item in items.keys() - set(wanted):
                part = part.without(items[item])
            for name in () if names in wanted else new_names:
                part = part.without_name(name)
            return self._written(part, placement)

        return Offer("Mask", [*[names] * bool(new_names), *items], write)

    def _all_candidates(self) -> tuple[Plan, list[Choice]]:
        """A plan with the names that the cases show, and all that could be added to it."""
        known, simulation, own = library(), self._simulation, self._empty.named
        widest = replace(own, separators=(*own.separators, *known.separators))

        def named(*names: str) -> AnyRule:
            return replace(widest, names=names)

        def token(*prefixes: str) -> Rule:
            return known.token_rule(prefixes)

        names = self._likely([name.pattern for name in known.names], USUAL_NAMES, named)
        prefixes = self._likely(known.prefixes, USUAL_PREFIXES, token)
        is_personal = any(s.is_personal_data for s in self._situation.evidence.leaking)
        rules = [*known.rules, *known.personal * is_personal]
        usual = [*map(named, (*own.names, *names)), *map(token, prefixes), *rules]
        secrets = list(simulation.unexplained(usual))
        house_prefixes, formats = learning.house_formats(secrets)
        house_names = self._shown(learning.house_names(secrets), named)
        prefixes = [*self._shown(house_prefixes, token), *prefixes][:MOST_PREFIXES]
        # Each prefix takes time, so the rule is also offered without the vendors' rare ones.
        few = [prefix for prefix in prefixes if prefix not in known.prefixes[USUAL_PREFIXES:]]
        learned = [*formats, *dict.fromkeys(token(*some) for some in (few, prefixes) if some)]
        secrets = list(simulation.unexplained([*usual, *map(named, house_names), *learned]))
        learned += learning.house_contexts(secrets, self._situation.evidence.samples)

        written_names, written_separators = self._target.writer.named_parts()
        names = [name for name in (*names, *house_names) if name not in written_names]
        by_gain = sorted(
            names, key=lambda name: (not _is_usual(name), -simulation.effect([named(name)]).total)
        )
        names = [name for name in names if name in by_gain[:MOST_NAMES]]
        separators = [part for part in known.separators if part.pattern not in written_separators]
        start = Plan(replace(own, names=(*own.names, *names)))
        return start, [*separators, *rules, *learned]

    def _likely(
        self, fillings: Sequence[str], usual: int, rule_with: Callable[[str], AnyRule]
    ) -> list[str]:
        """A target that misses several of them is taken to miss the other usual ones too."""
        shown = self._shown(fillings, rule_with)
        others = fillings[:usual] if len(shown) >= learning.ENOUGH else ()
        harmless = [f for f in others if not self._simulation.effect([rule_with(f)]).harmed]
        return [filling for filling in fillings if filling in (*shown, *harmless)]

    def _shown(self, fillings: Iterable[str], rule_with: Callable[[str], AnyRule]) -> list[str]:
        """Those that fix cases, and harm few enough to make exceptions for."""
        effects = {filling: self._simulation.effect([rule_with(filling)]) for filling in fillings}
        return [
            filling
            for filling, effect in effects.items()
            if is_worth_a_rule(effect.gains) and len(effect.harmed) <= (len(effect.gains) + 1) // 2
        ]

    def _best_plan(self, start: Plan, choices: Sequence[Choice]) -> Plan:
        limits = self._situation.max_lines, self._max_effort
        separators = [choice for choice in choices if isinstance(choice, Part)]
        start = self._mended(self._affordable(start, separators)) or self._empty

        def filled_up(plan: Plan) -> Plan:
            pruned = self._pruned(plan := self._greedy(plan, choices, *limits))
            return plan if pruned == plan else self._pruned(self._greedy(pruned, choices, *limits))

        # The broadest rules cost the most, so a choice by price would put them off until they have
        # no room. They go first, unless the others gain more without them.
        seeded = start
        for among in (separators, choices):
            larger = (self._mended(seeded.adding(c)) for c in among if self._fits(c, seeded))
            fitting = (plan for plan in larger if plan and self._is_step(seeded, plan, *limits))
            seeded = max(fitting, key=self._worth, default=seeded)
        plan = filled_up(seeded)
        if self._lines(seeded) > limits[0] / 2 or self._effort_of(seeded) > 0.8 * limits[1]:
            return max(plan, filled_up(start), key=self._worth)
        return plan

    def _affordable(self, start: Plan, separators: Sequence[Part]) -> Plan:
        """Without the rarest names, if they would leave too little time for any other rule."""

        def gain(name: str) -> float:
            alone = replace(start.named, names=(name,), separators=tuple(separators))
            return self._simulation.effect([alone]).total

        names = [n for n in start.named.names[len(self._empty.named.names) :] if not _is_usual(n)]
        for name in sorted(names, key=gain):
            if effort([start.named], False) > _share_for_names(gain(name)) * self._max_effort:
                start = start.without_name(name)
        return start

    def _greedy(
        self,
        plan: Plan,
        choices: Sequence[Choice],
        max_lines: float,
        max_effort: float,
    ) -> Plan:
        """A choice only loses worth as others are made, so few need a second look."""
        # A unit of time costs as many lines as there are for each unit that there is room for.
        time_price = max(self._situation.max_lines / max(max_effort, 1) / 2, 0.5)
        queue = [(-math.inf, n, -1) for n, choice in enumerate(choices) if self._fits(choice, plan)]
        trials: dict[int, Plan] = {}
        while queue:
            _, number, tried_after = heappop(queue)
            if tried_after == len(plan.chosen):
                plan = trials[number]
                continue
            larger = trials[number] = self._mended(plan.adding(choices[number])) or plan
            if self._is_step(plan, larger, max_lines, max_effort):
                lines = max(self._lines(larger) - self._lines(plan), 1)
                time = max(self._effort_of(larger) - self._effort_of(plan), 0)
                gain = self._worth(larger) - self._worth(plan)
                heappush(queue, (-gain / (lines + time * time_price), number, len(plan.chosen)))
        return plan

    def _is_step(self, plan: Plan, larger: Plan, max_lines: float, max_effort: float) -> bool:
        before, after = self._effect(plan), self._effect(larger)
        gains = after.total > before.total and is_worth_a_rule(after.beyond(before))
        return gains and self._lines(larger) <= max_lines and self._effort_of(larger) <= max_effort

    def _fits(self, choice: Choice, plan: Plan) -> bool:
        is_written = isinstance(choice, Part) and bool(self._empty.named.names)
        rule = choice if isinstance(choice, Rule) else plan.named
        return choice not in plan.chosen and (is_written or self._placement.takes(rule))

    def _pruned(self, plan: Plan) -> Plan:
        """Without what later choices made needless."""
        for choice in reversed(plan.chosen):
            plan = self._simpler(plan, plan.without(choice))
        return plan

    def _with_fewer_names(self, plan: Plan) -> Plan:
        """Without rare ones that the chosen separators never serve, whatever other rules do."""
        alone = Plan(plan.named)
        for name in reversed(plan.named.names[len(self._empty.named.names) :]):
            if not _is_usual(name):
                alone = self._simpler(alone, alone.without_name(name))
        return replace(plan, named=alone.named)

    def _simpler(self, plan: Plan, less: Plan) -> Plan:
        effect = self._effect(less)
        return plan if effect.harmed or is_worth_a_rule(self._effect(plan).beyond(effect)) else less

    def _mended(self, plan: Plan) -> Plan | None:
        """The plan, with what it takes to harm no case. None if that cannot be had."""
        for _ in range(MOST_STAND_INS + 1):
            if not (harmed := self._effect(plan).harmed):
                return plan
            for better in self._sparing(plan, harmed[0]):
                if self._simulation.gain(harmed[0], better.all) is not None:
                    plan = better
                    break
            else:
                break
        return None

    def _sparing(self, plan: Plan, sample: Sample) -> Iterator[Plan]:
        """Plans that may spare the sample, the most general first."""
        text, written = self._simulation.texts[sample], self._empty.named.names
        for rule in plan.all:
            found = matches(rule.expression, text)
            harmless = [m.end(1) for m in found if not sample.shown(text[m.end(1) : m.end()])]
            is_named = isinstance(rule, NamedRule)
            for start in () if is_named and written else harmless[:1]:
                spelled = learning.spelled_out(text, start)
                rare = library().rare_stand_ins if is_named else ()
                for part in (*rare, *(() if sample.is_frozen or sample.is_generated else spelled)):
                    yield plan.sparing(rule, part)
            if found and is_named:
                yield from map(plan.without_name, plan.named.names[len(written) :])

    def _effect(self, plan: Plan) -> Effect:
        return self._simulation.effect(plan.all)

    def _worth(self, plan: Plan) -> float:
        """Its gain on the cases, and what its rules are likely to fix beyond them."""
        names = {rule.name for rule in plan.all}
        unseen = sum(share for name, share in library().frequency.items() if name in names)
        return self._effect(plan).total + UNSEEN_HUNDREDS * unseen

    def _effort_of(self, plan: Plan) -> float:
        rows = [rule for rule in plan.all if self._placement.is_row(rule)]
        others = [rule for rule in plan.all if rule not in rows]
        table = self._placement.table
        # Even before there are enough for a list, or the first few would use up the time.
        new = effort(rows, bool(table and table.tests_keywords))
        new += effort(others, True, self._target.writer.FINDS_KEYWORDS)
        return new - effort(self._empty.all, False)

    def _written(self, plan: Plan, placement: Placement) -> bytes:
        rules = [rule for rule in plan.all if rule != self._empty.named]
        return self._target.writer.with_rules(placement, rules, self._target.masks)

    def _lines(self, plan: Plan) -> int:
        if (key := (self._placement, plan.all)) not in self._line_counts:
            self._line_counts[key] = self._situation.lines(self._written(plan, self._placement))
        return self._line_counts[key]


def _is_usual(name: str) -> bool:
    return any(name == known.pattern for known in library().names[:USUAL_NAMES])


def _share_for_names(gain: float) -> float:
    """Of the time, with a name that fixes this much."""
    return 0.25 if gain < 1 else 0.4 if gain < 3 else 1


def _item(choice: Choice) -> Item:
    if isinstance(choice, Rule):
        return Item(choice.name, choice.title, filled(choice.example))
    title = f"A value under a secret's name ({choice.title[0].lower()}{choice.title[1:]})"
    return Item("named values", title, filled(choice.example))
