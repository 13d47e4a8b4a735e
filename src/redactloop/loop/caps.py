"""When a run must stop, and the clock that it keeps across interruptions."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from redactloop.agents.meter import Meter
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import RunFolder, RunOptions
from redactloop.text import counted


class Caps:
    def __init__(self, options: RunOptions, seconds_spent: float, meter: Meter) -> None:
        self.options = options
        self.meter = meter  # the agent checks it before each call
        self._start = time.monotonic() - seconds_spent
        self.deadline = self._start + options.max_minutes * 60

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def reached(self, attempts: Sequence[Attempt]) -> str | None:
        options = self.options
        if last_kept(attempts).metric == 0:
            return "the metric is 0"
        if time.monotonic() >= self.deadline:
            return f"reached the time cap (--max-minutes {options.max_minutes:g})"
        if len(attempts) > options.max_iterations:
            return f"reached the iteration cap (--max-iterations {options.max_iterations})"
        if 0 < options.patience <= fruitless(attempts):
            tried = counted(fruitless(attempts), "iteration")
            return f"out of patience after {tried} without a gain (--patience {options.patience})"
        return None

    @contextmanager
    def recorded_in(self, folder: RunFolder) -> Iterator[None]:
        """Saves the clock twice a second, so that `kill -9` in a long turn refunds no time."""
        stopping = threading.Event()

        def record() -> None:
            stopped = False
            while not stopped:
                stopped = stopping.wait(0.5)
                with suppress(OSError):  # the loop meets a full disk too, and reports it
                    folder.save_seconds(self.seconds)

        recorder = threading.Thread(target=record, daemon=True)
        recorder.start()
        try:
            yield
        finally:
            stopping.set()
            recorder.join()


def fruitless(attempts: Sequence[Attempt]) -> int:
    return attempts[-1].iteration - last_kept(attempts).iteration
