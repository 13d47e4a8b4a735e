"""A plan: the new rules to write, and the choices that it is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.rules import SECRET, AnyRule, NamedRule, Part, Rule, atoms

Choice = Rule | Part  # a rule that stands alone, or a separator of the rule for named values


@dataclass(frozen=True)
class Plan:
    named: NamedRule
    rules: tuple[Rule, ...] = ()
    chosen: tuple[Choice, ...] = ()  # the most useful first

    @property
    def all(self) -> tuple[AnyRule, ...]:
        has_named = self.named.names and self.named.separators
        return (self.named, *self.rules) if has_named else self.rules

    def adding(self, choice: Choice) -> "Plan":
        chosen = (*self.chosen, choice)
        if isinstance(choice, Rule):
            # One that only looks nearby would take the place of a rule that knows better.
            rules = sorted([*self.rules, choice], key=lambda rule: (bool(rule.gap), rule.rank))
            return Plan(self.named, tuple(rules), chosen)
        # In the library's order, after any that the file has, so that equal plans are one.
        order = {part: place for place, part in enumerate(library().separators)}
        separators = sorted([*self.named.separators, choice], key=lambda p: order.get(p, -1))
        named = replace(self.named, separators=tuple(separators))
        return Plan(named, self.rules, chosen)

    def without(self, choice: Choice) -> "Plan":
        separators = tuple(part for part in self.named.separators if part != choice)
        return Plan(
            replace(self.named, separators=separators),
            tuple(rule for rule in self.rules if not _is_made_of(rule, choice)),
            tuple(other for other in self.chosen if other != choice),
        )

    def without_name(self, name: str) -> "Plan":
        names = tuple(other for other in self.named.names if other != name)
        return replace(self, named=replace(self.named, names=names))

    def sparing(self, rule: AnyRule, stand_in: Part) -> "Plan":
        new = replace(rule, stand_ins=(*rule.stand_ins, stand_in))
        if isinstance(new, NamedRule):
            return replace(self, named=new)
        return replace(self, rules=tuple(new if old == rule else old for old in self.rules))


def _is_made_of(rule: Rule, choice: Choice) -> bool:
    """It may have gained stand-ins since."""
    return isinstance(choice, Rule) and replace(rule, stand_ins=choice.stand_ins) == choice


def effort(rules: Sequence[AnyRule], tests_keywords: bool, finds_keywords: bool = False) -> float:
    """About how long they take on ordinary text, with 1 for a search for fixed characters.

    An estimate ranks the same way in every run. A draft's measured time says how much is allowed.
    """

    def of(rule: AnyRule) -> float:
        if isinstance(rule, NamedRule):
            return 2.5 + 0.25 * sum(1 + name.count("|") for name in rule.names)
        if tests_keywords and rule.keyword:
            return 0.15
        if finds_keywords and rule.keep and not rule.ignore_case:
            return 0.15 + 0.02 * rule.keep.count("|")
        pattern = rule.keep or rule.quick_start or rule.secret
        if rule.kind != SECRET and (
            rule.keep or rule.keyword
        ):  # it counts on a test of its keyword
            return 3 + sum(atom == "|" or "{1," in atom for atom, _ in atoms(pattern))
        if pattern.startswith(r"\b") or rule.ignore_case:
            return 3
        return 1.2 + 0.12 * sum(atom == "|" for atom, _ in atoms(pattern))

    return sum(map(of, rules))
