"""The probes of a run, drawn once from a seed that is never stored, and those for one change."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from redactloop.cases.generator.catalogue import load_catalogue, personal_catalogue
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.model import own_text
from redactloop.cases.sets import hides_personal_data
from redactloop.judge.evaluator import Version
from redactloop.judge.fresh import variations
from redactloop.judge.fresh.probes import (
    Probe,
    from_patterns,
    lookalikes_from,
    names_among,
    patterns_among,
    secrets_from,
    under_names,
)
from redactloop.judge.fresh.words import WordList
from redactloop.languages.base import Switch
from redactloop.languages.runner import Answer
from redactloop.matching.masks import MASK
from redactloop.matching.pairs import Pair

SECRETS, LOOKALIKES, OF_PATTERNS, OF_NAMES = 2000, 2000, 1500, 1000
PERSONAL, PERSONAL_LOOKALIKES = 400, 1000
VARIED = 80  # hidden secrets, of as many sources as there are
LONG_TEXTS = (10_000, 10_000, 10_000, 60_000, 60_000, 60_000, 310_000)
CALL_LIMIT = 1  # seconds of CPU time

_NUMBER = re.compile(rb"\b\d[\d_]{0,9}\b")
_USUAL_MASKS = ("[REDACTED]", "***")
_USUAL_FRAMES = (("mailto:", ""), ("https://", "/"), ("password: ", ""), ("?token=", "&page=2"))

Trial = tuple[Probe, str]  # and the function that gets it
Answers = Mapping[Trial, Answer]


class Listed(NamedTuple):
    """A version's answers with a list of words, and without it before and after those."""

    words: WordList
    with_option: Mapping[Switch, Answers]
    before: Answers
    after: Answers


class Samplers(NamedTuple):
    credentials: Sampler
    personal: Sampler

    @staticmethod
    def of(base: Version) -> "Samplers":
        catalogue = load_catalogue(base.evaluator.project)
        return Samplers(Sampler(catalogue), Sampler(personal_catalogue()))

    def plain_probes(self, base: Version) -> list[Probe]:
        chance = random.Random()
        # What the base hides stays hidden whatever the scopes, but its look-alikes are a choice.
        is_chosen = hides_personal_data(base.evaluator.settings.scopes)
        plain = [
            *secrets_from(self.personal, PERSONAL, chance),
            *lookalikes_from(self.personal, PERSONAL_LOOKALIKES * is_chosen, chance),
            *secrets_from(self.credentials, SECRETS, chance),
            *lookalikes_from(self.credentials, LOOKALIKES, chance),
            *from_patterns(_patterns(base), 24, OF_PATTERNS, chance),
            *under_names(names_among(base.literals), OF_NAMES, chance),
        ]
        chance.shuffle(plain)
        return [*variations.inert_probes(), *plain]


_Ask = Callable[[Sequence[Trial], float | None], dict[Trial, Answer]]  # within so many seconds


@contextmanager
def _asking(version: Version) -> Iterator[_Ask]:
    """All from one process, which starts when it is first needed."""
    evaluator = version.evaluator
    with ExitStack() as stack:
        worker = cache(lambda: stack.enter_context(evaluator.prober(version.source)))

        def ask(trials: Sequence[Trial], seconds: float | None) -> dict[Trial, Answer]:
            if not trials:
                return {}
            calls = [evaluator.as_call(function, probe.input) for probe, function in trials]
            worker().restart_clock()
            answers = worker().call(calls, CALL_LIMIT, seconds, typed=True)
            return dict(zip(trials, answers, strict=False))

        yield ask


