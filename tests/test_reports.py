"""The report card, and `eval` in a project's CI."""

import json
import shutil
from xml.etree import ElementTree

import pytest
import sample
from harness import CONFINED, line
from sample import WEAK, leak, with_code, with_step

HOSTILE = leak('<a href="x">\x1b[2J\x00', "\x1b]0;\x7f\x9b]]> pin=<<V>>", family="é&\x01")


def test_the_report_card_needs_no_git_no_settings_and_leaves_nothing(repo):
    shutil.rmtree(repo.root / ".git")
    repo.write("app/__init__.py", "")
    repo.write("app/rules.py", with_step("if 'BEGIN' in text: raise ValueError"))
    target = repo.write("app/logs.py", "from .rules import scrub_text as clean\n")
    before = sorted(repo.outside.rglob("*"))
    output = repo.cli("eval", "--target", target, "--function", "clean", folder="../tmp")
    assert sorted(repo.outside.rglob("*")) == before

    report = json.loads(repo.cli("eval", "--target", target, "--function=clean", "--format=json"))
    rows = {row.split()[0]: row.split()[1:] for row in output.partition("\n\n")[0].splitlines()}
    assert rows.pop("family") == ["cases", "passed", "leaked", "over-masked", "other"]
    assert (rows["cookie"], rows["pem"]) == (list("4.4.."), list("4...4"))
    assert rows.keys() == report["families"].keys()
    assert sum(int(row[0]) for row in rows.values()) == report["cases"] == 190
    assert int(line(output, "metric")) == report["metric"] == len(report["failures"])
    hidden, _, secrets = line(output, "secrets hidden").split()
    assert 0 < int(hidden) < int(secrets) == 123


@pytest.mark.skipif(not CONFINED, reason="needs Landlock")
@pytest.mark.parametrize("place", ["home", "repo"])
def test_the_report_card_keeps_the_file_from_private_ones_beside_it(repo, place):
    repo.write(".gitignore", "notes.txt\n")
    private = repo.write(repo.outside / place / "notes.txt", "zebra")
    repo.write(private.with_name("rules.py"), "")
    source = f"import os, rules\nraise ValueError(open({str(private)!r}).read(), 'notes.txt')"
    output = repo.cli("eval", "--target", repo.write(private.with_name("r.py"), source), code=3)
    assert line(output, "crash").startswith("PermissionError at line 2")


def test_the_report_card_finds_an_inherited_method(repo):
    source = """
import re

class Base:
    pattern = "$^"

    def scrub(self, text):
        return re.sub(self.pattern, "***", text)

class Ours(Base):
    pattern = r"(?<=password=)[^&\\s]+"
"""
    output = repo.cli("eval", "--target", repo.write("logs.py", source))
    assert line(output, "target") == "logs.py (Ours.scrub)"


def test_the_report_card_counts_as_a_set_up_project_does(repo):
    repo.write("redact.py", WEAK)
    card = repo.cli("eval", "--target", "redact.py", "--max-metric", "0", code=1)
    output = repo.cli("-c", line(card, "to close the gaps"), program=["sh"])
    failures = json.loads(repo.cli("eval", "--target", "redact.py", "--format", "json"))["failures"]
    # Context that goes with a hidden secret shows on the card, and init asks for no change to it.
    asked = [f for f in failures if f["case"][:5] == "keep-" or "destroyed" not in f["problems"][0]]
    assert int(line(output, "metric")) == len(asked) < int(line(card, "metric"))


@pytest.mark.parametrize("flags", [["--function", "redact"], ["--target", "redact.py", "baseline"]])
def test_options_of_the_card_and_of_a_project_do_not_mix(repo, flags):
    assert "--target" in repo.set_up().cli("eval", *flags, code=2)


def test_max_metric_fails_only_above_it(repo):
    assert line(repo.set_up().cli("eval", "--max-metric", sample.BASELINE), "limit") == "8, held"
    output = repo.cli("eval", "--max-metric", sample.BASELINE - 1, code=1)
    assert output.endswith("limit: 7, exceeded\nmetric: 8\n")


def test_json_and_junit_hold_hostile_text_and_no_gate_text(repo):
    cases = [HOSTILE, {**sample.DEV[0], "scope": "other"}]
    repo.set_up(with_code("print('noise')"), dev=cases, settings='scopes = ["credentials"]')
    flags = ("--max-metric", "1", "--gate", repo.gate([leak("unseen", "zebra pin=<<V>>")]))
    as_json, as_xml = (repo.cli("eval", *flags, "--format", f, code=1) for f in ("json", "junit"))
    for output in (as_json, as_xml):
        assert output.replace("\n", "").isprintable()
        assert "zebra" not in output
        assert "unseen" not in output

    report = json.loads(as_json)
    assert (report["status"], report["metric"], report["gate_metric"]) == ("above-limit", 2, 2)
    assert report["failures"][0]["case"] == HOSTILE["id"]
    assert report["out_of_scope"] == ["token"]
    [suite] = ElementTree.fromstring(as_xml)
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("8301")
    assert suite.find("testcase/failure").get("message") == "the metric is 2, above 1"


def test_a_crash_is_in_the_report_and_keeps_its_exit_code(repo):
    repo.set_up(sample.with_rule(r"(\bseq=)\d+"), tests=sample.UNIT_TESTS)
    report = json.loads(repo.cli("eval", "--format", "json", "--max-metric", "99", code=3))
    assert (report["status"], report["metric"]) == ("crash", None)
    error = ElementTree.fromstring(repo.cli("eval", "--format", "junit", code=3)).find(".//error")
    assert error.get("message").startswith("crash: unit tests failed")
