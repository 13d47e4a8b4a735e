"""Lays new code out in the file's style, breaking long lines as Black and ruff would."""

import configparser
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import Edit, span, wrapped

BRACKETS = ("argument_list", "tuple", "list", "set", "dictionary", "parenthesized_expression")


@dataclass(frozen=True)
class Line:
    """One string of several that make up a pattern. `source` is as it stands between quotes."""

    source: str
    comment: str = ""
    opening: str = "r"  # with its quote, if it is an existing string's and so must stay as it is


@dataclass(frozen=True)
class Strings:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Bracketed:
    opening: str
    items: Sequence["Code"]
    closing: str
    is_call: bool = False


@dataclass(frozen=True)
class Between:
    before: str
    code: "Code"
    after: str = ""


Code: TypeAlias = str | Strings | Bracketed | Between


def call(function: str, *arguments: Code) -> Code:
    return Between(function, Bracketed("(", arguments, ")", is_call=True))


def items_of(node: SgNode) -> list[SgNode]:
    return [child for child in node.named_children() if child.kind() != "comment"]


def contents(string: SgNode) -> tuple[str, str]:
    """A string's prefix with its opening quote, and the source between its quotes."""
    opening = string.children()[0].text()
    return opening, string.text()[len(opening) : -len(opening.lstrip("rRfFbBuU"))]


def as_code(node: SgNode, replacements: Mapping[SgNode, Code]) -> Code:
    """The node with others in place of some of its parts."""
    if node in replacements:
        return replacements[node]
    start, end = span(node)
    if not any(start <= span(part)[0] < end for part in replacements):
        return node.text()
    children = node.children()
    if node.kind() in BRACKETS:
        items = [as_code(item, replacements) for item in items_of(node)]
        is_call = node.kind() in ("argument_list", "parenthesized_expression")
        return Bracketed(children[0].text(), items, children[-1].text(), is_call)
    text = node.text()
    codes = [(child, as_code(child, replacements)) for child in children]
    *others, (last, code) = [
        (child, code) for child, code in codes if code != child.text()
    ] or codes
    before = text[: span(last)[0] - start]
    for child, name in reversed(others):  # such as the key of a dict's row
        before = before[: span(child)[0] - start] + str(name) + before[span(child)[1] - start :]
    return Between(before, code, text[span(last)[1] - start :])


