"""What the builtin agent learns, and how it edits targets. For speed, drafts run in-process."""

import ast
import re
import subprocess
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import sample
from harness import BIN

from redactloop.agents.base import Brief, NothingLeft
from redactloop.agents.builtin import BuiltinAgent
from redactloop.agents.builtin.writers.base import added_lines
from redactloop.cases.draw import draw
from redactloop.cases.model import Case, as_text
from redactloop.config import Settings
from redactloop.errors import CrashError, TimedOutError
from redactloop.judge.scoring import Score
from redactloop.languages import python
from redactloop.languages.runner import Answer
from redactloop.matching.pairs import score_case
from redactloop.repo.ledger import Attempt, digest_of

RANDOM = "[A-Z][0-9][A-Za-z0-9]{22}"
SEEN = ("rotated {} for billing", "worker got {} and retried", "saw ({}) in the queue")
UNSEEN = ("{} was refused", '{{"note": "use {} now"}}', "first\n{}, then")
USUAL = (
    "token={} tries=2",
    '{{"api_key": "{}"}}',
    "dial amqp://app:{}@mq/main",
    "sent Bearer {} twice",
    "to rtmp://host/live/{} now",
    "GET /a?sig={}&page=2",
    "pushed ghp_{} there",
)
# These take value rules.
GUESSED = ("token={}", "token='{}'", '"token": "{}"', *(f"{n}: the key is {{}}" for n in range(9)))


class Project:
    language = python

    def __init__(self, cases, source=sample.WEAK, functions=("scrub_text", "redact"), lines=100):
        self.cases, self.functions, self.lines = cases, functions, lines
        self.source = self.base = source.encode() if isinstance(source, str) else source
        self.settings = Settings(target="t.py", functions=functions)
        self.project = SimpleNamespace(settings=self.settings, target=Path("/t.py"))

    def probe(self, source, calls):
        module = {"__name__": "target"}
        try:
            exec(source, module)
        except Exception as error:
            raise CrashError(repr(error)) from error
        functions = {name: eval(name, module) for name in dict(calls)}
        answers = []
        for name, given in calls:
            try:
                output = functions[name](given if name == "redact" else as_text(given))
                answers.append(Answer(output, 0, "", "", ""))
            except Exception as error:
                answers.append(Answer(None, 0, repr(error), "", ""))
        return answers

    def as_call(self, *call):
        return call

    def warmed_up(self, source):
        return nullcontext(SimpleNamespace(call=lambda *given, outputs: []))

    def outputs(self, source, calls):
        answers = self.probe(source, calls)
        if raised := [answer.raised for answer in answers if answer.raised]:
            raise CrashError(raised[0])
        return [answer.output for answer in answers]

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
        drafts = SimpleNamespace(
            score=self.score,
            outputs=self.outputs,
            parent=SimpleNamespace(evaluator=self),
            base=SimpleNamespace(version=SimpleNamespace(source=self.base), draw=list),
        )
        return Brief(
            1, "", "t.py", self.functions, self.source, score, (), history, drafts, deadline
        )

    def harden(self, refuses=lambda source: False):
        agent, self.history = BuiltinAgent(self.lines), ()
        while not isinstance(turn := agent.propose(self.brief(self.history)), NothingLeft):
            status = "crash" if refuses(turn.source) else "keep"
            digest = digest_of(turn.source)
            self.history += (Attempt(1, None, 1, status, "", "", digest, rules=turn.rules),)
            self.source = turn.source if status == "keep" else self.source
            assert len(self.history) < 12
        self.reason = turn.reason
        return self

    def failures(self, cases=None):
        return [(pair.name, pair.output) for pair in self.score(self.source, cases).failures]

    def __call__(self, value, function=None):
        return self.outputs(self.source, [(function or self.functions[-1], value)])[0]

    @property
    def text(self):
        return self.source.decode()

    @property
    def added(self):
        return added_lines(self.base, self.source)


def leaks(forms, pattern=RANDOM, origin=None):
    values = {form: draw(form, "V", pattern) for form in forms}
    return [Case(f, f.format(v), (v,), origin=origin) for f, v in values.items()]


