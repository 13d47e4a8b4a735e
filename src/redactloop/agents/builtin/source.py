"""A Python file that can be edited in places, keeping its encoding, line ends and indentation."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass


class UneditableError(Exception):
    """The target is of a form that the agent cannot extend. The message says why."""


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str  # with \n line ends


class Source:
    def __init__(self, data: bytes) -> None:
        try:
            self._encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            self.text = data.decode(self._encoding)
            self.tree = ast.parse(data)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise UneditableError(f"this Python cannot parse the target: {error}") from None
        line_ends = list(re.finditer(r"\r\n?|\n", self.text))
        self._newline = line_ends[0][0] if line_ends else "\n"
        self._line_starts = [0, *(end.end() for end in line_ends), len(self.text)]
        blocks = (n for n in self.tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef))
        indents = (self.indent_at(self.start(block.body[0])) for block in blocks)
        self.indent = next(filter(None, indents), "    ")

    def start(self, node: ast.stmt | ast.expr | ast.alias) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: ast.stmt | ast.expr | ast.alias) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def line_after(self, node: ast.stmt) -> int:
        return self._line_starts[node.end_lineno or node.lineno]

    def first_line_of(self, node: ast.stmt) -> int:
        return self._line_starts[_first_line(node) - 1]

    def line_before(self, node: ast.stmt) -> int:
        """Where the statement begins, with the comments right above it."""
        line = _first_line(node) - 1
        while line and self._line(line).lstrip().startswith("#"):
            line -= 1
        return self._line_starts[line]

    def text_before(self, offset: int) -> str:
        """From the start of its line."""
        start = max(self.text.rfind(end, 0, offset) for end in "\r\n") + 1
        return self.text[start:offset]

    def indent_at(self, offset: int) -> str:
        before = self.text_before(offset)
        return before[: len(before) - len(before.lstrip())]

    def names(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))

    def reindented(self, code: str) -> str:
        """Code that is indented by four blanks, in this file's style."""
        return re.sub(r"(?m)^(?:    )+", lambda run: self.indent * (len(run[0]) // 4), code)

    def edited(self, edits: Iterable[Edit]) -> "Source":
        """Edits at one place stand in the order given."""
        text = self.text
        for edit in reversed(sorted(edits, key=lambda edit: edit.start)):  # noqa: C413
            text = text[: edit.start] + edit.text.replace("\n", self._newline) + text[edit.end :]
        return Source(text.encode(self._encoding, "backslashreplace"))

    def encoded(self) -> bytes:
        return self.text.encode(self._encoding)

    def _line(self, number: int) -> str:
        return self.text[self._line_starts[number - 1] : self._line_starts[number]]

    def _offset(self, line: int, column: int) -> int:
        """ast counts columns in UTF-8 bytes."""
        return self._line_starts[line - 1] + len(self._line(line).encode()[:column].decode())


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def assigned_name(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), _, ast.expr()):
            return name
    return None
