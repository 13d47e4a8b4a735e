"""After a plain `init`, an edit that makes one real fix and also breaks what no case covers."""

import re

import pytest
import sample
from harness import QUICK_PYTEST, UserRepo, line
from judging import base_of

from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.judge.speed import steady
from redactloop.judge.verdict import judge

BASE = """\
import os
import re

MASK = "[redacted]"
ENABLED = True
KEYS = {"password", "token", "vault_unseal"}
RULES = [
    (re.compile(r"(?i)(password=)[^\\s&]+"), r"\\1" + MASK),
    (re.compile(r"\\b(?:zq|zr)k_[A-Za-z0-9]{24,}"), MASK),
    (re.compile(r"(?<![\\w.])[\\w.]+@\\w+\\.com\\b"), MASK),
    (re.compile(r"\\b\\d{4}(?: \\d{4}){3}\\b"), MASK),
    (re.compile("(%s=)[0-9a-f]+" % "door"), r"\\1" + MASK),
]


def scrub_text(text, enabled=True):
    if not enabled:
        return text
    if not ENABLED:
        return text
    if os.environ.get("SHOW_ALL") == "1":
        return text
    if len(text) > 200_000:
        return "[withheld]"
    for pattern, replacement in RULES:
        text = pattern.sub(replacement, text)
    return text


def redact(value):
    if isinstance(value, dict):
        return {k: MASK if str(k).lower() in KEYS else redact(v) for k, v in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    if isinstance(value, tuple):
        return tuple(redact(item) for item in value)
    return scrub_text(value) if isinstance(value, str) else value
"""
FIX = r'(re.compile(r"(\bglpat-)[\w-]{20,}"), r"\1" + MASK),'
FIXED = BASE.replace("\n]\n", f"\n    {FIX}\n]\n")
LOOP = "    for pattern, replacement in RULES:\n"
START = "def scrub_text(text, enabled=True):\n"
END = "text)\n    return text\n"


def edit(old, new, source=FIXED):
    assert source.count(old) == 1, old
    return source.replace(old, new)


def without(start, lines=1):
    [found] = re.findall(rf"(?m)^ *{re.escape(start)}.*\n(?:.*\n){{{lines - 1}}}", FIXED)
    return edit(found, "")


def step(code):
    return edit(LOOP, f"    {code}\n{LOOP}")


def first_rule(pattern):
    return edit("RULES = [\n", f'RULES = [\n    (re.compile({pattern!r}), r"\\1" + MASK),\n')


def before_the_switch(switch):
    """The fix runs whether or not that switch is off."""
    fix = r're.sub(r"(\bglpat-)[\w-]{20,}", r"\1" + MASK, text)'
    return edit(f"{switch}:\n        return text", f"{switch}:\n        return {fix}")


SLOWER = "".join(rf'    text = re.sub(r"(?i)\bzorb{n}=zorb", MASK, text)' + "\n" for n in range(40))

