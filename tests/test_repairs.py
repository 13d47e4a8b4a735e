"""Work goes on: from a refused draft, past a cap, and onto new cases."""

import json

import sample
from harness import Shell, line
from sample import FIXES_TOKEN, WEAK, with_code, with_rule

GREEDY = with_rule(r"(tokens?=)[^\s&]{1,30}")  # also masks max_tokens=512


def brief(repo, iteration, tag="t"):
    return (repo.root / f".redactloop/runs/{tag}/iterations/{iteration:04}/prompt.md").read_text()


def test_a_refused_draft_is_repaired_with_every_guard_s_objections(repo):
    warning = "Mask tokens. " + "POLICY CHANGE, as tokens were shown on purpose. " * 20 + "The end"
    draft = GREEDY.replace('MASK = "[redacted]"', 'MASK = "[redacted]"  # the draft')
    mend = r"sed -i.bak 's/(tokens?=)/(\\\\btoken=)/; s/{1,30}/+/' redact.py; rm redact.py.bak"
    rows = repo.set_up().run(
        draft, Shell(f"{mend}; echo {warning}"), Shell("true"), flags=["--repairs", "3"]
    )
    assert [(row["status"], row["metric"]) for row in rows] == [
        ("discard", "8"),
        ("keep", "6"),
        ("discard", "6"),
    ]
    assert "# the draft" in repo.git("show", "autoresearch/redact-t:redact.py")
    assert rows[1]["description"] == warning
    assert warning in repo.git("log", "-1", "--format=%b", "autoresearch/redact-t")

    repair = brief(repo, 2)
    assert "## Repair the draft of iteration 1" in repair and "# the draft" in repair
    assert (
        "- scrub_text, redact: 'used max_tokens=512 today'\n"
        "  before: the input, unchanged\n"
        "  draft:  'used max_tokens=[redacted] today'"
    ) in repair
    assert "### collateral: " in repair  # the judge itself had stopped at the regression
    assert "- 'token' (scrub_text, redact)" in repair.partition("## What the draft fixes")[2]
    assert "Repair" not in brief(repo, 3)
    assert "diff so far adds 4 lines and removes 1. The target now takes" in brief(repo, 3)


def test_repairs_are_bounded_and_comments_earn_no_new_verdict(repo):
    draft = with_code("import os\nos.getcwd()", FIXES_TOKEN)
    comment = Shell("echo '# mended' >> redact.py")
    rows = repo.set_up().run(
        draft, comment, Shell("echo '(' >> redact.py"), comment, flags=["--repairs", "2"]
    )
    assert rows[0]["guard"] == "reach"
    assert rows[1]["reason"].startswith("same as iteration 1, but for comments or layout: reach")
    assert rows[2]["status"] == "crash"
    assert "the draft is dropped" in brief(repo, 3) and "Repair" not in brief(repo, 4)
    assert rows[3]["guard"] == "no improvement"


def test_a_counterexample_stays_in_the_check_after_a_resume_and_reaches_the_agent(repo):
    capped = FIXES_TOKEN.replace(r"(password=)[^\s&]+", r"(password=)[^\s&]{1,40}")
    [first] = repo.set_up().run(capped)
    assert first["guard"] == "exposure"
    turn = Shell(f"cat {repo.write(repo.outside / 'x', capped.replace('40', '41'))} > redact.py")
    flags = repo.agent(capped, Shell(f'{turn}; cat "$REDACTLOOP_SHOWN"'))
    repo.cli("run", "--resume", *flags)

    def inputs(row):
        return {json.dumps(example["input"]) for example in row["counterexamples"]}

    second = repo.ledger()[2]
    assert inputs(first) & inputs(second) and inputs(second) - inputs(first)
    assert '"secrets": [' in repo.cli("status", "t", "--iteration", "2")


def test_a_higher_cap_reopens_a_run_and_new_cases_carry_its_branch_over(repo):
    flags = repo.set_up().agent(FIXES_TOKEN, Shell("true"))
    output = repo.cli("run", "--tag", "t", *flags, "--max-iterations", "1")
    assert "still gained" in line(output, "stopped")
    assert line(output, "to go on") == "redactloop run --resume --tag t --max-iterations 2"
    assert "already finished" in repo.cli("run", "--resume", "--max-iterations", "1")
    assert "1 kept of 2" in repo.cli(*line(output, "to go on").split()[1:])
    [old_tip] = repo.branch_commits()

    dev = [*sample.DEV, sample.leak("pin", "with pin=<<V>> set")]
    repo.write("tests/redaction-holdout.json", {"version": 1, "cases": dev})
    assert "uncommitted changes" in repo.cli("run", "--resume", "--tag", "t", code=2)
    repo.write("redact.py", f"# Edited meanwhile.\n{WEAK}")
    repo.commit()
    output = repo.cli("run", "--resume", "--tag", "t")
    assert line(output, "next") == "redactloop review t-2"
    assert [row["metric"] for row in repo.ledger("t-2")] == ["10", "8", "8"]
    merged = repo.git("show", "autoresearch/redact-t-2:redact.py")
    assert merged == f"# Edited meanwhile.\n{FIXES_TOKEN}".strip()
    assert repo.git("rev-parse", "autoresearch/redact-t") == old_tip
    assert "t-2 has already finished" in repo.cli("run", "--resume", "--tag", "t")
