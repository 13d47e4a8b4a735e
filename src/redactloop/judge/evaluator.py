"""Measures one version of the target: its score, its unit tests and its slow inputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from redactloop.cases.model import Case, Value, as_text
from redactloop.cases.sets import CaseSet
from redactloop.cases.slow_inputs import KNOWN_SLOW_INPUTS, SlowInput
from redactloop.config import Project, Settings
from redactloop.errors import CandidateError, CrashError
from redactloop.judge.scoring import Score
from redactloop.judge.stopwatch import SURVEY, Effort, Growth, Stopwatch
from redactloop.languages.base import Language, TestResults
from redactloop.languages.runner import Answer, Call, Runner, Worker
from redactloop.matching.pairs import Pair, score_case
from redactloop.sandbox.background import in_background
from redactloop.text import clip, listing

PROBE_LIMIT = 2  # seconds of CPU time for one of a guard's calls


def build_evaluator(copy: Project, temporary: Path, cases: CaseSet | None = None) -> "Evaluator":
    """`copy` is a disposable copy of the repo; other versions get folders in `temporary`."""
    scored, own = (cases.scored, cases.slow_inputs) if cases else ([], [])
    slow_inputs = tuple(dict.fromkeys([*KNOWN_SLOW_INPUTS, *own]))
    runner = Runner(copy, temporary)
    return Evaluator(runner, runner.language, copy, scored, slow_inputs)


@dataclass
class Evaluator:
    runner: Runner
    language: Language
    project: Project
    cases: Sequence[Case]
    slow_inputs: tuple[SlowInput, ...]  # those to try

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def overridden(self, **settings: object) -> "Evaluator":
        """With other functions, scopes or tests."""
        return replace(self, project=self.project.overridden(**settings))

    def as_call(self, function: str, given: Value) -> Call:
        """With the input in the form that the function takes."""
        if function in self.settings.object_functions:
            return function, given if isinstance(given, dict) else {"message": given}
        return function, given if self.settings.takes_values(function) else as_text(given)

    def _calls(self, cases: Sequence[Case]) -> list[Call]:
        return [self.as_call(f, case.input) for case in cases for f in self.settings.functions]

    def outputs(
        self, source: bytes, calls: Sequence[Call], variables: Mapping[str, str] = {}
    ) -> list[Value]:
        """Raises CrashError if any call fails."""
        calls = [self.as_call(*call) for call in calls]
        with self.runner.worker(source, variables=variables) as worker:
            answers = worker.call(calls)
        for call, answer in zip(calls, answers, strict=True):
            if fault := _fault(call, answer):
                raise CrashError(fault)
        return [answer.output for answer in answers]

    def probe(
        self, source: bytes, calls: Sequence[Call], limit: float = PROBE_LIMIT
    ) -> list[Answer]:
        """Calls that may fail one by one, since the parent may not handle them either."""
        if not calls:
            return []
        with self.prober(source) as worker:
            return worker.call([self.as_call(*call) for call in calls], limit)

    def prober(self, source: bytes) -> AbstractContextManager[Worker]:
        return self.runner.worker(source, "the target, on a guard's input,")

    @contextmanager
    def warmed_up(self, source: bytes) -> Iterator[Worker]:
        """A worker in which lazy set-up has happened, so that a short limit is fair."""
        with self.runner.worker(source) as worker:
            worker.call(
                [self.as_call(function, "password=x") for function in self.settings.functions], 30
            )
            yield worker

    def try_cases(
        self, source: bytes, cases: Sequence[Case], limit: float, seconds: float | None = None
    ) -> list[list[Pair]]:
        """The pairs of as many cases as fit in `seconds`. Here a call that fails is one failure."""
        if not cases:
            return []
        with self.warmed_up(source) as worker:
            passes = _both_passes(worker, self._calls(cases), limit, seconds and 0.7 * seconds)
        return list(self._pairs(cases, passes))

    def _pairs(
        self, cases: Sequence[Case], passes: Sequence[tuple[Answer, Answer]]
    ) -> Iterator[list[Pair]]:
        functions = self.settings.functions
        for case, start in zip(cases, range(0, len(passes), len(functions)), strict=False):
            own = dict(zip(functions, passes[start : start + len(functions)], strict=False))
            given = {f: (a.output, b.output) for f, (a, b) in own.items() if b.output is not None}
            pairs = {p.function: p for p in score_case(case, given, self.settings.shown_ends)}
            yield [
                pairs.get(f) or Pair(case, f, None, None, (), (), second.raised or "no result")
                for f, (_, second) in own.items()
            ]

    @contextmanager
    def stopwatch(self, source: bytes, keywords: str) -> Iterator[Stopwatch]:
        with self.runner.worker(source, "the target, on a slow input,") as worker:
            yield Stopwatch(worker, self.settings.functions, keywords)

    def growths(
        self, source: bytes, inputs: Sequence[SlowInput], effort: Effort, keywords: str = ""
    ) -> dict[SlowInput, Growth]:
        if not inputs:
            return {}
        with self.stopwatch(source, keywords) as stopwatch:
            return {slow: stopwatch.growth(slow, effort) for slow in inputs}

    def slow_among(self, source: bytes, inputs: Sequence[SlowInput]) -> list[SlowInput]:
        growths = self.growths(source, inputs, SURVEY)
        return [slow for slow, growth in growths.items() if growth in ("quadratic", "exponential")]

    def survey(self, source: bytes) -> list[SlowInput] | None:
        """The inputs that are slow. None if the timing failed, which is no part of the metric."""
        try:
            return self.slow_among(source, self.slow_inputs)
        except CandidateError:
            return None

    def run_tests(self, source: bytes) -> TestResults:
        """Raises CrashError unless `tests` pass. Some of `more_tests` may have failed all along."""
        tests, more = self.project.optional_file("tests"), self.project.more_tests
        with in_background(lambda: self.runner.run_tests(source, more)) as others:
            own = self.runner.run_tests(source, [tests] if tests else [])
            if own.failed:
                raise failure_of(own.failed)
            if tests and not own.passed:
                raise CrashError(f"no unit test ran in {self.settings.tests}")
            return TestResults(own.passed | others.result().passed, others.result().failed)

    def score(self, source: bytes, cases: Sequence[Case] | None = None) -> Score:
        return self.measure(source, cases).score

    @contextmanager
    def measuring(self, source: bytes) -> Iterator["Version"]:
        """With its unit tests running beside the scoring. Raises on leaving, if they fail."""
        with in_background(lambda: self.run_tests(source)) as tests:
            yield (version := self.measure(source))
            _ = version.slow_inputs
            version.note_tests(tests.result())

    def measure(self, source: bytes, cases: Sequence[Case] | None = None) -> "Version":
        cases = self.cases if cases is None else cases
        calls = self._calls(cases)
        with self.runner.worker(source) as worker:
            passes = _both_passes(worker, calls)
        for position, (call, (first, second)) in enumerate(zip(calls, passes, strict=True)):
            if fault := _fault(call, first) or (second is not first and _fault(call, second)):
                case = cases[position // len(self.settings.functions)]
                raise CrashError(f"{fault}, on {case.id} ({call[0]})")
        score = Score([pair for pairs in self._pairs(cases, passes) for pair in pairs])
        return Version(self, source, score, worker.effects, worker.patterns, worker.peak_mb)


def failure_of(failed: Mapping[str, str]) -> CrashError:
    cause = clip(next(iter(failed.values())), 400)
    return CrashError(f"unit tests failed: {listing(list(failed), 3)}: {cause}")


def _both_passes(
    worker: Worker, calls: Sequence[Call], limit: float | None = None, seconds: float | None = None
) -> list[tuple[Answer, Answer]]:
    """Where the first pass changes nothing, or fails, the second would be the first again."""
    first = worker.call(calls, limit, seconds)
    again = {
        position: (function, answer.output)
        for position, ((function, given), answer) in enumerate(zip(calls, first, strict=False))
        if answer.output not in (given, None)
    }
    second = dict(zip(again, worker.call(list(again.values()), limit), strict=True))
    return [(answer, second.get(position, answer)) for position, answer in enumerate(first)]


def _fault(call: Call, answer: Answer) -> str:
    if answer.output is None:
        return answer.detail or "the target returned nothing"
    size = len(str(answer.output))
    floods = size > 10_000 and size > 20 * len(str(call[1])) + 10_000
    return f"{call[0]} flooded its output" if floods else ""


@dataclass(eq=False)
class Version:
    """A scored version of the target. What costs more is measured when first asked for."""

    evaluator: Evaluator
    source: bytes
    score: Score
    effects: set[str]
    patterns: set[str]  # those that it was seen to compile
    peak_mb: int

    def __post_init__(self) -> None:
        # Not functools.cached_property, which makes all threads wait for one before Python 3.12.
        self._survey = cache(partial(self.evaluator.survey, self.source))
        self._literals = cache(partial(self.evaluator.language.literals, self.source))
        self._tests: TestResults | None = None

    @property
    def tests(self) -> TestResults:
        self._tests = self._tests or self.evaluator.run_tests(self.source)
        return self._tests

    def note_tests(self, results: TestResults) -> None:
        self._tests = results

    @property
    def slow_inputs(self) -> list[SlowInput] | None:
        return self._survey()

    @property
    def literals(self) -> set[str]:
        return self._literals()

    def growths(
        self, inputs: Sequence[SlowInput], effort: Effort, keywords: str = ""
    ) -> dict[SlowInput, Growth]:
        return self.evaluator.growths(self.source, inputs, effort, keywords)