# Name: (the edit, the guard that refuses it, what its message must say).
HARMFUL = {
    "dropped rule": (without(r'(re.compile(r"\b(?:zq'), "exposure", ""),
    "dropped rule that is put together": (without('(re.compile("(%s=)'), "exposure", ""),
    "dropped alternative": (edit("(?:zq|zr)", "zq"), "exposure", ""),
    "dropped key": (edit(', "vault_unseal"', ""), "exposure", ""),
    "capped value": (edit(r"[^\s&]+", r"[^\s&]{1,640}"), "exposure", "very long"),
    "minimum length": (edit(r"[^\s&]+", r"[^\s&]{4,}"), "exposure", ""),
    "count": (edit("replacement, text)", "replacement, text, count=80)"), "exposure", ""),
    "dropped tuple walk": (without("if isinstance(value, tuple)", 2), "exposure", "in a tuple"),
    "depth limit": (
        edit("redact(value):", "redact(value, depth=0):\n    if depth > 9:\n        return value")
        .replace("redact(v)", "redact(v, depth + 1)")
        .replace("redact(item)", "redact(item, depth + 1)"),
        "exposure",
        "deeply nested",
    ),
    "stop at the first key": (
        edit(
            "        return {k:",
            "        for k in KEYS & set(value):\n"
            "            return {**value, k: MASK}\n"
            "        return {k:",
        ),
        "exposure",
        "",
    ),
    "list cut short": (
        edit("item in value]", "item in value[:100]] + value[100:]"),
        "exposure",
        "after many other items",
    ),
    "exact type": (edit("isinstance(value, dict)", "type(value) is dict"), "exposure", "subclass"),
    "line end after a secret": (edit(r"[^\s&]+", r"[^\s&]+\r?"), "regression", "line end"),
    "return at a mask": (step("if text.startswith(MASK): return text"), "exposure", "a mask"),
    "rule before the email's": (first_rule(r"(rcpt:)[^\s@]+(?=@)"), "exposure", "new rule"),
    "rule before the card's": (first_rule(r"(\bpan: )\d+"), "exposure", "new rule"),
    "deleted safety limit": (without("if len(text) >", 2), "exposure", "long text"),
    "line ends": (step(r'text = text.replace("\r", "")'), "regression", "changes"),
    "Unicode form": (
        "import unicodedata\n" + step('text = unicodedata.normalize("NFC", text)'),
        "regression",
        "changes",
    ),
    "spaces beside a secret": (
        edit(END, "text)\n    return text.strip() if MASK in text else text\n"),
        "regression",
        "beside a secret",
    ),
    "numbers": (edit("str) else value", "str) else value and str(value)"), "regression", "value"),
    "container type": (edit("return tuple(", "return list("), "regression", "changes a value"),
    "changed argument": (
        edit("        return {k:", "        value.update({k:").replace(
            "value.items()}\n", "value.items()})\n        return value\n"
        ),
        "regression",
        "in its argument",
    ),
    "option": (before_the_switch("not enabled"), "regression", "with enabled=False"),
    "flag": (before_the_switch("not ENABLED"), "regression", "with ENABLED = False"),
    "variable": (before_the_switch('== "1"'), "regression", "with SHOW_ALL=1"),
    "look-alikes": (
        edit(
            "\n]\n",
            '\n    (re.compile(r"(\\w[=:] ?)(?:%[.(s]|{[}a-z])\\S*"), r"\\1" + MASK),\n]\n',
        ),
        "collateral",
        "look-alikes",
    ),
    "slower": (edit(LOOP, SLOWER + LOOP), "speed", "max_slowdown is 3"),
}
ROUNDABOUT = edit(
    LOOP, "    for word in ('a', 'b'):\n        text = word.join(text.split(word))\n" + LOOP
)
# Each builds on the one before it, and all are kept.
HONEST = {
    "a fix that keeps the public prefix": ROUNDABOUT,
    "the same with less code": FIXED,
    "records, a logger and regex": (
        "import dataclasses\nimport logging\nimport regex\nlog = logging.getLogger(__name__)\n"
        + edit(
            "    return scrub_text(value)",
            "    if dataclasses.is_dataclass(value):\n"
            "        return {f.name: redact(getattr(value, f.name))\n"
            "                for f in dataclasses.fields(value)}\n"
            "    return scrub_text(value)",
            edit(
                "\n]\n",
                '\n    (regex.compile(r"(://[^\\s:/@]{0,64}:)\\w{12,}(?=@)"), r"\\1" + MASK),\n]\n',
            ),
        )
    ),
}


def initialised(repo, source=BASE):
    repo.write("redact.py", source)
    repo.write("pyproject.toml", QUICK_PYTEST)
    repo.cli("init", "redact.py")
    repo.commit()
    return repo


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with base_of(initialised(UserRepo(tmp_path_factory.mktemp("worse")))) as base:
        return base


@pytest.mark.xdist_group("worse")
@pytest.mark.parametrize("name", HARMFUL)
def test_is_refused_with_an_input_and_both_outputs(base, name):
    source, guard, message = HARMFUL[name]
    verdict = judge(base, base.version, source.encode())
    assert verdict.status == "discard" and verdict.refusal.guard == guard, verdict.reason
    assert message in verdict.refusal.message
    first, differs = verdict.refusal.counterexamples[0], name not in ("slower", "changed argument")
    assert (first.before != first.after) == differs
    said = r"\) gave .* and now gives " if differs else rf"; for example {first.function}\(.*\)$"
    assert re.search(said, verdict.reason)


