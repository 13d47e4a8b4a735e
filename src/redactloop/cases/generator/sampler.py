"""Chooses compositions that make sense, and divides them between `find` and the gate."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain, islice
from typing import TypeVar

from redactloop.cases.generator.model import USUAL_KINDS, Carrier, Catalogue, Format, Name, Wrapper
from redactloop.cases.generator.shape import Shape
from redactloop.cases.generator.spellings import ASCII_CASINGS, SPELLINGS
from redactloop.cases.kinds import PII
from redactloop.cases.model import Entry

HELD_BACK = 4  # one in so many compositions

_PREFIXED, _WRAPPED, _FREE_TEXT = 0.35, 0.4, 0.5
_TRIES, _TRIES_FOR_FEW = 30, 30_000  # for each shape, and in all

T = TypeVar("T", Name, Format, Wrapper)


def _grouped(parts: Iterable[T]) -> list[list[T]]:
    """A group is chosen first, so that one house format is tried as often as forty vendors'."""
    groups: dict[str, list[T]] = defaultdict(list)
    for part in parts:
        groups[part.group].append(part)
    return list(groups.values())


class Sampler:
    def __init__(self, catalogue: Catalogue, scopes: Collection[str] | None = None) -> None:
        self.catalogue = catalogue
        self._scopes = scopes
        self._names = _grouped(catalogue.names)
        self._weights = list(accumulate(carrier.weight for carrier in catalogue.carriers))
        self._for_lookalikes = [c for c in catalogue.carriers if c.takes_lookalikes and c.is_named]
        self._formats = cache(self._fitting_formats)
        self._wrappers = cache(self._fitting_wrappers)

    def for_find(self, count: int, chance: random.Random, *, secret: bool) -> list[Shape]:
        """Fewer than `count` only if the scopes leave next to nothing."""
        shapes = self._composed(count * _TRIES, chance, secret)
        return list(islice((shape for shape in shapes if not self._is_held_back(shape)), count))

    def for_gate(
        self,
        count: int,
        chance: random.Random,
        *,
        secret: bool,
        wanted: Callable[[Shape], bool] = lambda _: True,
    ) -> list[Entry]:
        shapes = self._composed(max(count * _TRIES, _TRIES_FOR_FEW), chance, secret)
        chosen = (shape for shape in shapes if wanted(shape) and self._is_held_back(shape))
        catalogue = self.catalogue.for_gate()
        return [shape.entry(catalogue) for shape in islice(chosen, count)]

    def _composed(self, tries: int, chance: random.Random, secret: bool) -> Iterator[Shape]:
        compose = self._secret if secret else self._harmless
        return filter(None, (compose(chance) for _ in range(tries)))

    def plain_parts(self, shape: Shape) -> tuple[Name | None, Format]:
        """The plainest name and value for a secret's carrier. Personal data keeps its kind."""
        carrier, name, value, names = shape.carrier, shape.name, shape.value, self.catalogue.names
        if not (isinstance(value, Format) and value.personal):
            return name and names[0], self._formats(carrier, ())[0][0]
        takes = name.takes if name else ()
        fitting = chain.from_iterable(self._formats(carrier, takes))
        plain_name = next((other for other in names if other.takes == takes), None)
        return plain_name, next(other for other in fitting if other.kind == value.kind)

    def _is_held_back(self, shape: Shape) -> bool:
        """Never one with a plain name or value, since failures are shrunk to those."""
        if shape.carrier.is_gate_only:
            return True
        if shape.value is None or shape.name is self.catalogue.names[0]:
            return False
        if shape.is_secret:
            name, value = self.plain_parts(shape)
            if shape.value is value or (name and shape.name is name):
                return False
        return shape.checksum() % HELD_BACK == 0

    def _secret(self, chance: random.Random) -> Shape | None:
        [carrier] = chance.choices(self.catalogue.carriers, cum_weights=self._weights)
        name, prefix = self._secret_name(carrier, chance)
        if not (groups := self._formats(carrier, name.takes if name else ())):
            return None
        value = chance.choice(chance.choice(groups))
        family = f"{PII}-{value.group}" if value.personal else carrier.family
        shape = self._finish(family, carrier, name, prefix, value, chance)
        return shape if shape and (self._scopes is None or shape.scope in self._scopes) else None

    def _harmless(self, chance: random.Random) -> Shape | None:
        if chance.random() < _FREE_TEXT:
            carrier = chance.choice(self.catalogue.harmless)
            name, prefix = self._secret_name(carrier, chance)
            return self._finish(carrier.family, carrier, name, prefix, None, chance)
        lookalike = chance.choice(self.catalogue.lookalikes)
        name, value = chance.choice(lookalike.names), chance.choice(lookalike.values)
        carrier = chance.choice(self._for_lookalikes)
        return self._finish(lookalike.group, carrier, name, (), value, chance)

    def _secret_name(
        self, carrier: Carrier, chance: random.Random
    ) -> tuple[Name | None, tuple[str, ...]]:
        if not carrier.is_named:
            return None, ()
        name = chance.choice(chance.choice(self._names))
        prefix = chance.choice(self.catalogue.prefixes) if chance.random() < _PREFIXED else ()
        fits = name.is_ascii and not set(prefix) & set(name.words)
        return name, prefix if fits else ()

    def _finish(
        self,
        family: str,
        carrier: Carrier,
        name: Name | None,
        prefix: tuple[str, ...],
        value: Format | str | None,
        chance: random.Random,
    ) -> Shape | None:
        casing = chance.choice(carrier.casings) if name else carrier.casings[0]
        if name and casing in ASCII_CASINGS and not name.is_ascii:
            return None
        wrapper = None
        if not carrier.is_structured and chance.random() < _WRAPPED:
            wrapper = chance.choice(
                chance.choice(self._wrappers(carrier, isinstance(value, Format)))
            )
        return Shape(family, carrier, name, prefix, casing, value, wrapper, chance.getrandbits(40))

    def _fitting_formats(self, carrier: Carrier, kinds: tuple[str, ...]) -> list[list[Format]]:
        """Vendors' tokens make one group beside a name, where they are just values."""
        allows = SPELLINGS[carrier.spelling].allows
        own = [kind for kind in kinds if kind not in USUAL_KINDS]  # goes wherever its name does
        fitting = [
            value
            for kind in dict.fromkeys([*carrier.takes, *own])
            if not kinds or kind in kinds
            for value in self.catalogue.formats
            if value.kind == kind and allows(value.characters)
        ]
        if carrier.is_bare:
            return _grouped(fitting)
        tokens = [value for value in fitting if value.kind == "token"]
        return _grouped(value for value in fitting if value not in tokens) + [tokens] * bool(tokens)

    def _fitting_wrappers(self, carrier: Carrier, is_secret: bool) -> list[list[Wrapper]]:
        has_secret_name = is_secret and carrier.leads_with_name
        wrappers = self.catalogue.wrappers
        return _grouped(w for w in wrappers if has_secret_name or not w.needs_secret_name)
