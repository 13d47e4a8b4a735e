"""Chooses new rules: the most gain for each added line and each unit of time.

New rules run after the target's own, so their effect is worked out here, on its outputs.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import (
    NO_EFFECT,
    Effect,
    Sample,
    is_worth_a_rule,
    map_strings,
)
from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.rules import AnyRule, NamedRule, Part, Rule, masked, matches
from redactloop.cases.model import Value, as_text, own_text

MOST_NAMES, MOST_PREFIXES = 16, 40  # past these, a pattern is too long to read
MOST_STAND_INS = 8  # that one choice may bring along

Choice = Rule | Part  # a rule that stands alone, or a separator of the rule for named values


@dataclass(frozen=True)
class Plan:
    named: NamedRule
    rules: tuple[Rule, ...] = ()

    @property
    def all(self) -> tuple[AnyRule, ...]:
        return (
            (self.named, *self.rules) if self.named.names and self.named.separators else self.rules
        )

    def adding(self, choice: Choice) -> "Plan":
        if isinstance(choice, Rule):
            return replace(self, rules=(*self.rules, choice))
        named = replace(self.named, separators=(*self.named.separators, choice))
        return replace(self, named=named)

    def without(self, choice: Choice) -> "Plan":
        separators = tuple(part for part in self.named.separators if part != choice)
        rules = tuple(r for r in self.rules if replace(r, stand_ins=()) != choice)
        return Plan(replace(self.named, separators=separators), rules)

    def swapping(self, old: AnyRule, new: AnyRule) -> "Plan":
        if isinstance(new, NamedRule):
            return replace(self, named=new)
        return replace(self, rules=tuple(new if rule == old else rule for rule in self.rules))


class Chooser:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._target, self._samples = situation.target, situation.evidence.samples
        self._texts = {sample: own_text(sample.pair.output) for sample in self._samples}
        self._touched: dict[str, list[Sample]] = {}
        self._masked: dict[tuple[str, str], str] = {}
        self._gains: dict[tuple[Sample, str], float | None] = {}
        names, separators = self._target.writer.named_parts()
        written = ([names], [Part(title="", pattern=separators)]) if names else ([], [])
        self._line_counts: dict[Plan, int] = {}
        self._effects: dict[tuple[AnyRule, ...], Effect] = {}
        self._expected = NO_EFFECT
        self._last_effort, self._max_effort = 0.0, math.inf
        self._empty = Plan(library().named_rule(*written))

    def offer(self) -> Offer | None:
        if not self._situation.evidence.leaking:
            return None
        self._gains.clear()  # a draft may have shown that some samples behave otherwise
        self._effects.clear()
        start, choices = self._candidates()
        plan, chosen = self._choose(start, choices)
        items = {_item(choice, plan): choice for choice in chosen}
        if not chosen and plan != self._empty and self._effect(plan.all).gains:
            name = filled(f"{plan.named.names[-1]}=SECRET")
            items = {
                Item("named values", "More names of secrets", name): Part(title="", pattern="")
            }

        def write(wanted: Sequence[Item]) -> bytes:
            part = plan
            for item in items.keys() - set(wanted):
                part = part.without(items[item])
            return self._written(part)

        return Offer("Mask", list(items), write) if items else None

    def cut_effort_to(self, share: float) -> None:
        """The last offer took too long, and only this share of its time is to be had."""
        self._max_effort = self._last_effort * share
        self._situation.is_short_of_time = True

    def expects(self, sample: Sample) -> bool:
        return sample in self._expected.gains

    def _candidates(self) -> tuple[Plan, list[Choice]]:
        """A plan with the names that the cases show, and all that could be added to it."""
        known = library()
        named = replace(
            self._empty.named, separators=(*self._empty.named.separators, *known.separators)
        )

        def with_name(name: str) -> AnyRule:
            return replace(named, names=(name,))

        def with_prefix(prefix: str) -> AnyRule:
            return known.token_rule([prefix])

        names = self._shown([name.pattern for name in known.names], with_name)
        prefixes = self._shown(known.prefixes, with_prefix)
        everything = [
            *map(with_name, (*named.names, *names)),
            *map(with_prefix, prefixes),
            *known.rules,
        ]
        secrets = list(self._unexplained(everything))
        house_prefixes, formats = learning.house_formats(secrets)
        names = [*names, *self._shown(learning.house_names(secrets), with_name)][:MOST_NAMES]
        prefixes = [*self._shown(house_prefixes, with_prefix), *prefixes][:MOST_PREFIXES]
        tokens = [known.token_rule(prefixes)] if prefixes else []
        secrets = list(self._unexplained([*everything, *map(with_name, names), *tokens, *formats]))
        contexts = learning.house_contexts(secrets, self._samples)

        names = [name for name in names if not named.names or name not in named.names[0]]
        start = Plan(replace(self._empty.named, names=(*named.names, *names)))
        written = self._target.writer.named_parts()[1]
        separators = [part for part in known.separators if part.pattern[:8] not in written]
        takes = self._target.placement.takes
        rules = filter(takes, [*known.rules, *tokens, *formats, *contexts])
        return start, [*(separators if takes(named) or written else ()), *rules]

    def _shown(self, fillings: Iterable[str], rule_with: Callable[[str], AnyRule]) -> list[str]:
        """Those that fix cases, and harm few enough to make exceptions for."""
        effects = {filling: self._effect([rule_with(filling)]) for filling in fillings}
        return [
            filling
            for filling, effect in effects.items()
            if is_worth_a_rule(effect.gains) and len(effect.harmed) <= (len(effect.gains) + 1) // 2
        ]

    def _unexplained(self, rules: Sequence[AnyRule]) -> Iterator[learning.Secret]:
        relevant = self._relevant(rules)
        seen = set()
        for sample in self._situation.evidence.leaking:
            if sample.is_reachable and sample.case not in seen:
                seen.add(sample.case)
                leaks = sample.scored(self._output(sample, relevant.get(sample, ()))).leaks
                yield from learning.leaking_secrets(sample, (leak.secret for leak in leaks))

    def _choose(self, start: Plan, choices: Sequence[Choice]) -> tuple[Plan, list[Choice]]:
        situation = self._situation
        start = (self._mended(start) or (self._empty,))[0]

        def filled_up(plan: Plan, chosen: list[Choice]) -> tuple[Plan, list[Choice]]:
            for _ in range(2):  # pruning may make room for more
                rest = [choice for choice in choices if choice not in chosen]
                plan, more = self._greedy(plan, rest, situation.max_lines)
                plan, chosen = self._pruned(plan, [*chosen, *more])
            return plan, chosen

        # The first separator pays for all of the rule for named values, so it is tried first too.
        separators = [choice for choice in choices if isinstance(choice, Part)]
        seeds = [(start, []), self._greedy(start, separators, situation.max_lines, most=1)]
        results = [filled_up(*seed) for seed in seeds[: 1 + bool(seeds[1][1])]]
        plan, chosen = max(results[::-1], key=lambda result: self._effect(result[0].all).total)
        whole, _ = self._greedy(plan, [c for c in choices if c not in chosen], math.inf)
        plan, whole = self._with_fewer_names(plan), self._with_fewer_names(whole)
        self._expected, self._last_effort = self._effect(plan.all), _effort(plan)
        more = self._effect(whole.all).beyond(self._expected)
        situation.lines_wanted = self._lines(whole)
        situation.pairs_wanted = sum(len(sample.functions) for sample in more)
        return plan, chosen

    def _greedy(
        self, plan: Plan, choices: Sequence[Choice], max_lines: float, most: float = math.inf
    ) -> tuple[Plan, list[Choice]]:
        """A choice only loses worth as others are made, so few need a second look."""
        effect, lines, chosen = self._effect(plan.all), self._lines(plan), list[Choice]()
        # A unit of time costs as many lines as there are for each unit that there is room for.
        time_price = max(self._situation.max_lines / max(self._max_effort, 1), 0.5)
        queue = [(-math.inf, number, -1) for number in range(len(choices))]
        trials: dict[int, tuple[Plan, Effect, int]] = {}
        while queue and len(chosen) < most:
            _, number, tried_after = heappop(queue)
            if tried_after == len(chosen):
                plan, effect, lines = trials[number]
                chosen.append(choices[number])
                continue
            larger, result = self._mended(plan.adding(choices[number])) or (plan, effect)
            if result.total > effect.total and is_worth_a_rule(result.beyond(effect)):
                trials[number] = larger, result, (needed := self._lines(larger))
                cost = max(needed - lines, 1) + (_effort(larger) - _effort(plan)) * time_price
                if needed <= max_lines and _effort(larger) <= self._max_effort:
                    heappush(queue, ((effect.total - result.total) / cost, number, len(chosen)))
        return plan, chosen

    def _pruned(self, plan: Plan, chosen: Sequence[Choice]) -> tuple[Plan, list[Choice]]:
        """Without what later choices made needless."""
        effect, kept = self._effect(plan.all), list(chosen)
        for choice in reversed(chosen):
            less = self._effect(plan.without(choice).all)
            if not less.harmed and not is_worth_a_rule(effect.beyond(less)):
                plan, effect = plan.without(choice), less
                kept.remove(choice)
        return plan, kept

    def _with_fewer_names(self, plan: Plan) -> Plan:
        effect = self._effect(plan.all)
        for name in reversed(plan.named.names[len(self._empty.named.names) :]):
            fewer = Plan(_without_name(plan.named, name), plan.rules)
            less = self._effect(fewer.all)
            if not less.harmed and not is_worth_a_rule(effect.beyond(less)):
                plan, effect = fewer, less
        return plan

    def _mended(self, plan: Plan) -> tuple[Plan, Effect] | None:
        """The plan, with what it takes to harm no case. None if that cannot be had."""
        for _ in range(MOST_STAND_INS + 1):
            effect = self._effect(plan.all)
            if not effect.harmed:
                return plan, effect
            sample = effect.harmed[0]
            for better in self._sparing(plan, sample):
                if self._gain(sample, better.all) is not None:
                    plan = better
                    break
            else:
                break
        return None

    def _sparing(self, plan: Plan, sample: Sample) -> Iterator[Plan]:
        """Plans that may spare the sample, the most general first."""
        text = self._texts[sample]
        for rule in plan.all:
            found = matches(rule.expression, text)
            harmless = [m for m in found if not sample.shown(text[m.end(1) : m.end()])]
            if harmless and not (isinstance(rule, NamedRule) and self._empty.named.names):
                start = harmless[0].end(1)
                spelled = learning.spelled_out(text[:start], text[start:], sample.is_generated)
                rare = library().rare_stand_ins if isinstance(rule, NamedRule) else ()
                for part in (*rare, *(() if sample.is_frozen else spelled)):
                    yield plan.swapping(rule, replace(rule, stand_ins=(*rule.stand_ins, part)))
            if found and isinstance(rule, NamedRule):
                for name in rule.names[len(self._empty.named.names) :]:
                    yield plan.swapping(rule, _without_name(rule, name))

    def _effect(self, rules: Sequence[AnyRule]) -> Effect:
        self._situation.check_deadline()
        if (key := tuple(rules)) not in self._effects:
            relevant = self._relevant(rules).items()
            self._effects[key] = Effect.of((s, self._gain(s, own)) for s, own in relevant)
        return self._effects[key]

    def _relevant(self, rules: Sequence[AnyRule]) -> dict[Sample, list[AnyRule]]:
        """For each sample, the rules that find anything in it."""
        relevant: dict[Sample, list[AnyRule]] = {}
        for rule in rules:
            sign = f"(?i){'|'.join(rule.names)}" if isinstance(rule, NamedRule) else rule.expression
            if sign not in self._touched:
                self._touched[sign] = [s for s, text in self._texts.items() if matches(sign, text)]
            for sample in self._touched[sign]:
                if sample.is_reachable:
                    relevant.setdefault(sample, []).append(rule)
        return relevant

    def _gain(self, sample: Sample, rules: Sequence[AnyRule]) -> float | None:
        output = self._output(sample, rules)
        key = sample, as_text(output)
        if key not in self._gains:
            self._gains[key] = sample.gain(output)
        return self._gains[key]

    def _output(self, sample: Sample, rules: Sequence[AnyRule]) -> Value:
        def change(text: str) -> str:
            for rule in rules:
                key = rule.expression, text
                if key not in self._masked:
                    self._masked[key] = masked(rule, text, self._target.masks[rule.kind])
                text = self._masked[key]
            return text

        return map_strings(sample.pair.output, change)

    def _written(self, plan: Plan) -> bytes:
        rules = [rule for rule in plan.all if rule != self._empty.named]
        return self._target.writer.with_rules(self._target.placement, rules, self._target.masks)

    def _lines(self, plan: Plan) -> int:
        if plan not in self._line_counts:
            self._line_counts[plan] = self._situation.lines(self._written(plan))
        return self._line_counts[plan]


def _without_name(rule: NamedRule, name: str) -> NamedRule:
    return replace(rule, names=tuple(other for other in rule.names if other != name))


def _effort(plan: Plan) -> float:
    """About how long it takes to read ordinary text, with 1 for a search for fixed characters."""

    def effort(rule: AnyRule) -> float:
        if isinstance(rule, NamedRule):
            return 3 + sum(1 + name.count("|") * name.startswith("(") for name in rule.names) * 0.7
        start = rule.keep or rule.secret
        if start.startswith("(?:"):
            return 2 + start.count("|") * (0.4 if r"\b" in start else 0.1)
        return 3 if start.startswith(r"\b") or rule.ignore_case else 1

    return sum(map(effort, plan.all))


def _item(choice: Choice, plan: Plan) -> Item:
    if isinstance(choice, Rule):
        return Item(choice.name, choice.title, filled(choice.example))
    return Item(
        "named values", f"A secret's name in {choice.title.lower()}", filled(choice.example)
    )
