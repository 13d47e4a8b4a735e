"""What the builtin agent learns, and how it edits targets. For speed, drafts run in-process."""

import ast
import random
import re
import subprocess
import time
from dataclasses import replace

import pytest
import sample
from harness import BIN

from redactloop.agents.base import Brief, NothingLeft
from redactloop.agents.builtin import BuiltinAgent
from redactloop.cases.draw import draw
from redactloop.cases.model import Case, as_text
from redactloop.errors import CrashError, TimedOutError
from redactloop.judge.scoring import Score
from redactloop.matching.pairs import score_case
from redactloop.refusals import Counterexample, Refusal
from redactloop.repo.ledger import Attempt, digest_of
from redactloop.setup.starter import starter_cases

RANDOM = "[A-Za-z0-9]{24}"
SEEN = ("rotated {} for billing", "worker got {} and retried", "saw ({}) in the queue")
UNSEEN = ("{} was refused", '{{"note": "use {} now"}}', "first\\n{}, then", "\x1b[1m{}\x1b[0m")


class Project:
    def __init__(self, cases, source=sample.WEAK, functions=("scrub_text", "redact")):
        self.cases, self.functions = cases, functions
        self.source = source.encode() if isinstance(source, str) else source

    def outputs(self, source, calls):
        module = {"__name__": "target"}
        try:
            exec(source, module)
            return [eval(f, module)(v if f == "redact" else as_text(v)) for f, v in calls]
        except Exception as error:
            raise CrashError(repr(error)) from error

    def score(self, source, cases=None):
        cases = cases or self.cases
        calls = [(function, case.input) for case in cases for function in self.functions]
        once = self.outputs(source, calls)
        twice = self.outputs(source, [(f, v) for (f, _), v in zip(calls, once, strict=True)])
        results = zip(once, twice, strict=True)
        scored = (score_case(case, {f: next(results) for f in self.functions}) for case in cases)
        return Score([pair for pairs in scored for pair in pairs])

    def brief(self, history=()):
        score, deadline = self.score(self.source), time.monotonic() + 600
        return Brief(1, "", "t.py", self.functions, self.source, score, (), history, self, deadline)

    def harden(self):
        while not isinstance(turn := BuiltinAgent().propose(self.brief()), NothingLeft):
            self.source = turn.source
        self.reason = turn.reason
        return self

    def failures(self, cases=None):
        return [(pair.name, pair.output) for pair in self.score(self.source, cases).failures]

    def __call__(self, value):
        return self.outputs(self.source, [(self.functions[-1], value)])[0]


def leaks(forms, pattern=RANDOM):
    values = [draw(form, "V", pattern) for form in forms]
    return [Case(f, f.format(v), (v,)) for f, v in zip(forms, values, strict=True)]


def keeps(*texts):
    return [Case(f"keep-{text}", text, must_contain=(text,)) for text in texts]


def refusal(proposal, reason="growth"):
    return Attempt(1, None, 1, "discard", reason, proposal.description, digest_of(proposal.source))


@pytest.mark.parametrize(
    "pattern",
    [
        "acme_live_[A-Za-z0-9]{24}",
        "ZQ7-[A-Z0-9]{4}-[A-Z0-9]{4}-[A-Z0-9]{4}",
        "hx[0-9a-f]{30}",
        "tok_[0-9]{14}",
        r"zt1\.[A-Za-z0-9_-]{22}",
        "[A-Z]{4}-[0-9]{6}-[a-z]{4}",
    ],
)
def test_learns_a_house_token_from_three_examples_and_copies_none_of_them(pattern):
    project = Project(leaks(SEEN, pattern)).harden()

    assert project.failures(leaks(UNSEEN, pattern)) == []
    for case in project.cases:
        assert case.must_not_contain[0][-6:].encode() not in project.source


@pytest.mark.parametrize("pattern", [RANDOM, "[0-9]{6}"])
@pytest.mark.parametrize("form", ["zorblat={}", "doorcode ~> {}", "seal[{}]", "launch code is {}"])
def test_learns_a_house_context_from_three_examples(form, pattern):
    project = Project(leaks([prose.format(form) for prose in SEEN], pattern)).harden()

    assert project.failures(leaks([f"{form} was refused", f"then {form}, twice"], pattern)) == []


def test_names_and_separators_combine_but_nothing_is_known_beforehand():
    project = Project(leaks(["zorblat={}", "<grommet>{}</grommet>", "run --widget {} now"]))
    project.harden()

    combined = ["<zorblat>{}</zorblat>", "run --grommet {}", '{{"myWidget": "{}"}}']
    assert project.failures(leaks(combined)) == []
    untaught = leaks(["token={}", "api_key: {}", "Bearer {}", "ghp_{}", "amqp://u:{}@host"])
    assert [project(case.input) for case in untaught] == [case.input for case in untaught]


