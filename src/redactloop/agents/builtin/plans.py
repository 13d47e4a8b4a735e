"""A plan: the new rules to write, and how long they would take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.rules import SECRET, AnyRule, Part, Rule, ValueRule, atoms


@dataclass(frozen=True)
class Plan:
    chosen: tuple[AnyRule, ...] = ()  # the most useful first

    @property
    def rules(self) -> tuple[AnyRule, ...]:
        """In the order in which they run."""
        return tuple(sorted(self.chosen, key=_place))

    def adding(self, rule: AnyRule) -> "Plan":
        others = [other for other in self.chosen if isinstance(other, ValueRule)]
        if isinstance(rule, ValueRule) and others:
            rule = replace(rule, labels=others[0].labels, stand_ins=others[0].stand_ins)
            shortened = (
                o.words for o in others if o.after == rule.after and {*o.words} < {*rule.words}
            )
            rule = replace(rule, words=next(shortened, rule.words))
        return Plan((*self.chosen, rule))

    def without(self, rule: AnyRule) -> "Plan":
        return Plan(tuple(other for other in self.chosen if other != rule))

    def without_word(self, after: str, word: str) -> "Plan":
        def shorter(rule: ValueRule) -> ValueRule:
            words = tuple(other for other in rule.words if (rule.after, other) != (after, word))
            return replace(rule, words=words or rule.words)

        return self._with_value_rules(shorter)

    def sparing(self, rule: AnyRule, part: Part) -> "Plan":
        """A part with no pattern is a label."""
        if isinstance(rule, Rule):
            new = replace(rule, stand_ins=(*rule.stand_ins, part))
            return Plan(tuple(new if old == rule else old for old in self.chosen))
        labels = (*rule.labels, *[part.as_label] * (not part.pattern))
        stand_ins = (*rule.stand_ins, *[part.as_stand_in] * bool(part.pattern))
        return self._with_value_rules(lambda old: replace(old, labels=labels, stand_ins=stand_ins))

    def _with_value_rules(self, change: Callable[[ValueRule], ValueRule]) -> "Plan":
        return Plan(tuple(change(r) if isinstance(r, ValueRule) else r for r in self.chosen))


def _place(rule: AnyRule) -> tuple[int, int]:
    """Value rules only guess, so they follow the others for secrets. Personal data comes last."""
    if isinstance(rule, Rule):
        return rule.rank, 0
    return 0, 1 + [known.title for known in library().value_rules].index(rule.title)


def effort(rules: Sequence[AnyRule], tests_keywords: bool, finds_keywords: bool = False) -> float:
    """About how long they take on ordinary text, with 1 for a search for fixed characters.

    An estimate ranks the same way in every run. A draft's measured time says how much is allowed.
    """

    def of(rule: AnyRule) -> float:
        if isinstance(rule, ValueRule):
            return 0.5 + sum(len(word) == 1 for word in rule.words)  # such a word is in every text
        if tests_keywords and rule.keyword:
            return 0.15
        if finds_keywords and rule.keep and not rule.ignore_case:
            return 0.15 + 0.02 * rule.keep.count("|")
        pattern = rule.keep or rule.quick_start or rule.secret
        counts_on_its_keyword = rule.kind != SECRET and (rule.keep or rule.keyword)
        if counts_on_its_keyword or rule.ignore_case:
            return 3 + sum(atom == "|" or "{1," in atom for atom, _ in atoms(pattern))
        if pattern.startswith(r"\b"):
            return 3
        return 1.2 + 0.12 * sum(atom == "|" for atom, _ in atoms(pattern))

    word_sets = {rule.words for rule in rules if isinstance(rule, ValueRule)}
    return sum(map(of, rules)) + sum(0.15 + 0.12 * len(words) for words in word_sets)
