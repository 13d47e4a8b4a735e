"""The writer for JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import NamedRule, Part, atoms
from redactloop.agents.builtin.writers.base import Cut, Edit, OwnRule, edited, span
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import BracedWriter, text_in
from redactloop.agents.builtin.writers.javascript.additions import (
    BUILDER,
    JavaScriptAdditions,
    with_note,
)
from redactloop.agents.builtin.writers.javascript.patterns import (
    escaped,
    names_of,
    regex_literal,
    unescaped,
)
from redactloop.agents.builtin.writers.javascript.style import Style
from redactloop.languages.javascript import JavaScript
from redactloop.languages.trees import field, parts

_MAY_END_A_NAME = re.compile(r"[a-z)]")
_REPEATED_CLASS = re.compile(r"(\[.*\]|\\[SwW]|\.)[+*{].*")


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
        made = [c for c in calls if parts(c)[0].text() in ("RegExp", BUILDER)]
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

    @cached_property
    def _named(self) -> list[SgNode]:
        """The names, separators, stand-ins and values, if an earlier run wrote them."""
        for name, value in self._source.constants.items():
            if re.search("(?i)named_?secret$", name) and (arguments := _built_from(value)):
                return arguments
        return []

    def named_parts(self) -> tuple[str, str]:
        if not self._named:
            return "", ""
        names = field(self._named[0], "pattern")
        guarded = re.fullmatch(r"\(\?:(.*)\)(?:\(\?<!\w+\))+", names)
        separators = "|".join(field(part, "pattern") for part in parts(self._named[1]))
        return guarded[1] if guarded else names, unescaped(separators)

    def _grown(self, rule: NamedRule) -> Iterator[Edit]:
        yield Edit(*span(self._named[0]), regex_literal(names_of(rule)))
        yield from self._with_parts(self._named[1], rule.separators[1:])

    def _with_parts(self, array: SgNode, new: Sequence[Part]) -> Iterator[Edit]:
        lines = [line for part in new for line in with_note(self._style, part)]
        lines = [line.replace("/ // ", "/, // ", 1) for line in lines]
        return self._source.appended(array, lines, self._style.step) if lines else iter(())

    def cuts(self, rule: OwnRule) -> list[Cut]:
        if arguments := _built_from(rule.node):
            return [Cut(arguments[2], 0, "value")]
        pattern, cuts = field(rule.node, "pattern"), []
        found = atoms(pattern)
        offsets = list(accumulate((len(atom) for atom, _ in found), initial=0))
        is_anchored = pattern.startswith(r"\b")
        first = found[is_anchored:][:1]
        if first and (run := _REPEATED_CLASS.fullmatch(first[0][0])):
            cuts.append(Cut(rule.node, 2 * is_anchored, "start", run[1] * (not is_anchored)))
        for (atom, depth), before, after in zip(found, offsets, offsets[1:], strict=False):
            if before and not depth and (atom in ("(", "(?:") or _REPEATED_CLASS.fullmatch(atom)):
                cuts.append(Cut(rule.node, before, "value"))
            if _MAY_END_A_NAME.fullmatch(atom) and re.match(r"[^A-Za-z|)]", pattern[after:]):
                cuts.append(Cut(rule.node, after, "name"))
        return cuts

    def with_exemptions(self, exemptions: Mapping[Cut, Sequence[Part]]) -> bytes:
        edits: list[Edit] = []
        for node in dict.fromkeys(cut.node for cut in exemptions):
            own = {cut: new for cut, new in exemptions.items() if cut.node == node}
            every = [part for new in own.values() for part in new]
            if node.kind() == "array":
                edits += self._with_parts(node, every)
                continue
            inserted = []
            for cut, new in own.items():
                text = f"(?<!{cut.run})" * bool(cut.run) + "".join(part.negated for part in new)
                inserted.append(Edit(cut.offset + 1, cut.offset + 1, escaped(text)))
            comments = [self._style.comment(part.comment) for part in every]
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

    def _is_written_here(self, node: SgNode) -> bool:
        return bool(_built_from(node))


def _built_from(node: SgNode) -> list[SgNode]:
    arguments = parts(node.field("arguments")) if field(node, "function") == BUILDER else []
    return arguments if [a.kind() for a in arguments] == ["regex", *["array"] * 3] else []
