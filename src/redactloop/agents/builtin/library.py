"""Reads library.toml, the reviewed patterns from which rules are made."""

import random
import string
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

from redactloop.agents.builtin.rules import Exemption, NamedRule, Part, Rule, atoms, grouped


@dataclass(frozen=True)
class Name:
    words: tuple[str, ...]
    pattern: str


@dataclass(frozen=True)
class Library:
    names: tuple[Name, ...]
    unless_after: tuple[str, ...]
    vague_words: frozenset[str]
    prefixes: tuple[str, ...]
    frequency: Mapping[str, float]
    token: Rule
    separators: tuple[Part, ...]
    values: tuple[Part, ...]
    stand_ins: tuple[Part, ...]
    rare_stand_ins: tuple[Part, ...]
    rules: tuple[Rule, ...]
    exemptions: tuple[Exemption, ...]
    personal: tuple[Rule, ...]

    def named_rule(self, names: Sequence[str], separators: Sequence[Part]) -> NamedRule:
        return NamedRule(
            names=tuple(names),
            unless_after=self.unless_after,
            separators=tuple(separators),
            values=self.values,
            stand_ins=self.stand_ins,
        )

    def token_rule(self, prefixes: Sequence[str]) -> Rule:
        example = self.token.example.replace("PREFIX", _first_match(prefixes[0]))
        return replace(self.token, keep=grouped("|".join(prefixes)), example=example)


@cache
def library() -> Library:
    usual, personal = (
        tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
        for name in ("library.toml", "personal.toml")
    )
    ranked = [rule | {"rank": rank} for rank, rule in enumerate(personal["rules"], start=1)]
    return TypeAdapter(Library).validate_python(usual | {"personal": ranked})


def filled(example: str, seed: str = "") -> str:
    """The example with invented values in it, the same ones for the same seed."""
    chance = random.Random(seed)
    secret = "k7Q" + "".join(chance.choices(string.ascii_letters + string.digits, k=21))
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
