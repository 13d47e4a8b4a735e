"""The cases as a measure: what a change to the outputs gains, and what it harms."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from redactloop.agents.base import Brief
from redactloop.cases.model import Case, Value, as_text, own_text
from redactloop.errors import CrashError
from redactloop.matching.collateral import newly_lost, protected_words, words
from redactloop.matching.leaks import RUN, Secrets, Span, secret_spans
from redactloop.matching.pairs import Failure, Pair, output_text, score_case

# What fixing a case is worth, by who made it. Generated ones only fill the lines that are left.
_REPORTED, _WRITTEN, _GENERATED = 50.0, 1.0, 0.2
_VARIANT = 0.25  # of its case


@dataclass(eq=False)
class Sample:
    """A case, and the output that one or more of the functions give it today."""

    pair: Pair
    weight: float
    functions: list[str] = field(default_factory=list)
    is_reachable: bool = True  # new rules get to see it
    is_frozen: bool = False  # any change to it is harm
    is_variant: bool = False  # made up here, and so not scored by the judge

    @property
    def case(self) -> Case:
        return self.pair.case

    @property
    def is_generated(self) -> bool:
        return is_generated(self.case)

    @property
    def is_a_persons(self) -> bool:
        """Reported, or written into the file by hand. The starter cases all have a family."""
        return self.case.origin == "report" or not (self.case.origin or self.case.family)

    @cached_property
    def is_personal_data(self) -> bool:
        return any(Secrets.of(self.case).kinds.values())

    @cached_property
    def text(self) -> str:
        return own_text(self.case.input)

    @cached_property
    def secrets(self) -> list[Span]:
        return secret_spans(self.text, self.case.must_not_contain)

    @cached_property
    def _runs(self) -> set[str]:
        secrets = self.case.must_not_contain
        return {s[i : i + RUN] for s in secrets for i in range(max(len(s) - RUN + 1, 1))}

    @cached_property
    def _protected(self) -> Counter[str]:
        return protected_words(self.case)

    def shown(self, output: Value) -> int:
        """How much of its secrets an output shows, however little."""
        text = output_text(self.case, output)
        return sum(run in text for run in self._runs)

    def scored(self, output: Value) -> Pair:
        return score_case(self.case, {"": (output, output)})[0]

    def gain(self, output: Value) -> float | None:
        """What this output is worth over today's. None if it is worse in any way."""
        before = self.pair
        if output == before.output:
            return 0.0
        after, shown = self.scored(output), self.shown(output) - self.shown(before.output)
        restored = len(before.destroyed) - len(after.destroyed)
        if self.is_frozen or shown > 0 or not set(after.destroyed) <= set(before.destroyed):
            return None
        if newly_lost(
            self._protected, *(output_text(self.case, o) for o in (before.output, output))
        ):
            return None
        if not shown and not restored:
            # With no secret hidden, a word that went was harmless, or the rest of a secret.
            keeps_its_words = _words(before.output) & _words(self.text) <= _words(output)
            return 0.0 if keeps_its_words or (self.is_generated and self.secrets) else None
        mended = max(len(before.leaks) - len(after.leaks), 0) + restored
        share = mended / (len(before.leaks) + len(before.destroyed) or 1)
        return self.weight * (1.0 if share == 1 else share / 2)


def _words(value: Value) -> set[str]:
    return set(words(own_text(value)))


@dataclass(frozen=True)
class Effect:
    gains: Mapping[Sample, float]
    harmed: Sequence[Sample]

    @staticmethod
    def of(results: Iterable[tuple[Sample, float | None]]) -> "Effect":
        gains = dict(results)
        return Effect(
            {sample: gain for sample, gain in gains.items() if gain},
            [sample for sample, gain in gains.items() if gain is None],
        )

    @property
    def total(self) -> float:
        return sum(self.gains.values())

    def beyond(self, earlier: "Effect") -> list[Sample]:
        return [s for s, gain in self.gains.items() if gain > earlier.gains.get(s, 0)]


NO_EFFECT = Effect({}, ())


def is_generated(case: Case) -> bool:
    return case.origin == "find"


def is_worth_a_rule(samples: Iterable[Sample]) -> bool:
    """One generated case may be an accident of its filler words."""
    cases = {sample.case for sample in samples}
    return len(cases) > 1 or any(not is_generated(case) for case in cases)


class Evidence:
    def __init__(self, brief: Brief) -> None:
        self._drafts = brief.drafts
        failing = {pair.case for pair in brief.score.failures}
        generated = sum(map(is_generated, failing))
        # However many generated cases there are, together they weigh half as much as the others.
        share = min(_GENERATED, max(len(failing) - generated, 1) / 2 / (generated or 1))
        samples: dict[tuple[Case, str], Sample] = {}
        for pair in brief.score.pairs:
            origin = pair.case.origin
            weight = {"report": _REPORTED, "find": share}.get(origin or "", _WRITTEN)
            sample = samples.setdefault((pair.case, repr(pair.output)), Sample(pair, 0))
            sample.weight += weight / len(brief.functions)
            sample.functions.append(pair.function)
        self.samples = list(samples.values())

    @property
    def leaking(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.pair.leaks]

    def freeze(self, function: str, given: Value, output: Value) -> None:
        if output is not None:
            pair = Pair(Case("", given, origin="find"), function, output, output, (), ())
            self.samples.append(Sample(pair, 0, [function], is_frozen=True))

    def add_variant(self, of: Sample, case: Case, output: Value) -> None:
        if output is not None and (pair := score_case(case, {"": (output, output)})[0]).leaks:
            self.samples.append(Sample(pair, of.weight * _VARIANT, of.functions, is_variant=True))

    def weight_of(self, failure: Failure) -> float:
        return sum(sample.weight for sample in self.samples if sample.pair.failure == failure)

    def effect_of(self, source: bytes, samples: Sequence[Sample] | None = None) -> Effect | None:
        """Runs a draft. None if it crashes."""
        samples = self.samples if samples is None else samples
        calls = [(sample.functions[0], sample.case.input) for sample in samples]
        try:
            outputs = self._drafts.outputs(source, calls)
        except CrashError:
            return None
        return Effect.of((s, s.gain(output)) for s, output in zip(samples, outputs, strict=True))


def map_strings(value: Value, change: Callable[[str], str]) -> Value:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return [map_strings(item, change) for item in value] if isinstance(value, list) else value


def keys_of(value: Value, secret: str, key: str = "") -> Iterator[str]:
    """The keys whose value is the secret, or not much more than that."""
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else product([key], value):
            yield from keys_of(item, secret, name)
    elif key and secret in (text := as_text(value)) and len(text) - len(secret) < 16:
        yield key
