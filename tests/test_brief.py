"""The text that every agent gets."""

import re
from types import SimpleNamespace

import pytest
from sample import FIXES_TOKEN, FIXES_TWO, WEAK, with_code

from redactloop.agents.base import Brief
from redactloop.agents.prompt import render
from redactloop.cases.model import Case
from redactloop.judge.scoring import Score
from redactloop.languages import python
from redactloop.matching.pairs import score_case
from redactloop.refusals import Refusal
from redactloop.repo.ledger import Attempt

SECRET = "Otter7wave"
DRAFTS = SimpleNamespace(language=python)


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


def test_failures_are_grouped_by_cause_with_their_outputs():
    text = prompt(
        [
            *leaking("a"),
            *leaking("b", f"use {SECRET}", "prose"),
            *leaking("c", f"key={SECRET}"),
            *failing(Case("d", f'"pw": "{SECRET}"', (SECRET,)), '"pw": "***er7wave"'),
            *failing(Case("e", "seq=4", (), ("seq=4",)), "seq=***"),
            *failing(Case("f", f"pw={SECRET}", (SECRET,)), "pw=***", "pw=******"),
        ]
    )
    groups = {part.partition("\n")[0]: shown_ids(part) for part in text.split("### ")[1:]}
    assert groups == {
        "A secret survives whole, after '=' (2 cases)": ["a", "c"],
        "A secret survives whole, in the family 'prose' (1 case)": ["b"],
        "A secret survives in part or disguised, after '\"' (1 case)": ["d"],
        "Harmless text is destroyed (1 case)": ["e"],
        "A second pass changes the output (1 case)": ["f"],
    }
    assert "output: 'seq=***'" in text


def test_a_long_text_is_shown_where_it_goes_wrong():
    filler, secret = "log line " * 200, 'Otter"7wave'
    escaped = Case("a", {"log": filler, "pw": secret}, (secret,))
    unsteady = failing(Case("b", filler + "pw=x", (), ("log",)), filler + "pw=*", filler + "pw=**")
    text = prompt([*failing(escaped), *unsteady])
    assert text.count('7wave"}') == 2
    assert "pw=*'" in text and "pw=**'" in text


@pytest.mark.parametrize("sizes", [[200], [150, 7, 1, 1], [4] * 50, [1] * 200, [90, *[2] * 55]])
def test_every_failure_gets_its_turn(sizes):
    cases = [(f"{family}-{n}", family) for family, size in enumerate(sizes) for n in range(size)]
    pairs = [pair for name, family in cases for pair in leaking(name, family=f"f{family}")]
    pages = [shown_ids(prompt(pairs, iteration)) for iteration in range(1, 91)]
    assert max(map(len, pages)) <= 40
    assert all(page[0].startswith("0-") for page in pages)  # the commonest cause is never left out
    assert {name for page in pages for name in page} == {name for name, _ in cases}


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
    assert text.count(f"pw={SECRET}") == 2 * len(shown_ids(text)) > 0  # the excerpt finds it
    assert "- 1 like 1. discard: twins:" in text
    assert "- 487 like 488. discard: regression:" in text
    assert "- 500. discard: regression: breaks 498" in text


def test_a_repeated_proposal_is_answered_from_the_ledger(repo):
    crashes = with_code("raise KeyError('early')")
    rows = repo.set_up().run(FIXES_TOKEN, crashes, FIXES_TWO, crashes, FIXES_TOKEN)
    assert [(row["status"], row["metric"], row["reason"]) for row in rows[3:]] == [
        ("crash", "inf", f"same as iteration 2: {rows[1]['reason']}"),
        ("discard", "6", "same as iteration 1: later changes have improved on it"),
    ]
