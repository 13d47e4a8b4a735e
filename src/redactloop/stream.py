"""The bundled redactor on a stream: each line leaves as soon as it is whole, in constant memory.

`scrub` starts on every call of a hook, so this imports little: not even `typing`.
"""

import codecs
import os
import re
import select
import stat
import time
from collections import deque, namedtuple
from collections.abc import Generator, Iterator

from redactloop.redact import Finding, Redactor

CHUNK = 1 << 20
LONGEST_LINE = 2 << 20  # a longer one leaves in parts
# A name can come behind its value, so a line waits a moment, or until this much text follows it.
# As much of the text before it is kept.
_GRACE_SECONDS, OVERLAP = 0.05, 16 << 10
_KEPT_OF_VALUE = 256

# In these no secret can be seen, so passing them on would look like a clean result.
_COMPRESSED = (b"\x1f\x8b\x08", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ\0")
_BZIP2 = b"1AY&SY"
# Six characters of UTF-16 or UTF-32: Latin, or Greek to Arabic. Shifted by a byte, it is also the
# other byte order.
_WIDE = rb"(?:[\t\n\r -~]\0|[\0-\xff][\3-\6])(?:\0\0)?" * 6
_WIDE_BYTES = 24


class UnreadableError(Exception):
    """The input cannot be read, or is in a form in which no secret can be seen."""


class Piece(namedtuple("Piece", "scrubbed findings")):
    scrubbed: bytes
    findings: list[tuple[int, str]]  # the line and the rule of each


Memory = tuple[str, str, bytes]  # the earlier text, the waiting text, and part of a character


def scrub_stream(
    descriptor: int, redactor: Redactor, label: str, jobs: int | None = None
) -> Generator[Piece, None, None]:
    """Bytes that are not UTF-8, and line ends, come out as they went in."""
    window, status = Window(redactor), os.fstat(descriptor)
    chunks = _chunks(descriptor, label)
    if not stat.S_ISREG(status.st_mode):
        pieces = _as_they_arrive(window, chunks, descriptor)
    elif (jobs := min(jobs or _cores(), status.st_size // CHUNK - 1)) > 1:
        from redactloop.parallel import scrub_chunks

        pieces = scrub_chunks(window, chunks, jobs)
    else:
        pieces = map(window.feed, chunks)
    yield from filter(None, pieces)
    yield window.finish()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _as_they_arrive(
    window: "Window", chunks: Iterator[bytes], descriptor: int
) -> Iterator[Piece | None]:
    recent: deque[tuple[float, int]] = deque()  # when each chunk's grace ends, and its length
    while True:
        wait = max(recent[0][0] - time.monotonic(), 0) if recent else None
        chunk = next(chunks, None) if select.select([descriptor], [], [], wait)[0] else b""
        if chunk is None:
            return
        while recent and recent[0][0] <= time.monotonic():
            recent.popleft()
        if chunk:
            recent.append((time.monotonic() + _GRACE_SECONDS, len(chunk)))
        yield window.feed(chunk, held=min(sum(length for _, length in recent), OVERLAP))


def _chunks(descriptor: int, label: str) -> Iterator[bytes]:
    before = b""
    while True:
        try:
            chunk = os.read(descriptor, CHUNK)
        except OSError as error:
            raise UnreadableError(f"cannot read {label}: {error.strerror}") from None
        if not chunk:
            return
        if not before and (chunk.startswith(_COMPRESSED) or chunk.startswith(_BZIP2, 4)):
            kind = "is compressed"
        elif (b"\0" in chunk or b"\0" in before) and re.search(_WIDE, before + chunk):
            kind = "is UTF-16 or UTF-32, in whole or in part"
        else:
            yield chunk
            before = (before + chunk[-_WIDE_BYTES:])[-_WIDE_BYTES:]
            continue
        raise UnreadableError(f"{label} {kind}, so its secrets cannot be seen; pipe it in as UTF-8")


class Window:
    """The text that has not left yet, behind as much of the earlier text as explains it."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor
        self.line = 1
        self._earlier = self._waiting = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    @property
    def memory(self) -> Memory:
        """All that decides what becomes of further text."""
        return self._earlier, self._waiting, self._decoder.getstate()[0]

    @memory.setter
    def memory(self, memory: Memory) -> None:
        self._earlier, self._waiting, undecoded = memory
        self._decoder.setstate((undecoded, 0))

    def feed(self, chunk: bytes, held: int = OVERLAP) -> Piece | None:
        """Releases the whole lines before the last `held` characters."""
        self._waiting += self._decoder.decode(chunk)
        limit = max(len(self._waiting) - held, 0)
        # A carriage return ends a line too, as in a progress bar.
        if length := max(self._waiting.rfind(end, 0, limit) for end in "\r\n") + 1:
            return self._release(length)
        if len(self._waiting) > LONGEST_LINE:
            return self._release(len(self._waiting) - OVERLAP, in_line=True)
        return None

    def finish(self) -> Piece:
        self._waiting += self._decoder.decode(b"", final=True)
        return self._release(len(self._waiting))

    def _release(self, length: int, in_line: bool = False) -> Piece:
        text, position = self._earlier + self._waiting, len(self._earlier)
        cut = position + length
        findings, rows = self.redactor.find_in_part(text)
        findings = [found for found in findings if found.start < cut and found.end > position]
        self._waiting = text[cut:]
        if in_line and findings and findings[-1].end > cut:
            # A value that is still growing waits, less its middle, which would be masked anyway.
            start = max(findings.pop().start, position)
            head = text[start : min(start + _KEPT_OF_VALUE, cut)].rstrip("\\")
            open_escape = "\\" * ((cut - len(text[:cut].rstrip("\\"))) % 2)
            self._waiting, cut = head + open_escape + self._waiting, start
        line_end = "\n" if "\n" in text else "\r"
        pieces: list[str] = []
        reported, counted = [], position
        for found in findings:
            start = max(found.start, position)
            pieces += (text[position:start], found.mask)
            self.line += text.count(line_end, counted, start)
            reported.append((self.line, found.rule))
            position, counted = min(found.end, cut), start
        self.line += text.count(line_end, counted, cut)
        self._earlier = _without(text[:cut], rows)[-OVERLAP:]
        scrubbed = "".join(pieces) + text[position:cut]
        return Piece(scrubbed.encode(errors="surrogateescape"), reported)


def _without(text: str, rows: list[Finding]) -> str:
    pieces, position = [], 0
    for row in rows:
        if row.end <= len(text):
            pieces.append(text[position : row.start])
            position = max(position, row.end)
    return "".join(pieces) + text[position:]
