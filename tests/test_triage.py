"""`redactloop triage`."""

import json
import shutil
import tomllib

import pytest
import sample
from harness import UserRepo, line

SETTINGS = """\
# Ours.\r
[project]\r
name = "app"  # as on the index\r
\r
[tool.redactloop]\r
target = "redact.py"\r
\r
[tool.other]\r
scopes = []\r
"""


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    repo = UserRepo(tmp_path_factory.mktemp("find")).set_up()
    repo.cli("find", "--shapes", "2000")
    return repo.root / ".redactloop"


@pytest.fixture
def found(repo, findings):
    shutil.copytree(findings, repo.set_up().root / ".redactloop")
    return repo


def states(repo):
    rows = (text.split(":")[0] for text in repo.cli("triage", "--list").splitlines())
    return {row.split("] ")[1]: row[1:].split("]")[0] for row in rows if row.startswith("[")}


def test_a_person_decides_at_a_terminal(found):
    gate = line(found.cli("gate", "new"), "gate")
    hidden, (first, second, third, *_) = found.cases(gate), states(found)
    shown = found.on_terminal("triage", answers=["", "m", "a", "r", "s", "q"]).decode()
    assert "input:  " in shown and "output: " in shown and "\x1b" not in shown
    now = states(found)
    assert [now[first], now[second], now[third]] == ["accepted", "rejected", "open"]

    added = found.cases()[len(sample.DEV) :]
    assert found.cases()[: len(sample.DEV)] == sample.DEV
    leaks = [case for case in added if not case["id"].startswith("keep-")]
    assert len(leaks) >= 8 and len(added) > len(leaks)
    assert all(case["values"] and f"leak-{case['family']}" == first for case in leaks)
    variants = found.cases(gate)[len(hidden) :]
    assert len(variants) == 12 and {case["family"] for case in variants} == {leaks[0]["family"]}
    assert " 0 overlap" in line(found.cli("eval", "--gate", gate), "gate use")

    shown = found.on_terminal("triage", answers=["o", "q"]).decode()
    assert f"] {third}:" in shown and f"] {second}:" not in shown
    assert states(found)[third] == "out of scope"


def test_nothing_changes_without_a_decision_or_with_a_wrong_one(found):
    assert "--accept GAP" in found.cli("triage")
    assert "did you mean leak-xml?" in found.cli(
        "triage", "--accept", "leak-yaml", "--reject", "leak-xlm", code=2
    )
    assert "no scope 'vendor'" in found.cli("triage", "--out-of-scope", "vendor", code=2)
    both = ("--out-of-scope", "credentials", "--out-of-scope", "vendor-tokens")
    assert "no scope would be left" in found.cli("triage", *both, code=2)
    assert found.git("status", "--porcelain") == ""


def test_flags_decide_and_a_rejection_outlives_the_findings(found):
    found.write("pyproject.toml", SETTINGS)
    document = {"version": 7, "owner": "platform", "cases": [sample.leak("a", "é <<V>>", bug=3)]}
    found.write("tests/redaction-holdout.json", "\ufeff" + json.dumps(document))
    found.cli(
        "triage", "--accept", "all", "--reject", "leak-xml", "--out-of-scope", "vendor-tokens"
    )

    settings = (found.root / "pyproject.toml").read_bytes().decode()
    assert tomllib.loads(settings)["tool"]["redactloop"]["scopes"] == ["credentials"]
    assert settings.replace('scopes = ["credentials"]\r\n', "") == SETTINGS
    written = json.loads((found.root / "tests/redaction-holdout.json").read_bytes())
    assert written["owner"] == "platform" and written["version"] > 7
    assert written["cases"][0] == document["cases"][0]
    assert not {"xml", "bare-token"} & {case.get("family") for case in written["cases"][:20]}
    assert {case.get("scope") for case in written["cases"]} == {None, "credentials"}
    assert "open" not in states(found).values()

    output = found.cli("find", "--shapes", "1000", "--seed", "5")
    assert "leak-xml:" not in output and "left out: leak-xml" in output
    found.cli("triage", "--accept", "leak-xml")
    assert states(found)["leak-xml"] == "accepted"


def test_it_needs_findings(repo):
    assert "run `redactloop find` first" in repo.set_up().cli("triage", code=2)