def keeps(*texts):
    return [Case(f"keep-{text}", text, must_contain=(text,)) for text in texts]


def keyed(*keys):
    values = {key: draw(key, "V", RANDOM) for key in keys}
    return [Case(key, {"job": {key: value}}, (value,)) for key, value in values.items()]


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
    assert project.added <= 5
    for case in project.cases:
        assert case.must_not_contain[0][-6:] not in project.text


@pytest.mark.parametrize("pattern", [RANDOM, "[0-9]{6}"])
@pytest.mark.parametrize("form", ["zorblat={}", "doorcode ~> {}", "seal[{}]", "launch code is {}"])
def test_learns_a_house_name_or_label_from_three_examples(form, pattern):
    project = Project(leaks([prose.format(form) for prose in SEEN], pattern)).harden()

    assert project.failures(leaks([f"{form} was refused", f"then {form}, twice"], pattern)) == []


@pytest.mark.parametrize(
    ("form", "pattern"),
    [
        ("cache_key={}", RANDOM),
        ("api_hash={}", "[0-9a-f]{32}"),
        ('db_passwd="{}"', "[A-Z][a-z]{9}"),
        ('db_passwd="{}"', "[a-z]{5}[A-Z][a-z]{5}"),
    ],
)
def test_a_persons_case_is_fixed_though_a_label_or_a_stand_in_would_spare_it(form, pattern):
    project = Project(leaks([prose.format(form) for prose in SEEN], pattern)).harden()

    assert project.failures() == project.failures(leaks([f"{form} again"], pattern)) == []


def test_makes_no_rule_of_a_filler_a_marker_or_one_generated_case():
    fillers = [f"{word} approved by {{}}" for word in ("job", "mail", "build")]
    cases = [
        *leaks([*fillers, "sent Bearer {} twice"], origin="find"),
        *leaks(["FAKE_{}", "got FAKE_{}", "dummy={}"]),
    ]
    assert Project(cases).harden().text == sample.WEAK


def test_the_place_of_a_plus_sign_in_base64_is_no_layout():
    cases = leaks(SEEN, r"[A-Za-z0-9]{14}/[A-Za-z0-9]{12}\+[A-Za-z0-9]{12}", origin="find")

    assert "layout" not in Project(cases).harden().text


def test_a_look_alike_becomes_an_exception_and_does_not_cost_the_rule():
    harmless = keeps(
        "resume_token=" + draw("page", "V", RANDOM),
        '"token": "include"',
        "as in postgres://user:changeme@host",
    )
    project = Project([*leaks([*USUAL, "bot_token: {}", "a_token={}"]), *harmless]).harden()

    assert project.failures() == project.failures(leaks(["refreshToken={}"])) == []


def test_a_generated_case_that_is_cut_inside_quotes_does_not_cost_the_rule_for_them():
    cut = leaks(["const password = '{}... (truncated)"], origin="find")
    forms = ["{{'password': '{}'}}", "secret = '{}'", "passphrase: '{}'"]
    quoted = leaks(forms, "[a-z]{6} [a-z]{6} [a-z]{6}")
    project = Project([*leaks(USUAL), *quoted, *cut]).harden()

    assert project.failures() == []
    assert project("password = 'a b c 7 x'") == "password = '[redacted]'"
    assert project(cut[0].input).endswith("(truncated)")


def test_a_redactor_that_misses_several_names_or_prefixes_gets_the_other_usual_ones():
    shown = ("passphrase: {}", "secret: {}", "token: {}", "to gho_{}", "to glpat-{}", "to xoxb-{}")
    unseen = leaks(["DB_PASS: {}", "psk: {}", "to sk_live_{}"])
    assert Project(leaks(shown)).harden().failures(unseen) == []
    few = Project(leaks([shown[0], shown[3]])).harden()
    assert len(few.failures(unseen)) == len(unseen) * len(few.functions)


