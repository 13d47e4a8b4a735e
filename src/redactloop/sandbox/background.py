"""Work in another thread, whose jobs end when its caller no longer wants the result."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_cancellers: ContextVar[tuple[int, ...]] = ContextVar("cancellers", default=())


class Cancelled(BaseException):
    """Unwinds a thread that was waiting for a job."""


def cancellers() -> tuple[int, ...]:
    """Descriptors that become readable when this thread's work is cancelled."""
    return _cancellers.get()


@contextmanager
def in_background(work: Callable[[], T]) -> Iterator[Future[T]]:
    """On leaving, the thread and its child processes are gone, finished or not."""
    readable, writable = os.pipe()
    descriptors = (*cancellers(), readable)
    pool = ThreadPoolExecutor(1, initializer=_cancellers.set, initargs=(descriptors,))
    try:
        yield pool.submit(work)
    finally:
        os.close(writable)
        pool.shutdown()
        os.close(readable)
