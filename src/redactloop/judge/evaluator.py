"""Measures one version of the target: its score, its unit tests and its slow inputs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from redactloop.cases.model import Case, Value, as_text
from redactloop.errors import CandidateError, CrashError
from redactloop.judge.awkward import AWKWARD_INPUTS, Awkward
from redactloop.judge.runner import Call, CallError, Growth, Probed, Runner, TestReply
from redactloop.judge.scoring import Pair, Score, score_case
from redactloop.text import clip, listing

# The largest size and the patience: enough for a quadratic pattern to show, and quick enough for
# every eval.
SURVEY = (8192, 0.015)
NO_TESTS_COLLECTED = 5


class Evaluator:
    def __init__(
        self, runner: Runner, cases: Sequence[Case], slow_inputs: Sequence[Awkward] = ()
    ) -> None:
        self.runner = runner
        self.settings = runner.settings
        self.cases = cases
        self.awkward = tuple(dict.fromkeys([*AWKWARD_INPUTS, *slow_inputs]))
        self.tests = runner.project.optional_file("tests")

    def _as_call(self, function: str, given: Value) -> Call:
        return function, given if self.settings.takes_values(function) else as_text(given)

    def outputs(self, source: bytes, calls: Sequence[Call], hash_seed: int = 0) -> list[Value]:
        calls = [self._as_call(*call) for call in calls]
        return self.runner.call(source, calls, hash_seed=hash_seed).outputs

    def probe(self, source: bytes, calls: Sequence[Call]) -> list[Probed]:
        return self.runner.probe(source, [self._as_call(*call) for call in calls]) if calls else []

    def attempt(
        self, source: bytes, cases: Sequence[Case], limit: float, seconds: float = math.inf
    ) -> list[list[Pair]]:
        """The pairs of as many cases as fit in `seconds`. Here a call that fails is one failure."""
        functions = self.settings.functions
        calls = [self._as_call(function, case.input) for case in cases for function in functions]
        results = self.runner.attempt(source, calls, limit, seconds)
        scored = []
        for case, start in zip(cases, range(0, len(results), len(functions)), strict=False):
            own = dict(zip(functions, results[start : start + len(functions)], strict=False))
            answers = {
                name: (r.output, r.output if r.second_output is None else r.second_output)
                for name, r in own.items()
                if not r.trouble
            }
            pairs = {p.function: p for p in score_case(case, answers, self.settings.shown_ends)}
            scored.append(
                [
                    pairs.get(f) or Pair(case, f, None, None, (), (), r.trouble)
                    for f, r in own.items()
                ]
            )
        return scored

    def growths(
        self,
        source: bytes,
        inputs: Sequence[Awkward],
        effort: tuple[int, float],
        keywords: str = "",
    ) -> dict[Awkward, Growth]:
        shapes = [awkward.shape(keywords) for awkward in inputs]
        growths = self.runner.time(source, shapes, *effort) if shapes else []
        return dict(zip(inputs, growths, strict=True))

    def slow_among(self, source: bytes, inputs: Sequence[Awkward]) -> list[Awkward]:
        growths = self.growths(source, inputs, SURVEY)
        return [a for a, growth in growths.items() if growth in ("quadratic", "exponential")]

    def survey(self, source: bytes) -> list[Awkward] | None:
        """None if the timing itself failed, which is no part of the metric."""
        try:
            return self.slow_among(source, self.awkward)
        except CandidateError:
            return None

    def score(self, source: bytes, cases: Sequence[Case] | None = None) -> Score:
        return self.measure(source, cases).score

    @contextmanager
    def measuring(self, source: bytes) -> Iterator["Version"]:
        """With its unit tests running beside the scoring. Raises on leaving, if they fail."""
        with self.testing(source) as passed_tests:
            yield (version := replace(self.measure(source), tests_under_way=passed_tests))
            _ = version.passed_tests

    @contextmanager
    def testing(self, source: bytes) -> Iterator[Callable[[], frozenset[str]]]:
        if self.tests is None:
            yield frozenset
            return
        with self.runner.testing(source, self.tests) as reply:
            yield lambda: self._passed(reply())

    def _passed(self, reply: TestReply) -> frozenset[str]:
        if reply.failed:
            cause = next(iter(reply.failed.values()))
            raise CrashError(
                f"unit tests failed: {listing(list(reply.failed), 3)}: {clip(cause, 400)}"
            )
        if reply.code == NO_TESTS_COLLECTED or (reply.code == 0 and not reply.passed):
            raise CrashError(f"no unit test ran in {self.settings.tests}")
        if reply.code:
            raise CrashError(f"unit tests failed: {reply.said or f'pytest status {reply.code}'}")
        return frozenset(reply.passed)

    def measure(self, source: bytes, cases: Sequence[Case] | None = None) -> "Version":
        cases = self.cases if cases is None else cases
        functions = self.settings.functions
        calls = [self._as_call(function, case.input) for case in cases for function in functions]
        try:
            reply = self.runner.call(source, calls, twice=True)
        except CallError as error:
            case, function = divmod(error.position, len(functions))
            raise CrashError(f"{error}, on {cases[case].id} ({functions[function]})") from None
        results = zip(reply.outputs, reply.second_outputs, strict=True)
        pairs = [
            pair
            for case in cases
            for pair in score_case(
                case, {function: next(results) for function in functions}, self.settings.shown_ends
            )
        ]
        effects, forms = frozenset(reply.effects), frozenset(reply.forms)
        return Version(self, source, Score(pairs), effects, forms, reply.peak_mb)


@dataclass(frozen=True)
class Version:
    """A scored version of the target. What costs more is measured when first asked for."""

    evaluator: Evaluator
    source: bytes
    score: Score
    effects: frozenset[str]
    forms: frozenset[str]
    peak_mb: int
    tests_under_way: Callable[[], frozenset[str]] | None = None

    @cached_property
    def passed_tests(self) -> frozenset[str]:
        """Raises CrashError unless the unit tests, if there are any, run to the end and pass."""
        with ExitStack() as stack:
            wait = self.tests_under_way or stack.enter_context(self.evaluator.testing(self.source))
            if self.evaluator.tests:
                _ = self.slow_inputs  # the next brief needs them, and pytest leaves a core free
            return wait()

    @cached_property
    def slow_inputs(self) -> list[Awkward] | None:
        return self.evaluator.survey(self.source)

    def growths(
        self, inputs: Sequence[Awkward], effort: tuple[int, float], keywords: str = ""
    ) -> dict[Awkward, Growth]:
        return self.evaluator.growths(self.source, inputs, effort, keywords)