def test_keeps_within_the_lines_serves_a_report_first_and_prices_the_rest():
    cases = [*leaks([f"{n} sent Bearer {{}}" for n in range(5)]), *leaks(USUAL)]
    reported = leaks(["redis-cli -a {}"], origin="report")
    project = Project([*cases, *reported], lines=8).harden()

    assert project.added <= 8
    assert project.failures(reported) == []
    lines = int(re.search(r"more lines would fix \d+ \(--max-lines (\d+)\)", project.reason)[1])
    assert Project([*cases, *reported], lines=lines).harden().failures() == []


CHAIN = """\
import re

_PASSWORD_RE = re.compile(r"(password=)\\S+")


def clean(text: str, enabled: bool = True, mask: str = "<gone>") -> str:
    if not enabled:
        return text
    return _PASSWORD_RE.sub(rf"\\g<1>{mask}", text)
"""
SWITCHES = """\
import re


class Cleaner:
    HIDDEN = "<gone>"

    def __init__(self, secrets: bool = True, emails: bool = True) -> None:
        self.secrets, self.emails = secrets, emails

    def run(self, text: str) -> str:
        if self.secrets:
            text = re.sub(r"(password=)\\S+", r"\\1" + self.HIDDEN, text)
        if self.emails:
            text = re.sub(r"\\b[a-z]{1,20}@example\\.com", "<email>", text)
        return text


clean = Cleaner().run
"""
RECORDS = """\
import re
from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    replacement: str


RULES = (
    Rule("email", re.compile(r"\\b[a-z]{1,20}@example\\.com"), "<email>"),
    Rule("password", re.compile(r"(password=)\\S+"), r"\\1<gone>"),
)


def clean(text: str, rules: tuple[Rule, ...] = RULES) -> str:
    for rule in rules:
        text = rule.pattern.sub(rule.replacement, text)
    return text
"""
WHOLE_MATCHES = """\
import re

PATTERNS = {"password": re.compile(r"(?<=password=)\\S+")}


def clean(text: str, enabled: bool = True) -> str:
    if enabled:
        for pattern in PATTERNS.values():
            text = pattern.sub("<gone>", text)
    return text
"""
OPTIONS = """\
import re
from dataclasses import dataclass

PATTERNS = (re.compile(r"(?<=password=)\\S+"),)


@dataclass(frozen=True)
class Options:
    patterns: tuple[re.Pattern[str], ...] = PATTERNS
    mask: str = "<gone>"


def clean(text: str, given: Options | None = None) -> str:
    options = given or Options()
    for pattern in options.patterns:
        text = pattern.sub(options.mask, text)
    return text
"""
TWO_PLACES = """\
import re

MASK = "<gone>"


# For headers.
def tidy(line: str) -> str:
    return re.sub(r"(password: )\\S+", rf"\\1{MASK}", line)


def clean(text: str, enabled: bool = True) -> str:
    if not enabled:
        return text
    return re.sub(r"(password=)\\S+", rf"\\1{MASK}", text)
"""
GATHERED = """\
import re


class Cleaner:
    def __init__(self, mask_secrets: bool = True) -> None:
        self.mask_secrets = mask_secrets
        self.rules: list[re.Pattern[str]] = []
        if mask_secrets:
            self.rules.append(re.compile(r"(?<=password=)\\S+"))

    def run(self, text: str) -> str:
        for rule in self.rules:
            text = rule.sub("<gone>", text)
        return text


clean = Cleaner().run
"""
SHOWN_ENDS = """\
import re

PATTERNS = [re.compile(r"AKIA\\w{16}")]
MASK = "<gone>"


def clean(text: str, enabled: bool = True) -> str:
    if not enabled:
        return text
    for pattern in PATTERNS:
        text = pattern.sub(lambda match: match[0][:4] + MASK, text)
    return text
"""
DETECTORS = """\
import re
from dataclasses import dataclass

_PASSWORD = re.compile(r"(?<=password=)\\S+")
_PHONE = re.compile(r"\\(\\d{3}\\) \\d{4}")


@dataclass(frozen=True)
class Config:
    replacement: str = "<gone>"
    redact_secrets: bool = True
    redact_phones: bool = True


@dataclass(frozen=True)
class Detector:
    pattern: re.Pattern[str]

    def apply(self, text: str, mask: str) -> str:
        return self.pattern.sub(mask, text)


def _detectors(config: Config) -> list[Detector]:
    rows = ((config.redact_secrets, _PASSWORD), (config.redact_phones, _PHONE))
    return [Detector(pattern) for is_on, pattern in rows if is_on]


def clean(text: str, given: Config | None = None) -> str:
    config = given or Config()
    for detector in _detectors(config):
        text = detector.apply(text, config.replacement)
    return text
"""
SHAPES = {
    "detectors": (DETECTORS, "lambda text: clean(text, Config(redact_secrets=False))"),
    "shown ends": (SHOWN_ENDS, "lambda text: clean(text, enabled=False)"),
    "gathered": (GATHERED, "Cleaner(mask_secrets=False).run"),
    "two places": (TWO_PLACES, "lambda text: clean(text, enabled=False)"),
    "options": (OPTIONS, "lambda text: clean(text, Options(patterns=()))"),
    "chain": (CHAIN, "lambda text: clean(text, enabled=False)"),
    "switches": (SWITCHES, "Cleaner(secrets=False).run"),
    "records": (RECORDS, "lambda text: clean(text, ())"),
    "whole matches": (WHOLE_MATCHES, "lambda text: clean(text, enabled=False)"),
}


