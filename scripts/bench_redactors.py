"""Measures the bundled redactor beside its peers: accuracy, speed, harm, growth, personal data.

scripts/uv run --group bench python scripts/bench_redactors.py --logs FOLDER --source FOLDER [CASES]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import workloads

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case, as_text
from redactloop.cases.slow_inputs import KNOWN_SLOW_INPUTS
from redactloop.errors import RedactloopError
from redactloop.matching.pairs import score_case
from redactloop.redact import Redactor, find_secrets, redact, scrub_text
from redactloop.text import clip, printable

Scrub = Callable[[str], str]
UNSEEN = Path(__file__).with_name("unseen-reports.json")
SENTENCES = Path(__file__).with_name("personal-sentences.json")
LOCALES = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "pt_BR", "en_IN")
PARTS = ("accuracy", "speed", "logs", "source", "personal", "growth", "import")
BLOCK, ROUNDS, TIMED_LINES = 100_000, 9, 16_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=[UNSEEN], help="case files to score")
    parser.add_argument("--logs", type=Path, help="a folder of *.log files with no secret in them")
    parser.add_argument("--source", type=Path, help="a folder of .py, .ts, .go, .rs or .java files")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone")
    parser.add_argument("--show", action="store_true", help="print the lines that were changed")
    options = parser.parse_args()
    parts = set(options.only or PARTS)
    logs = read_lines(sorted(options.logs.rglob("*.log")) if options.logs else [])
    if parts & {"speed", "logs", "personal"} and not logs:
        parser.error("--logs must name a folder that holds *.log files")
    if parts & {"speed", "source"} and not (options.source and options.source.is_dir()):
        parser.error("--source must name a folder")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # credsweeper imports onnxruntime
    runs: dict[str, Callable[[], None]] = {
        "accuracy": lambda: accuracy({str(path): load_cases(path) for path in options.cases}),
        "speed": lambda: speed(logs, options.source),
        "logs": lambda: harm_to_logs(logs, options.show),
        "source": lambda: harm_to_source(options.source, options.show),
        "personal": lambda: personal_data(logs, options.show),
        "growth": growth,
        "import": import_time,
    }
    try:
        for part in sorted(parts, key=PARTS.index):
            runs[part]()
    except RedactloopError as error:
        parser.error(str(error))
    except ImportError as error:
        parser.error(f"{error}; install the peers with `--group bench`")


def all_redactors() -> dict[str, Scrub]:
    from peers import all_peers

    return {"redactloop": scrub_text, **all_peers()}


def accuracy(sets: Mapping[str, Sequence[Case]]) -> None:
    """Counts only: whoever reads a failing case has spent it. Personal data has its own part."""
    redactors = all_redactors()
    for title, given in sets.items():
        cases = [case for case in given if case.scope != "pii"]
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


def speed(logs: list[str], source: Path) -> None:
    """Our CPU time over that of the two quick peers, on each kind of text."""
    from oslo_utils.strutils import mask_dict_password
    from source_masks import LANGUAGES, sources

    quick = {n: f for n, f in all_redactors().items() if n.startswith(("redact", "oslo"))}
    code: dict[str, list[list[str]]] = {}
    for path, text in sources(source):
        code.setdefault(f"{LANGUAGES[path.suffix]} source", []).append(text.splitlines())
    kinds = {
        "logs": logs,
        **{language: spread_over(files) for language, files in code.items()},
        "JSON lines": workloads.json_lines(2000),
        "a secret on every line": workloads.leaking_lines(2000),
    }
    print(
        "\ntext", *(f"over {name}, by line / block" for name in list(quick)[1:]), "MB/s", sep="\t"
    )
    for kind, lines in kinds.items():
        by_line, by_block = best_times(quick, lines), best_times(quick, blocks_of(lines))
        ratios = (
            f"{by_line[0] / line:.2f} / {by_block[0] / block:.2f}"
            for line, block in zip(by_line[1:], by_block[1:], strict=True)
        )
        print(kind, *ratios, f"{megabytes(lines) / by_line[0]:.1f}", sep="\t", flush=True)
    ours, oslo = best_times({"": redact, "oslo": mask_dict_password}, workloads.api_responses(200))
    print(f"redact on API responses\t\t{ours / oslo:.2f}")


def spread_over(files: list[list[str]]) -> list[str]:
    step = sum(map(len, files)) // TIMED_LINES + 1
    return [line for lines in files[::step] for line in lines]


def blocks_of(lines: list[str]) -> list[str]:
    text, blocks, start = "\n".join(lines), [], 0
    while start < len(text):
        end = text.find("\n", start + BLOCK) + 1 or len(text)
        blocks.append(text[start:end])
        start = end
    return blocks


def megabytes(lines: list[str]) -> float:
    return len("\n".join(lines).encode()) / 1e6


def best_times(functions: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any]) -> list[float]:
    """They take turns, so that a busy moment costs each alike. A slow one gets fewer turns."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(ROUNDS):
        for taken, function in zip(times, functions.values(), strict=True):
            if sum(taken) < 10:
                taken.append(seconds(function, inputs))
    return [min(taken) for taken in times]


