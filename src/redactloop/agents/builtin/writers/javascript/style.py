"""Reads a file's style, and breaks long lines as Prettier would."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import Edit, span
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.languages.trees import parts

_BRACKETS = ("array", "object", "arguments")
_SETTINGS = (".prettierrc*", "prettier.config.*", "biome.json*", "deno.json*", "package.json")


class Style:
    def __init__(self, source: Source, path: Path) -> None:
        self._source, text = source, source.text
        settings = "\n".join(_settings(path))
        quotes = Counter(node.text()[0] for node in source.all("string"))
        prefers_single = bool(re.search(r"""singleQuote\W+true|quoteStyle\W+single""", settings))
        self.quote = "'" if quotes["'"] + prefers_single / 2 > quotes['"'] else '"'
        statements = source.all("return_statement", "lexical_declaration", "expression_statement")
        ended = sum(statement.text().endswith(";") for statement in statements)
        self.end = ";" if 2 * ended >= len(statements) else ""
        indents = map(source.indent_of, [*statements, *source.all("object", "array", "pair")])
        self.step = min(filter(None, indents), key=len, default="  ")
        is_formatted = bool(re.search(r"prettier|biome|deno", settings))
        configured = re.search(r"(?:printWidth|lineWidth)\W+(\d+)", settings)
        longest = max(map(len, text.expandtabs(2).splitlines()), default=0)
        self.width = int(configured[1]) if configured else 80
        if not is_formatted and longest > 80:
            self.width = 120 if longest > 100 else 100
        commas = re.search(r"trailingCommas?\W+(\w+)", settings)
        has_commas = commas[1] == "all" if commas else is_formatted or re.search(r",\n\s*\)", text)
        self.comma_in_calls = "," if has_commas else ""
        self.comma = "" if commas and commas[1] == "none" else ","
        self.has_bare_arrows = bool(re.search(r"[(,] ?\w+ =>|arrowParens\W+avoid", text + settings))
        self.space_in_signature = " " * bool(re.search(r"function \w+ \(", text))
        self.is_linted = "eslint" in settings

    def string(self, text: str) -> str:
        other = "'\""[self.quote == "'"]
        quote = other if text.count(self.quote) > text.count(other) else self.quote
        return quote + re.sub(rf"[\\{quote}]", r"\\\g<0>", text).replace("\n", r"\n") + quote

    def fits(self, line: str) -> bool:
        return len(line.expandtabs(2)) <= self.width and "\n" not in line

    def comment(self, text: str, indent: str = "") -> str:
        """Its example goes before it would take a second line."""
        return f"// {text if self.fits(f'{indent}// {text}') else text.partition(': ')[0]}"

    def for_the_linter(self, code: str) -> list[str]:
        """The lines that must stand above it."""
        is_flagged = self.is_linted and re.search(r"\\x[01]", code)
        return ["// eslint-disable-next-line no-control-regex"] * bool(is_flagged)

    def assigned(self, before: str, value: str, after: str, indent: str = "") -> list[str]:
        """`before` ends in the operator, after which a value that cannot be broken goes."""
        if self.fits(indent + (line := f"{before} {value}{after}")) or value[0] == "`":
            return [line]
        return [before, self.step + value + after]

    def listed(self, before: str, items: Sequence[str], after: str, indent: str = "") -> list[str]:
        """`before` ends in a bracket, and `after` starts with one."""
        if self.fits(indent + (line := before + ", ".join(items) + after)):
            return [line]
        return self.broken(before, [[item] for item in items], after)

    def broken(self, before: str, items: Sequence[Sequence[str]], after: str) -> list[str]:
        """Each item is some lines, of which the last may end in a comment."""
        lines = [before]
        for number, (*first, last) in enumerate(items, start=1):
            comma = self.comma_in_calls if after[0] == ")" else self.comma
            code, mark, remark = last.partition(" // ")
            last = code + ("," if number < len(items) else comma) + mark + remark
            lines += [self.step + line for line in (*first, last)]
        return [*lines, after]

    def laid_out(
        self, node: SgNode, new: dict[SgNode, str], indent: str, before: str = "", after: str = ""
    ) -> list[str]:
        """The node with others in place of some of its parts, in lines that lack `indent`."""
        source, text = self._source, self._source.spliced(node, new)
        changed = [child for child in parts(node) if source.spliced(child, new) != child.text()]
        if self.fits(indent + before + text + after) or node in new or not changed:
            lines = (before + text + after).split("\n")
            return [line.removeprefix(source.indent_of(node)) for line in lines]
        if node.kind() in _BRACKETS:
            texts = [source.spliced(child, new) for child in parts(node)]
            flat = before + text[0] + ", ".join(texts) + text[-1] + after
            if node.kind() != "object" and self.fits(indent + flat):
                return [flat]
            items = [self.laid_out(child, new, indent + self.step + ",") for child in parts(node)]
            return self.broken(before + text[0], items, text[-1] + after)
        last = changed[-1]
        rest = node.text()[span(last)[1] - span(node)[0] :]
        inner = source.spliced(last, new)
        before += text[: len(text) - len(rest) - len(inner)]
        if last in new and node.kind() in ("pair", "variable_declarator"):
            return self.assigned(before.rstrip(), inner, rest + after, indent)
        return self.laid_out(last, new, indent, before, rest + after)

    def replaced(self, node: SgNode, text: str, comments: Sequence[str] = ()) -> Edit:
        """Whatever shares a line with the node is laid out anew."""
        source, outer = self._source, node
        for ancestor in node.ancestors()[:-1]:
            if "\n" in ancestor.text() or ancestor.kind() == "statement_block":
                break
            outer = ancestor
        start, end, indent = source.line_start(outer), span(outer)[1], source.indent_of(outer)
        before = source.text[start + len(indent) : span(outer)[0]]
        after = "," * source.text.startswith(",", end)
        lines = [*comments, *self.laid_out(outer, {node: text}, indent, before, after)]
        return Edit(start, end + len(after), "\n".join(indent + line for line in lines))


def _settings(path: Path) -> Iterator[str]:
    """The names and texts of the files that may set the style, the nearest first."""
    for folder in path.parents:
        for file in (file for name in _SETTINGS for file in sorted(folder.glob(name))):
            if file.is_file():
                yield f"{file.name} {file.read_text('utf-8', 'replace')}"
        if (folder / ".git").exists():
            return