def test_writes_into_each_shape_behind_its_switch_with_its_mask_and_passes_its_linters(tmp_path):
    for number, (source, switched_off) in enumerate(SHAPES.values()):
        functions = ("tidy", "clean") if source == TWO_PLACES else ("clean",)
        project = Project(leaks(USUAL), source, functions).harden()

        assert project.failures() == []
        assert project.text.count("def _mask_values") <= 1
        assert project("token=Otter7wave, token=%.8s") == "token=<gone>, token=%.8s"
        assert all(project(case.input, switched_off) == case.input for case in project.cases)
        assert "redactloop" not in project.text
        (tmp_path / f"shape{number}.py").write_text(project.text)
    own_mask = "lambda text: clean(text, Options(mask='7#'))"
    assert (
        Project(leaks(USUAL), OPTIONS, ("clean",)).harden()("token=Otter7", own_mask) == "token=7#"
    )
    for command in (
        ["ruff", "check", "--isolated", "--target-version=py310", "--select=E,F,W,I,B,UP,SIM,RET"],
        ["ruff", "format", "--isolated", "--diff"],
        ["mypy", "--strict"],
    ):
        command = [BIN / command[0], *command[1:], "."]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_new_rules_run_after_the_loop_over_rule_objects_and_not_inside_it():
    project = Project(leaks([*USUAL, *GUESSED]), DETECTORS, ("clean",)).harden()

    assert project("token=(555) 0123") == "token=<gone>"


@pytest.mark.parametrize(
    ("own", "written"),
    [("[REDACTED_EMAIL]", "[REDACTED_SECRET]"), ("<email>", "<secret>"), ("***", "***")],
)
def test_a_mask_for_another_kind_gives_only_its_style(own, written):
    source = f'import re\n\n\ndef clean(text):\n    return re.sub(r"\\w+@\\S+", "{own}", text)\n'
    project = Project(leaks(["token={}"]), source, ("clean",)).harden()

    assert project("token=Otter7wave") == f"token={written}"


RULE = 're.sub(r"(password=)\\S+", r"\\1<gone>", {})'
ODD_FILES = {
    "no import": "def clean(s):\n    return s.replace('password=x', 'password=<gone>')\n",
    "tabs": f"import re\nclass C:\n\tdef f(self, s):\n\t\treturn {RULE.format('s')}\nclean = C().f",
    "name collisions": "import re as regex\nre = _VALUE = None\ndef clean(s):\n"
    f"    assert re is _VALUE\n    return {RULE.format('s').replace('re.', 'regex.')}\n",
    "BOM and CRLF": f"\ufeff# é\r\nimport re\r\ndef clean(é):\r\n    return {RULE.format('é')}\r\n",
    "Latin-1": (
        f"# coding: latin-1\nimport re\ndef clean(s):\n    'é'\n    return {RULE.format('s')}\n"
    ).encode("latin-1"),
}


