"""The text that every agent gets."""

import re
from types import SimpleNamespace

import pytest
from sample import FIXES_TOKEN, FIXES_TWO, WEAK, with_code

from redactloop.agents.base import Brief
from redactloop.agents.prompt import FAILURES, render
from redactloop.cases.model import Case
from redactloop.judge.scoring import Score
from redactloop.judge.speed import Speed
from redactloop.languages import python
from redactloop.matching.pairs import score_case
from redactloop.refusals import Refusal
from redactloop.repo.ledger import Attempt

SECRET = "Otter7wave"
EMAIL = r"[\w.]+@[\w.]+"
VERSION = SimpleNamespace(
    source=WEAK.encode(),
    patterns={EMAIL, r"\d+"},
    evaluator=SimpleNamespace(settings=SimpleNamespace(max_slowdown=3)),
)
BASE = SimpleNamespace(version=VERSION, speed_of=lambda _: Speed("f", 20, 20))
DRAFTS = SimpleNamespace(language=python, parent=VERSION, base=BASE)


def failing(case, output=None, second=None):
    output = output or case.input
    return score_case(case, dict.fromkeys(("scrub_text", "redact"), (output, second or output)))


def leaking(name, text=f"pw={SECRET}", family=None):
    return failing(Case(name, text, (SECRET,), family=family))


def prompt(pairs, iteration=1, history=()):
    baseline = Attempt(0, "c", 1, "keep", "baseline", "baseline", "")
    score, source = Score(pairs), WEAK.encode()
    return render(
        Brief(iteration, "Go.", "t.py", ("f",), source, score, (), (baseline, *history), DRAFTS, 0)
    )


def shown_ids(text):
    return re.findall(r"^- '(.*?)' \(scrub_text, redact\)", text, re.MULTILINE)


def harmless(name, text, output=None, family=None):
    return failing(Case(name, text, (), (text,), family=family), output)


def test_failures_are_grouped_by_what_the_target_did_and_not_by_family():
    in_url = Case("c", f"ftp://me:{SECRET}@host/a", (SECRET,), ("host",), family="url")
    text = prompt(
        [
            *harmless("a", "clone git@host:team", "clone ***:team", "commands"),
            *harmless("b", "pulled app@sha256 ok", "pulled *** ok", "hashes"),
            *failing(in_url, "ftp://me:***/a"),
            *leaking("d", f"pw={SECRET}", "env"),
            *leaking("e", f'<a key="{SECRET}"/>', "xml"),
            *leaking("f", f"run --key {SECRET}", "env"),
            *failing(Case("g", f'"pw": "{SECRET}"', (SECRET,)), '"pw": "***er7wave"'),
            *harmless("h", "?q=a%20b", "?q=a+b"),
            *failing(Case("i", f"pw={SECRET}", (SECRET,)), "pw=***", "pw=******"),
        ]
    )
    groups = {part.partition("\n")[0]: shown_ids(part) for part in text.split("### ")[1:]}
    assert groups == {
        f"The wrong stretch is masked, it seems by the pattern {EMAIL!r} (3 cases)": list("abc"),
        "A secret is missed after NAME= (2 cases)": ["d", "e"],
        "A secret is missed after a command's flag (1 case)": ["f"],
        "A secret is masked only in part (1 case)": ["g"],
        "Harmless text is changed without a mask (1 case)": ["h"],
        "A second pass changes the output (1 case)": ["i"],
    }
    assert text.count("  output: ") == 6  # none that only repeats its input


def test_a_cause_shows_what_must_survive_and_its_nearest_look_alikes():
    near = ["run --key-id 7", "run --key $KEY", "run --key-file a.pem"]
    far = [f"the build number {number} finished" for number in range(30)]
    case = Case("flag", f"run --key {SECRET} --verbose", (SECRET,), ("--verbose",))
    text = prompt([*failing(case), *(p for t in far + near for p in harmless(t, t))])
    cause, others = text.split("### ")[1].split("## Harmless text")
    assert f"hide '{SECRET}'; keep '--verbose'" in cause
    assert sorted(re.findall("stays as it is: '(.*)'", cause)) == sorted(near)
    assert all(repr(harmless_text) in others for harmless_text in far)


def test_a_long_text_is_shown_where_it_goes_wrong():
    filler, secret = "log line " * 200, 'Otter"7wave'
    escaped = Case("a", {"log": filler, "pw": secret}, (secret,))
    unsteady = failing(Case("b", filler + "pw=x", (), ("log",)), filler + "pw=*", filler + "pw=**")
    text = prompt([*failing(escaped), *unsteady])
    assert text.count('7wave"}') == 1
    assert "pw=*'" in text and "pw=**'" in text


@pytest.mark.parametrize("sizes", [[900], [900, 7, 1, 1], [300] * 4, [60, 1]])
def test_the_budget_is_filled_and_every_failure_gets_its_turn(sizes):
    leads = ["pw=", "pw: ", "--pw ", "<pw>"]
    cases = [
        (f"{n}-{lead}", lead) for lead, size in zip(leads, sizes, strict=False) for n in range(size)
    ]
    pairs = [pair for name, lead in cases for pair in leaking(name, lead + SECRET)]
    pages = [prompt(pairs, iteration) for iteration in range(1, 5)]
    for page in pages:
        assert page.count("### ") == len(sizes)
        is_full = FAILURES - 200 < len(page.partition("### ")[2]) < FAILURES + 200
        assert is_full or len(shown_ids(page)) == len(cases)
    assert {name for page in pages for name in shown_ids(page)} == {name for name, _ in cases}


def test_it_stays_small_with_10_000_failures_and_500_iterations():
    long = "log line " * 60 + f"pw={SECRET}" + " and more" * 60
    pairs = [pair for n in range(10_000) for pair in leaking(f"c{n}", long, f"f{n % 700}")]
    refusals = [Refusal("twins", "x" * 690)]
    refusals += [Refusal("regression", f"breaks {n} " + "x" * 670) for n in range(499)]
    history = [
        Attempt(n, None, 1, "discard", str(refusal), "d" * 200, "", refusal=refusal)
        for n, refusal in enumerate(refusals, 1)
    ]
    text = prompt(pairs, 501, history)
    assert len(text) < 55_000
    assert text.count(f"pw={SECRET}") == len(shown_ids(text)) > 0  # the excerpt finds it
    assert "- 1 like 1. discard: twins:" in text
    assert "- 489 like 490. discard: regression:" in text
    assert "- 500. discard: regression: breaks 498" in text


def test_a_repeated_proposal_is_answered_from_the_ledger(repo):
    crashes = with_code("raise KeyError('early')")
    rows = repo.set_up().run(FIXES_TOKEN, crashes, FIXES_TWO, crashes, FIXES_TOKEN)
    assert [(row["status"], row["metric"], row["reason"]) for row in rows[3:]] == [
        ("crash", "inf", f"same as iteration 2: {rows[1]['reason']}"),
        ("discard", "6", "same as iteration 1: later changes have improved on it"),
    ]
