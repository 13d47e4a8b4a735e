"""Measures `logs.install()` and `redactloop scrub`, each as a ratio to doing without them.

scripts/uv run python scripts/bench_interfaces.py [--logs FOLDER]
"""

import argparse
import filecmp
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from redactloop.logs import install, uninstall

PASSWORD = "Thorn64Saucer"
SCRUB = [str(Path(sys.executable).with_name("redactloop")), "scrub"]
ROUNDS, RECORDS, LARGE = 15, 300, 64 << 20
ORDER = {"order": 4182, "customer": "ana", "status": "shipped", "items": ["lamp", "cord"]}


def _log_exception(log: logging.Logger, message: str) -> None:
    try:
        raise OSError(message)
    except OSError:
        log.exception("the call failed")


CALLS: dict[str, Callable[[logging.Logger, int], None]] = {
    "plain": lambda log, n: log.info("order %d left %s after %.1f ms", n, "warehouse-2", 8.25),
    "extra fields": lambda log, n: log.info("order left", extra={"order": n, "user": "ana"}),
    "dict argument": lambda log, n: log.info("order %d is %s", n, ORDER),
    "one secret": lambda log, n: log.info("try %d with password=%s", n, f"{PASSWORD}{n}"),
    "dict with a secret": lambda log, n: log.info("got %s", ORDER | {"token": f"{PASSWORD}{n}"}),
    "exception": lambda log, n: _log_exception(log, f"no route to node {n}"),
    "exception with a secret": lambda log, n: _log_exception(log, f"pwd={PASSWORD}{n}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, help="a folder of *.log files, for the large file")
    options = parser.parse_args()
    paths = sorted(options.logs.rglob("*.log")) if options.logs else []
    sample = b"".join(path.read_bytes() for path in paths)
    if options.logs and not sample:
        parser.error("--logs must name a folder that holds *.log files")
    logging_costs()
    with tempfile.TemporaryDirectory() as folder:
        # As for an installed package, bytecode is kept. The first round writes it.
        environment = {"PYTHONPYCACHEPREFIX": folder}
        scrub_start(environment)
        if sample:
            scrub_large(Path(folder), sample, environment)


def logging_costs() -> None:
    print("record\thandlers\tµs without\tµs with\tratio")
    for name, call in CALLS.items():
        for handlers in (1, 3):
            log = logging.Logger("app")
            for _ in range(handlers):
                log.addHandler(handler := logging.FileHandler(os.devnull))
                handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            without, redacted = [], []
            for _ in range(ROUNDS):
                without.append(_microseconds(log, call))
                install()
                redacted.append(_microseconds(log, call))
                uninstall()
            before, after = min(without), min(redacted)
            print(f"{name}\t{handlers}\t{before:.0f}\t{after:.0f}\t{after / before:.1f}")


def _microseconds(log: logging.Logger, call: Callable[[logging.Logger, int], None]) -> float:
    started = time.process_time()
    for number in range(RECORDS):
        call(log, number)
    return (time.process_time() - started) / RECORDS * 1e6


def scrub_start(environment: dict[str, str]) -> None:
    runs = {
        "a bare Python": ([sys.executable, "-c", "pass"], ""),
        "scrub, a harmless line": (SCRUB, "order 7 left warehouse-2\n"),
        "scrub, a line with a secret": (SCRUB, f"login failed: password={PASSWORD}\n"),
    }
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, (command, line) in runs.items():
            times[name].append(_run(command, environment, Path(os.devnull), line)[1])
    print("\nprocess\tCPU ms\tratio")
    for name, seconds in times.items():
        print(
            f"{name}\t{min(seconds) * 1000:.0f}\t{min(seconds) / min(times['a bare Python']):.1f}"
        )


def scrub_large(folder: Path, sample: bytes, environment: dict[str, str]) -> None:
    log, alone, together = folder / "large.log", folder / "alone", folder / "together"
    megabytes = log.write_bytes(sample * (LARGE // len(sample) + 1)) / 1e6
    print(f"\nscrub, {megabytes:.0f} MB\tMB/s\tCPU seconds")
    for name, options, output in (("one core", ["--jobs=1"], alone), ("all cores", [], together)):
        wall, cpu = min(_run([*SCRUB, *options, str(log)], environment, output) for _ in range(3))
        print(f"{name}\t{megabytes / wall:.1f}\t{cpu:.1f}")
    if not filecmp.cmp(alone, together, shallow=False):
        sys.exit("the outputs differ")


def _run(
    command: list[str], environment: dict[str, str], output: Path, given: str = ""
) -> tuple[float, float]:
    """The wall time and the CPU time."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with output.open("wb") as stream:
        subprocess.run(command, input=given.encode(), stdout=stream, env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - started, cpu


if __name__ == "__main__":
    main()
