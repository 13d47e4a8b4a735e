"""The builtin agent's rules for personal data, alone and in a run."""

import re
import runpy

import pytest
from harness import line

from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.rules import atoms

RULES = library().personal
MARKED = re.compile("«.*?»")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_masks_just_the_value_and_no_rule_its_false_examples(rule):
    assert rule.hides and rule.leaves
    assert "[X]" in rule.masked(rule.example, "[X]") and rule.keyword in rule.example.lower()
    for marked in rule.hides:
        text, wanted = re.sub("[«»]", "", marked), MARKED.sub("[X]", marked)
        assert rule.masked(text, "[X]") == wanted and rule.keyword in text.lower()
        for other in RULES:
            text = other.masked(text, "[X]")
        assert text == wanted, "an earlier rule takes a part of it"
    for text in rule.leaves:
        assert {other.masked(text, "[X]") for other in RULES} == {text}
    for pattern in (rule.keep, rule.secret, rule.followed_by):  # Go has no lookaround
        assert all(atom == "(?:" or atom[0] != "(" for atom, _ in atoms(pattern))


EMAILS_ONLY = """\
import re

EMAIL = re.compile(r"(?<![\\w.+-])[\\w.+-]+@[\\w.-]+\\.[A-Za-z]{2,}")


def scrub(text):
    return EMAIL.sub("[EMAIL]", text)
"""


def test_a_scrubber_for_emails_learns_other_kinds_each_with_its_mask(repo):
    repo.write("scrub.py", EMAILS_ONLY)
    card = repo.cli("eval", "--target", "scrub.py", "--scope", "pii")
    before = int(line(repo.cli("init", "scrub.py", "--scope", "pii"), "metric"))
    assert line(card, "metric") == str(before) and "pii-card" in card
    with (repo.root / "redactloop.toml").open("a") as settings:
        settings.write('max_slowdown = 100\ntests = ""\n')  # no timing decides what is written
    repo.commit()
    repo.cli("run", "--tag", "t", "--max-iterations", "1")
    assert int(repo.ledger()[-1]["metric"]) <= before / 2

    repo.git("switch", "-q", "--detach", "autoresearch/redact-t")
    scrub = runpy.run_path(str(repo.root / "scrub.py"))["scrub"]
    given = (
        "jo@a.org, +31 6 12345678, 5555 5555 5555 4444, DE89 3704 0044 0532 0130 00, 219-09-9999"
    )
    assert scrub(given) == "[EMAIL], [PHONE], [CARD], [IBAN], [NATIONAL_ID]"
