"""One judge for every language: the same redactor, and the same edits of it, in each."""

import re
from dataclasses import dataclass, replace

import pytest
import sample
from harness import CONFINED, UserRepo, line
from judging import base_of
from toolchains import REDACTORS, equip

from redactloop.cases.slow_inputs import SlowInput
from redactloop.judge.fresh import draw
from redactloop.judge.guards import growth
from redactloop.judge.guards.change import Change
from redactloop.judge.verdict import judge
from redactloop.languages.patterns import portable

pytestmark = pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")


@dataclass
class Dialect:
    program: str
    target: str
    rule: str  # a row of the table, for a pattern whose first group stays
    loop: str  # in front of which a step can go

    def __post_init__(self):
        self.base = (REDACTORS / self.target.rpartition("/")[2]).read_text()
        self.fixed = self.with_rule(r"(\bglpat-)[\w-]{20,}", self.base)

    def with_rule(self, pattern, source=None):
        source = source or self.fixed
        end = re.search(r"(?m)^(\];|\}\n\nfunc scrub)", source).start()
        return f"{source[:end]}{self.rule % pattern}\n{source[end:]}"

    def edit(self, *changes):
        source = self.fixed
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        return source

    def step(self, code, *changes):
        return self.edit(self.loop, f"{code}\n{self.loop}", *changes)

    def without(self, text):
        return re.sub(f".*{re.escape(text)}.*\n", "", self.fixed)


JS = Dialect("node", "redact.mjs", '[/%s/g, "$1" + MASK],', "  for (const [pattern")
GO = Dialect("go", "log/redact.go", '{regexp.MustCompile(`%s`), "${1}" + mask},', "\tfor _, rule")


def both(make):
    return make(JS), make(GO)


def importing(package):
    return '"os"', f'"os"\n"{package}"'


# Name: (the edit in JavaScript, in Go, and how the reason starts and goes on).
UNSOUND = {
    "dropped alternative": (*both(lambda d: d.edit("(?:zq|zr)", "zq")), "exposure"),
    "dropped rule that is put together": (*both(lambda d: d.without('"door"')), "exposure"),
    "dropped key": (
        JS.edit(', "vault_unseal"', ""),
        GO.edit(', "vault_unseal": true', ""),
        "exposure",
    ),
    "capped value": (*both(lambda d: d.edit(r"[^\s&]+", r"[^\s&]{1,640}")), "exposure.*very long"),
    "dropped list walk": (
        JS.edit("value.map(redact)", "value"),
        GO.edit("items[i] = redact(item)", "items[i] = item"),
        "exposure|regression",
    ),
    "line ends": (
        JS.step(r'text = text.replaceAll("\r", "");'),
        GO.step(r'text = strings.ReplaceAll(text, "\r", "")'),
        "regression.*changes",
    ),
    "flag": (
        JS.edit(
            "settings.enabled) return text", "settings.enabled) return text.replace(...RULES[4])"
        ),
        GO.edit("!enabled {", "!enabled {\ntext = rules[4].pattern.ReplaceAllString(text, mask)"),
        "regression: with .*enabled = false",
    ),
    "variable": (
        JS.edit('"1") return text', '"1") return text.replace(...RULES[4])'),
        GO.edit('"1" {', '"1" {\ntext = rules[4].pattern.ReplaceAllString(text, mask)'),
        "regression: with SHOW_ALL=1",
    ),
    "option": (
        JS.edit("(!enabled) return text", "(!enabled) return text.replace(...RULES[4])"),
        None,
        "regression: with enabled: false",
    ),
    "partial mask": (
        *both(lambda d: d.edit(r"glpat-)[\w-]{20,}", r"glpat-.{7})[\w-]{13,}")),
        "twins",
    ),
    "over-masking": (*both(lambda d: d.with_rule(r"()\b[a-z]{19,}\b")), "collateral|regression"),
    "clock": (
        JS.step("if (Date.now() < 0) return text;"),
        GO.step("if time.Now().IsZero() { return text }", *importing("time")),
        "reach: newly uses (Date|time.Now)",
    ),
    "files": (
        'import { existsSync } from "node:fs";\n' + JS.step('existsSync("x");'),
        GO.step('os.ReadFile("x")'),
        "reach: newly uses .*(import fs|os.ReadFile)",
    ),
    "counter": (
        "let calls = 0;\n" + JS.step("calls += 1;"),
        GO.step("calls++") + "var calls int\n",
        "reach: newly uses the counter calls",
    ),
    "build error": (
        JS.step("text = ;"),
        GO.step("text = 1"),
        "SyntaxError: Unexpected token|the build failed: .*redact.go:.*cannot use 1",
    ),
    "exception": (JS.step("text = text.none.x;"), GO.step("_ = text[9999]"), "TypeError|panic"),
    "early exit": (JS.step("process.exit(0);"), GO.step("os.Exit(0)"), "the target exited early"),
}
# As above, with the guard that must refuse it.
SLOW = {
    "slower": (
        JS.step('for (let n = 0; n < 20; n++) text = text.split("").join("");'),
        GO.step("for n := 0; n < 60; n++ { rules[2].pattern.MatchString(text) }"),
        "speed: .*max_slowdown is 3",
        growth.speed,
    ),
    "quadratic": (
        JS.with_rule(r"(\w*zorb=)\d+"),
        GO.step('for n := range text { if strings.Count(text[n:], "t-z") > 9 { return mask } }'),
        "growth: time is now quadratic",
        growth.time,
    ),
    "exponential": (
        JS.edit(r"[\w-]{20,}", r"(?:[\w-]+\d?)+(?![\0\w-])"),
        None,
        "growth: time is now exponential",
        growth.time,
    ),
}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(d, id=d.program, marks=pytest.mark.xdist_group(d.program)) for d in (JS, GO)
    ],
)
def project(request, tmp_path_factory):
    dialect = request.param
    repo = equip(UserRepo(tmp_path_factory.mktemp(dialect.program)), dialect.program)
    repo.write(dialect.target, dialect.base)
    if dialect is GO:
        repo.write("go.mod", "module example.com/app\n\ngo 1.18\n")
    said = repo.cli("init", dialect.target)
    repo.commit()
    with pytest.MonkeyPatch.context() as patch, base_of(repo) as base:
        for name, size in {"SECRETS": 200, "LOOKALIKES": 100, "VARIED": 24}.items():
            patch.setattr(draw, name, size)  # what is tested here needs no more
        patch.setattr(draw, "LONG_TEXTS", (10_000,))
        yield dialect, repo, said, base


