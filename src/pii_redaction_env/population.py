"""A seeded synthetic population, among which the subject of a hard document has to hide."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from operator import and_, or_
from pathlib import Path
from random import Random

from redactloop.schema import read_toml

K = 5  # the subject is re-identified among fewer people than this
SIZE = 12_000  # in each area: about 16 people share all four generalised traits
AGES = range(20, 70)

Person = Mapping[str, str]  # by trait: age, role, condition, town


@dataclass(frozen=True)
class Group:
    """What a role, a condition or a town generalises to."""

    name: str
    wording: str
    cues: list[str]  # any of these in a stand-in names the group
    members: list[str]


@cache
def groups(trait: str, area: str) -> list[Group]:
    table = read_toml(Path(__file__).parent / "data" / "traits.toml", "traits.toml")[trait]
    entries = table[area] if trait == "town" else table
    return [Group(name, **entry) for name, entry in entries.items()]


def group_of(trait: str, area: str, value: str) -> Group:
    return next(group for group in groups(trait, area) if value in group.members)


def decade_of(age: int) -> range:
    return range(age - age % 10, age - age % 10 + 10)


class Population:
    def __init__(self, area: str) -> None:
        self.area = area
        random = Random(f"population of {area}")
        values = {"age": [str(age) for age in AGES]}
        for trait in ("role", "condition", "town"):
            values[trait] = [member for group in groups(trait, area) for member in group.members]
        self._columns = {trait: random.choices(values[trait], k=SIZE) for trait in values}
        # For each value, a bit for each person who has it.
        self._holders: dict[tuple[str, str], int] = defaultdict(int)
        for trait, column in self._columns.items():
            for index, value in enumerate(column):
                self._holders[trait, value] |= 1 << index

    def matching(self, known: Mapping[str, Collection[str]]) -> int:
        """How many people have, in every known trait, one of its possible values."""
        sets = (
            reduce(or_, (self._holders.get((trait, value), 0) for value in values), 0)
            for trait, values in known.items()
        )
        return reduce(and_, sets, (1 << SIZE) - 1).bit_count()

    def subject(self, random: Random) -> Person:
        """Someone who is safe with every trait generalised, and not with any one left exact."""
        while True:
            index = random.randrange(SIZE)
            person = {trait: column[index] for trait, column in self._columns.items()}
            general = {trait: self._like(trait, value) for trait, value in person.items()}
            one_exact = (general | {trait: [value]} for trait, value in person.items())
            if max(map(self.matching, one_exact)) < K <= self.matching(general):
                return person

    def _like(self, trait: str, value: str) -> list[str]:
        if trait == "age":
            return [str(age) for age in decade_of(int(value))]
        return group_of(trait, self.area, value).members


population_of = cache(Population)
