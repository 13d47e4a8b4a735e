"""Cases and counterexamples as an agent reads them, as many as fit in a budget of characters."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from redactloop.agents.causes import Cause, Failure, place_of
from redactloop.cases.model import Case, as_text
from redactloop.matching.pairs import Pair
from redactloop.refusals import Counterexample
from redactloop.text import clip, counted, first_difference, listing, quoted

NEIGHBOURS = 3  # passing cases beside each cause
_MOST_PASSING = 3000  # to choose from
_EXCERPT = 300
_FEATURE = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}|[^\w\s]{1,3}")


class Passing:
    """The cases that pass, each to be shown once: beside the nearest cause, or after them all."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        failing = {pair.case for pair in pairs if not pair.passed}
        cases = list(dict.fromkeys(pair.case for pair in pairs if pair.case not in failing))
        self._left = {case: _features(case) for case in cases[:: 1 + len(cases) // _MOST_PASSING]}
        counts = Counter(feature for features in self._left.values() for feature in features)
        self._rarity = {f: math.log(1 + len(self._left) / n) for f, n in counts.items()}

    def nearest(self, cause: Cause) -> list[str]:
        """A new rule endangers harmless text, and a narrower one the secrets that are hidden."""
        narrows = not cause.is_miss
        usual = Counter(f for failure in cause.failures[:50] for f in _features(failure.pair.case))
        likeness = {
            case: sum(usual[f] * self._rarity[f] for f in features) / math.sqrt(len(features) + 4)
            for case, features in self._left.items()
            if bool(case.must_not_contain) == narrows
        }
        cases = heapq.nlargest(NEIGHBOURS, filter(likeness.get, likeness), key=likeness.__getitem__)
        label = "stays hidden" if narrows else "stays as it is"
        return [f"- passes, and {label}: {self._take(case)}" for case in cases]

    def harmless(self, budget: int) -> list[str]:
        """Those that add the most to what has been shown come first."""
        seen: set[str] = set()
        cases = [case for case in self._left if not case.must_not_contain]

        def lines() -> Iterator[str]:
            while cases:
                case = max(
                    cases, key=lambda c: len(self._left[c] - seen) / (len(self._left[c]) + 4)
                )
                cases.remove(case)
                seen.update(self._left[case])
                yield f"- {self._take(case)}"

        return fitting(lines(), budget)

    def _take(self, case: Case) -> str:
        del self._left[case]
        return _excerpt(case.input, max(_subject_in(case.must_not_contain, case.input), 0))


def describe_causes(
    causes: Sequence[Cause], budget: int, turn: int = 0, passing: Passing | None = None
) -> str:
    """Where not all cases fit, successive turns show other ones."""
    frames = []
    room = budget
    for cause in causes:
        if room > budget / 2:  # the rest is for the failures themselves
            frames.append((_heading(cause), passing.nearest(cause) if passing else []))
            room -= sum(map(len, [frames[-1][0], *frames[-1][1]]))
    shown = _examples(causes[: len(frames)], room, [0] * len(frames))
    if turn:  # pages overlap a little, since they differ in how many cases fit
        starts = [turn * math.ceil(0.8 * len(own)) for own in shown]
        shown = _examples(causes[: len(frames)], room, starts)
    blocks = [
        "\n".join([heading, *examples, *neighbours])
        for (heading, neighbours), examples in zip(frames, shown, strict=True)
    ]
    if unseen := sum(len(cause.failures) for cause in causes) - sum(map(len, shown)):
        blocks.append(
            f"Not shown this time: {unseen} more; {counted(len(causes), 'cause')} in all."
        )
    return "\n\n".join(blocks)


def describe_counterexamples(examples: Iterable[Counterexample], budget: int) -> str:
    """What several functions do alike is said once."""
    functions: dict[str, dict[str, None]] = {}
    for example in examples:
        functions.setdefault(_outputs(example), {})[example.function] = None
    lines = [f"- {', '.join(names)}: {outputs}" for outputs, names in functions.items()]
    shown = fitting(lines, budget)
    return "\n".join([*shown, *[f"And {len(lines) - len(shown)} more."] * (shown != lines)])


def fitting(lines: Iterable[str], budget: int) -> list[str]:
    """The first of them, and as many more as fit."""
    taken: list[str] = []
    for line in lines:
        if (budget := budget - len(line) - 1) < 0 and taken:
            break
        taken.append(line)
    return taken


def _heading(cause: Cause) -> str:
    heading = f"### {cause.title} ({counted(len(cause.failures), 'case')})"
    spelled = {failure.name.lower(): failure.name for failure in cause.failures}
    names = Counter(failure.name.lower() for failure in cause.failures if failure.name)
    if len(cause.failures) < 10 or not names or not cause.is_miss:
        return heading
    commonest = [spelled[name] for name, _ in names.most_common()]
    return f"{heading}\nThe secrets follow, or start with: {listing(commonest, 90)}"


def _examples(causes: Sequence[Cause], budget: int, starts: Sequence[int]) -> list[list[str]]:
    """Every cause gets one before any gets two. After that, a larger cause gets somewhat more."""
    shown: list[list[str]] = [[] for _ in causes]
    waiting = [(0.0, number) for number in range(len(causes))]
    while waiting:
        _, number = heapq.heappop(waiting)
        failures, own = causes[number].failures, shown[number]
        example = _example(failures[(starts[number] + len(own)) % len(failures)])
        if len(example) < budget or not any(shown):
            own.append(example)
            budget -= len(example) + 1
            if len(own) < len(failures):
                heapq.heappush(waiting, (len(own) / len(failures) ** 0.7, number))
    return shown


def _example(failure: Failure) -> str:
    pair, case = failure.pair, failure.pair.case
    subjects = [*(leak.secret for leak in pair.leaks), *pair.destroyed]
    unsteady_at = first_difference(as_text(pair.output), as_text(pair.second_output))
    place = max(_subject_in(subjects, case.input), 0) if subjects else unsteady_at
    lines = [f"- {quoted(case.id)} ({', '.join(failure.functions)}): {_excerpt(case.input, place)}"]
    if as_text(pair.output) != as_text(case.input):
        in_output = _subject_in(subjects, pair.output)
        lines.append(f"output: {_excerpt(pair.output, place if in_output < 0 else in_output)}")
    if not pair.idempotent:
        lines.append(f"after a second pass: {_excerpt(pair.second_output, unsteady_at)}")
    secrets = [leak.secret for leak in pair.leaks]
    whole = [s for s in secrets if not any(s in other and s != other for other in secrets[:9])]
    demands = {
        "hide": whole,
        "lost": [text for text in pair.destroyed if text != case.input],
        "keep": [text for text in case.must_contain if text not in pair.destroyed],
    }
    if case.input in pair.destroyed:
        lines.append("must stay as it is")
    said = (
        f"{verb} {listing([*map(_short, texts)], 4)}" for verb, texts in demands.items() if texts
    )
    return "\n  ".join(filter(None, [*lines, "; ".join(said)]))


def _outputs(example: Counterexample) -> str:
    given, before, after = example.input, example.before, example.after
    place = first_difference(as_text(before), as_text(after))

    def output(value: object) -> str:
        if value is None:
            return "no result"
        return "the input, unchanged" if value == given else _excerpt(value, place)

    if before == after:  # the fault is in its time
        return _excerpt(given, 0)
    return f"{_excerpt(given, place)}\n  before: {output(before)}\n  draft:  {output(after)}"


def _features(case: Case) -> set[str]:
    text = as_text(case.input)[: 2 * _EXCERPT]
    for secret in case.must_not_contain:
        text = text.replace(secret, " ")
    return {feature.lower() for feature in _FEATURE.findall(text)}


def _subject_in(subjects: Sequence[str], value: object) -> int:
    return place_of(subjects[0], as_text(value)) if subjects else -1


def _short(text: str) -> str:
    """Its ends say where it lies in the input."""
    return repr(text if len(text) <= 27 else f"{text[:14]}...{text[-10:]}")


def _excerpt(value: object, place: int) -> str:
    """Of a long text, the stretch where it goes wrong. An object stands as JSON, unquoted."""
    text = as_text(value)
    if len(text) <= _EXCERPT and text.isprintable() and not isinstance(value, str):
        return text
    start = max(0, min(place - _EXCERPT // 3, len(text) - _EXCERPT))
    shown = clip(quoted(text[start:], _EXCERPT), 2 * _EXCERPT)  # escapes make it longer
    size = f" (of {len(text):,} characters)" * (len(text) > _EXCERPT)
    return "..." * bool(start) + shown + size
