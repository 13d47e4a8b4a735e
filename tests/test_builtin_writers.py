"""What the writers for JavaScript, TypeScript and Go write, and what it does when it is run."""

import subprocess
from pathlib import Path

import pytest
from harness import CONFINED
from toolchains import REDACTORS, equip

from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.rules import SECRET, Part
from redactloop.agents.builtin.target import Target
from redactloop.agents.builtin.writers import writer_for
from redactloop.agents.builtin.writers.base import Placement
from redactloop.agents.builtin.writers.go.patterns import keywords
from redactloop.agents.builtin.writers.javascript.patterns import escaped
from redactloop.config import find_project
from redactloop.errors import InputError
from redactloop.gaps.trial import on_trial

KNOWN = library()
VALUE_RULES = [r for after, words in KNOWN.words.items() for r in KNOWN.rules_after(after, words)]
EXEMPTIONS = {part.title: whole.only(part) for whole in KNOWN.exemptions for part in whole.parts}
TOKEN = KNOWN.token_rule(KNOWN.prefixes)
BY_NAME = {rule.name: rule for rule in (*KNOWN.rules, *KNOWN.personal)}
URL, JWT = BY_NAME["URL password"], BY_NAME["JWT"]
MASKS = dict.fromkeys([SECRET, *(rule.kind for rule in KNOWN.personal)], "***")

JS_CHAIN = """\
export function scrub(text) {
  text = text.replace(/zqk_\\w+/g, "***");
  return text;
}
"""
GO_CHAIN = """\
package p

import "regexp"

var own = regexp.MustCompile(`zqk_\\w+`)

func scrub(text string) string {
	text = own.ReplaceAllString(text, "***")
	return text
}
"""


def writer(name, source):
    return writer_for(Path(name))(source.encode(), Path("/nowhere", name))


def written(name, source, rules, masks=MASKS):
    """In the likeliest home."""
    own = writer(name, source)
    home = own.homes()[0]
    placement = Placement(home) if home.is_table else Placement(steps=(home,))
    return own.with_rules(placement, rules, masks).decode()


@pytest.fixture(params=[("t.mjs", "node", JS_CHAIN), ("t.go", "go", GO_CHAIN)], ids=["js", "go"])
def target(request, repo, monkeypatch):
    """Its name, its source, and what a version of it does with some texts."""
    if not CONFINED:
        pytest.skip("needs Landlock and seccomp")
    name, program, source = request.param
    equip(repo, program).write(name, source)
    repo.write("redactloop.toml", f'target = "{name}"\nfunctions = ["scrub"]\n')
    for variable, value in repo.environment.items():
        monkeypatch.setenv(variable, value)

    def outputs(version, texts):
        if program == "go":
            assert subprocess.check_output(["gofmt"], input=version, text=True) == version
        answers = trial.evaluator.probe(version.encode(), [("scrub", text) for text in texts])
        return [answer.output for answer in answers]

    with on_trial(find_project(repo.root, repo.root)) as trial:
        yield name, source, outputs


def examples():
    described = (
        *VALUE_RULES,
        *KNOWN.labels,
        *KNOWN.stand_ins,
        *KNOWN.rules,
        *KNOWN.personal,
        TOKEN,
    )
    texts = (text for each in described for text in (each.example, *each.hides, *each.leaves))
    more = ["é APIKey='SECRET' é pWd=SECRET", "key_id = AKIACAPITALS\nsecret_access_key = SECRET"]
    return [filled(text).replace("«", "").replace("»", "") for text in (*texts, *more)]


def expected(rules, texts, masks=MASKS):
    for rule in rules:
        texts = [rule.masked(text, masks[rule.kind]) for text in texts]
    return texts


def test_the_whole_library_does_in_each_dialect_what_was_worked_out(target):
    name, source, outputs = target
    rules, texts = [TOKEN, *KNOWN.rules, *VALUE_RULES, *KNOWN.personal], examples()
    masks = {kind: f"[{kind.upper()}]" for kind in MASKS}
    new = written(name, source, rules, masks)
    assert outputs(new, texts) == expected(rules, texts, masks)