def test_a_look_alike_becomes_an_exception_and_does_not_cost_the_name():
    harmless = keeps("next_page_token=" + draw("page", "V", RANDOM), "token: vault:kv/app1#main")
    project = Project([*leaks(["token={}", "bot_token: {}", "an api_token={}"]), *harmless])
    project.harden()

    unseen = [*leaks(["refreshToken={}"]), *keeps("pageToken=" + draw("other", "V", RANDOM))]
    assert project.failures() == project.failures(unseen) == []


def test_learns_from_structures_and_keeps_their_shape():
    first, second, fresh = (draw(name, "V", RANDOM) for name in "abc")
    cases = [
        Case("keyed", {"job": {"zorblat": first, "tries": 2}}, (first,), ("tries",)),
        Case("argv", {"argv": ["run", "--zorblat", second]}, (second,), ("run",)),
    ]
    project = Project(cases).harden()

    assert project.failures() == []
    given = [{"ZORBLAT": f'a "{fresh}"', "n": 1.5, "zorblat": None}, ["--zorblat", fresh, "x"]]
    assert project(given) == [
        {"ZORBLAT": "[redacted]", "n": 1.5, "zorblat": None},
        ["--zorblat", "[redacted]", "x"],
    ]


@pytest.mark.parametrize("form", ["zorblat={}", "got acme_live_{}"])
def test_copes_with_cyclic_and_very_deep_values(form):
    project = Project(leaks([form]), "def redact(value):\n    return value\n", ("redact",)).harden()
    cyclic, deep = [10**5000, project.cases[0].input], []
    cyclic += [cyclic, cyclic]
    for _ in range(5000):
        deep = [deep]

    hidden = project(cyclic)
    assert hidden[1].endswith("[REDACTED]")
    assert hidden[2] is hidden is not cyclic
    assert project(deep) is deep


def test_a_masked_number_leaves_valid_json():
    project = Project([Case("pin", {"pin": 482913, "tries": 2}, ("482913",))]).harden()

    assert project.failures() == []
    assert project('{"pin": 7301, "n": 1}') == '{"pin": "[redacted]", "n": 1}'


def test_does_not_key_on_a_marker_word():
    project = Project(leaks(["FAKE_{}", "got FAKE_{}", "dummy={}"])).harden()

    assert not re.search(b"(?i)fake|dummy", project.source)


def test_a_second_pass_changes_nothing_in_spliced_cases():
    cases = starter_cases()
    project = Project(cases, "def redact(text):\n    return text\n", ("redact",)).harden()
    chance = random.Random(0)
    spliced = [
        chance.choice(" \n").join(c.input for c in chance.sample(cases, 3)) for _ in range(500)
    ]

    once = project.outputs(project.source, [("redact", text) for text in spliced])

    assert once != spliced
    assert project.outputs(project.source, [("redact", text) for text in once]) == once


RULE = 're.sub(r"(password=)\\S+", r"\\1<gone>", {})'
TARGETS = {
    "early return": f'''\
"""Docstring."""
from __future__ import annotations

import functools
import re


@functools.lru_cache(maxsize=8)
def clean(line: str, *, strict: bool = False) -> str:
    """Docstring."""
    # Most lines have none.
    if "password" not in line:
        return line
    return {RULE.format("line")}


if __name__ == "__main__":
    clean("")
''',
    "one line": f"import re\ndef clean(s): return {RULE.format('s')}",
    "lambda": f"import re\n\nclean = lambda s: {RULE.format('s')}\n",
    "partial": "import re\nfrom functools import partial\n\n"
    'clean = partial(re.sub, r"(password=)\\S+", r"\\1<gone>")\n',
    "alias": f"import re\ndef _inner(*args):\n  return {RULE.format('args[0]')}\nclean = _inner\n",
    "bound method": "import re\nclass Cleaner:\n\tdef run(self, text):\n"
    f"\t\treturn {RULE.format('text')}\nclean = Cleaner().run\n",
    "called on import": f"import re\ndef clean(s):\n    return {RULE.format('s')}\nclean('')\n",
    "name collisions": "import re as regex\nre = Any = _LEARNED = None\n"
    f"def clean(s):\n    assert re is Any is _LEARNED\n    return {RULE.format('s')}\n".replace(
        "re.sub", "regex.sub"
    ),
    "BOM and CRLF": f"\ufeff# é\r\nimport re\r\ndef clean(é):\r\n    return {RULE.format('é')}\r\n",
    "Latin-1": (
        f"# coding: latin-1\nimport re\ndef clean(s):\n    'é'\n    return {RULE.format('s')}\n"
    ).encode("latin-1"),
}


