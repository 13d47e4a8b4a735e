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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from redactloop.errors import InputError
from redactloop.judge.access import Rule

SUPERVISOR = Path(__file__).with_name("child") / "supervisor.py"
PRINTED_TAIL = 64 * 1024


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    stdin: bytes
    seconds: float
    files: list[Rule] | None  # None leaves files open
    network: bool
    processes: bool
    limits: Mapping[int, int] = field(default_factory=dict)  # by resource.RLIMIT_*
    max_printed: int = sys.maxsize
    max_reply: int = 0  # above 0, the program gets a descriptor to reply on as its last argument


@dataclass
class Outcome:
    cut_off: Literal["time", "output"] | None = None
    code: int = 0
    stdout: bytearray = field(default_factory=bytearray)  # the end of it
    stderr: bytearray = field(default_factory=bytearray)  # the end of it
    reply: bytearray = field(default_factory=bytearray)


def run_job(job: Job) -> Outcome:
    """Returns, or raises, only once the program and all its descendants are gone."""
    with started(job) as finish:
        return finish()


@contextmanager
def started(job: Job) -> Iterator[Callable[[], Outcome]]:
    """Gives a function that waits for the outcome; the job's seconds count from that call."""
    outcome = Outcome()
    with ExitStack() as stack:
        lifeline, far_end = map(stack.enter_context, socket.socketpair())
        replies, reply_end = (
            stack.enter_context(os.fdopen(end, mode, buffering=0))
            for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True)
        )
        stdin = stack.enter_context(tempfile.TemporaryFile())
        stdin.write(job.stdin)
        stdin.seek(0)
        passed = [reply_end.fileno()] if job.max_reply else []
        supervisor = subprocess.Popen(
            [sys.executable, "-S", "-E", "-B", str(SUPERVISOR), str(far_end.fileno())],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=job.folder,
            env={},
            pass_fds=[far_end.fileno(), *passed],
            start_new_session=True,  # so that Ctrl-C reaches the tool alone
        )
        stack.enter_context(supervisor)
        stack.callback(supervisor.wait)
        stack.callback(lifeline.close)
        far_end.close()
        reply_end.close()
        with suppress(BrokenPipeError):
            lifeline.sendall(_order(job, [*job.argv, *map(str, passed)]))

        assert supervisor.stdout and supervisor.stderr
        complaint = bytearray()
        streams = {
            supervisor.stdout.fileno(): outcome.stdout,
            supervisor.stderr.fileno(): outcome.stderr,
            replies.fileno(): outcome.reply,
            lifeline.fileno(): complaint,
        }

        def finish() -> Outcome:
            _collect(job, streams, lifeline.fileno(), outcome)
            stack.close()
            if complaint:
                raise InputError(f"cannot start {complaint.decode(errors='replace')}")
            outcome.code = supervisor.returncode
            return outcome

        yield finish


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


def _collect(job: Job, streams: dict[int, bytearray], lifeline: int, outcome: Outcome) -> None:
    deadline = time.monotonic() + job.seconds
    printed = 0
    with selectors.DefaultSelector() as selector:
        for descriptor in streams:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map():
            # Once the supervisor is gone, take what is there and wait for nobody.
            supervised = lifeline in selector.get_map()
            left = deadline - time.monotonic()
            ready = selector.select(min(left, 3600) if supervised else 0)
            if left <= 0:
                outcome.cut_off = "time"
                return
            if not ready and not supervised:
                return
            for key, _ in ready:
                chunk, stream = os.read(key.fd, 1 << 16), streams[key.fd]
                if not chunk:
                    selector.unregister(key.fd)
                stream += chunk
                if stream is not outcome.reply:
                    printed += len(chunk)
                    del stream[:-PRINTED_TAIL]
            if printed > job.max_printed or len(outcome.reply) > job.max_reply:
                outcome.cut_off = "output"
                return