def test_a_second_run_extends_what_the_first_wrote(target):
    name, source, outputs = target
    first = written(name, source, [JWT, *VALUE_RULES[:2]])
    assert writer(name, first).written_words() == [VALUE_RULES[0].words]

    second, texts = written(name, first, VALUE_RULES[2:]), examples()
    assert second.count("passphrase") == 1
    assert second.count("func") == first.count("func")
    assert outputs(second, texts) == expected([JWT, *VALUE_RULES], texts)


def test_written_value_rules_can_be_narrowed(target):
    name, source, outputs = target
    first = written(name, source, VALUE_RULES[:4])
    texts = ["token=bytes", "resume_token=c2Vjb25k", "token=hunter22"]
    own = writer(name, first)
    cuts = [c for r in own.own_rules() if "&;," in r.node.text() for c in own.cuts(r)]
    key = Part(title="A harmless key", preceded_by="resume_token=", pattern="")
    exemption = EXEMPTIONS["A type"].only(*EXEMPTIONS["A type"].parts, key)
    assert outputs(first, texts) == ["token=***", "resume_token=***", "token=***"]
    narrower = own.with_exemptions({exemption: cuts}).decode()
    assert outputs(narrower, texts) == [*texts[:2], "token=***"]


@pytest.mark.parametrize("switch", ["", "isOn && ", "isOn == true && "])
def test_new_rules_leave_the_files_test_for_a_keyword_but_not_its_switch(target, repo, switch):
    name, source, outputs = target
    own = source.splitlines()[-3]
    indent = own[: -len(own.lstrip())]
    test = 'if ({}text.includes("@"))' if name == "t.mjs" else 'if {}strings.Contains(text, "@")'
    source, test = f"{source}\nvar isOn = true\n", test.format(switch)
    source = source.replace(own, f"{indent}{test} {{\n{indent}{own}\n{indent}}}")
    source = source.replace('import "regexp"', 'import (\n\t"regexp"\n\t"strings"\n)')

    with on_trial(find_project(repo.root, repo.root)) as trial:
        found = Target(source.encode(), trial.evaluator)
        new = found.writer.with_rules(found.placement, [JWT], MASKS).decode()

    token = filled(JWT.example)
    assert outputs(new, [token]) == ["***"]
    assert outputs(new.replace("isOn = true", "isOn = false"), [token]) == [
        token if switch else "***"
    ]


def test_a_keyword_is_in_every_match():
    assert keywords(KNOWN.token_rule([r"hv[bs]\.", "gl(?:pat|rt)-", "a?cme_"])) == [
        *("hvb.", "hvs.", "glpat-", "glrt-", "cme_")
    ]


