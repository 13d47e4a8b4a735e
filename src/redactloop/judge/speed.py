"""Times two versions side by side on ordinary log lines, in CPU time."""

import random
from importlib.resources import files
from itertools import cycle
from typing import NamedTuple

from redactloop.judge.evaluator import Version

FAST_ENOUGH = 10  # MB/s
LINES, ROUNDS = 230, 4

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
    """The best of a few rounds, taken in turns, since a busy machine only ever adds time."""
    evaluator, chance = new.evaluator, random.Random()
    settings, speeds = evaluator.settings, []
    seconds = settings.timeout / 10 / ROUNDS / len(settings.functions)
    with evaluator.warmed_up(old.source) as first, evaluator.warmed_up(new.source) as second:
        for function in settings.functions:
            best = [1e-6, 1e-6]
            for _ in range(ROUNDS):
                lines = _lines(chance)
                calls = [evaluator.as_call(function, line) for line in lines]
                for side, worker in enumerate((first, second)):
                    answers = worker.call(calls, None, seconds, outputs=False)
                    size = sum(map(len, lines[: len(answers)])) / 1e6
                    best[side] = max(best[side], size / (sum(a.seconds for a in answers) + 1e-9))
            speeds.append(Speed(function, *best))
    return max(speeds, key=lambda s: (not s.is_within(settings.max_slowdown), s.slowdown))


def _lines(chance: random.Random) -> list[str]:
    """Each is new, so that a cache gains nothing."""
    return [
        f"2026-03-09 08:{number % 60:02}:{chance.randrange(60):02},{chance.randrange(1000):03} "
        f"INFO [worker-{chance.randrange(99)}] app.jobs.scheduler: {line}"
        for number, line in zip(range(LINES), cycle(ORDINARY))
    ]
