"""Scrubs the chunks of a large file on several cores, with exactly the result of one.

What a chunk gives depends on the window that the chunks before it leave. A worker guesses that
window from the end of the previous chunk. Its result counts only if the guess proves right.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress

from redactloop.redact import Redactor
from redactloop.stream import OVERLAP, Memory, Piece, Window

_LEAD = 3 * OVERLAP  # what a window holds back, what it remembers, and room to settle
_Result = tuple[Memory, Piece | None, Memory, int]  # the guess; the piece, memory and lines after
_redactor: Redactor  # of a worker


def scrub_chunks(window: Window, chunks: Iterator[bytes], jobs: int) -> Iterator[Piece | None]:
    """As `window.feed` for each chunk. It also stands in for workers that cannot start, or die."""
    previous = next(chunks, b"")
    yield window.feed(previous)  # which compiles the patterns once, and finds a table's head
    try:
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(jobs, context, _start_worker, (window.redactor,))
    except (OSError, NotImplementedError):  # a system without semaphores
        yield from map(window.feed, chunks)
        return
    under_way: deque[tuple[bytes, Future[_Result] | None]] = deque()
    try:
        for chunk in chunks:
            future = None
            with suppress(BrokenExecutor, OSError):
                future = pool.submit(_guess_and_feed, window.memory[0], previous[-_LEAD:], chunk)
            under_way.append((previous := chunk, future))
            if len(under_way) > jobs + 1:
                yield _take(window, *under_way.popleft())
        while under_way:
            yield _take(window, *under_way.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _take(window: Window, chunk: bytes, future: Future[_Result] | None) -> Piece | None:
    if future is None or future.exception():
        return window.feed(chunk)
    guess, piece, memory, lines = future.result()
    if guess != window.memory:
        return window.feed(chunk)
    first, window.memory = window.line, memory
    window.line += lines
    return piece and Piece(piece.scrubbed, [(first + line, rule) for line, rule in piece.findings])


def _guess_and_feed(earlier: str, lead: bytes, chunk: bytes) -> _Result:
    """`earlier` is from some chunks ago. In a long table it is the head, which still holds."""
    window = Window(_redactor)
    window.memory = (earlier, "", b"")
    window.feed(lead[lead.find(b"\n") + 1 :])
    guess, window.line = window.memory, 0
    return guess, window.feed(chunk), window.memory, window.line


def _start_worker(redactor: Redactor) -> None:
    global _redactor
    _redactor = redactor
    for number in (signal.SIGINT, signal.SIGHUP):  # the terminal's, which the parent answers
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
