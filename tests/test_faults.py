"""Interruptions, second runs, and git set-ups that get in the way."""

import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import Shell, line, wait_until
from sample import FIXES_TOKEN, FIXES_TWO, with_code

KILL_RUNS = [sys.executable, str(Path(__file__).parents[1] / "scripts" / "kill_runs.py")]
STALL = Shell("sleep 300")


def start_stalled(repo, *turns, flags=()):
    process = repo.start("run", "--tag", "t", *repo.agent(*turns, STALL), *flags)
    wait_until(lambda: any(command.startswith("sleep 300") for command in repo.processes()))
    return process


def kill(repo, process, number=signal.SIGKILL):
    process.send_signal(number)
    output = process.communicate()[0]
    wait_until(lambda: not repo.processes())
    return output


def test_runs_resume_after_seeded_kills():
    command = [*KILL_RUNS, "--kills", "4", "--jobs", "4"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "4 runs stopped, 0 did not resume correctly\n", done.stderr


def test_runs_resume_after_a_full_disk(tmp_path):
    mount = f"mount -t tmpfs -o size=16m none {tmp_path}"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("needs a private mount namespace for a small file system")
    script = shlex.join([*KILL_RUNS, "--kills", "2", "--fill", str(tmp_path)])
    done = subprocess.run([*private, f"{mount} && {script}"], capture_output=True, text=True)
    assert done.stdout == "2 runs stopped, 0 did not resume correctly\n", done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_releases_the_branch_and_says_how_to_resume(repo, number):
    process = start_stalled(repo.set_up())
    assert "redactloop run --resume --tag t" in kill(repo, process, number)
    assert process.returncode == 128 + number
    assert "interrupted, resumable" in repo.cli("status")
    repo.git("switch", "autoresearch/redact-t")
    assert "is checked out" in repo.cli("run", "--resume", code=2)


def test_resume_remembers_the_flags_and_judges_by_the_base_commit(repo):
    kill(repo, start_stalled(repo.set_up(), FIXES_TOKEN))
    repo.agent(FIXES_TOKEN, FIXES_TWO)
    repo.write("tests/redaction-holdout.json", "[]")
    repo.commit()
    assert "iteration cap" in line(repo.cli("run", "--resume"), "stopped")
    assert [row["metric"] for row in repo.ledger()] == ["8", "6", "4"]


def test_time_spent_before_a_kill_is_not_refunded(repo):
    process = start_stalled(repo.set_up())
    clock = repo.root / ".redactloop/runs/t/seconds"
    wait_until(lambda: clock.exists() and float(clock.read_text()) > 3)
    kill(repo, process)
    output = repo.cli("run", "--resume", "--max-minutes", "0.05")
    assert "time cap" in line(output, "stopped")
    assert len(repo.ledger()) == 1


def test_a_proposal_survives_a_kill_during_judging(repo):
    flags = repo.set_up().agent(with_code("while True: pass"))
    process = repo.start("run", "--tag", "t", *flags)
    wait_until((repo.root / ".redactloop/runs/t/iterations/0001/proposal.json").exists)
    time.sleep(0.3)
    kill(repo, process)
    repo.agent(FIXES_TOKEN)  # asked again, the agent would give this
    repo.cli("run", "--resume", "--timeout", "2")
    assert repo.ledger()[1]["status"] == "timeout"


def test_resume_mends_a_branch_and_ledger_that_a_kill_left_behind(repo):
    kill(repo, start_stalled(repo.set_up(), FIXES_TOKEN))
    [kept] = repo.branch_commits()
    repo.git("update-ref", "refs/heads/autoresearch/redact-t", "main")
    repo.write(".git/refs/heads/autoresearch/redact-t.lock", "")
    (repo.root / ".redactloop/runs/t/results.tsv").unlink()
    repo.cli("run", "--resume", "--max-iterations", "1")
    assert repo.branch_commits() == [kept]
    assert kept.startswith(repo.ledger()[1]["commit"])


def test_resume_leaves_a_commit_made_by_hand_alone(repo):
    kill(repo, start_stalled(repo.set_up()), signal.SIGINT)
    repo.git("switch", "autoresearch/redact-t")
    repo.commit("By hand")
    repo.git("switch", "main")
    assert "has moved" in repo.cli("run", "--resume", code=2)
    assert len(repo.branch_commits()) == 1


def test_resuming_a_finished_or_unknown_run(repo):
    repo.set_up().run(Shell("true"))
    assert "already finished" in repo.cli("run", "--resume", "--tag", "t")
    assert len(repo.ledger()) == 2
    assert "no run other" in repo.cli("run", "--resume", "--tag", "other", code=2)


def test_one_tag_runs_once_and_other_tags_run_beside_it(repo):
    process = start_stalled(repo.set_up())
    try:
        for flags in ([], ["--resume"]):
            assert "already running" in repo.cli("run", "--tag", "t", *flags, code=2)
        assert "running" in repo.cli("status")
        assert repo.run(FIXES_TOKEN, tag="other")[0]["status"] == "keep"
        assert process.poll() is None
    finally:
        kill(repo, process)


def test_hooks_signing_and_a_missing_identity_do_not_matter(repo):
    repo.set_up()
    ran = repo.outside / "ran"
    hooks = (
        "pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction"
    )
    for hook in hooks.split():
        repo.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch {ran}\nexit 1\n").chmod(0o755)
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", str(repo.root / ".git/hooks/pre-commit"))
    repo.git("config", "--remove-section", "user")
    repo.git("config", "user.useConfigOnly", "true")
    assert repo.run(FIXES_TOKEN)[0]["status"] == "keep"
    assert not ran.exists()
