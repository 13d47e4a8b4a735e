"""Measures how many failures the builtin agent removes from cases that it never saw.

The cases are shuffled and cut into folds. For each fold, `redactloop run` hardens the demo's weak
redactor on the other folds, with every guard on, and the fold is scored before and after as a gate.
With --find it starts from no cases, trains on what `find --out` writes, and scores all the cases.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redactloop.setup.demo import make_demo
from redactloop.setup.starter import starter_entries

WrittenCases = list[dict[str, Any]]


@dataclass(frozen=True)
class Trial:
    before: int
    after: int
    kept: int
    refused: int
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, help="a case file (default: the starters)")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1, help="how many shuffles or finds")
    parser.add_argument("--unseen", type=Path, help="train on all cases and score this file")
    parser.add_argument("--find", action="store_true", help="train on generated cases instead")
    parser.add_argument("--target", type=Path, help="a weak redactor (default: the demo's)")
    options = parser.parse_args()
    if options.folds < 2 or options.seeds < 1:
        parser.error("--folds must be at least 2, and --seeds at least 1")

    cases = read(options.cases.read_bytes()) if options.cases else starter_entries()
    splits = splits_for(options, cases)

    print("trial\tbefore\tafter\tkept\trefused\tseconds")
    trials = []
    for number, (seen, unseen) in enumerate(splits, start=1):
        trials.append(trial := measure(seen, unseen, options.target))
        figures = (trial.before, trial.after, trial.kept, trial.refused, f"{trial.seconds:.0f}")
        print(number, *figures, sep="\t", flush=True)
    before, after = sum(t.before for t in trials), sum(t.after for t in trials)
    print(
        f"unseen failing pairs: {before} before, {after} after ({after / (before or 1):.0%} left)"
    )


def splits_for(
    options: argparse.Namespace, cases: WrittenCases
) -> Sequence[tuple[WrittenCases | int, WrittenCases]]:
    if options.find:
        return [(seed, cases) for seed in range(options.seeds)]
    if options.unseen:
        return [(cases, read(options.unseen.read_bytes()))]
    return [s for seed in range(options.seeds) for s in split(cases, options.folds, seed)]


def read(data: bytes) -> WrittenCases:
    document = json.loads(data)
    return list(document["cases"] if isinstance(document, dict) else document)


def split(cases: WrittenCases, folds: int, seed: int) -> list[tuple[WrittenCases, WrittenCases]]:
    order = sorted(cases, key=lambda case: str(case["id"]))
    random.Random(seed).shuffle(order)
    return [
        ([case for i, case in enumerate(order) if i % folds != fold], order[fold::folds])
        for fold in range(folds)
    ]


def measure(seen: WrittenCases | int, unseen: WrittenCases, target: Path | None) -> Trial:
    """A number for `seen` is the seed from which `find` makes them."""
    program = str(Path(sys.executable).with_name("redactloop"))
    with tempfile.TemporaryDirectory(prefix="bench-builtin-") as folder:
        demo = make_demo(Path(folder, "repo"))
        demo.gate.unlink()
        demo.gate.parent.rmdir()
        repo, gate = demo.repo, Path(folder, "unseen.json")
        gate.write_text(json.dumps({"cases": unseen}))
        dev = repo / "tests/redaction-holdout.json"
        dev.write_text(json.dumps({"cases": [] if isinstance(seen, int) else seen}))
        if target:
            (repo / "redact.py").write_bytes(target.read_bytes())
        if target or isinstance(seen, int):
            (repo / "tests/redaction-cases.json").write_text("[]")
            (repo / "tests/test_redact.py").unlink()
        if isinstance(seen, int):
            run(repo, [program, "find", "--seed", str(seen), "--out", str(dev)])
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        run(
            repo, ["git", *identity, "commit", "--no-gpg-sign", "--allow-empty", "-am", "Set cases"]
        )

        started = time.monotonic()
        output = run(repo, [program, "run", "--tag", "bench", "--gate", str(gate)])
        seconds = time.monotonic() - started
        rows = (repo / ".redactloop/runs/bench/results.tsv").read_text().splitlines()[2:]
        refused = [row for row in rows if row.split("\t")[3] != "keep"]
        for row in refused:
            print(f"refused: {row}", file=sys.stderr)
        kept = len(rows) - len(refused)
        [(before, after)] = re.findall(r"(?m)^gate: (\d+) -> (\d+) ", output)
        return Trial(int(before), int(after), kept, len(refused), seconds)


def run(repo: Path, command: Sequence[str]) -> str:
    done = subprocess.run(command, cwd=repo, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    main()