JWT_JS = r"/eyJ[\w-]{8,300}\.eyJ[\w-]+\.?[\w-]*/g"
FOUR = [URL, JWT, BY_NAME["bot token"], BY_NAME["stream key"]]
# Name: (file, source, rules, what the new source holds).
SHAPES = {
    "records get a name, in the file's quotes": (
        "t.ts",
        "const MASK = '***'\nconst RULES = [\n    {\n        name: 'api-key',\n"
        "        pattern: /key=\\w+/g,\n        replacement: MASK,\n    },\n]\n",
        [JWT],
        f"    {{\n        name: 'jwt',\n        pattern: {JWT_JS},\n        replacement: MASK,\n",
    ),
    "a chain of calls gets a link": (
        "t.js",
        "const f = (s) =>\n  s\n    .replace(/a/g, '***')\n    .replace(/b/g, '***');\n",
        [JWT],
        "    .replace(/b/g, '***')\n    .replace(JWT, '***');\n",
    ),
    "types, the caller's mask and no semicolons": (
        "t.ts",
        "export function f(s: string, mask = '***'): string {\n"
        "\tif (!s) return s\n\treturn s.replace(/a/g, mask)\n}\n",
        FOUR,
        "\t\tmasked = masked.replace(pattern, (_, kept: string) => kept + mask)\n\t}\n\treturn m",
    ),
    "after the loop and behind the switch": (
        "t.js",
        "function f(s, on) {\n  if (on) {\n    for (const p of all) {\n"
        '      s = s.replace(p, "***");\n    }\n  }\n  return s;\n}\n',
        FOUR,
        "    }\n    for (const pattern of SECRET_PATTERNS) {\n      s = s.replace(pattern, ",
    ),
    "inside a condition's branch": (
        "t.js",
        'const f = (s, on) => (on ? s.replace(/a/g, "***") : s);\n',
        FOUR,
        '(on ? maskSecrets(s.replace(/a/g, "***")) : s)',
    ),
    "a walk with no pattern": (
        "t.js",
        "function f(v) {\n  if (Array.isArray(v)) return v.map(f);\n  return v;\n}\n",
        [JWT],
        '  return typeof v === "string" ? maskSecrets(v) : v;\n',
    ),
    "a mask with a dollar, and Windows line ends": (
        "t.js",
        "\ufeff" + JS_CHAIN.replace("\n", "\r\n"),
        [URL],
        '\r\n  text = text.replace(URL_PASSWORD, "$1***");\r\n',
    ),
    "Go's table puts back what follows": (
        "t.go",
        (REDACTORS / "redact.go").read_text().replace("[redacted]", "***"),
        [URL],
        '{0,200}(@)`), "${1}" + mask + "${2}"},\n}\n',
    ),
    "Go's imports stay sorted": (
        "t.go",
        'package p\n\nimport (\n\t"os"\n\t"strings"\n\n\t"example.com/a"\n)\n\n'
        'func f(s string) string {\n\treturn strings.ReplaceAll(s, "a", "***")\n}\n',
        [JWT],
        '\t"os"\n\t"regexp"\n\t"strings"\n',
    ),
    "Go's bytes": (
        "t.go",
        "package p\n\nfunc f(b []byte) []byte {\n\tb = own.ReplaceAll(b, nil)\n\treturn b\n}\n",
        [JWT],
        "\tb = []byte(maskSecrets(string(b)))\n",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_rules_are_written_in_the_style_of_the_file(shape):
    name, source, rules, wanted = SHAPES[shape]
    assert wanted in written(name, source, rules)


def test_go_takes_no_name_that_another_file_of_the_package_has(tmp_path):
    (tmp_path / "util.go").write_text("package p\n\nfunc maskMatches() {}\n")
    own = writer_for(Path("t.go"))(GO_CHAIN.encode(), tmp_path / "t.go")
    new = own.with_rules(Placement(steps=own.homes()[:1]), FOUR, MASKS)
    assert b"func extraMaskMatches(" in new
    assert b"maskMatches" not in new


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("t.js", "const K = new Set(['token', 'pwd']);", "'pwd', 'api_secret']);"),
        ("t.js", "const K = /token|pwd/i;", "/token|pwd|api_secret/i;"),
        ("t.go", 'package p\nvar k = []string{"token", "pwd"}', '"pwd", "api_secret"}'),
        (
            "t.go",
            'package p\nvar k = map[string]bool{\n\t"token": true,\n\t"pwd":   true,\n}',
            '\t"pwd":   true,\n\n\t"api_secret": true,\n}',
        ),
    ],
)
def test_a_word_goes_into_the_list_that_is_there(name, before, after):
    own = writer(name, before)
    assert own.with_words({own.word_lists()[0]: ["api_secret"]}).decode().endswith(after)


def test_a_javascript_pattern_is_narrowed_before_its_value():
    own = writer("t.js", "const RULE = /token=\\S+/g;\n")
    [cut] = [cut for cut in own.cuts(own.own_rules()[0]) if cut.at == "value"]
    lines = own.with_exemptions({EXEMPTIONS["A type"]: [cut]}).decode().splitlines()
    assert lines[:2] == ["// Not a type", "const RULE ="]
    assert lines[2] == f"  /token={escaped(EXEMPTIONS['A type'].negated)}\\S+/g;"


@pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")
@pytest.mark.parametrize(("name", "program"), [("redact.mjs", "node"), ("redact.go", "go")])
def test_explain_names_the_line(repo, name, program):
    source = (REDACTORS / name).read_text()
    equip(repo, program).write(name, source)
    repo.write("redactloop.toml", f'target = "{name}"\nfunctions = ["scrubText"]\n')
    line = source[: source.index("(password=)")].count("\n") + 1
    assert f"'hunter2' is masked by {name}:{line}: " in repo.cli("explain", "password=hunter2")


def test_another_language_is_refused_with_the_way_on():
    with pytest.raises(InputError, match=r"harden scrub\.rs, .*--agent command$"):
        writer_for(Path("src/scrub.rs"))
