"""Stops work from outside: on a signal or at a deadline, except where that must wait."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.exit_code = 128 + number


def raise_on_signals() -> None:
    def interrupt(number: int, _: object) -> None:
        raise Interrupted(number)

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)


class _Alarm(BaseException):
    """Passes through libraries that catch every Exception."""


@contextmanager
def cut_off_at(deadline: float) -> Iterator[None]:
    """Raises TimeoutError at that moment. A socket's own timeout restarts with every byte."""

    def ring(*_: object) -> None:
        raise _Alarm

    previous = signal.signal(signal.SIGALRM, ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-3))
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Alarm:
        raise TimeoutError from None
    finally:
        signal.signal(signal.SIGALRM, previous)


@contextmanager
def uninterrupted() -> Iterator[None]:
    arrived: list[int] = []
    handlers = {n: signal.signal(n, lambda number, _: arrived.append(number)) for n in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if arrived:
        signal.raise_signal(arrived[0])
