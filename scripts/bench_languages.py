"""For `bench_loop.py --languages`: what a discarded iteration costs in each language.

The cost is the CPU time of a run with some iterations, less that of a run with one. It counts the
tool and all its children, since the clock would also count whatever else the machine does.
"""

import os
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import median

TOOL = str(Path(sys.executable).with_name("redactloop"))
ROOT = Path(__file__).parents[1]
PACKAGES = ROOT / ".ci/npm/node_modules"
ITERATIONS = 6
# A rule's word changes, so that each version is new, and is built and scored.
EDIT = 'sed -i.old "s/door/door$$/" "$REDACTLOOP_TARGET" && rm "$REDACTLOOP_TARGET.old"'
# The name, the source, and the packages that it gets.
TARGETS = {
    "Python": ("redact.py", "redact.py", ""),
    "JavaScript": ("redact.mjs", "redact.mjs", ""),
    "TypeScript, esbuild": ("redact.ts", "redact.mjs", "esbuild"),
    "TypeScript, tsc's API": ("redact.ts", "redact.mjs", "typescript"),
    "Go": ("redact.go", "redact.go", ""),
}
_tags = count()


def show_languages(folder: Path, rounds: int) -> None:
    os.environ["PATH"] += f"{os.pathsep}{ROOT / '.ci/tools/bin'}"
    repos = {name: make_repo(folder / str(n), *TARGETS[name]) for n, name in enumerate(TARGETS)}
    costs: dict[str, list[float]] = {name: [] for name in (*repos, "one go build")}
    for _ in range(rounds):
        for name, repo in repos.items():
            costs[name].append((run_loop(repo, 1 + ITERATIONS) - run_loop(repo, 1)) / ITERATIONS)
        costs["one go build"].append(incremental_build(folder / "build"))
    print("a discarded iteration\tCPU seconds\tover Python")
    for name, seconds in costs.items():
        print(f"{name}\t{median(seconds):.3f}\t{median(seconds) / median(costs['Python']):.2f}")


def make_repo(repo: Path, name: str, source: str, package: str) -> Path:
    repo.mkdir()
    shutil.copy(ROOT / "tests/redactors" / source, repo / name)
    (repo / ".gitignore").write_text("__pycache__/\nnode_modules/\n")
    if package:
        (repo / "node_modules").mkdir()
        (repo / "node_modules" / package).symlink_to((PACKAGES / package).resolve())
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    commit = ["git", *identity, "commit", "--no-gpg-sign", "-m", "Set up"]
    for command in (["git", "init"], [TOOL, "init", name], ["git", "add", "-A"], commit):
        cpu_seconds(repo, command)
    return repo


def run_loop(repo: Path, iterations: int) -> float:
    tag, flags = f"t{next(_tags)}", ["--command", shlex.join(["sh", "-c", EDIT]), "--patience", "0"]
    command = [TOOL, "run", "--tag", tag, *flags, "--max-iterations", str(iterations)]
    seconds = cpu_seconds(repo, command)
    if (repo / f".redactloop/runs/{tag}/results.tsv").read_text().count("\tdiscard\t") < iterations:
        sys.exit(f"not every iteration was discarded in {repo}")
    return seconds


def incremental_build(folder: Path) -> float:
    """Of the same redactor as a program, after a change, in Go's usual cache."""
    folder.mkdir(exist_ok=True)
    (folder / "go.mod").write_text("module redactor\n\ngo 1.18\n")
    source = (ROOT / "tests/redactors/redact.go").read_text().replace("logging", "main")
    for _ in range(2):
        changed = source.replace("door", os.urandom(4).hex())
        (folder / "main.go").write_text(changed + 'func main() { println(redact("")) }\n')
        seconds = cpu_seconds(folder, ["go", "build"])
    return seconds


def cpu_seconds(folder: Path, command: Sequence[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{(done.stdout + done.stderr).decode()[-2000:]}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
