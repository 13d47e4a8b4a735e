"""When a run must stop, and the clock that it keeps across interruptions."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from redactloop.agents.meter import RunMeter
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import RunFolder, RunRecord
from redactloop.text import counted

RECENT = 3  # iterations, of which one must have gained for a run to count as still gaining


class Caps:
    def __init__(self, record: RunRecord, seconds_spent: float, meter: RunMeter) -> None:
        self.options = record.options
        self.reopened_at = record.reopened_at
        self.meter = meter  # the agent checks it before each call
        self._start = time.monotonic() - seconds_spent
        self.deadline = self._start + self.options.max_minutes * 60

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def fruitless(self, attempts: Sequence[Attempt]) -> int:
        return attempts[-1].iteration - max(last_kept(attempts).iteration, self.reopened_at)

    def allows_turn(self, attempts: Sequence[Attempt], under_way: int) -> bool:
        has_room = len(attempts) + under_way <= self.options.max_iterations
        return has_room and under_way < self.options.most_jobs and not self.reached(attempts)

    def leaves_judging(self, attempts: Sequence[Attempt]) -> bool:
        """A proposal that may not be judged stays stored, for a run that is reopened."""
        is_capped = self.is_out_of_time or len(attempts) > self.options.max_iterations
        return not is_capped and last_kept(attempts).metric != 0

    def reached(self, attempts: Sequence[Attempt]) -> str | None:
        options = self.options
        if last_kept(attempts).metric == 0:
            return "the metric is 0"
        hint = "; the last iterations still gained, so a higher cap may get further"
        hint *= is_gaining(attempts)
        if self.is_out_of_time:
            return f"reached the time cap (--max-minutes {options.max_minutes:g}){hint}"
        if len(attempts) > options.max_iterations:
            return f"reached the iteration cap (--max-iterations {options.max_iterations}){hint}"
        if 0 < options.patience <= self.fruitless(attempts):
            tried = counted(self.fruitless(attempts), "iteration")
            return f"out of patience after {tried} without a gain (--patience {options.patience})"
        return None

    def higher(self, attempts: Sequence[Attempt]) -> str:
        """Flags that double the caps at which a run stopped while it was still gaining."""
        options = self.options
        flags = {
            f"--max-iterations {2 * options.max_iterations}": len(attempts)
            > options.max_iterations,
            f"--max-minutes {2 * options.max_minutes:g}": self.is_out_of_time,
        }
        return " ".join(flag for flag, is_met in flags.items() if is_met and is_gaining(attempts))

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


def is_gaining(attempts: Sequence[Attempt]) -> bool:
    recent = attempts[1:][-RECENT:]
    return last_kept(attempts).metric != 0 and any(a.status == "keep" for a in recent)