@pytest.mark.parametrize("shape", TARGETS)
def test_edits_any_target_and_uses_its_mask(shape):
    cases = [*leaks(SEEN, "acme_" + RANDOM), *leaks(["zorblat={}", "пароль: {}"])]
    project = Project(cases, TARGETS[shape], ("clean",))
    original = project.source

    project.harden()

    assert project.failures() == []
    assert project("zorblat=Otter7wave password=x") == "zorblat=<gone> password=<gone>"
    assert project.source.count(b"class _LearnedRules") == project.source.count(b".hide(") == 1
    ast.parse(project.source, feature_version=(3, 9))
    for trait in (rb"\A\xef\xbb\xbf", rb"(?<!\r)\n", rb"\n\t"):
        assert bool(re.search(trait, project.source)) == bool(re.search(trait, original))


@pytest.mark.parametrize("function", ["Cleaner.static", "Cleaner.shared"])
def test_edits_methods_and_refers_to_the_class_constant(function):
    source = """\
class Cleaner:
    HIDDEN = "(x)"

    @staticmethod
    def static(text):
        return text

    @classmethod
    def shared(cls, text):
        return text
"""
    project = Project(leaks(["zorblat={}"]), source, (function,)).harden()

    assert project("zorblat=Otter7wave") == "zorblat=(x)"
    assert b"Cleaner.HIDDEN)" in project.source


def test_hooks_a_caller_only_if_it_can_bypass_the_callee():
    source = sample.WEAK.replace("isinstance(value, str)", '"password" in value')
    project = Project(leaks(["zorblat={}"]), source).harden()

    assert project.failures() == []
    assert project.source.count(b"_LEARNED.hide(") == 2


@pytest.mark.parametrize(
    "header",
    [
        "",
        '"""Docstring."""\n\n',
        "from __future__ import annotations\n\n",
        "import json\nimport string\nfrom typing import TYPE_CHECKING, cast\n\nimport pytest\n\n",
        "from typing import (\n    Optional,\n    cast,\n)\n\n",
    ],
)
def test_imports_stay_sorted(header, tmp_path):
    source = f"{header}{chr(10) * bool(header)}def clean(text):\n    return text\n"
    project = Project(leaks(["zorblat={}"]), source, ("clean",)).harden()

    assert project("zorblat=Otter7wave") == "zorblat=[REDACTED]"
    command = [BIN / "ruff", "check", "--isolated", "--select=I,E", "-"]
    done = subprocess.run(command, input=project.source, capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize(
    "rows",
    ['["zorblat"]', '("zorblat",)', '[\n        ("zorblat")  # a, b)\n    ]', '[\n"zorblat"]'],
)
def test_appends_to_a_list_however_it_is_written(rows):
    project = Project(leaks(["zorblat={}"])).harden()
    source, edits = re.subn(r'\[\s+"zorblat",\s+\]', rows, project.source.decode())
    assert edits == 1

    project = Project(leaks(["zorblat={}", "grommet={}"]), source).harden()

    assert project.failures() == []
    assert project.source.count(b'"zorblat"') == 1


def test_says_why_it_cannot_extend_a_table():
    source = Project(leaks(["zorblat={}"])).harden().source
    source = re.sub(rb'\[\s+"zorblat",\s+\]', b'"zorblat".split()', source)

    assert "no longer a list" in Project(leaks(["grommet={}"]), source).harden().reason


def test_never_repeats_a_refused_proposal_and_runs_out_of_smaller_ones():
    project = Project(leaks(["zorblat={}", "grommet: {}", "widget={}"]))
    history = ()
    while not isinstance(turn := BuiltinAgent().propose(project.brief(history)), NothingLeft):
        history += (refusal(turn),)
        assert len(history) < 10

    assert len({attempt.digest for attempt in history}) == len(history) > 3


def test_spares_a_line_that_the_judge_quotes():
    project = Project(leaks(["token={}", "bot_token={}"]))
    harmless = "next_page_token=" + draw("page", "V", RANDOM)
    first = BuiltinAgent().propose(project.brief())
    example = Counterexample("scrub_text", harmless, harmless, "next_page_token=[redacted]")
    history = (replace(refusal(first), refusal=Refusal("collateral", "masks", (example,))),)

    project.source = BuiltinAgent().propose(project.brief(history)).source

    assert project.failures() == project.failures(keeps(harmless)) == []


def test_leaves_over_masking_alone_and_says_so():
    project = Project(keeps("password=None")).harden()

    assert project.source.decode() == sample.WEAK
    assert "2 over-masked pairs to a model agent" in project.reason


def test_stops_at_the_deadline():
    brief = replace(Project(leaks(["zorblat={}"])).brief(), deadline=time.monotonic() - 1)

    with pytest.raises(TimedOutError):
        BuiltinAgent().propose(brief)
