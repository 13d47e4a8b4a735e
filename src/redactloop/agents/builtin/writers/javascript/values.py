"""The JavaScript for value rules: a table, what they leave alone, and a function for them."""

import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import LABEL_REACH, Part, ValueRule, either, grouped
from redactloop.agents.builtin.writers.base import ABOUT_LATE, Edit, Exceptions, by_words, span
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import note
from redactloop.agents.builtin.writers.javascript.patterns import escaped, regex_literal
from redactloop.agents.builtin.writers.javascript.style import Style
from redactloop.languages.trees import parts

# Types stand in «». Each line is too short for a formatter to break.
_FUNCTION = """\
// Puts the words, in any case, before each pattern.
function {after}([words, patterns]«: [string, RegExp[]]»)«: RegExp[]» {{
\tconst anyCase = (letter«: string») => `[${{letter}}${{letter.toUpperCase()}}]`;
\tconst start = `(?:${{words.replace(/\\p{{Ll}}/gu, anyCase)}})`;
\treturn patterns.map(({{ source }}) => new RegExp(start + source, "gs"));
}}

const {rules} = Object.entries({table}).flatMap({after});

function {function}(text«: string»{parameter})«: string» {{
\tlet masked = text;
\tfor (const rule of {rules}) {{
\t\tmasked = masked.replace(rule, (match, value«: string», at«: number») => {{
\t\t\tconst lead = match.slice(0, -value.length);
\t\t\tconst end = at + lead.length;
\t\t\tconst label = masked.slice(Math.max(end - {reach}, 0), end);
\t\t\tif ({label}.test(label)) return match;
\t\t\tif ({stand_ins}.some((each) => each.test(value))) return match;
\t\t\t// {about_late}
\t\t\tconst rest = `${{lead.split({any_mask}).pop()}}${{value}}`;
\t\t\tconst isLate = rest !== match && rest.search(rule) < 0;
\t\t\treturn isLate ? match : lead + {mask};
\t\t}});
\t}}
\treturn masked;
}}"""
_USES = re.compile(r"(?s)\.entries\((\w+)\)\.flatMap.*?\((\w+)\.test\(label\).*?\((\w+)\.some\(")


def function(constant: str | None, **names: str) -> str:
    """The mask is a parameter unless a `constant` holds it."""
    return _FUNCTION.format(
        **names,
        parameter="" if constant else ", mask«: string»",
        mask=constant or "mask",
        any_mask=constant or 'mask || "\\0"',
        reach=LABEL_REACH,
        about_late=ABOUT_LATE,
    )


def group(style: Style, words: Sequence[str], rules: Sequence[ValueRule]) -> list[str]:
    key = "|".join(words)
    key = key if key.isidentifier() else style.string(key)
    return style.broken(f"{key}: [", [_row(style, rule) for rule in rules], "]")


def _row(style: Style, rule: ValueRule) -> list[str]:
    pattern = regex_literal(rule.pattern)
    return [style.comment(rule.comment, style.step * 2), *style.for_the_linter(pattern), pattern]


def label(rule: ValueRule) -> str:
    return regex_literal(rule.public_label.removeprefix("(?i)"), "i")


def stand_in(part: Part) -> str:
    return f"{regex_literal(f'^{grouped(part.pattern)}$')} // {note(part)}"


class Written:
    """The table that an earlier run wrote, if any, and how it grows."""

    def __init__(self, source: Source, style: Style) -> None:
        self._source, self._style = source, style
        names = found.groups() if (found := _USES.search(source.text)) else ("", "", "")
        self.table, self._label, self._stand_ins = map(source.constants.get, names)
        self.groups: dict[tuple[str, ...], SgNode] = {}
        for pair in parts(self.table):
            words, patterns = source.assigned(pair)
            if patterns and patterns.kind() == "array" and parts(patterns):
                self.groups[tuple(words.split("|"))] = patterns

    def with_rules(self, rules: Sequence[ValueRule]) -> Iterator[Edit]:
        style, new = self._style, []
        for words, own in by_words(rules).items():
            if words in self.groups:
                rows = (_row(style, rule) for rule in own)
                lines = [line for *above, last in rows for line in (*above, f"{last},")]
                yield from self._source.appended(self.groups[words], lines, style.step)
            else:
                *above, last = group(style, words, own)
                new += [*above, f"{last},"]
        if new and self.table:
            yield from self._source.appended(self.table, new, style.step)

    def with_exceptions(self, new: Exceptions) -> Iterator[Edit]:
        keys, stand_ins = new
        lines = [stand_in(part).replace("$/ // ", "$/, // ", 1) for part in stand_ins]
        if lines and self._stand_ins and parts(self._stand_ins):
            yield from self._source.appended(self._stand_ins, lines, self._style.step)
        if keys and self._label and self._label.text().startswith("/(?:"):
            at = span(self._label)[0] + len("/(?:")
            yield Edit(at, at, f"{escaped(either(keys))}|")