def seconds(function: Callable[[Any], Any], inputs: Sequence[Any]) -> float:
    started = time.process_time()
    for given in inputs:
        function(given)
    return time.process_time() - started


def show_lines(lines: Sequence[str]) -> None:
    for line in lines:
        print(f"    {printable(clip(line, 200))}")


def harm_to_logs(lines: list[str], show: bool) -> None:
    print(f"\n{len(lines):,} log lines\nredactor\tlines changed\tMB/s")
    for name, scrub in all_redactors().items():
        started = time.process_time()
        changed = [output for line in lines if (output := scrub(line)) != line]
        rate = megabytes(lines) / (time.process_time() - started)
        print(name, len(changed), f"{rate:.2f}", sep="\t", flush=True)
        show_lines(changed if show and scrub is scrub_text else [])


def harm_to_source(folder: Path, show: bool) -> None:
    from source_masks import LANGUAGES, masks, sources

    lines: Counter[str] = Counter()
    counts: Counter[tuple[str, bool]] = Counter()
    for path, text in sources(folder):
        lines[language := LANGUAGES[path.suffix]] += text.count("\n")
        for mask in masks(path, text, find_secrets):
            counts[language, mask.in_code] += 1
            show_lines([f"{path.name}: {mask.value} in {mask.line}"] * (show and mask.in_code))
    print("\nsource\tlines\tmasks in code\tin 100,000 lines\tmasks in strings and comments")
    for language, total in lines.items():
        in_code = counts[language, True]
        print(
            language,
            total,
            in_code,
            f"{in_code / total * 1e5:.1f}",
            counts[language, False],
            sep="\t",
        )


def personal_data(logs: list[str], show: bool) -> None:
    from peers import personal_peers
    from personal_values import KINDS, is_hidden, is_over_masked, samples

    redactors: dict[str, Scrub] = {
        "redactloop, pii and ips": Redactor(pii=True, ips=True).scrub_text,
        "redactloop, pii": Redactor(pii=True).scrub_text,
        **personal_peers(),
    }
    drawn = list(samples(json.loads(SENTENCES.read_text(encoding="utf-8")), LOCALES, 50))
    times = best_times(redactors, logs[::8])
    print("\npersonal data", *KINDS, "all", "log lines over-masked", "MB/s", sep="\t")
    for (name, scrub), taken in zip(redactors.items(), times, strict=True):
        hidden = [(sample.kind, is_hidden(sample, scrub(sample.text))) for sample in drawn]
        kinds = ([ok for kind, ok in hidden if kind == wanted] for wanted in KINDS)
        harmed = [output for line in logs if is_over_masked(line, output := scrub(line))]
        print(
            name,
            *(f"{sum(results) / len(results):.1%}" for results in kinds),
            share([ok for _, ok in hidden]),
            f"{len(harmed)} ({len(harmed) / len(logs):.2%})",
            f"{megabytes(logs[::8]) / taken:.3f}",
            sep="\t",
            flush=True,
        )
        show_lines(harmed if show and name.startswith("redactloop") else [])


def growth() -> None:
    print("\nawkward input\tseconds for 100 KB\tfor 1 MB\tratio (10 is linear)")
    for awkward in KNOWN_SLOW_INPUTS:
        texts = [awkward.text(size // len(awkward.unit)) for size in (1000, 10**5, 10**6)]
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