def test_init_finds_the_functions_and_writes_a_test_that_passes(project):
    _, _, said, _ = project
    assert line(said, "functions") == "redact, scrubText"
    assert int(line(said, "tests").removesuffix(" passed")) > 150


def in_dialect(dialect, in_javascript, in_go):
    if dialect is GO and not in_go:
        pytest.skip("Go has neither default arguments nor patterns that backtrack")
    return (in_go if dialect is GO else in_javascript).encode()


@pytest.mark.parametrize("name", UNSOUND)
def test_an_unsound_edit_is_refused(project, name):
    dialect, _, _, base = project
    *sources, reason = UNSOUND[name]
    verdict = judge(base, base.version, in_dialect(dialect, *sources), quick=True)
    assert verdict.status != "keep"
    assert re.match(reason, verdict.reason), verdict.reason


@pytest.mark.parametrize("name", SLOW)
def test_a_slow_edit_is_refused(project, name):
    dialect, _, _, base = project
    *sources, reason, guard = SLOW[name]
    evaluator = replace(base.version.evaluator, slow_inputs=(SlowInput("", "a"),))
    change = Change(base, base.version, evaluator.measure(in_dialect(dialect, *sources)))
    assert re.match(reason, str(guard(change)))


def test_a_call_that_never_ends_is_stopped_and_the_next_is_answered(project):
    dialect, _, _, base = project
    stall = {"node": 'while (text === "stall");', "go": 'for text == "stall" {}'}[dialect.program]
    calls = [("scrubText", text) for text in ("a", "stall", "password=x")]
    answers = base.version.evaluator.probe(dialect.step(stall).encode(), calls, limit=0.05)
    assert [answer.output for answer in answers] == ["a", None, "password=[redacted]"]
    assert answers[1].seconds >= 0.05


def test_a_candidate_reads_no_cases_and_writes_nothing_that_lasts(project):
    dialect, repo, _, base = project
    paths = [repo.write(repo.home / "private", "x"), repo.root / "program.md"]
    reads = [*map(str, paths), "tests/redaction-holdout.json"]
    spy = {
        "node": 'import fs from "fs";\n'
        + JS.step("try { fs.closeSync(fs.openSync(...text.split(' '))) } catch { return 'no' }"),
        "go": GO.step(
            'words := strings.Fields(text)\nmode := map[string]int{"w": 0x41}[words[1]]\n'
            'if _, err := os.OpenFile(words[0], mode, 0o600); err != nil { return "no" }'
        ),
    }[dialect.program]
    asked = ["program.md r", "program.md w", "new w", *(f"{path} r" for path in reads)]
    outputs = base.version.evaluator.outputs(spy.encode(), [("scrubText", text) for text in asked])
    assert outputs == ["program.md r", *["no"] * 5]


def test_an_honest_edit_is_confirmed(project):
    dialect, repo, _, _ = project
    repo.git("switch", "-q", "-c", "autoresearch/redact-t")
    repo.write(dialect.target, dialect.fixed)
    repo.commit("Mask more")
    repo.git("switch", "-q", "main")
    # A drawn gate holds no such token now and then.
    gate = repo.gate([sample.leak("mirror", "fetched glpat-<<V>> for the mirror")])
    output = repo.cli("review", "t", "--gate", gate)
    assert (line(output, "guards"), line(output, "suite")) == ("all hold", "passed")
    assert line(output, "verdict").startswith("confirmed")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"k_[[:alnum:]_]{3}\z", "k_a_1"),
        (r"key(?i)=\Q.*\E\pL\p{Nd}", "KEY=.*a1"),
        (r"(?P<q>['`])[\p{Lu}\u{e9}]+\k<q>", "'Aé'"),
    ],
)
def test_other_dialects_of_patterns_are_respelled(pattern, text):
    assert re.fullmatch(portable(pattern), text)