@pytest.mark.parametrize("shape", ODD_FILES)
def test_keeps_a_file_as_it_was_saved(shape):
    project = Project(leaks(["zorblat={}", "пароль: {}"]), ODD_FILES[shape], ("clean",)).harden()

    assert project.failures() == []
    ast.parse(project.source, feature_version=(3, 9))
    for trait in (rb"\A\xef\xbb\xbf", rb"(?<!\r)\n", rb"\n\t"):
        assert bool(re.search(trait, project.source)) == bool(re.search(trait, project.base))


KEY_SET = """\
KEYS = {"password", "token"}


def redact(value):
    if isinstance(value, dict):
        return {k: "***" if k.lower() in KEYS else redact(v) for k, v in value.items()}
    return value
"""


def test_a_key_set_gets_words():
    project = Project(keyed("api_key", "Client-Secret"), KEY_SET, ("redact",)).harden()

    assert project.failures() == []
    assert project.text == KEY_SET.replace('"token"', '"token", "api_key", "client-secret"')


def test_a_key_set_gets_endings_where_whole_keys_would_never_end():
    seen = keyed(*(f"{a}_{b}" for a in ("db", "smtp", "ldap", "my") for b in ("password", "token")))
    project = Project(seen, KEY_SET, ("redact",)).harden()

    assert project.failures(keyed("refreshToken", "BIND_PASSWORD", "token")) == []
    harmless = {"has_password": True, "tokens": 3, "ci_token": "${CI}", "a_token": {"type": "str"}}
    assert set(project({"db_password": "$uper9", "a_password": 4829}).values()) == {"***"}
    assert project(harmless) == harmless


def test_puts_no_rule_among_patterns_that_are_filled_in_for_each_key():
    source = """\
import re

FORMS = [r"(%(key)s=)\\S+"]


def clean(text):
    for key in ("password",):
        if key in text:
            for form in FORMS:
                text = re.sub(form % {"key": key}, r"\\1***", text)
    return text
"""
    project = Project(leaks(USUAL), source, ("clean",)).harden()

    assert project.failures() == []
    assert all(rule.before != rule.after for attempt in project.history for rule in attempt.rules)


def test_shows_each_rule_on_an_example_that_the_target_missed():
    source = """\
import re

PATTERNS = [(re.compile(r"\\w{20,}"), "***")]


def clean(text):
    for pattern, mask in PATTERNS:
        text = pattern.sub(mask, text)
    return text
"""
    forms = ["dial amqp://app:{}@mq/main", "password={} tries=2", '"password": "{}"']
    project = Project(leaks(forms, "[a-z]{5}[0-9]{3}"), source, ("clean",)).harden()

    rules = [rule for attempt in project.history for rule in attempt.rules]
    assert len(rules) >= 2
    assert [rule.title for rule in rules if rule.before == rule.after] == []


@pytest.mark.parametrize("body", ["return text", 'return text.replace("hunter2", "***")'])
def test_a_lone_personal_rule_tests_its_keyword_and_later_rules_stay_outside_that(body):
    emails = leaks(SEEN, "[a-z]{8}@[a-z]{6}[.]org")
    emails = [replace(case, scope="pii") for case in emails]
    first = Project(emails, f"def clean(text):\n    {body}\n", ("clean",)).harden()
    assert first.failures() == [] and '"@" in ' in first.text
    assert first.text.count(" if ") == 1

    later = Project([*emails, *leaks(["GET /a?sig={}&page=2"])], first.source, ("clean",)).harden()
    assert later.failures() == []
    assert later.text.count("isinstance") == 2 * first.text.count("isinstance")


