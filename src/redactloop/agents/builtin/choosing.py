"""Chooses new rules: the most gain for each added line and each unit of time."""

import math
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.candidates import candidates
from redactloop.agents.builtin.evidence import NO_EFFECT, Effect, Sample, is_worth_a_rule
from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.offers import Item, LeftOut, Offer, Situation
from redactloop.agents.builtin.plans import Plan, effort
from redactloop.agents.builtin.rules import AnyRule, ValueRule
from redactloop.agents.builtin.simulation import Simulation
from redactloop.agents.builtin.writers.base import Placement

MOST_EXCEPTIONS = 6  # that one rule may bring along
UNSEEN_HUNDREDS = 3  # of reported leaks that rules are chosen for, beyond the cases
WEAK = 50  # leaking cases, from which a target is taken to miss all that a weak one does
LINE_PRICE = 0.1  # in cases, when two whole plans are compared
SHORT_SECRET = 12  # characters, too few for a target that masks every long word
CLEARLY_MORE = 1.03  # the gain for which a list of its own beats rows in the file's table


class Chooser:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._target = situation, situation.target
        self._simulation = Simulation(situation)
        leaking = {sample.case for sample in situation.evidence.leaking if not sample.is_variant}
        self._unseen = UNSEEN_HUNDREDS * min(len(leaking) / WEAK, 1)
        self._line_counts: dict[tuple[Placement, tuple[AnyRule, ...]], int] = {}
        self._placement = Placement()
        self._candidates: list[AnyRule] = []
        self._effort, self._max_effort = 0.0, math.inf
        self.expected = NO_EFFECT

    def offer(self) -> Offer | None:
        """Where lines or time run short in the file's table, a list of its own is tried too."""
        self._candidates = self._candidates or candidates(self._situation, self._simulation)
        self._placement = self._target.placement
        plan = self._best_plan()
        whole = self._greedy(plan, math.inf, math.inf)
        if whole != plan and (apart := self._target.placement_apart):
            first, self._placement = self._placement, apart
            other = self._best_plan()
            if self._worth(other) > CLEARLY_MORE * self._worth(plan):
                plan, whole = other, self._greedy(other, math.inf, math.inf)
            else:
                self._placement = first
        self.expected, self._effort = self._effect(plan), self._effort_of(plan)
        more = self._effect(whole).beyond(self.expected)
        pairs = sum(len(sample.functions) for sample in more if not sample.is_variant)
        is_too_slow = self._effort_of(whole) > self._max_effort
        self._situation.left_out = LeftOut(pairs, self._lines(whole), is_too_slow)
        return self._offer_of(plan) if self.expected.gains else None

    def yardstick(self) -> bytes:
        """A draft whose measured time tells how much effort there is room for."""
        known, self._placement = library(), self._target.placement
        usual = [r for after, words in known.words.items() for r in known.rules_after(after, words)]
        plan = Plan(tuple(filter(self._placement.takes, [*known.rules[:6], *usual])))
        self._effort = self._effort_of(plan)
        return self._written(plan, self._placement)

    def reconsider(self) -> None:
        """A draft has shown that some samples behave otherwise."""
        self._simulation.forget()
        self._candidates = []

    def allow(self, share: float) -> None:
        """There is room for this share of the time that the last draft added."""
        self._max_effort = self._effort * share if self._effort else math.inf

    def _offer_of(self, plan: Plan) -> Offer:
        rules, placement = {_item(rule): rule for rule in plan.chosen}, self._placement

        def write(wanted: Sequence[Item]) -> bytes:
            return self._written(Plan(tuple(rules[item] for item in wanted)), placement)

        return Offer("Mask", list(rules), write)

    def _best_plan(self) -> Plan:
        limits = self._situation.max_lines, self._max_effort

        def filled_up(plan: Plan) -> Plan:
            pruned = self._pruned(plan := self._greedy(plan, *limits))
            return plan if pruned == plan else self._pruned(self._greedy(pruned, *limits))

        # The first value rule brings the code that all share, so a choice by price would put it
        # off until it has no room. It goes first, unless the others do as well in fewer lines.
        guessing = (r for r in self._candidates if isinstance(r, ValueRule))
        seeds = (self._mended(Plan((rule,))) for rule in guessing if self._placement.takes(rule))
        fitting = [seed for seed in seeds if seed and self._is_step(Plan(), seed, *limits)]
        starts = [Plan(), *sorted(fitting, key=self._worth)[-1:]]
        plans = map(filled_up, starts)
        return max(plans, key=lambda plan: self._worth(plan) - LINE_PRICE * self._lines(plan))

    def _greedy(self, plan: Plan, max_lines: float, max_effort: float) -> Plan:
        """A candidate only loses worth as others are chosen, so few need a second look."""
        # A unit of time costs as many lines as there are for each unit that there is room for.
        time_price = max(self._situation.max_lines / max(max_effort, 1) / 2, 0.5)
        rules = list(filter(self._placement.takes, self._candidates))
        queue = [(-math.inf, number, -1) for number in range(len(rules))]
        trials: dict[int, Plan] = {}
        while queue:
            _, number, tried_after = heappop(queue)
            if tried_after == len(plan.chosen):
                plan = trials[number]
                continue
            larger = trials[number] = self._mended(plan.adding(rules[number])) or plan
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

    def _pruned(self, plan: Plan) -> Plan:
        """Without what later choices made needless."""
        for rule in reversed(plan.chosen):
            effect = self._effect(less := plan.without(rule))
            if not effect.harmed and not is_worth_a_rule(self._effect(plan).beyond(effect)):
                plan = less
        return plan

    def _mended(self, plan: Plan) -> Plan | None:
        """The plan, with what it takes to harm no case. None if that cannot be had."""
        for _ in range(MOST_EXCEPTIONS + 1):
            if not (harmed := self._effect(plan).harmed):
                return plan
            for better in self._sparing(plan, harmed[0]):
                if self._simulation.gain(harmed[0], better.rules) is not None:
                    plan = better
                    break
            else:
                break
        return None

    def _sparing(self, plan: Plan, sample: Sample) -> Iterator[Plan]:
        """Plans that may spare the sample, the most general first."""
        text, is_written = self._simulation.texts[sample], self._target.writer.written_words()
        for rule in plan.rules:
            spans, guesses = rule.spans(text), isinstance(rule, ValueRule)
            harmless = [start for start, end in spans if not sample.shown(text[start:end])]
            parts = [*library().rare_exceptions] if spans and guesses else []
            if harmless and not (sample.is_frozen or sample.is_generated):
                parts += learning.spelled_out(text, harmless[0])
            if not (guesses and is_written):
                yield from (plan.sparing(rule, part) for part in parts)
            if spans and isinstance(rule, ValueRule):
                yield from (plan.without_word(rule.after, word) for word in reversed(rule.words))

    def _effect(self, plan: Plan) -> Effect:
        return self._simulation.effect(plan.rules)

    def _worth(self, plan: Plan) -> float:
        """Its gain on the cases, and what its rules are likely to fix beyond them."""
        return self._effect(plan).total + self._unseen * sum(r.frequency for r in plan.chosen)

    def _effort_of(self, plan: Plan) -> float:
        rows = [rule for rule in plan.chosen if self._placement.is_row(rule)]
        others = [rule for rule in plan.chosen if rule not in rows]
        table = self._placement.table
        # Even before there are enough for a list, or the first few would use up the time.
        in_steps = effort(others, True, self._target.writer.FINDS_KEYWORDS)
        return effort(rows, bool(table and table.tests_keywords)) + in_steps

    def _written(self, plan: Plan, placement: Placement) -> bytes:
        return self._target.writer.with_rules(placement, plan.rules, self._target.masks)

    def _lines(self, plan: Plan) -> int:
        if (key := (self._placement, plan.rules)) not in self._line_counts:
            self._line_counts[key] = self._situation.lines(self._written(plan, self._placement))
        return self._line_counts[key]


def _item(rule: AnyRule) -> Item:
    examples = [filled(rule.example), filled(rule.example, length=SHORT_SECRET)]
    if not isinstance(rule, ValueRule):
        return Item(rule.name, rule.title, examples)
    words = ", ".join(word.strip() for word in rule.words)
    return Item(rule.name, f"{rule.title} ({words})", examples)
