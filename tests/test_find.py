"""`redactloop find`, offline and with an agent."""

import json
import re
import shlex

import sample
from harness import line
from model_server import says

from redactloop.cases.files import load_cases

FEW = ("--shapes", "1500")


def gap_ids(output):
    return re.findall(r"(?m)^\d+\. ([\w-]+): ", output)


def without_cases(repo, target=sample.WEAK, settings=""):
    repo.write("redact.py", target)
    repo.write("pyproject.toml", f'[tool.redactloop]\ntarget = "redact.py"\n{settings}\n')
    repo.commit()
    return repo


def test_thousands_of_failures_read_as_a_few_dozen_gaps_and_make_a_dev_set(repo):
    without_cases(repo)
    output = repo.cli("find", "--out", "tests/redaction-holdout.json")
    gaps, failing, tried = map(int, re.findall(r"\d+", line(output, "found").replace(",", "")))
    assert (tried, gaps) == (20_000, len(gap_ids(output)))
    assert failing > 5000 and gaps < 70
    assert {"leak-xml", "leak-name-tokens", "leak-token-jwt", "overmask-code"} < {*gap_ids(output)}
    counts = [int(n) for n in re.findall(r"(?m)^\d+\. leak-.* \((\d+) shape", output)]
    assert counts == sorted(counts, reverse=True)
    assert repo.git("status", "--porcelain") == "?? tests/"

    failed = set(re.findall(r"(?m)^FAIL (\S+)", repo.cli("eval")))
    ids = {case["id"] for case in repo.cases()}
    assert {name for name in ids if not name.startswith("keep-")} <= failed
    assert len(ids - failed) > 150
    assert not re.search(r"gh[pos]_\w{20}|xox[bp]-\d", json.dumps(repo.cases()))


def test_a_failure_is_blamed_on_its_one_cause(repo):
    """This rule hides every value of `password=` and nothing in another casing or encoding."""
    output = without_cases(repo).cli("find", "--shapes", "6000")
    blocks = dict(re.findall(r"(?m)^\d+\. ([\w-]+): .*\n((?:    .*\n)+)", output))
    assert "password%3D" in blocks["leak-wrapper-percent-encoded"]
    assert re.search(r"token=\w{24}\b", blocks["leak-name-tokens"])
    assert "%3D" not in blocks["leak-name-tokens"]
    assert "leak-value-hex-and-uuid" not in blocks


def test_a_seed_repeats_and_out_loses_no_case_of_a_person(repo):
    repo.set_up()
    own = sample.leak("mine", "token=<<V>>", note="kept")
    repo.write("b.json", [own])
    for name, seed in (("a.json", 1), ("b.json", 2), ("b.json", 1)):
        repo.cli("find", *FEW, "--seed", seed, "--out", name)
    assert repo.cases("b.json") == [own, *repo.cases("a.json")]
    assert repo.cases() == sample.DEV

    assert "never rewrites" in repo.cli("find", "--out", "tests/redaction-cases.json", code=2)
    assert "not valid JSON" in repo.cli("find", "--out", "redact.py", code=2)
    gate = repo.gate(sample.DEV)
    repo.cli("eval", "--gate", gate)
    assert "is a gate" in repo.cli("find", "--out", gate, code=2)


def test_scopes_narrow_the_search(repo):
    output = without_cases(repo, settings='scopes = ["vendor-tokens"]').cli("find", *FEW)
    assert "leak-token-jwt" in gap_ids(output)
    assert "credentials)" not in output


def test_shapes_on_which_the_target_raises_are_reported_and_not_written(repo):
    without_cases(repo, sample.with_step('text.encode("ascii")'))
    output = repo.cli("find", *FEW, "--out", "tests/redaction-holdout.json")
    assert "raised or stalled" in output and "UnicodeEncodeError" in output
    assert int(line(repo.cli("eval"), "metric")) > 100
    repo.write("redact.py", sample.with_step("raise KeyError"))
    assert "scrub_text failed with KeyError on nearly every shape" in repo.cli("find", *FEW, code=3)


def test_a_slow_input_that_it_finds_joins_those_of_the_growth_guard(repo):
    """No bundled awkward input has this rule's lead, nor does a case that it fixes."""
    slow = sample.with_rule(r"(Authorization: Bearer (?:[\w-]*[\w-]*))!")
    repo.set_up(target=slow)
    assert line(repo.cli("eval"), "slow") == "none"
    assert "slow-inputs" in gap_ids(repo.cli("find", "--shapes", "2"))
    assert "growth guard now tries" in repo.cli("triage", "--accept", "slow-inputs")
    assert "Bearer" in line(repo.cli("eval"), "slow")
    repo.commit()
    [cured] = repo.run(sample.WEAK)
    assert cured["status"] == "keep" and "cures" in cured["reason"]


PROPOSED = [
    {"family": "Arrow", "input": "seal ~> <<V>> ok", "must_not_contain": ["<<V>>"],
     "values": {"V": "[a-z0-9]{20}"}, "scope": "invented-by-the-agent"},
    {"family": "arrow", "input": "\x1b[2Jpin ~> Otter7wave", "must_not_contain": "Otter7wave"},
    {"family": "hidden", "input": "password=Otter7wave", "must_not_contain": ["Otter7wave"]},
    {"family": "untrue", "input": "nothing here", "must_not_contain": ["Otter7wave"]},
]  # fmt: skip


def test_claude_reads_the_target_and_only_what_gets_through_is_shown(repo, server):
    repo.set_up()
    cut_off = json.dumps({"cases": PROPOSED})[:-2] + ', {"input": "half a ca'
    server.script += [says(f"Here:\n```json\n{cut_off}", stop="max_tokens"), says("No more.")]
    output = repo.cli("find", "--agent", "claude", "--rounds", "2", "--out", "found.json")
    first, second = (json.dumps(request["messages"]) for request in server.requests)
    assert "def scrub_text" in first and "hidden: 'password=" in second
    assert "2 of 3 shapes got through; 1 unusable" in output and "stopped in round 2" in output
    assert gap_ids(output) == ["proposed-arrow"]
    assert "$" in line(output, "spent") and "\x1b" not in output

    leaks = [case for case in repo.cases("found.json") if "must_not_contain" in case]
    assert [case["family"] for case in leaks] == ["arrow", "arrow"]
    assert not re.search("Otter7wave|invented-by", json.dumps(leaks))
    assert len(load_cases(repo.root / "found.json")) > 100
    assert repo.cases() == sample.DEV
    repo.cli("find", "--shapes", "20")
    assert "proposed-arrow" in repo.cli("triage", "--list")


def test_the_money_cap_comes_before_the_call(repo, server):
    output = repo.set_up().cli("find", "--agent", "claude", "--max-usd", "0.0001", code=2)
    assert "money cap" in output and not server.requests


def test_a_command_agent_works_in_a_copy_and_prints_its_cases(repo):
    repo.set_up()
    reply = repo.write(repo.outside / "reply.json", PROPOSED)
    script = f"grep -q 'def scrub_text' && rm redact.py && cat {shlex.quote(str(reply))}"
    output = repo.cli("find", "--command", shlex.join(["sh", "-c", script]))
    assert gap_ids(output) == ["proposed-arrow"]
    assert repo.git("status", "--porcelain") == ""
    assert "no usable case" in repo.cli("find", "--command", "cat", code=3)
    assert "exited with status 1" in repo.cli("find", "--command", "false", code=3)
