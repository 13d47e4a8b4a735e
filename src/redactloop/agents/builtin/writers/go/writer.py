"""The writer for Go."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import Exemption, ValueRule, either
from redactloop.agents.builtin.writers.base import Cut, Edit, OwnRule, span, split_off
from redactloop.agents.builtin.writers.braces.homes import Table
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import BracedWriter, text_in
from redactloop.agents.builtin.writers.go.additions import GoAdditions, quoted, stand_in_lines
from redactloop.agents.builtin.writers.go.patterns import raw
from redactloop.languages.go import Go
from redactloop.languages.trees import field, parts

# In what an earlier run wrote: a value rule's row, and the test for harmless values.
_ROW = re.compile(r"\{(\w+), (\w+)\(\1, `")
_USES = re.compile(r"isPublic := (\w+)\.MatchString[^|]*\|\| isLate \|\| (\w+)\.")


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
        made = (call for call in calls if field(call, "function") == "regexp.MustCompile")
        return [*made, *(call for call in calls if _ROW.match(call.ancestors()[1].text()))]

    def expression_of(self, pattern: SgNode) -> str | None:
        return self.text_of(next(reversed(parts(pattern.field("arguments"))), None))


class GoWriter(BracedWriter):
    FINDS_KEYWORDS = True
    LETTERS = r"\pL"

    def __init__(self, source: bytes, path: Path) -> None:
        super().__init__(source, _File(text_in(source), Go("go")))
        # The files of a package share their names.
        others = (file for file in path.parent.glob("*.go") if file != path and file.is_file())
        texts = (file.read_text("utf-8", "replace") for file in others)
        self._taken = self._source.names.union(*(re.findall(r"\w+", text) for text in texts))
        own = self._source
        self._rows = dict(_ROW.findall(own.text))  # each variable of words, and the function
        self._words = {
            tuple(own.text_of(word) or "" for word in parts(value.field("body"))): name
            for name in self._rows
            if (value := own.constants.get(name))
        }

    def written_words(self) -> list[tuple[str, ...]]:
        return list(self._words) if self._table else []

    @cached_property
    def _table(self) -> Table | None:
        tables = (home for home in self.homes() if isinstance(home, Table) and home.tests_keywords)
        return next((table for table in tables if _ROW.search(table.node.text())), None)

    def _grown(self, rules: Sequence[ValueRule], masks: Mapping[str, str]) -> Iterator[Edit]:
        assert self._table, "only a written table grows"
        return self._additions(masks).grown(self._table, rules, min(self._rows.values()))

    def cuts(self, rule: OwnRule) -> list[Cut]:
        """With no lookahead, only value rules can be told to pass over a text."""
        is_value_rule = _ROW.match(rule.node.ancestors()[1].text())
        return [Cut(self._table.node, 0, "value")] if self._table and is_value_rule else []

    def with_exemptions(self, exemptions: Mapping[Exemption, Sequence[Cut]]) -> bytes:
        new, _ = split_off(exemptions, self._table.node if self._table else None)
        names = found.groups() if (found := _USES.search(self._source.text)) else ("", "")
        label, stand_in = map(self._source.constants.get, names)
        keys, lines = new.labels, stand_in_lines(new.stand_ins)
        edits = []
        if keys and label and (opening := re.search(r"\(\?i\)\(\?:", label.text())):
            at = span(label)[0] + opening.end()
            edits.append(Edit(at, at, f"{either(keys)}|"))
        if stand_in and (opening := re.search(r"`\^\(\?:` \+\n", stand_in.text())):
            at = span(stand_in)[0] + opening.end()
            edits.append(Edit(at, at, "".join(f"\t{raw(x)} + // {note}\n" for x, note in lines)))
        return self._edited(edits)

    def _additions(self, masks: Mapping[str, str]) -> GoAdditions:
        return GoAdditions(self._source, masks, self._taken, self._words)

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
