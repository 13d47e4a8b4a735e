"""Tells linear from quadratic by how CPU time grows when the input grows fourfold."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from redactloop.cases.slow_inputs import SlowInput
from redactloop.languages.runner import Worker

Growth = Literal["linear", "unclear", "quadratic", "exponential", "raising"]

SMALLEST, LARGEST = 128, 131_072
MEASURABLE = 0.008  # seconds; a ratio of shorter times is noise
LINEAR, QUADRATIC = 6, 9  # ratios; the ideal ones are 4 and 16


class Effort(NamedTuple):
    largest: int
    # A bounded repetition looks quadratic until the input outgrows its bound, so a steep rise is
    # followed further for as long as one call takes less than this.
    patience: float


GLANCE = Effort(SMALLEST, 0.0)  # only exponential time shows
SURVEY = Effort(8192, 0.015)  # enough for a quadratic pattern to show, and quick enough for `eval`
QUICK, THOROUGH = Effort(LARGEST, 0.0), Effort(LARGEST, 0.25)


class Stopwatch:
    def __init__(self, worker: Worker, functions: Sequence[str], keywords: str) -> None:
        self._worker, self._keywords = worker, keywords
        # A function that takes only objects gets the text inside one. This warms them up, too.
        answers = worker.call([(function, f"{keywords} password=x") for function in functions], 10)
        self._wants_object = {f: bool(a.raised) for f, a in zip(functions, answers, strict=True)}
        self._asked: Counter[tuple[SlowInput, int]] = Counter()
        self._raising: set[SlowInput] = set()

    def growth(self, slow: SlowInput, effort: Effort) -> Growth:
        before = self._least(slow, SMALLEST, 0.1, tries=2)  # the first may compile a pattern
        if before >= 0.1 and self._least(slow, SMALLEST, 0.1) >= 0.1:
            return "exponential"
        verdict: Growth = "linear"
        size = SMALLEST
        while (size := 4 * size) <= LARGEST:
            steep = verdict == "quadratic"
            if before > effort.patience if steep else size > effort.largest or before > 0.25:
                break
            if steep and 4 * before > effort.patience:  # half the step outlasts the patience too
                size //= 2
                before = self._least(slow, size // 4, 10, tries=2)
            # Once a call has risen steeply and outlasted the patience, its end tells nothing more.
            settled = 1.1 * max(QUADRATIC * before, effort.patience)
            limit = max(min(18 * before, settled), 2 * MEASURABLE)
            now = self._least(slow, size, limit)
            if not steep and now >= max(MEASURABLE, LINEAR * before):
                # A busy machine only ever adds time, so the least of several tries is the truth.
                before = min(before, self._least(slow, size // 4, 10, tries=3))
                now = min(now, self._least(slow, size, limit, tries=2))
            if now >= MEASURABLE:
                ratio = now / max(before, 1e-9)
                verdict = "unclear" if ratio > LINEAR else "linear"
                verdict = "quadratic" if ratio > QUADRATIC else verdict
                if verdict == "linear" and now >= 2 * MEASURABLE:
                    break
            before = now
        return "raising" if slow in self._raising and verdict != "quadratic" else verdict

    def _least(self, slow: SlowInput, size: int, limit: float, tries: int = 1) -> float:
        times = []
        for _ in range(tries):
            # A text that differs a little each time cannot be answered from a cache.
            repeats = max(size // len(slow.unit), size // SMALLEST) + self._asked[slow, size]
            self._asked[slow, size] += 1
            text = slow.text(repeats, self._keywords)
            total = 0.0
            for function, wants_object in self._wants_object.items():
                if total < limit:
                    call = function, {"message": text} if wants_object else text
                    [answer] = self._worker.call([call], limit - total + 1e-6, outputs=False)
                    self._raising.update([slow] if answer.raised else [])
                    total += answer.seconds
            times.append(total)
        return min(times)
