"""Fills the library's rules in with what the cases show, and adds the rules learned from them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import is_worth_a_rule
from redactloop.agents.builtin.library import NAMES, library
from redactloop.agents.builtin.offers import Situation
from redactloop.agents.builtin.rules import AnyRule, Rule
from redactloop.agents.builtin.simulation import Simulation
from redactloop.cases.generator.catalogue import load_catalogue

MOST_NAMES, MOST_PREFIXES = 14, 18  # past these, a pattern is too long to read
ONE_LINE = 68  # characters of names
USUAL_PREFIXES = 16  # the first in the library

Filling = Callable[[str], Sequence[AnyRule]]  # the rules with just this name or prefix


def candidates(situation: Situation, simulation: Simulation) -> list[AnyRule]:
    known, evidence = library(), situation.evidence
    written = {words: _set_like(words) for words in situation.target.writer.written_words()}

    def named(*names: str) -> Sequence[AnyRule]:
        return known.rules_after(NAMES, names)

    def token(prefix: str) -> list[Rule]:
        return [known.token_rule([prefix])]

    is_personal = any(sample.is_personal_data for sample in evidence.leaking)
    rules: list[AnyRule] = [*known.rules, *known.personal * is_personal]
    for after, words in known.words.items():
        # A later run adds to the groups that an earlier one wrote.
        own = next((own for own, like in written.items() if like == after), None)
        rules += known.rules_after(after, own or (() if after == NAMES else words))

    names = _likely(simulation, known.names, len(known.words[NAMES]), named)
    prefixes = _likely(simulation, known.prefixes, USUAL_PREFIXES, token)
    # That a rule guesses a house format here and there is no reason not to learn it.
    sure = [*named(*names), *(rule for prefix in prefixes for rule in token(prefix))]
    sure += [rule for rule in rules if isinstance(rule, Rule)]
    secrets = list(simulation.unexplained(sure))
    house_prefixes, formats = learning.house_formats(secrets)
    names += _shown(simulation, learning.house_names(secrets), named)
    prefixes = [*_shown(simulation, house_prefixes, token), *prefixes][:MOST_PREFIXES]
    learned = [*formats, *([known.token_rule(prefixes)] if prefixes else [])]
    secrets = list(simulation.unexplained([*sure, *named(*names), *learned]))
    learned += learning.house_contexts(secrets, evidence.samples)

    old = {name for own, like in written.items() if like == NAMES for name in own}
    new = [name for name in dict.fromkeys(names) if name not in old]
    needed = _needed(simulation, new, rules)
    plain = [known.assignment_rule(needed)] if needed else []
    offered = [*named(*needed), *plain, *rules, *learned]
    return [*offered, *learning.exact_keys(simulation.unexplained(offered))]


def _set_like(words: Sequence[str]) -> str:
    """The library's set that they are most of. Any others are names."""
    sets = library().words.items()
    return next((after for after, own in sets if len({*own} & {*words}) > len(own) / 2), NAMES)


def _needed(simulation: Simulation, names: Sequence[str], others: Sequence[AnyRule]) -> list[str]:
    """The usual names, and those of the rest that fix the most beyond all other rules."""
    known = library()
    usual = [name for name in names if name in known.words[NAMES]]
    rules = [*others, *known.rules_after(NAMES, usual)]
    without = simulation.effect(rules)
    gains = {
        name: simulation.effect(known.rules_after(NAMES, [name])).beyond(without)
        for name in names
        if name not in usual
    }
    weights = {n: sum(s.weight for s in own) for n, own in gains.items() if is_worth_a_rule(own)}
    if len(usual) < learning.ENOUGH:  # the others may not be chosen for so few leaks
        weights = {name: weights.get(name, 0) for name in gains}
    for name in sorted(weights, key=lambda name: -weights[name]):
        is_own = not _is_stock(name)
        is_the_projects = any(s.is_a_persons or (s.is_generated and is_own) for s in gains[name])
        # The stock cases have names in many languages, which are not worth a longer diff.
        if is_the_projects or (name in known.names and len("|".join([*usual, name])) <= ONE_LINE):
            usual.append(name)
    return usual[:MOST_NAMES]


def _is_stock(name: str) -> bool:
    return any(stock.endswith(re.sub("[_-]", "", name)) for stock in _stock_names())


@cache
def _stock_names() -> list[str]:
    return ["".join(name.words) for name in load_catalogue().names]


def _likely(simulation: Simulation, all_: Sequence[str], usual: int, rules: Filling) -> list[str]:
    """A target that misses several of them is taken to miss the other usual ones too."""
    shown = _shown(simulation, all_, rules)
    others = all_[:usual] if len(shown) >= learning.ENOUGH else ()
    harmless = [other for other in others if not simulation.effect(rules(other)).harmed]
    return [filling for filling in all_ if filling in (*shown, *harmless)]


def _shown(simulation: Simulation, fillings: Iterable[str], rules: Filling) -> list[str]:
    """Those that fix cases, and harm few enough to make exceptions for."""
    effects = {filling: simulation.effect(rules(filling)) for filling in fillings}
    return [
        filling
        for filling, effect in effects.items()
        if is_worth_a_rule(effect.gains) and len(effect.harmed) <= (len(effect.gains) + 1) // 2
    ]