class Layout:
    def __init__(self, text: str, root: SgNode, path: Path) -> None:
        self._text = text
        quotes = Counter(node.text()[-1] for node in root.find_all(kind="string_start"))
        self.quote = "'" if quotes["'"] > quotes['"'] else '"'
        blocks = (self.indent_of(block) for block in root.find_all(kind="block"))
        self.step = min(filter(None, blocks), key=len, default="    ")
        lengths = list(map(len, text.splitlines()))
        keeps_to_pep8 = len(lengths) > 100 and max(lengths) <= 79
        self.width = next(_configured_widths(path), 79 if keeps_to_pep8 else 88)

    def line_start(self, node: SgNode) -> int:
        return self._text.rfind("\n", 0, span(node)[0]) + 1

    def line_end(self, node: SgNode) -> int:
        return (self._text + "\n").index("\n", span(node)[1])

    def indent_of(self, node: SgNode) -> str:
        line = self._text[self.line_start(node) : span(node)[0]]
        return line[: len(line) - len(line.lstrip())]

    def string(self, text: str) -> str:
        plain = repr(text)
        return plain if set(text) & set("'\"") else self.quote + plain[1:-1] + self.quote

    def styled(self, code: str) -> list[str]:
        """The lines of code that is written with tabs and double quotes."""
        return code.replace("\t", self.step).replace('"', self.quote).split("\n")

    def comment(self, text: str, indent: str) -> str:
        """Its example goes before it would take a second line."""
        whole = f"{indent}# {text}"
        return whole if len(whole) <= self.width else f"{indent}# {text.partition(': ')[0]}"

    def lines(self, code: Code, indent: str, before: str = "", after: str = "") -> list[str]:
        flat = self._flat(code)
        if flat is not None and len(line := indent + before + flat + after) <= self.width:
            return [line]
        inner = indent + self.step
        match code:
            case Between():
                return self.lines(code.code, indent, before + code.before, code.after + after)
            case Bracketed(opening, items, closing, is_call):
                body = [line for item in items for line in self._item(item, inner, is_call)]
                if is_call and len(items) == 1:
                    body = self.lines(items[0], inner)
                elif is_call and flat and len(inner + flat[1:-1]) <= self.width:
                    body = [inner + flat[1:-1]]
                return [indent + before + opening, *body, indent + closing + after]
            case Strings() if before or after not in ("", ","):
                return [f"{indent}{before}(", *self.lines(code, inner), f"{indent}){after}"]
            case Strings(lines):
                ends = [*[""] * (len(lines) - 1), after]
                pairs = zip(lines, ends, strict=True)
                return [text for line, end in pairs for text in self._commented(line, indent, end)]
        return [indent + before + str(code) + after]

    def defined_before(self, user: SgNode, lines: Sequence[str]) -> Edit:
        """Lines that end in a function, put before the definition that holds `user`."""
        first = user.ancestors()[-2]
        while (
            (above := first.prev())
            and above.kind() == "comment"
            and self.line_end(above) + 1 == span(first)[0]
        ):
            first = above
        return Edit(span(first)[0], span(first)[0], "\n".join(lines) + "\n\n\n")

    def replaced(self, replacements: Mapping[SgNode, Code]) -> Iterator[Edit]:
        """Whatever shares a line with a replaced node is laid out anew."""
        for outer in dict.fromkeys(map(_whole_line, replacements)):
            start, indent = self.line_start(outer), self.indent_of(outer)
            before = self._text[start + len(indent) : span(outer)[0]]
            end = span(outer)[1] + self._text.startswith(",", span(outer)[1])
            after = self._text[span(outer)[1] : end]
            lines = self.lines(as_code(outer, replacements), indent, before, after)
            yield Edit(start, end, "\n".join(lines))

    def appended(
        self, collection: SgNode, rows: Sequence[tuple[str, Code]], *, packed: bool = False
    ) -> Iterator[Edit]:
        """With (comment, item) rows at its end. `packed` follows a file with many items a line."""
        old = items_of(collection)
        opening, closing = collection.children()[0], collection.children()[-1]
        last = old[-1]
        if _is_one_line(collection):
            items = [*(item.text() for item in old), *(code for _, code in rows)]
            if not any(comment for comment, _ in rows):
                grown = Bracketed(opening.text(), items, closing.text())
                yield from self.replaced({collection: grown})
                return
            indent = self.indent_of(collection) + self.step
            kept = [f"\n{indent}{item.text()}," for item in old]
            new = "".join(kept) + self.rows(rows, indent) + "\n" + self.indent_of(collection)
            yield Edit(span(opening)[1], span(closing)[0], new)
            return
        first_on_line = next(i for i in old if self.line_start(i) == self.line_start(last))
        indent = self._text[self.line_start(last) : span(first_on_line)[0]]
        indent = re.sub(r"\S", " ", indent)
        new = self.rows(rows, indent)
        if packed and len(old) > len(set(map(self.line_start, old))):
            new = re.sub(
                rf"(?:\n{indent}.*){{1,{max(self.width // 24, 1)}}}",
                lambda match: "\n" + indent + match[0].replace("\n" + indent, " ")[1:],
                new,
            )
        if not any(node.kind() == "," for node in last.next_all()):
            yield Edit(span(last)[1], span(last)[1], ",")
        end = min(self.line_end(last), span(closing)[0])
        yield Edit(end, end, new)

    def rows(self, rows: Sequence[tuple[str, Code]], indent: str) -> str:
        lines = []
        for comment, code in rows:
            lines += [self.comment(comment, indent)] * bool(comment)
            lines += self._item(code, indent, is_argument=False)
        return "".join("\n" + line for line in lines)

    def _item(self, code: Code, indent: str, is_argument: bool) -> list[str]:
        """In a collection, strings that are joined need brackets, or a comma would seem missing."""
        lines = self.lines(code, indent, after=",")
        if is_argument or not isinstance(code, Strings) or len(lines) == 1:
            return lines
        return [f"{indent}(", *self.lines(code, indent + self.step), f"{indent}),"]

    def _flat(self, code: Code) -> str | None:
        match code:
            case Between(before, inner, after):
                return None if (flat := self._flat(inner)) is None else before + flat + after
            case Bracketed(opening, items, closing):
                flats = [flat for item in items if (flat := self._flat(item)) is not None]
                is_flat = len(flats) == len(items) and not any("\n" in flat for flat in flats)
                return opening + ", ".join(flats) + closing if is_flat else None
            case Strings([line]):
                return None if line.comment else self._literal(line.source, line.opening)
        return code if isinstance(code, str) else None

    def _commented(self, line: Line, indent: str, after: str) -> list[str]:
        whole = indent + self._literal(line.source, line.opening) + after
        # Beside its pattern, the example alone says enough.
        for comment in filter(None, (line.comment, line.comment.partition(": ")[2])):
            if len(whole) + len(comment) + 4 <= self.width:
                return [f"{whole}  # {comment}"]
        parts = [line.source]
        if len(whole) > self.width:
            room = self.width - (len(whole) - len(line.source))
            parts = list(wrapped(line.source, room))
        lines = [indent + self._literal(part, line.opening) for part in parts]
        lines[-1] += after
        return [self.comment(line.comment, indent)] * bool(line.comment) + lines

    def _literal(self, source: str, opening: str) -> str:
        if quote := opening.lstrip("rRfFbBuU"):
            if "f" in opening.lower() and "{" not in source.replace("{{", ""):
                # Linters flag an f-string with no field.
                opening, source = re.sub("[fF]", "", opening), source.format()
            return opening + source + quote
        other = "'\""[self.quote == "'"]
        quote = other if self.quote in source and other not in source else self.quote
        escaped = re.sub(rf"\\.|{quote}", lambda m: "\\" * (m[0] == quote) + m[0], source)
        return opening + quote + escaped + quote


def _is_one_line(node: SgNode) -> bool:
    return node.range().start.line == node.range().end.line


def _whole_line(node: SgNode) -> SgNode:
    for ancestor in node.ancestors():
        if not _is_one_line(ancestor) or str(ancestor.kind()).endswith(("_statement", "block")):
            break
        node = ancestor
    return node


def _configured_widths(path: Path) -> Iterator[int]:
    """The line lengths that the project's formatters and linters are set to, the nearest first."""
    for folder in path.parents:
        for name in ("ruff.toml", ".ruff.toml", "pyproject.toml"):
            with suppress(OSError, ValueError):
                settings = tomllib.loads((folder / name).read_text(encoding="utf-8-sig"))
                tools = settings.get("tool", {}) if name == "pyproject.toml" else {"ruff": settings}
                own = [tools[tool] for tool in ("ruff", "black") if tool in tools]
                yield from sorted(int(table.get("line-length", 88)) for table in own)
        for name in (".flake8", "setup.cfg", "tox.ini"):
            with suppress(configparser.Error, ValueError):
                parser = configparser.RawConfigParser()
                parser.read(folder / name, encoding="utf-8")
                if parser.has_section("flake8"):
                    yield parser.getint("flake8", "max-line-length", fallback=79)
        if (folder / "pyproject.toml").exists() or (folder / ".git").exists():
            return
