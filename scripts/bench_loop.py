"""Times `eval` and the loop, in units of one pytest run of the target's tests.

The target is the demo's weak redactor, set up by `redactloop init` with the 170 starter cases.
Each round times pytest, a cold `eval` and a run of scripted edits, and gives the same edits to
GEPA. With --scale it times `eval` on ever more cases instead. With --languages it times
discarded iterations on one redactor in Python, JavaScript, TypeScript and Go.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import entry_points
from importlib.resources import files
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import median

from scripted_edits import Edit, scripted_edits

from redactloop.setup.starter import starter_cases, starter_entries

TOOL = str(Path(sys.executable).with_name("redactloop"))
PYTEST = [sys.executable, "-m", "pytest", "-q", "tests/test_redact.py"]
SOURCE = (files("redactloop.setup") / "demo_files/redact.py.txt").read_text()
SLOW_RULE = '_PATTERNS.append((re.compile(r"([\\w-]*passwd=)\\S+"), rf"\\1{MASK}"))\n'
TWO_TESTS = """\
from redact import scrub_text


def test_masks_a_password():
    assert "Otter7wave" not in scrub_text("password=Otter7wave")


def test_leaves_plain_text():
    assert scrub_text("the build finished") == "the build finished"
"""

Iteration = tuple[str, float]  # the verdict, and seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--two-tests", action="store_true", help="a unit that is all start-up")
    parser.add_argument("--slow", action="store_true", help="a target with a quadratic rule")
    parser.add_argument("--scale", action="store_true", help="time 25,000 to 200,000 cases")
    parser.add_argument("--languages", action="store_true", help="compare the languages")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-loop-") as name:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed tool has its bytecode
        os.environ["XDG_DATA_HOME"] = f"{name}/data"
        if options.languages:
            from bench_languages import show_languages

            show_languages(Path(name), options.rounds)
            return
        repo = make_repo(Path(name, "repo"), SOURCE + SLOW_RULE * options.slow, options.two_tests)
        if options.scale:
            show_scale(repo)
        else:
            show_loop(repo, options.rounds)


def make_repo(repo: Path, source: str, two_tests: bool) -> Path:
    (repo / "tests").mkdir(parents=True)
    (repo / "redact.py").write_text(source)
    (repo / ".gitignore").write_text("__pycache__/\n")
    # Plugins that happen to be installed would lengthen the unit, and so flatter every ratio.
    off = " ".join(f"-p no:{plugin.name}" for plugin in entry_points(group="pytest11"))
    (repo / "pytest.ini").write_text(f"[pytest]\npythonpath = .\naddopts = {off}\n")
    if two_tests:
        (repo / "tests/test_redact.py").write_text(TWO_TESTS)
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    commit = ["git", *identity, "commit", "--no-gpg-sign", "-m", "Set up"]
    for command in (["git", "init"], [TOOL, "init", "redact.py"], ["git", "add", "-A"], commit):
        measure(repo, command)
    return repo


def measure(repo: Path, command: Sequence[str]) -> tuple[float, int, str]:
    """Seconds, the peak megabytes of its largest process, and the output."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=repo, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, status
        output.seek(0)
        if status:
            sys.exit(f"{shlex.join(command)} failed:\n{output.read()[-2000:]}")
        return seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10), output.read()


def run_loop(repo: Path, edits: Sequence[Edit], tag: str) -> list[Iteration]:
    """An iteration lasts from one line of the ledger to the next, the agent's turn included."""
    for number, edit in enumerate(edits, start=1):
        (repo.parent / f"{number}.py").write_text(edit.code)
    script = f'cat {shlex.quote(str(repo.parent))}/"$REDACTLOOP_ITERATION".py >> redact.py'
    flags = ["--command", shlex.join(["sh", "-c", script]), "--max-iterations", str(len(edits))]
    command = [TOOL, "run", "--tag", tag, "--patience", "0", "--repairs", "0", *flags]
    with subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout
        rows = [(line, time.perf_counter()) for line in run.stdout if line[:3].strip().isdigit()]
    if len(rows) != len(edits) + 1:
        sys.exit(f"the run ended after {len(rows)} rows")
    return [(_verdict(line), end - start) for (_, start), (line, end) in pairwise(rows)]


def _verdict(row: str) -> str:
    _, status, _, _, reason = row.split(maxsplit=4)
    return (
        f"discard ({reason.removeprefix('-').partition(':')[0].strip()})"
        if status == "discard"
        else status
    )


def show_loop(repo: Path, rounds: int) -> None:
    from gepa_peer import run_gepa

    edits, source = scripted_edits(), (repo / "redact.py").read_text()
    print(*(line for line in measure(repo, [TOOL, "eval"])[2].splitlines() if "isolation:" in line))
    measure(repo, PYTEST)
    units, evals, ours, theirs = [], [], [], []
    for number in range(rounds):
        units.append(measure(repo, PYTEST)[0])
        evals.append(measure(repo, [TOOL, "eval"])[0])
        ours.append(run_loop(repo, edits, f"round-{number}"))
        theirs.append(run_gepa(source, [edit.code for edit in edits], starter_cases()))
    unit = median(units)
    print(f"unit: {unit:.3f} s, from {min(units):.3f} to {max(units):.3f}")
    print(f"cold eval: {median(evals):.3f} s, {median(evals) / unit:.2f} units")
    print("edit\tdeserves\tredactloop\tseconds\tunits\tGEPA\tseconds\tunits")
    for position, edit in enumerate(edits):
        cells = [edit.name, edit.deserves]
        for runs in (ours, theirs):
            seconds = median(run[position][1] for run in runs)
            verdicts = " or ".join(sorted({run[position][0] for run in runs}))
            cells += [verdicts, f"{seconds:.3f}", f"{seconds / unit:.2f}"]
        print(*cells, sep="\t")


def show_scale(repo: Path) -> None:
    """The starter cases over and over, each with a new id, its own text and its own draws."""
    (repo / "tests/test_redact.py").unlink()
    (repo / "tests/redaction-cases.json").write_text("[]")
    print("cases\tseconds\tpeak MB\tmetric")
    for count in (25_000, 50_000, 100_000, 200_000):
        cases = [
            entry | {"id": f"{entry['id']}-{number}", "input": f"line {number}\n{entry['input']}"}
            for number, entry in enumerate(islice(cycle(starter_entries()), count))
        ]
        (repo / "tests/redaction-holdout.json").write_text(json.dumps({"cases": cases}))
        del cases  # a child starts out as large as its parent
        seconds, megabytes, output = measure(repo, [TOOL, "eval"])
        print(count, f"{seconds:.1f}", megabytes, output.split()[-1], sep="\t", flush=True)


if __name__ == "__main__":
    main()
