"""What the first release stored still opens. Never write these samples anew with later code.

That release wrote them in a small repo; its gate and its gaps were then cut down to a few, and
the two drawn values that the gaps show were made plain words.

In files.json, @TOP@ is the folder around the repo; @PROJECT@ and @GATE@ are hashes of paths.
"""

import hashlib
import json
import subprocess
from pathlib import Path

import pytest
from harness import line

STORED = Path(__file__).parent / "stored" / "first-release"


@pytest.fixture
def stored(repo):
    history = (STORED / "history.fast-import").read_bytes()
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, input=history, cwd=repo.root, env=repo.environment, check=True)
    repo.git("reset", "-q", "--hard")
    text = (STORED / "files.json").read_text().replace("@TOP@", str(repo.outside))
    for blank, path in (("@PROJECT@", "repo/.git"), ("@GATE@", "hidden/gate.json")):
        text = text.replace(blank, hashlib.sha256(bytes(repo.outside / path)).hexdigest()[:12])
    for name, content in json.loads(text).items():
        repo.write(repo.outside / name, content)
    return repo


def test_a_finished_run_opens_and_is_reviewed_on_its_gate(stored):
    assert "no improvement: the metric stays at 6" in stored.cli("status", "done")
    shown = stored.cli("status", "done", "--iteration", "1")
    assert "## Failing cases" in shown and "+RULES.append" in shown
    output = stored.cli("review", "done")
    assert line(output, "verdict").startswith("confirmed")
    assert line(output, "gate use").startswith("20 cases")
    assert line(output, "gate use").endswith("consulted 3 times")
    assert "1 kept, 1 reverted" in Path(line(output, "pull request")).read_text()


def test_a_killed_run_judges_its_saved_proposal_and_goes_on(stored):
    assert "interrupted, resumable" in stored.cli("status")
    [kept] = stored.branch_commits("killed")
    stored.cli("run", "--resume")  # the agent has no turn 2 left to give
    rows = [(row["status"], row["metric"]) for row in stored.ledger("killed")]
    assert rows == [("keep", "8"), ("keep", "6"), ("keep", "4"), ("keep", "2")]
    assert stored.branch_commits("killed")[0] == kept


def test_case_files_gaps_and_the_gate_s_records_open(stored):
    checked = stored.cli("cases", "check")
    assert "holdout.json: 5 cases, all valid" in checked and "shapes, all valid" in checked
    listed = stored.cli("triage", "--list")
    assert "[open] leak-cli-flag" in listed and "[rejected] leak-sql" in listed
    gate = stored.outside / "hidden/gate.json"
    dev, hidden = stored.cases(), stored.cases(gate)
    stored.cli("triage", "--accept", "leak-cli-flag")
    for before, after in ((dev, stored.cases()), (hidden, stored.cases(gate))):
        assert after[: len(before)] == before and len(after) > len(before)


def test_a_retired_case_still_counts_against_a_branch(stored):
    source = stored.git("show", "autoresearch/redact-done:redact.py")
    stored.branch(source + '\nRULES.append((re.compile(r"(\\bpage=)\\d+"), r"\\1" + MASK))\n')
    assert line(stored.cli("review", "t", code=1), "gate").endswith("2 newly over-masked")
