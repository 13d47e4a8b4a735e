"""The writer for JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import Exemption, ValueRule
from redactloop.agents.builtin.writers.base import (
    Cut,
    Edit,
    OwnRule,
    cuts_in,
    edited,
    span,
    split_off,
)
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import BracedWriter, text_in
from redactloop.agents.builtin.writers.javascript.additions import JavaScriptAdditions
from redactloop.agents.builtin.writers.javascript.patterns import escaped
from redactloop.agents.builtin.writers.javascript.style import Style
from redactloop.agents.builtin.writers.javascript.values import Written
from redactloop.languages.javascript import JavaScript
from redactloop.languages.trees import field, parts


class _Script(Source):
    FUNCTIONS = (
        "function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
    )
    BLOCKS = ("statement_block", "switch_case")
    COLLECTIONS = ("array", "object")
    STRINGS = ("string", "template_string")
    PAIR = "pair"
    DECLARATIONS = (
        "variable_declarator",
        "field_definition",
        "public_field_definition",
        "assignment_pattern",
        "object_assignment_pattern",
        "required_parameter",
    )
    ASSIGNMENT = "assignment_expression"
    WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
    SUBSTITUTING = re.compile(r"\.replace(?:All)?$")

    def compiled(self) -> list[SgNode]:
        calls = self.all("new_expression", "call_expression")
        made = [c for c in calls if parts(c)[0].text() == "RegExp"]
        return [*self.all("regex"), *made]

    def expression_of(self, pattern: SgNode) -> str | None:
        given = parts(pattern.field("arguments"))
        return self.text_of(given[0]) if given else field(pattern, "pattern")


class JavaScriptWriter(BracedWriter):
    LETTERS = r"\u00c0-\ud7ff"

    def __init__(self, source: bytes, path: Path) -> None:
        name = "typescript" if path.suffix.endswith("ts") else "javascript"
        super().__init__(source, _Script(text_in(source), JavaScript(name)))
        self._style = Style(self._source, path)
        self._written = Written(self._source, self._style)

    def written_words(self) -> list[tuple[str, ...]]:
        return list(self._written.groups)

    def _grown(self, rules: Sequence[ValueRule], masks: Mapping[str, str]) -> Iterator[Edit]:
        return self._written.with_rules(rules)

    def cuts(self, rule: OwnRule) -> list[Cut]:
        if (table := self._written.table) and table in rule.node.ancestors():
            return [Cut(table, 0, "value")]
        return list(cuts_in(rule.node, field(rule.node, "pattern")))

    def with_exemptions(self, exemptions: Mapping[Exemption, Sequence[Cut]]) -> bytes:
        new, others = split_off(exemptions, self._written.table)
        edits = list(self._written.with_exceptions(new))
        places = [(cut, exemption) for exemption, cuts in others.items() for cut in cuts]
        for node in dict.fromkeys(cut.node for cut, _ in places):
            inserted, comments = [], []
            for cut, exemption in (place for place in places if place[0].node == node):
                text = f"(?<!{cut.run})" * bool(cut.run) + exemption.negated
                inserted.append(Edit(cut.offset + 1, cut.offset + 1, escaped(text)))
                comments += [self._style.comment(part.as_exception) for part in exemption.parts]
            edits.append(self._style.replaced(node, edited(node.text(), inserted), comments))
        return self._edited(edits)

    def _additions(self, masks: Mapping[str, str]) -> JavaScriptAdditions:
        return JavaScriptAdditions(self._source, masks, self._style)

    def _with_items(self, collection: SgNode, words: Sequence[str]) -> Iterator[Edit]:
        source, style, old = self._source, self._style, parts(collection)
        word = source.word_in(old[-1])
        is_bare = word.kind() not in source.STRINGS
        spelled = (w if is_bare and w.isidentifier() else style.string(w) for w in words)
        items = [source.spliced(old[-1], {word: new}) for new in spelled]
        if "\n" in collection.text():
            yield from source.appended(collection, [f"{item}," for item in items], style.step)
            return
        start, end = source.line_start(collection), source.line_end(collection)
        indent, last = source.indent_of(collection), span(old[-1])[1]
        before = source.text[start + len(indent) : span(old[0])[0]]
        items, after = [*(item.text() for item in old), *items], source.text[last:end]
        lines = style.listed(before, items, after, indent)
        yield Edit(start, end, "\n".join(indent + line.rstrip() for line in lines))

    def _replaced(self, node: SgNode, text: str) -> Edit:
        return self._style.replaced(node, text)

    def _matching_nothing(self, pattern: SgNode) -> str:
        if pattern.kind() in self._source.STRINGS:
            return '"(?!)"'
        return f"/(?!)/{field(pattern, 'flags') if pattern.kind() == 'regex' else 'g'}"