@dataclass
class Draw:
    """Of a slow target, only as many probes as fit in a tenth of the timeout."""

    base: Version
    probes: Sequence[Probe]  # to which it adds variations
    chance: random.Random = field(default_factory=random.Random)
    planned: int = 0  # calls so far
    made: int = 0  # of those, the ones that fit
    # What the base has answered with its options turned.
    switched: dict[Switch, Answers] = field(default_factory=dict)
    listed: dict[str, list[Listed]] = field(default_factory=dict)  # by function

    def __post_init__(self) -> None:
        base = self.base
        with _asking(base) as ask:
            answers = self._answered(ask, self.probes)
            self.hidden = self._hidden(answers)
            objects = [probe for probe in self.hidden[VARIED:] if isinstance(probe.input, dict)]
            answers |= self._answered(
                ask, self._varied(self.hidden[:VARIED] + objects[:6], answers)
            )
        self.trials = list(answers)
        self.failing = {
            case: Probe(case.input, "", case.must_not_contain, case.must_contain)
            for case in (pair.case for pair in base.score.failures)
        }
        self._answers: WeakKeyDictionary[Version, Answers] = WeakKeyDictionary({base: answers})

    def _answered(self, ask: _Ask, probes: Iterable[Probe]) -> dict[Trial, Answer]:
        settings = self.base.evaluator.settings
        functions = {f: settings.takes_values(f) for f in settings.functions}
        trials = [
            (probe, function)
            for probe in probes
            for function, takes_values in functions.items()
            if takes_values or isinstance(probe.input, str)
        ]
        answers = ask(trials, settings.timeout / 10)
        self.planned += len(trials)
        self.made += len(answers)
        return {trial: answer for trial, answer in answers.items() if answer.output is not None}

    def answers(self, version: Version) -> Answers:
        """They last as long as the version, since a candidate that is kept is the next parent."""
        if version not in self._answers:
            self.answers_with(version, [])
        return self._answers[version]

    def answers_with(self, version: Version, more: Sequence[Trial]) -> Answers:
        with _asking(version) as ask:
            if version not in self._answers:
                self._answers[version] = ask(self.trials, None)
            return {**self._answers[version], **ask(more, None)}

    def plain_secrets(self, function: str) -> list[Trial]:
        return [t for t in self.trials if t[1] == function and t[0].secrets and not t[0].how]

    def _hidden(self, answers: dict[Trial, Answer]) -> list[Probe]:
        """Those whose main secret is gone: one of each source first, then a second, and so on."""
        by_source: dict[str, dict[Probe, None]] = {}
        for (probe, _), answer in answers.items():
            secret = max(probe.secrets, key=len, default="")
            if len(secret) > 3 and not probe.is_wild and not probe.how:
                shown = own_text(answer.output)
                if secret[:4] not in shown and secret[-4:] not in shown:
                    by_source.setdefault(probe.source, {})[probe] = None
        ranked = ((n, p) for probes in by_source.values() for n, p in enumerate(probes))
        return [probe for _, probe in sorted(ranked, key=lambda item: item[0])]

    def _varied(self, hidden: Sequence[Probe], answers: dict[Trial, Answer]) -> Iterator[Probe]:
        first = set(hidden[:20])
        outputs = (own_text(a.output) for (probe, _), a in answers.items() if probe in first)
        own = {mask[0] for output in outputs for mask in MASK.finditer(output)}
        masks = sorted(mask for mask in own if not mask[0].isalpha()) or _USUAL_MASKS
        texts = [probe for probe in hidden if isinstance(probe.input, str)]
        objects = [probe for probe in hidden if isinstance(probe.input, dict)]
        for probe in (*texts[:4], *objects[:4]):
            yield from variations.nestings(probe)
        for probe in hidden:
            yield from variations.usual_variations(probe, masks, self.chance)
        # Whether each part of a draw is a secret is known only for that draw by itself.
        certain = [probe for probe in hidden if not probe.from_pattern]
        for group in (certain, [probe for probe in objects if probe in certain]) * 4:
            yield from variations.together(self.chance.sample(group, min(len(group), 4)))
        for kind, size in enumerate(LONG_TEXTS):
            probe = self.chance.choice(texts or [Probe("", "")])
            yield variations.in_long_text(probe, size, kind, self.chance)

    def aimed_at(self, old: Version, new: Version, fixed: Sequence[Pair]) -> dict[Trial, Answer]:
        """More probes, for what differs between two versions, with the older one's answers."""
        with _asking(old) as ask:
            return self._aimed_at(ask, old, new, fixed)

    def _aimed_at(
        self, ask: _Ask, old: Version, new: Version, fixed: Sequence[Pair]
    ) -> dict[Trial, Answer]:
        chance = random.Random()
        old_patterns, new_patterns = set(_patterns(old)), set(_patterns(new))
        dropped = [
            *from_patterns(sorted(old_patterns - new_patterns), 500, OF_PATTERNS, chance),
            *under_names(names_among(old.literals - new.literals), OF_NAMES, chance),
        ]
        answers = self._answered(ask, dropped)
        touched = self._hidden(answers)[:20]
        probes = list(self._varied(touched, answers)) if touched else []
        limits = _numbers(old) ^ _numbers(new)
        for limit in chance.sample(sorted(limits), min(len(limits), 8)):
            probes += variations.at_limits([*touched[:4], *self.hidden[:8]], limit, chance)
        if longest := max((n for n in limits if 11 < n < variations.LONGEST_SECRET), default=0):
            probes += (variations.lengthened(p, longest + 20, chance) for p in self.hidden[:250])
        added = sorted(new_patterns - old_patterns)
        frames = [
            *chain.from_iterable(variations.frames_of(p, chance) for p in added * 2),
            *chain.from_iterable(map(_frames_in, fixed)),
        ]
        frames = [*_USUAL_FRAMES, *chance.sample(frames, min(len(frames), 40))]
        values = [probe for probe in self.hidden if probe.stands_alone][:16]
        return answers | self._answered(ask, [*variations.in_frames(values, frames), *probes])


def _patterns(version: Version) -> list[str]:
    """Those that it was seen to compile, and those in its source, which it may compile later."""
    compiled = {re.sub(r"^\(\?[a-z]+\)", "", pattern) for pattern in version.patterns}
    return patterns_among(version.patterns | (version.literals - compiled))


def _numbers(version: Version) -> set[int]:
    return {int(number.replace(b"_", b"")) for number in _NUMBER.findall(version.source)} - {0, 1}


def _frames_in(pair: Pair) -> Iterator[tuple[str, str]]:
    if isinstance(text := pair.case.input, str):
        for secret in pair.case.must_not_contain[:1]:
            yield text.partition(secret)[::2]