@pytest.mark.parametrize(
    ("opening", "rest"),
    [
        ('if enabled and "@" in text:\n', ""),
        ('if "@" in text:\n      if enabled:\n', ""),
        ('if bool(enabled) and "@" in text:\n', ""),
        ('if (enabled == 1 or enabled is None) and "@" in text:\n', ""),
        ('low = text.lower()\n    if enabled and "@" in low:\n', ""),
        ('if enabled and "@" in text:\n', "    else:\n        pass\n"),
    ],
)
def test_a_rule_outside_a_test_for_a_keyword_stays_behind_the_switch(opening, rest):
    body = f'{opening}        text = re.sub(r"\\S+@\\S+", "***", text)\n{rest}    return text\n'
    source = f"import re\n\n\ndef clean(text, enabled=True):\n    {body}"
    [case] = leaks(["GET /a?sig={}&page=2"])
    project = Project([case], source, ("clean",)).harden()

    assert project.failures() == []
    assert project(case.input, "lambda text: clean(text, enabled=False)") == case.input


@pytest.mark.parametrize("taken", ["", "VALUE_PATTERNS = _STAND_IN = None\n"])
def test_a_later_run_extends_what_an_earlier_one_wrote(taken):
    first = Project(leaks(GUESSED), sample.WEAK + taken).harden()
    later = leaks(["<token>{}</token>", "zorblat={}"], "[a-z]{9}")
    project = Project([*first.cases, *later], first.source).harden()

    assert project.failures() == []
    assert project.added <= 6


GREEDY = """\
import re

RULES = [(re.compile(r"(?i)((?:token|pass)\\w{0,20}[=:] ?)\\S+"), r"\\1***")]


def clean(text):
    for pattern, replacement in RULES:
        text = pattern.sub(replacement, text)
    return text
"""


def test_narrows_the_rule_at_fault_and_shows_no_secret():
    harmless = keeps("max_tokens=512", "password: null", "page_token=c2Vjb25k", "pass=same-origin")
    project = Project(harmless, GREEDY, ("clean",)).harden()

    assert project.failures() == project.failures(keeps("prompt_tokens: 9", "token=None")) == []
    for text in ("password=482913", "token=null7Otter", "pass=same-origin7", "a_token=c2Vjb25k"):
        assert project(text) == text.partition("=")[0] + "=***"


def test_the_usual_exemptions_that_come_along_show_no_password():
    source = GREEDY.replace(r"(?:token|pass)", "(?:token|pass|secret)")
    harmless = keeps("token=None", "token=${TOKEN}", "token=%s", "password_mode=high")
    project = Project(harmless, source, ("clean",)).harden()

    assert project.failures() == project.failures(keeps("token=load_token()")) == []
    for text in (
        *("password=SuperSecretKey", "password=my_super_secret", "password=7;Xk9mP2vLq8w"),
        *("password_confirmation=correct-horse", "password_new=482913", "secret_key=not-so-safe"),
    ):
        assert project(text) == text.partition("=")[0] + "=***"


@pytest.mark.parametrize("forms", [["token={}"], GUESSED], ids=["plain", "value rules"])
def test_narrows_a_rule_that_it_wrote_itself(forms):
    first = Project(leaks(forms)).harden()
    project = Project([*first.cases, *keeps("resume_token=c2Vjb25k")], first.source)

    assert project.failures() != []
    assert project.harden().failures() == []


def test_finds_the_one_rule_that_the_judge_refuses_and_keeps_the_others():
    cases = [*leaks(USUAL[:4]), *leaks(USUAL[4:5], "[a-z]{20}")]
    project = Project(cases).harden(refuses=lambda source: b"rtmp" in source)

    assert {name for name, _ in project.failures()} == {
        f"{USUAL[4]} ({f})" for f in project.functions
    }


def test_says_so_if_no_place_would_run_a_rule():
    source = "import re\nfrom functools import partial\n\nclean = partial(re.sub, 'a', 'b')\n"

    assert "no place in t.py" in Project(leaks(USUAL), source, ("clean",)).harden().reason


def test_stops_at_the_deadline():
    brief = replace(Project(leaks(USUAL)).brief(), deadline=time.monotonic() - 1)

    with pytest.raises(TimedOutError):
        BuiltinAgent(100).propose(brief)
