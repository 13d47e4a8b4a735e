"""Times two versions side by side on ordinary log lines, in CPU time."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.resources import files
from itertools import cycle
from statistics import median
from typing import NamedTuple

from redactloop.judge.evaluator import Evaluator, Version

FAST_ENOUGH = 10  # MB/s
LINES, ROUNDS = 230, 5
_NEVER = 1e6  # seconds a megabyte, for a version that gives no answer

ORDINARY = files(__package__).joinpath("harmless.txt").read_text(encoding="utf-8").splitlines()


class Speed(NamedTuple):
    """Of the function that slowed most, in MB/s."""

    function: str
    before: float
    after: float

    @property
    def slowdown(self) -> float:
        return self.before / self.after

    def is_within(self, max_slowdown: float) -> bool:
        return self.slowdown <= max_slowdown or self.after >= FAST_ENOUGH

    def describe(self) -> str:
        return (
            f"{self.slowdown:.1f} times the CPU time on ordinary text, "
            f"{self.before:.3g} -> {self.after:.3g} MB/s"
        )


def measure_speed(old: Version, new: Version) -> Speed:
    limit = new.evaluator.settings.max_slowdown
    timed = time_side_by_side(new.evaluator, [old.source, new.source]).items()
    speeds = [Speed(function, 1 / before, 1 / after) for function, (before, after) in timed]
    return max(speeds, key=lambda speed: (not speed.is_within(limit), speed.slowdown))


def time_side_by_side(evaluator: Evaluator, sources: Sequence[bytes]) -> dict[str, list[float]]:
    """For each function, the CPU seconds of each version for a megabyte of log lines."""
    settings, chance = evaluator.settings, random.Random()
    seconds = settings.timeout / 10 / ROUNDS / len(settings.functions)
    with ExitStack() as stack:
        workers = {s: stack.enter_context(evaluator.warmed_up(s)) for s in dict.fromkeys(sources)}

        def one_round(function: str) -> list[float]:
            lines, taken = _lines(chance), {}
            calls = [evaluator.as_call(function, line) for line in lines]
            for source, worker in workers.items():
                answers = worker.call(calls, None, seconds, outputs=False)
                size = sum(map(len, lines[: len(answers)])) / 1e6
                taken[source] = (sum(a.seconds for a in answers) + 1e-9) / size if size else _NEVER
            return [taken[source] for source in sources]

        return {f: steady([one_round(f) for _ in range(ROUNDS)]) for f in settings.functions}


def steady(rounds: Sequence[Sequence[float]]) -> list[float]:
    """A machine's pace drifts, so each version's best time may stem from another pace.

    The times within one round share theirs: take the usual ratios, at the best pace.
    """
    ratios = [median(times[n] / times[0] for times in rounds) for n in range(len(rounds[0]))]
    pace = min(sum(times) for times in rounds) / sum(ratios)
    return [ratio * pace for ratio in ratios]


def _lines(chance: random.Random) -> list[str]:
    """Each is new, so that a cache gains nothing."""
    return [
        f"2026-03-09 08:{number % 60:02}:{chance.randrange(60):02},{chance.randrange(1000):03} "
        f"INFO [worker-{chance.randrange(99)}] app.jobs.scheduler: {line}"
        for number, line in zip(range(LINES), cycle(ORDINARY))
    ]
