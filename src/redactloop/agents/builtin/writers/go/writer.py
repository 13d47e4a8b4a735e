"""The writer for Go."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import NamedRule, Part
from redactloop.agents.builtin.writers.base import Cut, Edit, OwnRule, span
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import BracedWriter, note, text_in
from redactloop.agents.builtin.writers.go import patterns
from redactloop.agents.builtin.writers.go.additions import GoAdditions, any_of, quoted
from redactloop.languages.go import Go
from redactloop.languages.trees import field, parts

_NAMES = re.compile(r"\(\(\?i:(.*)\)\)$")
_OWN = re.compile(r"[sS]ecret(?:Name|Rules)$")


class _Alternatives(NamedTuple):
    """What `any_of` was given, and where its code stands."""

    start: int
    end: int
    opening: str
    lines: list[tuple[str, str]]


class _File(Source):
    FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
    BLOCKS = ("statement_list",)
    COLLECTIONS = ("literal_value",)
    STRINGS = ("interpreted_string_literal", "raw_string_literal")
    PAIR = "keyed_element"
    DECLARATIONS = ("var_spec", "const_spec", "short_var_declaration")
    ASSIGNMENT = "assignment_statement"
    WRAPPERS = ("expression_list", "literal_element", "parenthesized_expression")
    SUBSTITUTING = re.compile(r"\.Replace\w*$")

    def compiled(self) -> list[SgNode]:
        calls = self.all("call_expression")
        return [call for call in calls if field(call, "function") == "regexp.MustCompile"]

    def expression_of(self, pattern: SgNode) -> str | None:
        return self.text_of(next(iter(parts(pattern.field("arguments"))), None))


class GoWriter(BracedWriter):
    FINDS_KEYWORDS = True
    LETTERS = r"\pL"

    def __init__(self, source: bytes, path: Path) -> None:
        super().__init__(source, _File(text_in(source), Go("go")))
        # The files of a package share their names.
        others = (file for file in path.parent.glob("*.go") if file != path and file.is_file())
        texts = (file.read_text("utf-8", "replace") for file in others)
        self._taken = self._source.names.union(*(re.findall(r"\w+", text) for text in texts))

    def _written(self, use: str) -> _Alternatives | None:
        """The pattern that an earlier run wrote, by the code that uses it."""
        source = self._source
        found = re.search(use, source.text)
        if not (node := source.constants.get(found[1]) if found else None):
            return None
        start, end = span(node)[0], source.line_end(node)
        lines = re.findall(r"`(.*)(?:\||\)|\(\?:)`(?: \+|\))(?: // (.*))?", source.text[start:end])
        is_whole = len(lines) == node.text().count("`") // 2 > 1
        return _Alternatives(start, end, lines[0][0], lines[1:]) if is_whole else None

    @cached_property
    def _named(self) -> _Alternatives | None:
        return self._written(r"if pattern == (\w+) && start")

    def named_parts(self) -> tuple[str, str]:
        if not (self._named and (names := _NAMES.search(self._named.opening))):
            return "", ""
        separators = "|".join(pattern for pattern, _ in self._named.lines)
        return names[1], separators.replace(patterns.AHEAD, "(?=")

    def _grown(self, rule: NamedRule) -> Iterator[Edit]:
        old = self._named
        assert old, "only a written rule grows"
        harmless, more = _NAMES.sub("", old.opening), patterns.harmless(rule)
        opening = harmless + more * (more not in harmless) + patterns.names(rule)
        new = ((patterns.separator(part), note(part)) for part in rule.separators[1:])
        yield Edit(old.start, old.end, any_of(opening, patterns.in_order([*old.lines[::-1], *new])))
        row = re.search(r"\{\[\]string\{(.*)\}, \w*[sS]ecretName[,}]", self._source.text)
        if row:
            yield Edit(*row.span(1), quoted(*patterns.keywords(rule)))

    def cuts(self, rule: OwnRule) -> list[Cut]:
        """With no lookahead, only the rule for named values can be told to pass over a text."""
        is_named = self._named and self._stand_ins and "(?P<value>" in rule.node.text()
        return [Cut(rule.node, 0, "value")] if is_named else []

    @cached_property
    def _stand_ins(self) -> _Alternatives | None:
        return self._written(r"(\w+)\.MatchString\(s\[start-2:\]\)")

    def with_exemptions(self, exemptions: Mapping[Cut, Sequence[Part]]) -> bytes:
        if not (old := self._stand_ins):
            return self._edited([])
        near = (p for new in exemptions.values() for p in new if patterns.has_short_context(p))
        lines = [*((patterns.in_context(part), note(part)) for part in near), *old.lines]
        return self._edited([Edit(old.start, old.end, any_of(old.opening, lines))])

    def _additions(self, masks: Mapping[str, str]) -> GoAdditions:
        return GoAdditions(self._source, masks, self._taken)

    def _with_items(self, collection: SgNode, words: Sequence[str]) -> Iterator[Edit]:
        source, last = self._source, parts(collection)[-1]
        keys = [quoted(word) for word in words]
        value = parts(last)[-1].text() if last.kind() == source.PAIR else ""
        if "\n" not in collection.text():
            new = "".join(f", {key}{value and ': '}{value}" for key in keys)
            yield Edit(span(last)[1], span(last)[1], new)
        elif not value:
            yield from source.appended(collection, [f"{key}," for key in keys], "\t")
        else:
            # gofmt lines the values up as far as the next empty line.
            column, needed = last.text().rindex(value), max(map(len, keys)) + 2
            lines = [f"{key + ':':<{max(column, needed)}}{value}," for key in keys]
            yield from source.appended(collection, [*[""] * (needed > column), *lines], "\t")

    def _replaced(self, node: SgNode, text: str) -> Edit:
        return Edit(*span(node), text)

    def _matching_nothing(self, pattern: SgNode) -> str:
        never = r"`[^\s\S]`"
        return never if pattern.kind() in _File.STRINGS else f"regexp.MustCompile({never})"

    def _is_written_here(self, node: SgNode) -> bool:
        owner = self._source.around(node, "var_spec")
        return "maskMatches" in self._source.names and bool(_OWN.search(field(owner, "name")))
