"""Times a run with one job and with four, on four causes that have nothing to do with each other.

The agent sleeps as a model would take its time, and then adds a rule for the first case of its
brief. Every rule goes to the end of the same list, so all but the first must be merged.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = """\
import re

RULES = [
    r"(password=)\\S+",
]


def scrub_text(text):
    for rule in RULES:
        text = re.sub(rule, r"\\1[redacted]", text)
    return text
"""
# For each cause: a line with its secret, and the rule that hides it.
CAUSES = {
    "pair": ("retry zugang=<<V>> now", r"(\bzugang=)\S+"),
    "flag": ("ran deploy --sesame <<V>> now", r"(--sesame )\S+"),
    "url": ("dial amqp://me:<<V>>@mq.example/a", r"(amqp://me:)[^\s@/]+(?=@)"),
    "element": ("sent <parole><<V>></parole> now", r"(<parole>)[^\s<]+"),
}


def take_turn(seconds: float) -> None:
    time.sleep(seconds)
    cause = re.findall(rf"(?m)^- '({'|'.join(CAUSES)})-", sys.stdin.read())[0]
    target = Path(os.environ["REDACTLOOP_TARGET"])
    target.write_text(target.read_text().replace("\n]\n", f'\n    r"{CAUSES[cause][1]}",\n]\n'))


def make_repo(folder: Path) -> None:
    cases = [
        {
            "id": f"{cause}-{number}",
            "input": text,
            "must_not_contain": ["<<V>>"],
            "values": {"V": "[A-Za-z0-9]{24}"},
        }
        for cause, (text, _) in CAUSES.items()
        for number in range(3)
    ]
    (folder / "tests").mkdir()
    (folder / "tests/redaction-holdout.json").write_text(json.dumps({"cases": cases}))
    (folder / "redact.py").write_text(TARGET)
    (folder / "redactloop.toml").write_text('target = "redact.py"\nfunctions = ["scrub_text"]\n')
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


def timed_run(folder: Path, jobs: int, seconds: float) -> float:
    agent = shlex.join([sys.executable, __file__, "--agent", "--seconds", str(seconds)])
    run = [sys.executable, "-m", "redactloop", "run", "--command", agent, "--jobs", str(jobs)]
    start = time.monotonic()
    output = subprocess.check_output(run, cwd=folder, text=True)
    if "-> 0, 4 kept of 4 iterations" not in output:
        sys.exit(f"the run did not fix one cause a turn:\n{output}")
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of each turn")
    parser.add_argument("--agent", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.agent:
        take_turn(options.seconds)
        return
    with tempfile.TemporaryDirectory(prefix="bench-jobs-") as name:
        make_repo(Path(name))
        one, four = (timed_run(Path(name), jobs, options.seconds) for jobs in (1, 4))
    print(f"one job: {one:.1f} s\nfour jobs: {four:.1f} s, {four / one:.2f} of that")


if __name__ == "__main__":
    main()
