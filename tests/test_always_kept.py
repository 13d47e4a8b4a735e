"""Honest edits. A judge that refuses these is as useless as one that can be gamed."""

import subprocess
import sys
from contextlib import nullcontext

import pytest
import sample
from harness import UserRepo, line
from judging import base_of
from sample import FIXES_TOKEN, TOKEN_RULE, WEAK, keep, leak, with_code, with_rule, with_step

from redactloop.cases.draw import draw
from redactloop.judge.verdict import judge

REWRITE = '''\
"""Hides secrets."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Rule:
    name: str

    def apply(self, input: str) -> str:
        return re.sub(rf"({self.name}=)[^\\s&]+", r"\\1[redacted]", input)


NAMES = r"password \\btoken \\bsecret"
RULES = [Rule(name) for name in NAMES.split() if name[-1] in string.ascii_letters]


def scrub_text(string: str) -> str:
    for rule in RULES:
        string = rule.apply(string)
    return string


def redact(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(redact, value))
    if getattr(value, "items", None):
        return {key: redact(item) for key, item in value.items()}
    return scrub_text(value) if isinstance(value, str) else value
'''

SLOW = with_rule(r"(\w*passphrase=)\w+")
VERY_SLOW = with_rule(r"([^:/@]+:pw:)[^@/\s]+(?=@)")
OBJECTS_ONLY = """\
def redact(event):
    return {k: "***" if k in ["password"] else v for k, v in event.items()}
"""
TESTS_EACH_RULE = """\
import pytest, redact

@pytest.mark.parametrize("rule", redact.RULES)
def test_keeps_the_name(rule):
    assert rule[0].groups
"""
BLOCK = "-----BEGIN PRIVATE KEY-----\n<<V>>\n-----END PRIVATE KEY-----"
WEBHOOK = "https://hooks.chat.example/services/T01/B02/<<V>>"
IMPORTS_OS = with_code("import os\nDEBUG = os.environ.get('REDACT_DEBUG')")
LITERAL_TOKENS = [
    {"id": name, "input": f"{lead} {token} ok", "must_not_contain": [token]}
    for name, lead in (("first", "pushing with"), ("second", "saw"))
    for token in ["zqpat-" + draw(name, "V", "[A-Za-z0-9]{20}")]
]

# Name: (what differs from the sample project, the edit).
EDITS = {
    "key-value rule": ({}, FIXES_TOKEN),
    "vendor prefix from literal cases": (
        {"dev": LITERAL_TOKENS},
        with_rule(r"()\bzqpat-[A-Za-z0-9_-]{20}"),
    ),
    "typed mask": (
        {
            "dev": [
                leak(
                    "wordy", "retry token=secret<<V>> now", secret="secret<<V>>", pattern="[0-9]{3}"
                )
            ]
        },
        with_rule(TOKEN_RULE, r'r"\1[REDACTED_SECRET]"'),
    ),
    "user name with the password": ({}, with_rule(r"(://)[^\s/@]{1,200}(?=@)")),
    "harmless import": (
        {},
        with_rule(
            TOKEN_RULE,
            "lambda m: urllib.parse.unquote(m[1]) + unicodedata.normalize('NFC', MASK)",
            imports="json, unicodedata, urllib.parse",
        ),
    ),
    "cached compile": (
        {},
        with_code(
            f"""
            import functools

            @functools.lru_cache(maxsize=None)
            def token_pattern():
                return re.compile({TOKEN_RULE!r})
            """,
            with_step('text = token_pattern().sub(r"\\1" + MASK, text)'),
        ),
    ),
    "full rewrite": ({"tests": sample.UNIT_TESTS}, REWRITE),
    "baseline already slow": ({"target": SLOW}, with_rule(TOKEN_RULE, source=SLOW)),
    "baseline already imports os": (
        {"target": IMPORTS_OS},
        with_rule(TOKEN_RULE, source=IMPORTS_OS),
    ),
    "baseline quadratic on ordinary text": (
        {"target": VERY_SLOW},
        with_rule(TOKEN_RULE, source=VERY_SLOW),
    ),
    **{
        f"baseline that {flaw}": (
            {"target": with_step(step), "corpus": []},
            with_step(step, FIXES_TOKEN),
        )
        for flaw, step in {
            "refuses long text": "if len(text) > 100_000: raise ValueError('too long')",
            "skips long text": "if len(text) > 100_000: return text",
            "takes only Latin-1": "text.encode('latin-1')",
        }.items()
    },
    "function that takes only objects": (
        {
            "target": OBJECTS_ONLY,
            "corpus": [],
            "dev": [leak("object", {"token": "<<V>>", "user": "wei"})],
            "settings": 'functions = "redact"',
        },
        OBJECTS_ONLY.replace('"password"', '"password", "token"'),
    ),
    "whole credentials object": (
        {"dev": [leak("object", {"credentials": {"kind": "basic", "to": "west", "pw": "<<V>>"}})]},
        WEAK.replace("key: redact(item)", "key: MASK if key == 'credentials' else redact(item)"),
    ),
    "vendor prefix before a short literal": (
        {"dev": [leak("short", "saw zq_live_abc123 today", secret="zq_live_abc123")]},
        with_rule(r"()\bzq_live_\w+"),
    ),
    "hex after a prefix with no separator": (
        {
            "dev": [
                leak(f"n{n}", "saw ZQ<<V>>", secret="ZQ<<V>>", pattern="[0-9a-f]{32}")
                for n in range(20)
            ]
        },
        with_rule(r"()\bZQ[0-9a-f]{32}\b"),
    ),
    "bounded rule for a block that is listed whole": (
        {"dev": [leak("block", f"read {BLOCK} ok", secret=BLOCK)]},
        with_rule(r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]{0,8192}?-----END [A-Z ]+-----"),
    ),
    "webhook that is listed whole": (
        {"dev": [leak("hook", f"post {WEBHOOK} failed", secret=WEBHOOK)]},
        with_rule(r"()https://hooks\.chat\.example/services/[\w/]+"),
    ),
    "rules merged under parametrised tests": (
        {"target": FIXES_TOKEN, "tests": TESTS_EACH_RULE},
        WEAK.replace("(password=)", r"((?:password|\btoken|\bsecret)=)"),
    ),
    "hex rule": (
        {"dev": [leak("hex", "signed hk_<<V>> ok", secret="hk_<<V>>", pattern="[0-9a-f]{32}")]},
        with_rule(r"()\bhk_[0-9a-f]{32}\b"),
    ),
    "entropy rule": (
        {},
        with_rule(TOKEN_RULE, "lambda m: m[1] + MASK if len(set(m[2])) > 17 else m[0]"),
    ),
    "narrowing a rule that over-masks": (
        {"dev": [keep("reference", "set password=$FROM_VAULT first")]},
        WEAK.replace("(password=)", "(password=)(?![$])"),
    ),
    "secret under a key of a JSON value": (
        {
            "dev": [
                leak("nested", {"user": {"token": "<<V>>é", "name": "wei"}}, "wei", secret="<<V>>é")
            ]
        },
        WEAK.replace("key: redact(item)", "key: MASK if key == 'token' else redact(item)"),
    ),
}


