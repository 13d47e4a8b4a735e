"""Several turns at once."""

import re
import signal

import pytest
from harness import Shell, line, wait_until
from model_server import says, tool
from sample import WEAK, with_rule
from test_claude_limits import PRICED, dearest, dollars

from redactloop.repo.merge import merged


def after(condition, turn):
    return Shell(f"until {condition}; do sleep 0.05; done; {turn}")


def test_proposals_are_merged_as_they_arrive_and_a_conflict_goes_back(repo):
    run = repo.root / ".redactloop/runs/t"

    def once_judged(iteration, source, description):
        """It takes its copy at once, and answers after that iteration."""
        file = repo.write(repo.outside / description, source)
        recorded = run / f"iterations/{iteration:04}/attempt.json"
        return after(f"[ -e {recorded} ]", f"cat {file} > redact.py; echo {description}")

    def named(name):
        return WEAK.replace("(password=)", f"((?:password|\\b{name})=)")

    vendor = with_rule(r"()\bacme_[A-Za-z0-9]{20,}")
    again = Shell("sed 's/password|/password|\\\\bsecret|/' redact.py > $TMPDIR/x")
    flags = repo.set_up().agent(
        once_judged(2, vendor, "vendor"),
        once_judged(1, named("secret"), "secret"),
        once_judged(0, named("token"), "token"),
        after(f"[ -e {run}/iterations/0003/attempt.json ]", "echo nothing"),
        Shell(f"{again}; cp $TMPDIR/x redact.py; echo again"),
    )
    repo.cli("run", "--tag", "t", *flags, "--jobs", "4", "--repairs", "1", "--max-iterations", "4")
    repo.cli("run", "--resume", "--max-iterations", "5")

    rows = repo.ledger()[1:]
    assert [(row["description"], row["status"], row["metric"]) for row in rows] == [
        ("token", "keep", "6"),
        ("secret", "discard", "inf"),
        ("vendor", "keep", "4"),
        ("nothing", "discard", "4"),
        ("again", "keep", "2"),
    ]
    assert rows[1]["reason"].startswith("conflict")
    kept = [row["commit"] for row in rows if row["status"] == "keep"]
    assert kept == [commit[:12] for commit in repo.branch_commits()]

    briefs = [(run / f"iterations/{n:04}/prompt.md").read_text() for n in range(1, 6)]
    shares = [re.findall(r"^- '(\w+)' \(scrub_text", text, re.MULTILINE) for text in briefs[:4]]
    assert sorted(shares) == [["secret"], ["token"], ["url"], ["vendor"]]
    assert "It conflicts" in briefs[4] and r"+    (re.compile(r" in briefs[4]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_that_both_add_in_one_place_are_no_conflict(end):
    def merge(*sides):
        result = merged(*("".join(letter + end for letter in side).encode() for side in sides))
        return result and result.decode().replace(end, "")

    assert merge("abcde", "aYbcde", "abcdXe") == "aYbcdXe"
    assert merge("abc", "abYZc", "abXc") == "abXYZc"
    assert merge("abc", "abcY", "abcX") == "abcXY"
    assert merge("abc", "aYc", "aXc") is None
    assert merge("abcdefg", "aYbcdeZg", "aXbcdeWg") is None


def test_the_money_cap_holds_with_four_jobs_and_every_call_at_its_worst(repo, server):
    script = [dearest(tool("view_target")) for _ in range(80)]

    def beside_three_others(step):
        def reply(request):
            wait_until(lambda: len(server.requests) >= 4)
            return step(request)

        return reply

    server.script = list(map(beside_three_others, script))
    output = repo.set_up(settings=PRICED).claude("--jobs", "4")
    billed = sum(step.usd for step in script)
    assert 4.5 < billed <= 5
    assert dollars(output) == pytest.approx(billed, abs=1e-4)
    assert "money cap (--max-usd 5)" in line(output, "stopped")


def test_four_calls_that_ctrl_c_cuts_off_stay_paid_for(repo, server):
    server.script = [says("never ends", ending="pings")] * 4
    flags = ["--agent", "claude", "--jobs", "4", "--max-usd", "3"]
    process = repo.set_up(settings=PRICED).start("run", "--tag", "t", *flags)
    wait_until(lambda: len(server.requests) == 4)
    process.send_signal(signal.SIGINT)
    assert "interrupted by SIGINT" in process.communicate(timeout=60)[0]
    output = repo.cli("run", "--resume")
    assert "money cap (--max-usd 3)" in line(output, "stopped")
    assert 4 * 0.64 < dollars(output) <= 3
    assert len(server.requests) == 4


def test_the_time_cap_ends_every_job(repo):
    flags = repo.set_up().agent(*[Shell("sleep 300")] * 3)
    repo.cli("run", "--tag", "t", *flags, "--max-iterations", "0")
    spent = float((repo.root / ".redactloop/runs/t/seconds").read_text())
    repo.cli("run", "--resume", *flags, "--jobs", "3", "--max-minutes", (4 * spent + 1) / 60)
    assert [row["status"] for row in repo.ledger()[1:]] == ["timeout"] * 3
    assert not repo.processes()
