"""Stops runs at random moments, resumes each, and checks that it ends as an undisturbed run does.

    scripts/uv run python scripts/kill_runs.py --kills 100 --jobs 4

With --fill DIR, where DIR is on a small file system, the fault is a full disk instead of a signal.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = """\
import re

NAMES = ["password"]


def scrub_text(text):
    return re.sub(rf"\\b({'|'.join(NAMES)})=\\S+", r"\\1=[redacted]", text)
"""
AGENT = """\
sleep 30 &
echo "turn $REDACTLOOP_ITERATION"
[ "$JOBS" = 1 ] || sleep 0.$((REDACTLOOP_ITERATION * 7 % 10))
case $REDACTLOOP_ITERATION in
  1) echo 'NAMES.append("token")' >> redact.py ;;
  2) echo 'NAMES[0] = "passwd"' >> redact.py ;;
  3) echo 'raise RuntimeError' >> redact.py ;;
  4) touch conftest.py ;;
  5) echo 'NAMES.append("secret")' >> redact.py ;;
esac
"""
UNIT_TEST = "import redact\n\ndef test_empty():\n    assert redact.scrub_text('') == ''\n"
STATUSES = ["keep", "discard", "crash", "forbidden", "keep"]  # of each turn
BRANCH = "autoresearch/redact-t"
RUN = [sys.executable, "-m", "redactloop", "run", "--tag", "t", "--command", "sh agent.sh"]
RUN += ["--max-iterations", "5"]
# Name: (signal, whether it goes to the whole process group).
SIGNALS = {
    "Ctrl-C": (signal.SIGINT, True),
    "SIGTERM": (signal.SIGTERM, False),
    "kill -9": (signal.SIGKILL, False),
    "kill -9 of the group": (signal.SIGKILL, True),
}


class Trial:
    def __init__(self, folder: Path, jobs: int) -> None:
        self.jobs = jobs
        self.folder = folder.resolve()
        self.repo, self.temporary = self.folder / "repo", self.folder / "tmp"
        (self.repo / "tests").mkdir(parents=True)
        self.temporary.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.temporary),
            "JOBS": str(jobs),
        }
        cases = [
            {
                "id": name,
                "input": f"sent {name}=<<V>> today",
                "must_not_contain": ["<<V>>"],
                "values": {"V": "[a-z0-9]{20}"},
            }
            for name in ("password", "token", "secret", "pin", "otp", "seed")
        ]
        for name, content in {
            "redact.py": TARGET,
            "agent.sh": AGENT,
            "redactloop.toml": 'target = "redact.py"\nfunctions = ["scrub_text"]\n',
            # Plugins that come with our own dependencies, and are slow to load.
            "pytest.ini": "[pytest]\naddopts = -p no:faker -p no:anyio\n",
            "tests/test_redact.py": UNIT_TEST,
            "tests/redaction-holdout.json": json.dumps({"cases": cases}),
        }.items():
            (self.repo / name).write_text(content)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "Start")

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=self.repo, env=self.environment, text=True
        ).strip()

    def start(self, *flags: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*RUN, "--jobs", str(self.jobs), *flags],
            cwd=self.repo,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def finish(self, *flags: str) -> None:
        process = self.start(*flags)
        output = process.communicate(timeout=300)[0]
        require(process.returncode == 0, f"exit code {process.returncode}: {output}")

    def commits(self) -> list[str]:
        if not self.git("branch", "--list", BRANCH):
            return []
        return self.git("rev-list", "--reverse", f"main..{BRANCH}").split()

    def result(self) -> list[str]:
        """The target's lines. With several jobs, either change may be kept first."""
        return sorted(self.git("show", f"{BRANCH}:redact.py").splitlines())

    def ledger(self) -> list[list[str]]:
        path = self.repo / ".redactloop/runs/t/results.tsv"
        lines = path.read_text().splitlines() if path.exists() else []
        return [line.split("\t") for line in lines[1:]]

    def processes(self) -> list[str]:
        """Empty where there is no /proc."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if str((entry / "cwd").readlink()).startswith(f"{self.folder}/"):
                    found.append((entry / "cmdline").read_text())
        return found


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


def disturb(trial: Trial, fault: str, delay: float) -> bool:
    """Whether the fault stopped the run, which may also have finished first."""
    process = trial.start()
    time.sleep(delay)
    filler = trial.folder / "filler"
    if fault in SIGNALS:
        number, whole_group = SIGNALS[fault]
        os.kill(-process.pid if whole_group else process.pid, number)
    else:
        # Again and again, since the run frees space whenever it removes a temporary file.
        while process.poll() is None:
            with contextlib.suppress(OSError), filler.open("ab", buffering=0) as stream:
                while stream.write(bytes(1 << 20)):
                    pass
            time.sleep(0.002)
    output = process.communicate(timeout=300)[0]
    filler.unlink(missing_ok=True)
    require(fault in SIGNALS or "Traceback" not in output, output)
    return process.returncode != 0


def check_resume(trial: Trial, expected: list[str]) -> None:
    patience = time.monotonic() + 5
    while trial.processes() and time.monotonic() < patience:
        time.sleep(0.02)
    require(not trial.processes(), f"orphans: {trial.processes()}")
    commits_before, rows_before = trial.commits(), trial.ledger()

    trial.finish("--resume")

    commits, rows = trial.commits(), trial.ledger()
    require(commits[: len(commits_before)] == commits_before, "a kept commit was lost")
    require(rows[: len(rows_before)] == rows_before, "a ledger row was lost")
    turns = [(row[5], row[3]) for row in rows[1:]]
    wanted = [(f"turn {number}", status) for number, status in enumerate(STATUSES, start=1)]
    require((sorted(turns) if trial.jobs > 1 else turns) == wanted, f"the ledger is {rows}")
    require([int(row[0]) for row in rows] == list(range(len(rows))), f"the ledger is {rows}")
    kept = [row[1] for row in rows[1:] if row[3] == "keep"]
    require(kept == [commit[:12] for commit in commits], "ledger and branch disagree")
    require(trial.result() == expected, "the result differs")
    require(trial.git("diff", "--name-only", "main", BRANCH) == "redact.py", "other files changed")
    require(len(trial.git("worktree", "list").splitlines()) == 1, "a worktree was left")
    require(not trial.git("status", "--porcelain"), "the checkout changed")
    require(not list(trial.temporary.glob("redactloop*")), "temporary files were left")
    require(not trial.processes(), f"orphans: {trial.processes()}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fill", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)

    with tempfile.TemporaryDirectory(dir=arguments.fill) as folder:
        undisturbed = Trial(Path(folder), arguments.jobs)
        start = time.monotonic()
        undisturbed.finish()
        duration = time.monotonic() - start
        expected = undisturbed.result()

    faults = ["full disk"] if arguments.fill else list(SIGNALS)
    stopped = failed = 0
    while stopped < arguments.kills:
        fault, delay = faults[stopped % len(faults)], chance.uniform(0, duration)
        with tempfile.TemporaryDirectory(dir=arguments.fill) as folder:
            trial = Trial(Path(folder), arguments.jobs)
            try:
                stopped += disturb(trial, fault, delay)
                check_resume(trial, expected)
            except AssertionError as problem:
                failed += 1
                print(f"{fault} after {delay:.3f} s: {problem}", flush=True)
                if failed >= arguments.kills:
                    break
    print(f"{stopped} runs stopped, {failed} did not resume correctly")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
