"""The builtin agent through the real command, from the run to the gains being protected."""

import json
from dataclasses import replace
from pathlib import Path

import sample
from harness import line

from redactloop.repo.ledger import ShownRule
from redactloop.repo.runs import RunFolder


def test_a_run_lists_its_rules_in_the_pull_request_and_promote_protects_them(repo):
    repo.set_up(settings='suite = ""')
    assert "--agent builtin" in repo.cli("run", "--command", "x", "--max-lines", "9", code=2)
    assert "more lines would fix 4" in repo.cli("run", "--tag", "t", "--max-lines", "7")

    gate = repo.gate([sample.leak("url", "see redis://:<<V>>@cache/0")])
    output = repo.cli("review", "t", "--gate", gate)
    assert "cases promote --write" in line(output, "after the merge")
    [row] = [
        text
        for text in Path(line(output, "pull request")).read_text().splitlines()
        if "A password in a URL" in text
    ]
    _, before, after = row.split(" | ")
    assert "redacted" in after and "redacted" not in before

    assert "none of the 4 dev cases" in repo.cli("cases", "promote", "--write")
    repo.git("merge", "-q", "autoresearch/redact-t")
    assert "moved 2 of 4 dev cases" in repo.cli("cases", "promote", "--write")
    assert repo.cases() == sample.DEV[:2]
    assert repo.cases("tests/redaction-cases.json") == [*sample.CORPUS, *sample.DEV[2:]]


def test_explain_names_the_rule_and_line_behind_each_mask(repo):
    source = sample.with_rule(r"()\b[A-Z]\w{8,}").replace(
        "{key: redact(item)", "{key: MASK if key in KEYS else redact(item)"
    )
    source += 'KEYS = {"secret", "token"}\n'
    repo.set_up(target=source)
    last = len(source.splitlines())

    assert repo.cli("explain", "password=Otter7wave by Larch7wood\x1b").splitlines()[:3] == [
        r"scrub_text: password=[redacted] by [redacted]\x1b",
        r"""  'Otter7wave' is masked by redact.py:5: r"(password=)[^\s&]+" """.rstrip(),
        rf"  'Larch7wood' is masked by redact.py:{last - 1}: '()\\b[A-Z]\\w{{8,}}'",
    ]
    assert repo.cli("explain", json.dumps({"token": "abc"})).splitlines() == [
        'scrub_text: {"token": "abc"}',
        "  nothing is masked",
        'redact: {"token": "[redacted]"}',
        f"""  'abc' is masked by redact.py:{last}: "token" """.rstrip(),
    ]
    assert "limit of 10,000" in repo.cli("explain", "a" * 10_001, code=2)


def test_the_body_stays_within_what_github_takes(repo):
    repo.set_up(settings='suite = ""').run(sample.FIXES_TOKEN)
    folder = RunFolder(repo.root, "t")
    kept, noise = folder.attempts()[1], "<" * 700
    rules = (ShownRule("Idle", "", "a", "a"), *[ShownRule(noise, "", noise, f"{noise}!")] * 60)
    folder.save_attempt(replace(kept, description=noise, reason=noise, rules=rules))

    body = Path(line(repo.cli("review", "t", code=1), "pull request")).read_text()

    assert 30_000 < len(body) <= 65_536
    assert body.count("No change on this example") == 1
    assert "Not shown:" in body and body.endswith("a stranger's.\n")
