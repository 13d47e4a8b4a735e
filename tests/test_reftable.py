"""Repos whose refs are in a reftable, as Git 3 makes them. `.ci/run` installs a git that can."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import sample
from harness import Shell, line, wait_until
from test_faults import kill, start_stalled

FROM_CI = Path(__file__).parents[1] / ".ci/git/bin"


@pytest.fixture
def reftable(repo):
    path = f"{FROM_CI}{os.pathsep}{repo.environment['PATH']}"
    repo.environment |= {"PATH": path, "GIT_DEFAULT_REF_FORMAT": "reftable"}
    shutil.rmtree(repo.root / ".git")
    subprocess.run(["git", "init", "-qb", "main"], cwd=repo.root, env=repo.environment, check=True)
    if not (repo.root / ".git/reftable").is_dir():
        pytest.skip("needs git 2.45 or later; .ci/run installs one where there is micromamba")
    repo.git("config", "user.name", "Maintainer")
    repo.git("config", "user.email", "maintainer@example.com")
    return repo


def test_a_run_is_killed_resumed_and_reviewed(reftable):
    repo = reftable.set_up(settings='suite = ""')
    kill(repo, start_stalled(repo, sample.FIXES_TOKEN))
    repo.git("update-ref", "refs/heads/autoresearch/redact-t", "main")  # as if killed earlier
    lock = repo.write(".git/reftable/tables.list.lock", "")
    assert f"delete {lock}" in repo.cli("run", "--resume", code=3)
    lock.unlink()  # it may be another git's, so only a person removes it

    fix = repo.write(repo.outside / "fix.py", sample.FIXES_TWO)
    repo.agent(sample.FIXES_TOKEN, Shell(f"cp {fix} redact.py; git diff --name-only HEAD"))
    repo.cli("run", "--resume")
    assert [row["metric"] for row in repo.ledger()] == ["8", "6", "4"]
    assert repo.ledger()[2]["description"] == "redact.py"  # git works in the scratch copy
    assert len(repo.branch_commits()) == 2 and "\n" not in repo.git("worktree", "list")
    gate = repo.gate([sample.leak("token", "other token=<<V>>")])
    assert line(repo.cli("review", "t", "--gate", gate), "verdict").startswith("confirmed")


def test_the_demo_gets_its_branch(reftable):
    demo = reftable.outside / "demo"
    process = reftable.start("demo", demo)
    # From here on it is a run like the one above, and a long one.
    ledger = demo / ".redactloop/runs/demo/results.tsv"
    wait_until(lambda: ledger.exists() or process.poll() is not None)
    assert "error" not in kill(reftable, process)
    assert (demo / ".git/reftable").is_dir()
    assert reftable.git("-C", demo, "branch", "--list", "autoresearch/redact-demo")
