"""Finds what a target has: its constants, patterns, tables of them, and lists of names."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import SECRET_WORD, Edit, WordList, span
from redactloop.languages.trees import TreeLanguage, field, parts, walk

NAME = re.compile(r"[\w$.]+")
_PATTERN_SYNTAX = re.compile(r"\\[sSwWdb]|\[\^|\w-\w.*\]|\(\?|\.[*+]")
_ALTERNATIVES = re.compile(
    r"(?:(?<=[(/])|(?<=\?:)|(?<=\?i:)|(?<=\?i\)))[\w\[\]?.-]+(?:\|[\w\[\]?.-]+)+(?=[)/`\"])"
)


class Source(ABC):
    """A subclass names the kinds of node in its grammar."""

    FUNCTIONS: tuple[str, ...]
    BLOCKS: tuple[str, ...]  # whose children are statements
    COLLECTIONS: tuple[str, ...]
    STRINGS: tuple[str, ...]
    PAIR: str
    DECLARATIONS: tuple[str, ...]
    ASSIGNMENT: str
    WRAPPERS: tuple[str, ...]  # which stand for their first child
    SUBSTITUTING: re.Pattern[str]  # how the function in such a call ends

    def __init__(self, text: str, language: TreeLanguage) -> None:
        self.text, self.language = text, language
        # The mark of the byte order and bytes that are no UTF-8 each keep one place.
        self.root = language.parse(text.replace("\ufeff", " ").encode(errors="replace"))
        self._nodes: dict[str, list[SgNode]] = defaultdict(list)
        for node in walk(self.root):
            if node.is_named():
                self._nodes[node.kind()].append(node)
        self.names = set(re.findall(r"[\w$]+", text))
        # A writer asks these for every draft, and its tree never changes.
        self.text_of, self.slots = cache(self._text_of), cache(self._slots)

    @abstractmethod
    def compiled(self) -> list[SgNode]:
        """The expressions that make a regular expression."""

    @abstractmethod
    def expression_of(self, pattern: SgNode) -> str | None:
        """The text of one of those, if the source alone tells."""

    def all(self, *kinds: str) -> list[SgNode]:
        return sorted((node for kind in kinds for node in self._nodes[kind]), key=span)

    def bare(self, node: SgNode) -> SgNode:
        while node.kind() in self.WRAPPERS and parts(node):
            node = parts(node)[0]
        return node

    def around(self, node: SgNode, *kinds: str) -> SgNode | None:
        return next((outer for outer in node.ancestors() if outer.kind() in kinds), None)

    def assigned(self, node: SgNode) -> tuple[str, SgNode | None]:
        """The two sides of a declaration, an assignment or a pair."""
        value = node.field("value") or node.field("right")
        return parts(node)[0].text().strip("'\""), value and self.bare(value)

    @cached_property
    def values(self) -> dict[str, SgNode]:
        """What each name, field or parameter is first given."""
        found: dict[str, SgNode] = {}
        for kinds in (self.DECLARATIONS, (self.ASSIGNMENT, self.PAIR)):
            for name, value in map(self.assigned, self.all(*kinds)):
                if value and NAME.fullmatch(name):
                    found.setdefault(name, value)
        return found

    @cached_property
    def constants(self) -> dict[str, SgNode]:
        """Those that the whole file can use."""
        scopes = (*self.FUNCTIONS, *self.BLOCKS, "class_body")
        outermost = (
            node for node in self.all(*self.DECLARATIONS) if not self.around(node, *scopes)
        )
        return {name: value for name, value in map(self.assigned, outermost) if value}

    def _text_of(self, node: SgNode | None, depth: int = 0) -> str | None:
        """The string that an expression stands for, where the source alone tells."""
        if node is None or depth > 6:
            return None
        node = self.bare(node)
        if node.kind() in self.STRINGS:
            is_filled = any(part.kind() == "template_substitution" for part in parts(node))
            return None if is_filled else self.language.literal(node)
        if field(node, "operator") == "+":
            texts = [self.text_of(part, depth + 1) for part in parts(node)]
            return None if None in texts else "".join(map(str, texts))
        if field(node, "operator") in ("??", "||"):
            return self.text_of(node.field("right"), depth + 1)
        if not NAME.fullmatch(name := node.text()):
            return None
        last = name.rpartition(".")[2]
        texts = [self.text_of(self.values.get(known), depth + 1) for known in (name, last)]
        return texts[0] if texts[0] is not None else texts[1]

    @cached_property
    def patterns(self) -> list[SgNode]:
        """Regular expressions, and the items of collections that look like them."""
        found = self.compiled()
        for node in self.all(*self.STRINGS):
            holder = next(a for a in node.ancestors() if a.kind() not in self.WRAPPERS)
            is_item = holder.kind() in (*self.COLLECTIONS, self.PAIR)
            if is_item and _PATTERN_SYNTAX.search(self.text_of(node) or ""):
                found.append(node)
        whole = set(found)
        return sorted((node for node in found if whole.isdisjoint(node.ancestors())), key=span)

    def _slots(self, row: SgNode) -> list[SgNode]:
        """Where a row of a table has a pattern, or the name of one."""
        if row in self.patterns or self.constants.get(row.text()) in self.patterns:
            return [self.bare(row)]
        if row.kind() in self.FUNCTIONS:
            return []
        children = parts(row)[row.kind() == self.PAIR :]
        return [slot for child in children for slot in self.slots(child)]

    def tables(self) -> Iterator[tuple[SgNode, list[SgNode]]]:
        """Each collection of patterns, with its rows that have just one."""
        for node in self.all(*self.COLLECTIONS):
            rows = [row for row in parts(node) if len(self.slots(row)) == 1]
            is_inner = not set(self.patterns).isdisjoint(node.ancestors())
            if 2 * len(rows) > len(parts(node)) and not is_inner:
                yield node, rows

    def word_in(self, item: SgNode) -> SgNode:
        """An item of a list, or a key of a set that is written as a map."""
        is_member = item.kind() == self.PAIR and parts(item)[-1].text() in ("true", "{}", "1")
        return self.bare(parts(item)[0] if is_member else item)

    def word_lists(self) -> Iterator[WordList]:
        for node in self.all(*self.COLLECTIONS):
            items = list(map(self.word_in, parts(node)))
            is_word = [item.kind() in (*self.STRINGS, "property_identifier") for item in items]
            words = [item.text().strip("'\"`") for item in items]
            if all(is_word) and _are_names(
                plain := [w for w in words if re.match(r"[\w .-]+$", w)]
            ):
                yield WordList(node, tuple(plain))
        for node in self.patterns:
            for match in _ALTERNATIVES.finditer(node.text()):
                if _are_names(names := match[0].split("|")):
                    yield WordList(node, tuple(names), match.end())

    def substitutions(self, node: SgNode) -> list[SgNode]:
        """The calls inside it that replace text, the outermost first."""
        start, end = span(node)
        return [call for call in self._substitutions if start <= span(call)[0] < end]

    @cached_property
    def _substitutions(self) -> list[SgNode]:
        calls = sorted(self.all("call_expression"), key=lambda c: (span(c)[0], -span(c)[1]))
        return [call for call in calls if self.SUBSTITUTING.search(field(call, "function"))]

    def line_start(self, node: SgNode) -> int:
        return self.text.rfind("\n", 0, span(node)[0]) + 1 or int(self.text.startswith("\ufeff"))

    def line_end(self, node: SgNode) -> int:
        return (self.text + "\n").index("\n", span(node)[1])

    def indent_of(self, node: SgNode) -> str:
        line = self.text[self.line_start(node) : span(node)[0]]
        return line[: len(line) - len(line.lstrip())]

    def spliced(self, node: SgNode, replacements: dict[SgNode, str]) -> str:
        """The node's text, with others in place of some of its parts."""
        (start, end), text = span(node), node.text()
        for part in sorted(replacements, key=span, reverse=True):
            first, last = span(part)
            if start <= first and last <= end:
                text = text[: first - start] + replacements[part] + text[last - start :]
        return text

    def appended(self, collection: SgNode, lines: Sequence[str], step: str) -> Iterator[Edit]:
        """With lines at its end. They have commas, but not yet the indentation of its items."""
        old, closing = parts(collection), collection.children()[-1]
        if self.line_start(old[0]) == self.line_start(collection) and self.line_end(
            old[-1]
        ) == self.line_end(closing):
            outer = self.indent_of(collection)
            kept = [f"{item.text()}," for item in old]
            new = "".join(f"\n{outer}{step}{line}" for line in [*kept, *lines])
            yield Edit(span(collection)[0] + 1, span(closing)[0], f"{new}\n{outer}")
            return
        indent = self.indent_of(old[-1])
        new = "".join("\n" + (line and indent + line) for line in lines)
        if not any(node.kind() == "," for node in old[-1].next_all()):
            yield Edit(span(old[-1])[1], span(old[-1])[1], ",")
            new = re.sub(r",( // .*)?$", r"\1", new)
        end = min(self.line_end(old[-1]), span(closing)[0])
        yield Edit(end, end, new)


def _are_names(words: Sequence[str]) -> bool:
    return sum(bool(SECRET_WORD.search(word)) for word in words) >= min(2, len(words) or 1)
