"""The writer for Go."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import NamedRule, Part
from redactloop.agents.builtin.writers.base import Cut, Edit, OwnRule, span
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import BracedWriter, note, text_in
from redactloop.agents.builtin.writers.go import patterns
from redactloop.agents.builtin.writers.go.additions import GoAdditions, quoted
from redactloop.languages.go import Go
from redactloop.languages.trees import field, parts, walk

_NAMES = re.compile(r"\(\(\?i:(.*)\)\)\(\?:`$")
_OWN = re.compile(r"[sS]ecret(?:Name|Rules)$")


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

    def _strings_in(self, node: SgNode | None) -> list[SgNode]:
        return [part for part in walk(node) if part.kind() in _File.STRINGS] if node else []

    @cached_property
    def _named(self) -> list[SgNode]:
        """The strings for the names and for each separator, if an earlier run wrote them."""
        found = re.search(r"if pattern == (\w+) && start", self._source.text)
        strings = self._strings_in(found and self._source.constants.get(found[1]))
        return strings if strings[1:] and _NAMES.search(strings[0].text()) else []

    def named_parts(self) -> tuple[str, str]:
        names = self._named and _NAMES.search(self._named[0].text())
        separators = "".join(string.text()[1:-1] for string in self._named[1:])[:-1]
        return names[1] if names else "", separators.replace(patterns.AHEAD, "(?=")

    def _grown(self, rule: NamedRule) -> Iterator[Edit]:
        first, new = self._named[0], f"((?i:{'|'.join(rule.names)}))(?:`"
        yield Edit(*span(first), _NAMES.sub(lambda _: new, first.text()))
        yield self._before_last(
            self._named, {patterns.separator(p): p for p in rule.separators[1:]}
        )
        test = re.search(r"\{\[\]string\{(.*)\}, \w*[sS]ecretName[,}]", self._source.text)
        if test:
            yield Edit(*test.span(1), quoted(*patterns.keywords(rule)))

    def _before_last(self, strings: Sequence[SgNode], new: Mapping[str, Part]) -> Edit:
        """More alternatives. The last one closes the brackets, and so stays the last."""
        at = span(strings[-1])[0]
        lines = (f"{patterns.raw(f'{x}|')} + // {note(part)}\n\t" for x, part in new.items())
        return Edit(at, at, "".join(lines))

    def cuts(self, rule: OwnRule) -> list[Cut]:
        """With no lookahead, only the rule for named values can be told to pass over a text."""
        is_named = self._named and rule.node in self._named[0].ancestors()
        found = re.search(r"(\w+)\.MatchString\(s\[start-2:\]\)", self._source.text)
        stand_ins = found and self._source.constants.get(found[1])
        return [Cut(stand_ins, 0, "value")] if is_named and stand_ins else []

    def with_exemptions(self, exemptions: Mapping[Cut, Sequence[Part]]) -> bytes:
        return self._edited(
            self._before_last(
                self._strings_in(cut.node),
                {patterns.in_context(p): p for p in new if patterns.has_short_context(p)},
            )
            for cut, new in exemptions.items()
        )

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