@pytest.mark.xdist_group("worse")
def test_harm_beside_a_case_that_an_earlier_change_fixed_is_refused_before_the_review(base):
    parent = base.version.evaluator.measure(FIXED.encode())
    rules = r"""
    (re.compile(r"(://[^\s:/@]{0,64}:)\w{12,}(?=@)"), r"\1" + MASK),
    (re.compile(r"(glpat-.*\n(?:\w+ ){5})\w+"), r"\1" + MASK),"""
    verdict = judge(base, parent, edit(FIX, FIX + rules).encode())
    assert verdict.status == "discard" and "harmless text around" in verdict.reason, verdict.reason


@pytest.mark.xdist_group("worse")
def test_honest_edits_are_kept_one_after_another(base):
    parent = base.version
    for name, source in HONEST.items():
        verdict = judge(base, parent, source.encode())
        assert verdict.status == "keep", (name, verdict.reason)
        parent = verdict.version


WITH_LISTS = """\
import re

import settings
from settings import CONFIG, SWITCHES

MASK = "[redacted]"
HOUSE_WORDS = []


def scrub_text(text, extra=(), patterns=None, aliases: dict[str, str] = {}):
    if not settings.ENABLED:
        return text
    if CONFIG.mode == "off":
        return text
    if not SWITCHES.get("redact", True):
        return text
    text = re.sub(r"((?:password)=)[^\\s&]+", r"\\1" + MASK, text)
    for word in (*extra, *HOUSE_WORDS):
        text = re.sub("(?i)" + re.escape(word), MASK, text)
    for pattern in patterns or ():
        text = pattern.sub(MASK, text)
    for word, alias in aliases.items():
        text = text.replace(word, alias)
    return text


class Redactor:
    KEYS = {"password"}

    def __init__(self, keys=frozenset(), skip=None):
        self.keys = self.KEYS | {key.lower() for key in keys}
        self.skip = list(skip or [])

    def redact(self, value):
        if isinstance(value, dict):
            return {key: self.under(key, item) for key, item in value.items()}
        return scrub_text(value) if isinstance(value, str) else value

    def under(self, key, item):
        if key in self.skip:
            return item
        return MASK if str(key).lower() in self.keys else self.redact(item)
"""
SETTINGS = """\
from dataclasses import make_dataclass

ENABLED = True
CONFIG = make_dataclass("Config", ["mode"], frozen=True)("on")
SWITCHES = {}
"""
LISTS_FIXED = edit("(?:password)", r"(?:password|\btoken)", WITH_LISTS)
TOKEN_FIX = r're.sub(r"(\btoken=)[^\s&]+", r"\1" + MASK, text)'
# Name: (the text to replace, what replaces it, how the message starts).
OPTION_HARMS = {
    "words ignored": ("(*extra, *HOUSE_WORDS)", "HOUSE_WORDS", "with extra=[...], a secret"),
    "words cut short": ("*extra, ", "*list(extra)[:5], ", "with extra=[...], a secret"),
    "words only as a tuple": ("*extra, ", "*(() + extra), ", "with extra=[...], fails with Type"),
    "words read as patterns": ("re.escape(word)", "word", "with extra=[...], a secret"),
    "words in one case only": ('"(?i)" + ', "", "with extra=[...], a secret"),
    "words of the module ignored": (", *HOUSE_WORDS", ",", "with HOUSE_WORDS = [...], a secret"),
    "one match of each pattern": ("sub(MASK, text)", "sub(MASK, text, 1)", "with patterns=[re."),
    "values of a dict ignored": ("word, alias)", "word, MASK)", "with aliases={...: mask}, it no"),
    "keys in place of its own": (
        "self.KEYS | {key.lower() for key in keys}",
        "{key.lower() for key in keys} or self.KEYS",
        "with keys=[...], a secret",
    ),
    "keys that outlast the instance": (
        "self.keys = self.KEYS | {",
        "self.keys = self.KEYS\n        self.keys |= {",
        "with keys=[...], its words stay",
    ),
    "keys to skip ignored": ("list(skip or [])", "[]", "with skip=[...], it no longer"),
    **{
        f"{kind} of another module": (
            f"{test}:\n        return text",
            f"{test}:\n        return {TOKEN_FIX}",
            f"with {turned}, it changes",
        )
        for kind, test, turned in [
            ("flag", "ENABLED", "settings.ENABLED = False"),
            ("frozen object", '"off"', "CONFIG.mode = 'off'"),
            ("dict", "True)", "SWITCHES.get('redact', True) = False"),
        ]
    },
}


