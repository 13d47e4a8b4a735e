"""Answers calls, as languages/runner.py describes them, by way of a shell command.

Standard input has the command, and whether it speaks JSON lines. If it does not, it is started
once for each input, so that cases cannot affect each other.
"""

import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

Answer = tuple[Any, float, str, str, str]

# Only the clock shows that a shell's children have stalled, and a busy machine stretches it.
_CLOCK_ALLOWANCE, _LEAST_WAIT = 10, 5
_NOISE = 0.007  # seconds by which two starts of a slow program differ


class Command:
    def __init__(self, command: str, json_lines: bool) -> None:
        self._command, self._json_lines = command, json_lines
        self._process: subprocess.Popen[bytes] | None = None
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        if json_lines and sys.platform == "linux":
            # The clock of a process that runs on another core lags by a tick.
            cores = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
        self._start_up = 0.0
        # A program that stays also gets its start behind it here.
        self._start_up = min(self.call("", None)[1] for _ in range(2))

    def call(self, given: Any, limit: float | None) -> Answer:
        self._complaints.truncate(0)
        if self._json_lines:
            sent = json.dumps(given, ensure_ascii=False)
        else:  # as in a shell's $(...), since programs differ on the last line's end
            sent = given.rstrip("\n") if isinstance(given, str) else json.dumps(given)
        printed, seconds, status = self._exchange(sent.encode(errors="replace") + b"\n", limit)
        if printed is None:
            return None, max(seconds, limit or 0), "", "", ""
        text = printed.decode(errors="replace")
        if status or (self._json_lines and status == 0):
            self._complaints.seek(0)
            said = " ".join(self._complaints.read().decode(errors="replace").strip("\0").split())
            detail = f"the filter ended with status {status}: {said[:300]}".removesuffix(": ")
            return None, seconds, f"status {status}", detail, ""
        if not self._json_lines:
            return text.rstrip("\n") + str(given)[len(sent) :], seconds, "", "", ""
        with suppress(ValueError):
            if isinstance(output := json.loads(text), str) or not isinstance(given, str):
                return output, seconds, "", "", ""
        return None, seconds, "a bad line", "the filter's line is not one JSON string", ""

    def _exchange(self, sent: bytes, limit: float | None) -> tuple[bytes | None, float, int | None]:
        """What it printed, or None if it stalled; the CPU time; and its status, if it ended."""
        ended_before = _children_seconds()
        process = self._process = self._process or self._started()
        assert process.stdin and process.stdout
        began, cpu_before = time.monotonic(), _cpu_seconds(process)
        printed, unsent, is_stalled = bytearray(), memoryview(sent), False
        while not is_stalled:
            with suppress(BlockingIOError):
                try:
                    unsent = (
                        unsent[os.write(process.stdin.fileno(), unsent) :] if unsent else unsent
                    )
                except BrokenPipeError:
                    unsent = unsent[:0]
            if not unsent and not self._json_lines:
                process.stdin.close()
            if select.select([process.stdout], [process.stdin] * bool(unsent), [], 0.02)[0]:
                printed += (chunk := os.read(process.stdout.fileno(), 1 << 18))
                if not chunk or len(printed) > 20 * len(sent) + 2**20:
                    break
                if self._json_lines and printed.endswith(b"\n"):
                    # A script that only waits for the real program spends nothing itself.
                    seconds = _cpu_seconds(process) - cpu_before or time.monotonic() - began
                    return bytes(printed), seconds, None
            if limit:
                is_stalled = (
                    _cpu_seconds(process) - cpu_before > limit + 2 * self._start_up
                    or time.monotonic() - began > _CLOCK_ALLOWANCE * limit + _LEAST_WAIT
                )
        self._process = None
        with process:
            if is_stalled or chunk:
                os.killpg(process.pid, signal.SIGKILL)
        seconds = _children_seconds() - ended_before
        if limit:  # which is on the work, whose growth the cost of starting would hide
            seconds = max(seconds - self._start_up, min(self._start_up / 5, _NOISE))
        return None if is_stalled else bytes(printed), seconds, process.returncode

    def _started(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            ["/bin/sh", "-c", self._command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            process_group=0,
        )
        assert process.stdin
        os.set_blocking(process.stdin.fileno(), False)
        return process


def _cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """By the number that Linux gives the clock of another process."""
    try:
        return time.clock_gettime(~process.pid << 3 | 2)
    except OSError:
        return 0.0


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(channel: int) -> None:
    command = Command(*json.load(sys.stdin))
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        for request in map(json.loads, requests):
            deadline = time.monotonic() + (request["seconds"] or float("inf"))
            results = []
            for _, given in request["calls"]:
                if time.monotonic() > deadline:
                    break
                output, *rest = command.call(given, request["limit"])
                results.append((output if request["outputs"] else None, *rest))
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
            reply = {
                "results": results,
                "effects": ["leaving a file behind"] * bool(os.listdir(os.environ["TMPDIR"])),
                "patterns": [],
                "peak_mb": peak >> (20 if sys.platform == "darwin" else 10),
            }
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]))
