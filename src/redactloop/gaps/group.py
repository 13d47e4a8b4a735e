"""Gathers diagnoses into ranked gaps, each with varied examples."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar, get_args

from redactloop.cases.generator.model import Catalogue
from redactloop.cases.generator.shape import Shape
from redactloop.cases.kinds import PII
from redactloop.cases.model import Entry, as_text
from redactloop.gaps.model import Cause, Factor, Gap, Symptom
from redactloop.gaps.shrink import Diagnosis, Tried
from redactloop.text import listing, slug

ORIGIN = "find"
OF_EACH, FEWEST, MOST = 3, 8, 40  # examples: of each thing at fault, and of a gap

T = TypeVar("T")

_WHAT: dict[Symptom, str] = {
    "leak": "secrets leak",
    "overmask": "harmless text is masked",
    "context": "text beside a secret is lost",
    "unsteady": "a second pass changes the output",
}
_WHERE: dict[Factor, str] = {
    "carrier": "in {level}",
    "token": "as bare tokens: {level}",
    "name": "under names such as {names}",
    "prefix": "when the name has a prefix",
    "casing": "when the name has another casing",
    "value": "when the value is of the kind {level}",
    "wrapper": "inside the wrapper {level}",
    "edge": "as bare tokens inside a wrapper",
    "mix": "with some pairings of name and value",
}
_AT_FAULT: dict[Factor, Callable[[Shape], Hashable]] = {
    "carrier": lambda shape: shape.name if isinstance(shape.value, str) else shape.carrier,
    "token": lambda shape: shape.value,
    "name": lambda shape: shape.name,
    "prefix": lambda shape: shape.casing,
    "casing": lambda shape: shape.casing,
    "value": lambda shape: shape.family,
    "wrapper": lambda shape: shape.family,
    "edge": lambda shape: shape.wrapper,
    "mix": lambda shape: shape.family,
}


def entry_of(shape: Shape, catalogue: Catalogue) -> Entry:
    return shape.entry(catalogue) | {"origin": ORIGIN}


def ranked(gaps: Iterable[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: (get_args(Symptom).index(gap.symptom), -gap.count, gap.id))


def varied_lookalikes(passing: Sequence[Shape]) -> list[Shape]:
    """Every harmless text and name, and every carrier, a few times."""
    plain = [shape for shape in passing if not shape.wrapper]
    composed = [shape for shape in plain if shape.value]
    chosen = [
        *_varied((s for s in plain if not s.value), lambda shape: shape.carrier, 1),
        *_varied(composed, lambda shape: shape.name, 2),
        *_varied(composed, lambda shape: shape.carrier, 1),
        *_varied((s for s in passing if s.wrapper), lambda shape: shape.wrapper, 2),
    ]
    return list(dict.fromkeys(chosen))


def gaps_of(
    diagnoses: Sequence[Diagnosis], lookalikes: Sequence[Shape], catalogue: Catalogue
) -> list[Gap]:
    groups: dict[tuple[Symptom, Cause, str | None], list[Diagnosis]] = defaultdict(list)
    for diagnosis in diagnoses:
        if symptom := diagnosis.found.outcome.symptom:
            groups[symptom, diagnosis.cause, diagnosis.found.shape.scope].append(diagnosis)
    gaps, spare = [], list(lookalikes)
    for (symptom, cause, scope), members in groups.items():
        examples = _examples(members, cause)
        guards = _nearest(spare, examples) if symptom == "leak" else []
        spare = spare[len(guards) :] + spare[: len(guards)]  # the next gap gets others
        names = Counter(" ".join(f.shrunk.shape.name.words) for f in members if f.shrunk.shape.name)
        where = _WHERE[cause.factor].format(
            level=cause.level, names=listing([name for name, _ in names.most_common(3)])
        )
        gap_id, title = _id(symptom, cause, scope), f"{_WHAT[symptom]} {where}"
        shape = members[0].found.shape
        if shape.carrier.is_personal and shape.is_secret and cause.factor == "carrier":
            # Its level is the kind of value, which fails however plainly it is written.
            gap_id = _id(symptom, cause, None)
            kind = cause.level.removeprefix(f"{PII}-")
            title = f"{_WHAT[symptom]} {_WHERE['value'].format(level=kind)}"
        gap = Gap(
            id=gap_id,
            title=title,
            symptom=symptom,
            count=len(members),
            scope=scope,
            cause=cause,
            examples=[f.outcome.example(entry_of(f.shape, catalogue)) for f in examples],
            lookalikes=[entry_of(shape, catalogue) for shape in guards],
        )
        gaps.append(gap)
    return gaps


def _id(symptom: Symptom, cause: Cause, scope: str | None) -> str:
    factor = "" if cause.factor == "carrier" else cause.factor
    is_usual = scope in (None, "credentials") or cause.factor in ("token", "edge")
    return slug(f"{symptom} {factor} {cause.level} {'' if is_usual else scope}")


def _examples(members: Sequence[Diagnosis], cause: Cause) -> list[Tried]:
    """The shrunk ones show the cause. The others keep a fix from fitting only those."""

    def at_fault(failure: Tried) -> Hashable:
        return _AT_FAULT[cause.factor](failure.shape)

    def length(failure: Tried) -> int:
        return len(as_text(failure.outcome.pair.case.input))

    shrunk = _varied(sorted((member.shrunk for member in members), key=length), at_fault, 1)
    found = [m.found for m in members if cause.needs_wrapper or not m.found.shape.wrapper]
    failures = {failure.shape: failure for failure in (*shrunk, *found)}.values()
    return _varied(failures, at_fault, max(OF_EACH, math.ceil(FEWEST / len(shrunk))))[:MOST]


def _nearest(lookalikes: Sequence[Shape], examples: Sequence[Tried]) -> list[Shape]:
    """As many as there are examples, up to half of them in the same carriers."""
    carriers = {example.shape.carrier for example in examples}
    near = [shape for shape in lookalikes if shape.carrier in carriers][: len(examples) // 2]
    return list(dict.fromkeys([*near, *lookalikes]))[: len(examples)]


def _varied(items: Iterable[T], key: Callable[[T], Hashable], of_each: int) -> list[T]:
    """The first of each kind, then the second of each, and so on."""
    rounds: list[list[T]] = [[] for _ in range(of_each)]
    seen: Counter[Hashable] = Counter()
    for item in items:
        if seen[kind := key(item)] < of_each:
            rounds[seen[kind]].append(item)
            seen[kind] += 1
    return [item for taken in rounds for item in taken]
