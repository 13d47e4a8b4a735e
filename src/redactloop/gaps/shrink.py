"""Finds each failure's cause, by making it plain and putting back one part at a time."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from redactloop.cases.generator.model import Format
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.shape import Shape
from redactloop.gaps.model import Cause, Factor
from redactloop.gaps.trial import Outcome, Trial


@dataclass(frozen=True, slots=True)
class Tried:
    shape: Shape
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Diagnosis:
    found: Tried
    shrunk: Tried  # fails in the same way, with only the cause left
    cause: Cause


def level_of(shape: Shape, factor: Factor) -> str | None:
    """Which cause of that kind the shape could show, if any."""
    value = shape.value if isinstance(shape.value, Format) else None
    match factor:
        case "carrier":
            return shape.family
        case "token":
            return value.group if value and shape.carrier.is_bare else None
        case "name":
            return shape.name.group if shape.name else None
        case "value":
            return ("tokens" if value.kind == "token" else value.group) if value else None
        case "wrapper":
            return shape.wrapper.group if shape.wrapper else None
        case "edge":
            return "" if shape.wrapper and shape.carrier.is_bare else None
        case "prefix":
            return "" if shape.prefix else None
        case "casing":
            return "" if shape.casing != shape.carrier.casings[0] else None
        case "mix":
            return ""


_Step = tuple[Factor, Shape]  # if the shape fails, the factor is to blame


class Shrinker:
    def __init__(self, trial: Trial, sampler: Sampler, chance: random.Random) -> None:
        self._trial = trial
        self._sampler = sampler
        self._chance = chance
        self._tried: dict[Shape, Tried] = {}  # by the shape without its salt

    def shrink(self, failures: Sequence[Tried]) -> list[Diagnosis]:
        """Thousands of failures share a few hundred plain forms, so each round is small."""
        diagnoses = []
        for steps_of in (self._plain, self._one_part, self._unwrapped):
            planned = [(failure, list(steps_of(failure.shape))) for failure in failures]
            self._try(shape for _, steps in planned for _, shape in steps)
            failures = []
            for failure, steps in planned:
                if diagnosis := self._first_that_fails(failure, steps):
                    diagnoses.append(diagnosis)
                else:
                    failures.append(failure)
        return diagnoses + [
            _diagnosis(f, f, "wrapper" if f.shape.wrapper else "mix") for f in failures
        ]

    def _plain(self, shape: Shape) -> Iterator[_Step]:
        if shape.carrier.is_bare or not shape.is_secret:
            factor: Factor = "token" if shape.is_secret else "carrier"
            yield factor, replace(shape, wrapper=None, salt=0)
        else:
            carrier, (name, value) = shape.carrier, self._sampler.plain_parts(shape)
            yield (
                "carrier",
                Shape(shape.family, carrier, name, (), carrier.casings[0], value, None, 0),
            )

    def _one_part(self, shape: Shape) -> Iterator[_Step]:
        [(_, plain)] = self._plain(shape)
        steps: list[_Step] = [
            ("name", replace(plain, name=shape.name)),
            ("prefix", replace(plain, prefix=shape.prefix)),
            ("value", replace(plain, value=shape.value)),
            ("wrapper", replace(plain, wrapper=shape.wrapper)),
            # A casing shows only in a name of several words.
            ("casing", replace(plain, casing=shape.casing)),
            ("casing", replace(plain, casing=shape.casing, prefix=shape.prefix)),
            ("casing", replace(plain, casing=shape.casing, name=shape.name)),
        ]
        return (step for step in steps if step[1] != plain)

    def _unwrapped(self, shape: Shape) -> Iterator[_Step]:
        if shape.wrapper:
            yield "mix", replace(shape, wrapper=None, salt=0)

    def _try(self, shapes: Iterable[Shape]) -> None:
        new = [shape for shape in dict.fromkeys(shapes) if shape not in self._tried]
        salted = [replace(shape, salt=self._chance.getrandbits(40)) for shape in new]
        outcomes = self._trial.run([shape.case(self._sampler.catalogue) for shape in salted])
        self._tried.update(zip(new, map(Tried, salted, outcomes), strict=False))

    def _first_that_fails(self, failure: Tried, steps: list[_Step]) -> Diagnosis | None:
        for factor, shape in steps:
            simpler = self._tried.get(shape)
            if simpler and simpler.outcome.symptom == failure.outcome.symptom:
                return _diagnosis(failure, simpler, factor)
        return None


def _diagnosis(found: Tried, shrunk: Tried, factor: Factor) -> Diagnosis:
    if factor == "wrapper" and shrunk.shape.carrier.is_bare:
        factor = "edge"  # whichever wrapper it is, an escape before the token hides its start
    return Diagnosis(found, shrunk, Cause(factor, level_of(shrunk.shape, factor) or ""))