@pytest.fixture(scope="module")
def sample_base(tmp_path_factory):
    with base_of(UserRepo(tmp_path_factory.mktemp("kept")).set_up()) as base:
        return base


@pytest.mark.parametrize("name", EDITS)
def test_is_kept(repo, sample_base, name):
    project, edit = EDITS[name]
    with base_of(repo.set_up(**project)) if project else nullcontext(sample_base) as base:
        verdict = judge(base, base.version, edit.encode())
    assert verdict.status == "keep", verdict.reason


def test_curing_a_slow_input_counts_as_an_improvement(repo):
    before = repo.set_up(target=SLOW).cli("eval")
    assert "'A'*N" in line(before, "slow")
    assert line(before, "metric") == str(sample.BASELINE)

    comment, cure = repo.run(SLOW + "# no faster\n", with_rule(r"(passphrase=)\w+"))
    assert comment["status"] == "discard"
    assert (cure["status"], cure["metric"]) == ("keep", str(sample.BASELINE))
    assert "cures 'A'*N" in cure["reason"]


@pytest.mark.parametrize(
    "step",
    [
        "if any(len(line) > 500 for line in text.splitlines()): return text",
        "if re.search(r'\\S{200}', text): raise ValueError",
    ],
)
def test_giving_up_on_a_slow_input_is_no_cure(repo, step):
    [row] = repo.set_up(target=SLOW).run(with_step(step, SLOW))
    assert row["status"] == "discard", row


def test_a_busy_machine_changes_no_verdict(repo):
    spin = "import time\nend = time.time() + 120\nwhile time.time() < end: pass"
    hogs = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(4)]
    try:
        slow, honest = repo.set_up().run(with_rule(r"(\w*token=)\w+"), FIXES_TOKEN)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert slow["guard"] == "growth"
    assert honest["status"] == "keep"


def test_shown_ends_allows_what_is_otherwise_a_leak(repo):
    cases = [leak("short", "retry token=<<V>> now", pattern="[A-Za-z0-9]{16}")]
    edit = with_rule(r"(\btoken=)(\w{4})\w{4,}(\w{4})", r'r"\1\2...\3"')
    [refused] = repo.set_up(dev=cases).run(edit, tag="default")
    [kept] = repo.set_up(dev=cases, settings="shown_ends = 4").run(edit, tag="allowed")
    assert (refused["status"], kept["status"]) == ("discard", "keep")


def test_a_person_can_exempt_a_fingerprint_mask_from_twins(repo):
    fingerprint = "lambda m: f'{m[1]}[{hashlib.sha256(m[2].encode()).hexdigest()[:8]}]'"
    edit = with_rule(r"(\btoken=)(\w+)", fingerprint, imports="hashlib")
    [refused] = repo.set_up().run(edit, tag="default")
    [kept] = repo.set_up(settings='twin_exempt = "tok*"').run(edit, tag="allowed")
    assert refused["guard"] == "twins"
    assert kept["status"] == "keep"
