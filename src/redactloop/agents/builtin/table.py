"""Reads the learned table from a target, and appends rows without touching what is there."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redactloop.agents.builtin.rules import SECTIONS, WORD_SECTIONS, Rule, engine_for
from redactloop.agents.builtin.source import Edit, Source, UneditableError, assigned_name
from redactloop.text import printable

WIDTH = 88
_ROW_INDENT = 8


@dataclass(frozen=True)
class Installed:
    """What an earlier iteration or run left in the target."""

    engine: str  # the name of the object that applies the table
    kind: ast.ClassDef
    table: ast.Dict
    mask: ast.expr


def find_installed(source: Source) -> Installed | None:
    values = {
        name: node.value
        for node in source.tree.body
        if (name := assigned_name(node)) and isinstance(node, ast.Assign | ast.AnnAssign)
    }
    classes = {node.name: node for node in source.tree.body if isinstance(node, ast.ClassDef)}
    for name, value in values.items():
        match value:
            case ast.Call(ast.Name(kind), [ast.Name(table), mask]):
                if not kind.startswith("_LearnedRules") or kind not in classes:
                    continue
                if not isinstance(rows := values.get(table), ast.Dict):
                    raise UneditableError(f"{table} is no longer a plain dict of lists")
                return Installed(name, classes[kind], rows, mask)
    return None


def read_rules(installed: Installed) -> list[Rule]:
    """Rows that a maintainer computes, and does not spell out, stay in place unread."""
    rules = [
        Rule(section, row.value)
        for section, rows in _sections(installed.table).items()
        for row in rows.elts
        if isinstance(row, ast.Constant) and isinstance(row.value, str)
    ]
    try:
        engine_for(rules, "")
    except re.error as error:
        raise UneditableError(f"a row of the learned table is no valid regex: {error}") from None
    return rules


def with_rules(source: Source, table: ast.Dict, rules: Sequence[Rule]) -> Source:
    sections = _sections(table)
    edits: list[Edit] = []
    new_sections: list[str] = []
    for section, comment in SECTIONS.items():
        rows = [line for rule in rules if rule.section == section for line in _row(rule)]
        if rows and section in sections:
            edits += _appended(source, sections[section], sections[section].elts, rows)
        elif rows:
            new_sections += [f"# {comment}", f'"{section}": [', *(f"    {r}" for r in rows), "],"]
    if new_sections:
        edits += _appended(source, table, table.values, new_sections)
    return source.edited(edits)


def _sections(table: ast.Dict) -> dict[str, ast.List | ast.Tuple]:
    sections = {}
    for key, rows in zip(table.keys, table.values, strict=True):
        if isinstance(key, ast.Constant) and isinstance(key.value, str) and key.value in SECTIONS:
            if not isinstance(rows, ast.List | ast.Tuple):
                raise UneditableError(f'"{key.value}" in the learned table is no longer a list')
            sections[key.value] = rows
    return sections


def _appended(
    source: Source, display: ast.expr, items: Sequence[ast.expr], lines: list[str]
) -> list[Edit]:
    """Edits that add lines before the closing bracket of a list or dict."""
    opener, closer = source.start(display), source.end(display) - 1
    indent = source.indent_at(opener)

    def indented(lines: list[str]) -> str:
        return "".join(f"{indent}{source.indent}{source.reindented(line)}\n" for line in lines)

    if display.lineno == display.end_lineno and not isinstance(display, ast.Dict):
        old = [source.text[source.start(item) : source.end(item)] + "," for item in items]
        return [Edit(opener + 1, closer, "\n" + indented(old + lines) + indent)]

    edits = []
    if items:
        end = source.end(items[-1])
        tail = re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text[end:closer])
        if "," not in tail:
            end += tail.rfind(")") + 1
            edits.append(Edit(end, end, ","))
    before = source.text_before(closer)
    if before.strip():
        return [*edits, Edit(closer, closer, "\n" + indented(lines) + indent)]
    return [*edits, Edit(closer - len(before), closer - len(before), indented(lines))]


def _row(rule: Rule) -> list[str]:
    if rule.section in WORD_SECTIONS:
        return [f'"{rule.text}",']
    room = WIDTH - _ROW_INDENT
    literal = _literal(rule.text)
    label = printable(rule.label)[:60]
    self_explaining = not label or rule.text.startswith(label.strip("'").removesuffix("..."))
    comment = [] if self_explaining else [f"# {label}"]
    if len(literal) >= room:
        parts = [f"    {_literal(part)}" for part in _parts(rule.text, room - 12)]
        return [*comment, "(", *parts, "),"]
    trailing = "  ".join([f"{literal},", *comment])
    return [trailing] if len(trailing) <= room else [*comment, f"{literal},"]


def _parts(pattern: str, width: int) -> Iterator[str]:
    """Cuts before a group where it can, and never inside an escape."""
    while len(pattern) > width:
        cuts = [m.start() for m in re.finditer(r"\\.|.", pattern[: width + 1])]
        groups = [cut for cut in cuts if pattern[cut] == "(" and cut > width // 3]
        groups = [cut for cut in groups if pattern[cut - 1] not in "(:"] or groups
        cut = (groups or cuts)[-1]
        yield pattern[:cut]
        pattern = pattern[cut:]
    yield pattern


def _literal(pattern: str) -> str:
    for quote in ('"', "'", '"""', "'''"):
        if quote not in pattern and not pattern.endswith((quote[0], "\\")):
            return f"r{quote}{pattern}{quote}"
    return repr(pattern)
