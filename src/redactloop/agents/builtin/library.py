"""Reads library.toml, the reviewed patterns from which rules are made."""

import random
import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

from redactloop.agents.builtin.rules import Exemption, Part, Rule, ValueRule, atoms, grouped

NAMES = "name"  # the set of words that cases add to


@dataclass(frozen=True)
class Library:
    rare_names: tuple[str, ...]
    vague_words: frozenset[str]
    prefixes: tuple[str, ...]
    words: Mapping[str, tuple[str, ...]]
    token: Rule
    assignment: Rule
    value_rules: tuple[ValueRule, ...]
    labels: tuple[Part, ...]
    stand_ins: tuple[Part, ...]
    rare_exceptions: tuple[Part, ...]
    rules: tuple[Rule, ...]
    exemptions: tuple[Exemption, ...]
    personal: tuple[Rule, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.words[NAMES], *self.rare_names)

    @property
    def name_pattern(self) -> str:
        """For any of the names, with any mark between its words."""
        names = sorted((name.strip("_") for name in self.names), key=len, reverse=True)
        return "|".join(re.sub("[_-]", "[_.-]?", name) for name in names)

    def rules_after(self, after: str, words: Sequence[str]) -> list[ValueRule]:
        """The value rules that are made for this set of words, with these in its place."""
        return [
            replace(
                rule,
                words=tuple(words),
                example=rule.example.replace(
                    "password", words[0] if after == NAMES else "password"
                ),
                labels=self.labels,
                stand_ins=self.stand_ins,
            )
            for rule in self.value_rules
            if rule.after == after and words
        ]

    def token_rule(self, prefixes: Sequence[str]) -> Rule:
        example = self.token.example.replace("PREFIX", _first_match(prefixes[0]))
        return replace(self.token, keep=grouped("|".join(prefixes)), example=example)

    def assignment_rule(self, names: Sequence[str]) -> Rule:
        example = self.assignment.example.replace("NAME", names[0])
        keyword = names[0] if len(names) == 1 else ""
        return replace(self.assignment, keep="|".join(names), example=example, keyword=keyword)


@cache
def library() -> Library:
    usual, personal = (
        tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
        for name in ("library.toml", "personal.toml")
    )
    ranked = [rule | {"rank": rank} for rank, rule in enumerate(personal["rules"], start=1)]
    return TypeAdapter(Library).validate_python(usual | {"personal": ranked})


def filled(example: str, seed: str = "", length: int = 24) -> str:
    """The example with invented values in it, the same ones for the same seed."""
    chance = random.Random(seed)
    # Its start has all that any rule asks of a random value.
    secret = "kQx7mR4" + "".join(chance.choices(string.ascii_letters + string.digits, k=length - 7))
    capitals = "".join(chance.choices(string.ascii_uppercase, k=9)) + "EXAMPLE"
    return example.replace("SECRET", secret).replace("CAPITALS", capitals)


def _first_match(prefix: str) -> str:
    """`gho_` for `gh[ops]_`."""
    text, skipping = "", False
    for atom, _ in atoms(prefix):
        skipping = atom == "|" or (skipping and atom != ")")
        if not skipping and atom not in ("(?:", ")", r"\b"):
            text += atom[1] if atom[0] in "[\\" else atom
    return text
