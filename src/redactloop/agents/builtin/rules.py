"""A row of the learned table, and the table's sections."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from redactloop.agents.builtin.engine import _LearnedRules

Engine = _LearnedRules

# Each section with the comment that stands above it in the target.
SECTIONS = {
    "names": "Keys whose value is secret if it has digits or symbols, in any casing.",
    "plain_names": "Keys whose value is secret even if it is a plain word or number.",
    "hints": "Words in a key that make its value secret only if that looks random.",
    "separators": "What stands between a key and its value.",
    "padding": "What may surround a separator, besides blanks.",
    "values": "How a value is delimited. In every regex the last group is the secret.",
    "tokens": "Prefixes that make a random-looking value secret.",
    "contexts": "Places that make a password-like value secret; {value} is any value.",
    "patterns": "Shapes that are secret wherever they stand.",
    "exceptions": "A value that starts in or right after one of these is left alone.",
}
WORD_SECTIONS = ("names", "plain_names", "hints")  # the others hold regexes


@dataclass(frozen=True, order=True)
class Rule:
    section: str
    text: str
    label: str = field(default="", compare=False)  # for a comment and the ledger


def engine_for(rules: Iterable[Rule], mask: str) -> Engine:
    return _engine(tuple(dict.fromkeys(rules)), mask)


@lru_cache(maxsize=1024)
def _engine(rules: tuple[Rule, ...], mask: str) -> Engine:
    table = {section: [r.text for r in rules if r.section == section] for section in SECTIONS}
    return Engine(table, mask)
