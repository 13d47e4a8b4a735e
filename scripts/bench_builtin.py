"""Measures what the builtin agent does for cases that it never saw.

It takes a weak redactor down the README's path (`init`, `find`, `run`) with every guard on, and
scores a file of unseen cases before and after. Of that file it prints only counts.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from redactloop.cases.files import load_cases
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.sets import revising_dev
from redactloop.cases.write import add_entries
from redactloop.config import find_project
from redactloop.gaps.group import entry_of
from redactloop.gaps.trial import on_trial
from redactloop.matching.pairs import Pair, new_failure

PROGRAM = str(Path(sys.executable).with_name("redactloop"))
DEMO = files("redactloop.setup") / "demo_files/redact.py.txt"
DEV = "tests/redaction-holdout.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unseen", type=Path, nargs="+", help="case files to score")
    parser.add_argument("--target", type=Path, help="a weak redactor (default: the demo's)")
    parser.add_argument("--seed", default="0", help="for `find`")
    parser.add_argument("--generated", type=int, metavar="N", help="N cases in place of `find`")
    parser.add_argument("--no-find", action="store_true", help="learn from the starters alone")
    parser.add_argument("--max-lines", default="100")
    parser.add_argument("--diff", action="store_true", help="print the run's diff")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="bench-builtin-") as folder:
        repo = Path(folder, "repo")
        repo.mkdir()
        (repo / "redact.py").write_bytes((options.target or DEMO).read_bytes())
        run(repo, "git", "init", "--quiet", "--initial-branch=main")
        run(repo, PROGRAM, "init", "redact.py")
        if options.generated:
            add_generated(repo, options.generated, random.Random(options.seed))
        elif not options.no_find:
            run(repo, PROGRAM, "find", "--seed", options.seed, "--out", DEV)
        run(repo, "git", "add", "--all")
        run(repo, "git", "commit", "--quiet", "--no-gpg-sign", "--message=Set up")
        before = [scored(repo, path) for path in options.unseen]

        started, used = time.monotonic(), cpu_seconds()
        print(run(repo, PROGRAM, "run", "--tag", "bench", "--max-lines", options.max_lines))
        print(f"{time.monotonic() - started:.0f} s, of which CPU time {cpu_seconds() - used:.0f} s")
        run(repo, "git", "switch", "--quiet", "autoresearch/redact-bench")
        print(run(repo, "git", "diff", "--patch" if options.diff else "--shortstat", "main"))
        for path, old in zip(options.unseen, before, strict=True):
            print(f"{path.name}: {compared(old, scored(repo, path))}")


def add_generated(repo: Path, count: int, chance: random.Random) -> None:
    """A third of them are harmless."""
    project = find_project(repo, repo)
    sampler = Sampler(load_catalogue(project), project.settings.scopes)
    shapes = [
        *sampler.for_find(count - count // 3, chance, secret=True),
        *sampler.for_find(count // 3, chance, secret=False),
    ]
    with revising_dev(project) as document:
        add_entries(document, (entry_of(shape, sampler.catalogue) for shape in shapes))


def scored(repo: Path, path: Path) -> list[Pair]:
    """The worst pair of each case, but for personal data, which is another scope."""
    cases = [case for case in load_cases(path) if case.scope != "pii"]
    with on_trial(find_project(repo, repo)) as trial:
        return [outcome.pair for outcome in trial.run(cases)]


def compared(before: Sequence[Pair], after: Sequence[Pair]) -> str:
    def change(failure: str) -> str:
        old, new = (sum(pair.failure == failure for pair in pairs) for pairs in (before, after))
        return f"{old} -> {new}"

    worse = [new_failure(old, new) for old, new in zip(before, after, strict=True)]
    harmless = sum(not pair.case.must_not_contain for pair in before)
    return (
        f"of {len(before) - harmless} cases with a secret, {change('leak')} leak "
        f"({worse.count('leak')} newly) and {change('context')} lose text beside it; "
        f"of {harmless} harmless ones, {change('overmask')} are masked "
        f"({worse.count('overmask')} newly)"
    )


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(repo: Path, *command: str) -> str:
    """With a home of its own, so that the gate that `init` makes is thrown away too."""
    person = {"NAME": "Benchmark", "EMAIL": "benchmark@example.com"}
    identity = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in person.items()}
    variables = {"PATH": os.environ["PATH"], "HOME": str(repo.parent), **identity}
    done = subprocess.run(
        command, cwd=repo, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.rstrip()


if __name__ == "__main__":
    main()
