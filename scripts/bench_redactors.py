"""Measures the bundled redactor beside four peers: accuracy, speed, harm, growth and import time.

scripts/uv run --group bench python scripts/bench_redactors.py --logs FOLDER [CASES ...]
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case, as_text
from redactloop.cases.slow_inputs import KNOWN_SLOW_INPUTS
from redactloop.errors import RedactloopError
from redactloop.matching.pairs import score_case
from redactloop.redact import scrub_text
from redactloop.setup.starter import starter_cases
from redactloop.text import clip, printable

Scrub = Callable[[str], str]
UNSEEN = Path(__file__).with_name("unseen-reports.json")
PARTS = ("accuracy", "logs", "source", "growth", "import")
BLOCK, ROUNDS = 100_000, 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="further case files to score")
    parser.add_argument("--logs", type=Path, help="a folder of *.log files with no secret in them")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone")
    parser.add_argument("--show", action="store_true", help="print the lines that were changed")
    options = parser.parse_args()
    parts = options.only or PARTS
    logs = sorted(options.logs.rglob("*.log")) if options.logs else []
    if "logs" in parts and not logs:
        parser.error("--logs must name a folder that holds *.log files")
    try:
        sets = case_sets(options.cases)
    except RedactloopError as error:
        parser.error(str(error))
    redactors: dict[str, Scrub] = {"redactloop": scrub_text}
    if {"accuracy", "logs"} & set(parts):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # credsweeper imports onnxruntime
        try:
            from peers import all_peers
        except ImportError as error:
            parser.error(f"{error}; install the peers with `--group bench`")
        redactors |= all_peers()

    if "accuracy" in parts:
        accuracy(redactors, sets)
    if "logs" in parts:
        speed_and_harm(redactors, read_lines(logs), options.show)
    if "source" in parts:
        harm_to_source(options.show)
    if "growth" in parts:
        growth()
    if "import" in parts:
        import_time()


def case_sets(paths: Sequence[Path]) -> dict[str, list[Case]]:
    return {
        "starter cases (redactloop was tuned on them)": starter_cases(),
        "unseen reports": list(load_cases(UNSEEN)),
        **{str(path): list(load_cases(path)) for path in paths},
    }


def accuracy(redactors: dict[str, Scrub], sets: dict[str, list[Case]]) -> None:
    """Counts only: whoever reads a failing case has spent it."""
    for title, cases in sets.items():
        print(f"\n{title}\nredactor\tleak cases\tkeep cases\tall")
        for name, scrub in redactors.items():
            leaks = [passes(scrub, case) for case in cases if case.must_not_contain]
            keeps = [passes(scrub, case) for case in cases if not case.must_not_contain]
            print(name, *map(share, (leaks, keeps, leaks + keeps)), sep="\t", flush=True)


def share(results: list[bool]) -> str:
    return f"{sum(results)}/{len(results)} ({sum(results) / (len(results) or 1):.1%})"


def passes(scrub: Scrub, case: Case) -> bool:
    output = scrub(as_text(case.input))
    [pair] = score_case(case, {"scrub": (output, scrub(output))})
    return pair.passed


def read_lines(paths: Sequence[Path]) -> list[str]:
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in paths)
    return [line for text in texts for line in text.splitlines()]


def speed_and_harm(redactors: dict[str, Scrub], lines: list[str], show: bool) -> None:
    text = "\n".join(lines)
    blocks, start = [], 0
    while start < len(text):
        end = text.find("\n", start + BLOCK) + 1 or len(text)
        blocks.append(text[start:end])
        start = end
    # They take turns, so that a busy moment costs each alike. A slow one gets one turn.
    best = {name: [float("inf")] * 2 for name in redactors}
    for turn in range(ROUNDS):
        for name, scrub in redactors.items():
            if not turn or sum(best[name]) < 2:
                times = seconds(scrub, lines), seconds(scrub, blocks)
                best[name] = [min(pair) for pair in zip(best[name], times, strict=True)]
    megabytes = len(text.encode()) / 1e6
    print(f"\n{len(lines):,} log lines, {megabytes:.1f} MB (redactloop's speed over each one's)")
    print("redactor\tMB/s by line\tMB/s by 100 KB block\tlines changed")
    for name, scrub in redactors.items():
        changed = [output for line in lines if (output := scrub(line)) != line]
        pairs = zip(best[name], best["redactloop"], strict=True)
        speeds = (f"{megabytes / theirs:.1f} ({theirs / ours:.2f}x)" for theirs, ours in pairs)
        print(name, *speeds, f"{len(changed)} ({len(changed) / len(lines):.3%})", sep="\t")
        for output in changed if show and scrub is scrub_text else ():
            print(f"    {printable(clip(output, 200))}")


def seconds(scrub: Scrub, texts: Sequence[str]) -> float:
    started = time.process_time()
    for text in texts:
        scrub(text)
    return time.process_time() - started


def harm_to_source(show: bool) -> None:
    root, total, changed = Path(sysconfig.get_path("stdlib")), 0, []
    for path in sorted(root.rglob("*.py")):
        place = path.relative_to(root)
        if not {"test", "tests", "idle_test", "site-packages"} & set(place.parts):
            text = path.read_text(encoding="utf-8", errors="replace")
            total += text.count("\n")
            pairs = zip(text.split("\n"), scrub_text(text).split("\n"), strict=True)
            changed += [f"{place}: {line.strip()}" for line, output in pairs if line != output]
    print(f"\nstandard library, less its tests: {len(changed)} of {total:,} lines changed")
    for line in changed if show else ():
        print(f"    {printable(clip(line, 200))}")


def growth() -> None:
    print("\nawkward input\tseconds for 1 MB\tfor 10 MB\tratio (10 is linear)")
    for awkward in KNOWN_SLOW_INPUTS:
        texts = [awkward.text(size // len(awkward.unit)) for size in (1000, 10**6, 10**7)]
        _, small, large = (seconds(scrub_text, [text]) for text in texts)  # the first warms up
        print(
            awkward.name,
            f"{small:.3f}",
            f"{large:.3f}",
            f"{large / small:.1f}",
            sep="\t",
            flush=True,
        )


def import_time() -> None:
    """In a new interpreter each time, so that `re` and `typing` count too."""
    program = (
        "from time import perf_counter as now; start = now();"
        "from redactloop.redact import scrub_text; imported = now();"
        "scrub_text('password=Thorn64Saucer'); print(imported - start, now() - imported)"
    )
    with tempfile.TemporaryDirectory() as cache:
        # -I turns bytecode on, as an installed package has it. The first run writes it.
        command = [sys.executable, "-I", "-X", f"pycache_prefix={cache}", "-c", program]
        runs = [subprocess.check_output(command).split() for _ in range(ROUNDS + 1)][1:]
    importing, first = (median(map(float, times)) * 1000 for times in zip(*runs, strict=True))
    print(f"\nimport: {importing:.1f} ms; first call, which compiles patterns: {first:.1f} ms")


if __name__ == "__main__":
    main()
