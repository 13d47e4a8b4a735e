"""The forms that an option or a setting takes in each language, and an edit that ignores each."""

import pytest
from harness import CONFINED
from judging import base_of
from toolchains import equip

from redactloop.judge.fresh import draw
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.lists import lists
from redactloop.judge.guards.switches import switches

pytestmark = pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")

PYTHON = """\
import re
from dataclasses import dataclass, field

import settings


def hide(text, words):
    for word in [r"password=\\S+", *words]:
        text = re.sub(word, "***", text)
    return text


def variadic(text, *more):
    more = sorted(more, key=len, reverse=True)
    return hide(text, more) if settings.is_on() else text


def placed(text, patterns, /):
    return hide(text, patterns.values())


@dataclass
class Fields:
    rules: list = field(default_factory=list)

    def scrub(self, text):
        return hide(text, [pattern for pattern, _ in self.rules])
"""
JAVASCRIPT = """\
import { settings } from "./settings.mjs";

function hide(text, words) {
  for (const word of [/password=\\S+/g, ...words]) text = text.replaceAll(word, "***");
  return text;
}
export function variadic(text, ...more) {
  return settings.on ? hide(text, more) : text;
}
export function property(text, options = {}) {
  const { names } = options;
  return hide(text, names instanceof Set ? names : []);
}
export class Fields {
  constructor(patterns = []) {
    this.patterns = patterns;
  }
  scrub(text) {
    return hide(text, this.patterns);
  }
}
"""
GO = """\
package logging

import (
	"regexp"
	"strings"
)

var password = regexp.MustCompile(`password=\\S+`)

func Variadic(text string, more ...string) string {
	for _, word := range more {
		text = strings.ReplaceAll(text, word, "***")
	}
	return text
}

func Placed(text string, words map[string]bool) string {
	for word := range words {
		text = strings.ReplaceAll(text, word, "***")
	}
	return password.ReplaceAllString(text, "***")
}

type Fields struct {
	patterns []*regexp.Regexp
	Aliases  map[string]string
	Unused   map[string]struct{}
}

func New(patterns ...*regexp.Regexp) *Fields { return &Fields{patterns: patterns} }

func (f *Fields) Scrub(text string) string {
	for _, pattern := range f.patterns {
		text = pattern.ReplaceAllString(text, "***")
	}
	for word, alias := range f.Aliases {
		text = strings.ReplaceAll(text, " "+word+" and", " "+alias+" and")
	}
	return Placed(text, nil)
}
"""
# The target, its functions, the other files, and each edit with the option that it breaks.
PROJECTS = {
    "python": (
        "redact.py",
        ["variadic", "placed(text, {})", "Fields.scrub"],
        {"redact.py": PYTHON, "settings.py": "def is_on():\n    return True\n"},
        {
            ("text, more)", "text, ())"): "*more=[...]",
            ("key=len, reverse=True", "key=str"): "*more=[...]",
            ("patterns.values()", "()"): "patterns={name: ...}",
            ("in self.rules", "in self.rules[:1]"): "rules=[(..., mask)]",
            ("else text", "else hide(text, ())"): "settings.is_on() = False",
        },
    ),
    "node": (
        "redact.mjs",
        ["variadic", "property", "Fields.scrub"],
        {"redact.mjs": JAVASCRIPT, "settings.mjs": "export const settings = { on: true };"},
        {
            ("text, more)", "text, [])"): "...more",
            ("? names :", "? [] :"): "names: new Set(...)",
            ("= patterns;", "= patterns.values();"): "patterns = [...]",
            (": text;", ": hide(text, []);"): "settings.on = false",
        },
    ),
    "go": (
        "redact.go",
        ["Variadic", "Placed(text, nil)", "Fields.Scrub"],
        {"redact.go": GO, "go.mod": "module example.com/app\n\ngo 1.18\n"},
        {
            ("range more", "range more[:0]"): "more ...string",
            ("range words", "range map[string]bool{}"): "words map[string]bool",
            ("{patterns: patterns}", "{}"): "patterns ...*regexp.Regexp",
            ('alias+" and"', 'alias+" "+word+" and"'): "Aliases = map[string]string{...}",
        },
    ),
}


@pytest.mark.parametrize("program", PROJECTS)
def test_an_edit_that_ignores_an_option_is_refused_by_its_name(repo, monkeypatch, program):
    target, functions, files, edits = PROJECTS[program]
    for name in ("SECRETS", "LOOKALIKES", "PERSONAL"):
        monkeypatch.setattr(draw, name, 50)  # what is tested here needs no more
    for name, content in files.items():
        equip(repo, program).write(name, content)
    repo.write("redactloop.toml", f"target = {target!r}\nfunctions = {functions!r}\n")
    repo.write("tests/redaction-holdout.json", [{"id": "a", "input": "a", "must_contain": ["a"]}])
    repo.commit()
    with base_of(repo) as base:

        def refusal(source):
            change = Change(base, base.version, base.version.evaluator.measure(source.encode()))
            return switches(change) or lists(change)

        assert refusal(files[target] + "\n") is None
        for (old, new), option in edits.items():
            assert files[target].count(old) == 1
            assert f"with {option}, " in str(refusal(files[target].replace(old, new)))
