"""Runs a program under the supervisor, within limits of time and output."""

import errno
import marshal
import os
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from redactloop.errors import InputError
from redactloop.sandbox.access import Rule
from redactloop.sandbox.background import Cancelled, cancellers

SUPERVISOR = Path(__file__).with_name("supervisor.py")
PRINTED_TAIL = 64 * 1024


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    seconds: float
    files: list[Rule] | None  # None leaves files open
    network: bool
    processes: bool
    stdin: bytes = b""
    limits: Mapping[int, int] = field(default_factory=dict)  # by resource.RLIMIT_*
    max_printed: int = sys.maxsize
    kept_printed: int = PRINTED_TAIL
    max_reply: int = 0  # above 0, the program's last argument is a descriptor to talk on


@dataclass
class Outcome:
    cut_off: Literal["time", "output"] | None = None
    code: int = 0
    stdout: bytearray = field(default_factory=bytearray)  # the end of it
    stderr: bytearray = field(default_factory=bytearray)  # the end of it
    reply: bytearray = field(default_factory=bytearray)  # the latest


class Child:
    """A program that is running."""

    def __init__(self, job: Job, stack: ExitStack) -> None:
        self.outcome = Outcome()
        self._job, self._stack = job, stack
        self._deadline = time.monotonic() + job.seconds
        self._sent = self._printed = 0
        self._complaint = bytearray()
        self._lifeline, far_lifeline = map(stack.enter_context, socket.socketpair())
        self._channel, far_channel = map(stack.enter_context, socket.socketpair())
        stdin = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        stdin.write(job.stdin)
        stdin.seek(0)
        passed = [far_channel.fileno()] if job.max_reply else []
        self._supervisor = supervisor = subprocess.Popen(
            [sys.executable, "-S", "-E", "-B", str(SUPERVISOR), str(far_lifeline.fileno())],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=job.folder,
            env={},
            pass_fds=[far_lifeline.fileno(), *passed],
            start_new_session=True,  # so that Ctrl-C reaches the tool alone
        )
        stack.enter_context(supervisor)
        stack.callback(supervisor.wait)
        stack.callback(self._lifeline.close)
        far_lifeline.close()
        far_channel.close()
        with suppress(BrokenPipeError):
            self._lifeline.sendall(_order(job, [*job.argv, *map(str, passed)]))

        assert supervisor.stdout and supervisor.stderr
        self._channel.setblocking(False)
        self._selector = stack.enter_context(selectors.DefaultSelector())
        for source, stream in (
            (supervisor.stdout.fileno(), self.outcome.stdout),
            (supervisor.stderr.fileno(), self.outcome.stderr),
            (self._channel.fileno(), self.outcome.reply),
            (self._lifeline.fileno(), self._complaint),
            *((descriptor, None) for descriptor in cancellers()),
        ):
            self._selector.register(source, selectors.EVENT_READ, stream)

    def ask(self, line: bytes) -> Outcome:
        """Sends a line and waits for one. If none comes, the program is gone on return."""
        self.outcome.reply.clear()
        self._sent += len(line)
        return self.outcome if self._collect(memoryview(line + b"\n")) else self._end()

    def finish(self) -> Outcome:
        self._collect(None)
        return self._end()

    def _end(self) -> Outcome:
        self._stack.close()
        if self._complaint:
            raise InputError(f"cannot start {self._complaint.decode(errors='replace')}")
        self.outcome.code = self._supervisor.returncode
        return self.outcome

    def _collect(self, unsent: memoryview | None) -> bool:
        """Until the reply to `unsent` is whole, which gives True, or else until the end."""
        job, outcome, selector = self._job, self.outcome, self._selector
        # Some programs print, and all reply, in proportion to what they are sent.
        allowance = 8 * self._sent
        while unsent is None or not outcome.reply.endswith(b"\n"):
            if unsent is not None and self._channel.fileno() in selector.get_map():
                with suppress(BlockingIOError, ConnectionError):
                    unsent = unsent[self._channel.send(unsent) :] if unsent else unsent
                events = selectors.EVENT_READ | selectors.EVENT_WRITE * bool(unsent)
                selector.modify(self._channel, events, outcome.reply)
            # Once the supervisor is gone, take what is there and wait for nobody.
            supervised = self._lifeline.fileno() in selector.get_map()
            left = self._deadline - time.monotonic()
            ready = selector.select(min(left, 3600) if supervised else 0)
            if left <= 0:
                outcome.cut_off = "time"
            elif not ready and not supervised:
                return False
            for key, events in ready:
                if events & selectors.EVENT_READ:
                    self._read(key)
            if max(self._printed - job.max_printed, len(outcome.reply) - job.max_reply) > allowance:
                outcome.cut_off = "output"
            if outcome.cut_off:
                return False
        return True

    def _read(self, key: selectors.SelectorKey) -> None:
        if (stream := key.data) is None:
            raise Cancelled
        chunk = b""
        with suppress(ConnectionResetError):  # it ended without reading all that it was sent
            chunk = os.read(key.fd, 1 << 18)
        if not chunk:
            self._selector.unregister(key.fd)
        stream += chunk
        if stream is not self.outcome.reply:
            self._printed += len(chunk)
            del stream[: -self._job.kept_printed]


@contextmanager
def started(job: Job) -> Iterator[Child]:
    """Is left, by an error too, only once the program and all its descendants are gone."""
    with ExitStack() as stack:
        yield Child(job, stack)


def run_job(job: Job) -> Outcome:
    with started(job) as child:
        return child.finish()


def require_room(folder: Path) -> None:
    """What a program does on a full disk says nothing about it, so that must not be judged."""
    if shutil.disk_usage(folder).free < 2**20:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def _order(job: Job, argv: list[str]) -> bytes:
    order = {
        "argv": argv,
        "environment": dict(job.environment),
        "limits": dict(job.limits),
        "files": job.files,
        "network": job.network,
        "processes": job.processes,
    }
    return marshal.dumps(order)
