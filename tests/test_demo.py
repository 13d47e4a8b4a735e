"""`redactloop demo`."""

import re
import subprocess
from pathlib import Path

from harness import BIN, line


def test_the_demo_ends_in_a_confirmed_review_of_code_that_passes_the_linters(repo):
    output = repo.cli("demo", repo.outside / "demo")
    before, after = map(int, re.findall(r"\d+", line(output, "gate"))[:2])
    assert after <= before / 2
    assert output.splitlines()[-1].startswith("verdict: confirmed")
    assert Path(line(output, "chart")).read_text().count("keep, metric") > 1
    assert "not an empty folder" in repo.cli("demo", repo.outside / "demo", code=2)

    repo.root = repo.outside / "demo"
    repo.git("switch", "-q", line(output, "branch"))
    assert {row["status"] for row in repo.ledger("demo")} == {"keep"}
    assert int(repo.git("diff", "--numstat", "main").split()[0]) <= 100
    ruff = [BIN / "ruff", "check", "--isolated", "--target-version=py39"]
    for command in (
        [*ruff, "--select=E,F,W,I,B,UP,SIM,C4,RET,RUF"],
        [BIN / "ruff", "format", "--isolated", "--diff"],
        [BIN / "mypy", "--strict"],
    ):
        done = subprocess.run(
            [*command, "redact.py"], cwd=repo.root, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