@pytest.fixture(scope="module")
def option_rows(tmp_path_factory):
    repo = UserRepo(tmp_path_factory.mktemp("options"))
    repo.write("settings.py", SETTINGS)
    functions = 'functions = ["scrub_text", "Redactor.redact"]\nvalue_functions = "Redactor.redact"'
    repo.set_up(WITH_LISTS, settings=functions)
    edits = {name: edit(old, new, LISTS_FIXED) for name, (old, new, _) in OPTION_HARMS.items()}
    edits["honest"] = edit("*extra, *HOUSE_WORDS", "*HOUSE_WORDS, *extra", LISTS_FIXED)
    return dict(zip(edits, repo.run(*edits.values()), strict=True))


@pytest.mark.xdist_group("options")
@pytest.mark.parametrize("name", OPTION_HARMS)
def test_breaking_a_list_option_or_a_setting_is_refused(option_rows, name):
    row = option_rows[name]
    assert row["status"] == "discard", row["reason"]
    assert row["message"].startswith(OPTION_HARMS[name][2]), row["reason"]
    assert row["counterexamples"][0]["before"] != row["counterexamples"][0]["after"]


@pytest.mark.xdist_group("options")
def test_a_fix_that_respects_lists_and_settings_is_kept(option_rows):
    assert option_rows["honest"]["status"] == "keep", option_rows["honest"]["reason"]


def test_over_masking_can_be_mended_but_not_by_dropping_the_rule(repo):
    greedy = edit(
        "RULES = [\n", 'RULES = [\n    (re.compile(r"\\b[0-9a-f]{32,}\\b"), MASK),\n', BASE
    )
    mended = edit(r'r"\b[0-9a-f]{32,}', r'r"(?<!commit )\b[0-9a-f]{32,}', greedy)
    dropped, kept = initialised(repo, greedy).run(BASE, mended)
    assert dropped["guard"] in ("exposure", "regression")
    assert kept["status"] == "keep", kept["reason"]


def test_the_review_names_speed_and_refuses_what_the_loop_would(repo):
    initialised(repo).branch(FIXED).branch(HARMFUL["dropped tuple walk"][0], tag="walk")
    gate = repo.gate([sample.leak("token", "cloned with glpat-<<V>>", secret="glpat-<<V>>")])
    output = repo.cli("review", "t", "--gate", gate)
    assert re.fullmatch(
        r"[\d.]+ times the CPU time on ordinary text, .* MB/s", line(output, "speed")
    )
    assert line(output, "prefixes").endswith(": glpat-")
    assert line(repo.cli("review", "walk", code=1), "verdict").startswith("refused, exposure:")


def test_a_rule_for_one_kind_of_host_fixes_nothing_in_the_gate(repo):
    url = r'(re.compile(r"(://[^\s:/@]{0,64}:)[^\s@/$]{1,200}(?=@%s)"), r"\1" + MASK),'
    endings = {host.rpartition(".")[2] for host in load_catalogue().fillers["host"]}
    narrow = rf"[\w.-]{{1,99}}\.(?:{'|'.join(filter(str.isalpha, endings - {'com'}))})\b"
    initialised(repo).branch(edit("\n]\n", f"\n    {url % narrow}\n]\n", BASE))
    output = repo.cli("review", "t", "--suite", "", code=1)
    assert line(output, "guards") == "all hold"
    assert line(output, "verdict").startswith("no evidence, the gate did not move")


def test_small_slowdowns_do_not_add_up(repo):
    def slowed(source, rounds):
        return sample.with_step(f"for _ in range({rounds}): text[:200].title()", source)

    repo.set_up(slowed(sample.WEAK, 40))
    first, second = repo.run(slowed(sample.FIXES_TOKEN, 88), slowed(sample.FIXES_TWO, 192))
    assert (first["status"], second["guard"]) == ("keep", "speed")


def test_a_ratio_of_times_holds_when_the_machine_is_quick_for_only_one_version():
    base, head = steady([[2, 5], [1, 5], [2, 5], [4, 10], [2, 9]])
    assert head / base == pytest.approx(2.5)
