"""Waits in ways that a deadline, or the cancelling of the thread's work, can end."""

import os
import selectors
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from redactloop.sandbox.background import Cancelled, cancellers

T = TypeVar("T")


def pause(seconds: float) -> None:
    _wait(seconds)


def call_until(deadline: float, call: Callable[[], T]) -> T:
    """Raises TimeoutError at that moment, and leaves the call to end by itself.

    For a read from a socket, which nothing interrupts and whose timeout restarts with every byte.
    """
    ended, ending = os.pipe()
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        finally:
            os.close(ending)

    try:
        threading.Thread(target=work, daemon=True).start()
        while not future.done() and (left := deadline - time.monotonic()) > 0:
            _wait(min(left, 3600), ended)
    finally:
        os.close(ended)
    return future.result(timeout=0)


def _wait(seconds: float, *descriptors: int) -> None:
    with selectors.DefaultSelector() as selector:
        for descriptor in (*cancellers(), *descriptors):
            selector.register(descriptor, selectors.EVENT_READ)
        if any(key.fd not in descriptors for key, _ in selector.select(seconds)):
            raise Cancelled
