"""The Python for value rules: a table, what they leave alone, and a function that applies them."""

import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import LABEL_REACH, Part, ValueRule, either
from redactloop.agents.builtin.writers.base import (
    ABOUT_LATE,
    Edit,
    Exceptions,
    by_words,
    span,
    typed,
)
from redactloop.agents.builtin.writers.python.layout import (
    Code,
    Layout,
    Line,
    Strings,
    items_of,
)
from redactloop.agents.builtin.writers.python.module import Module, arguments_of, strings_in

TABLE, LABEL, STAND_IN = "_VALUE_PATTERNS", "_PUBLIC_LABEL", "_STAND_IN"
FUNCTION = "_mask_values"

# Types stand in «».
_FUNCTION = """\
def {function}(text«: str»{parameter})« -> str»:
\tdef masked(match«: {match}»)« -> str»:
\t\tlead, start = match[0][: -len(match[1])], match.start(1)
\t\tis_public = {label}.search(match.string, start - {reach}, start)
\t\t# {about_late}
\t\tis_late = word not in lead.rpartition({any_mask})[2].lower()
\t\tstays = is_public or is_late or {stand_in}.fullmatch(match[1])
\t\treturn match[0] if stays else lead + {mask}

\tlowered = text.lower()
\tfor words, patterns in {table}.items():
\t\tfor word in words.split("|"):
\t\t\tif word in lowered:
\t\t\t\tfor pattern in patterns:
\t\t\t\t\ttext = {re}.sub(f"(?s)(?i:{{word}}){{pattern}}", masked, text)
\treturn text"""
_USES = re.compile(r"(?s)is_public = (\w+)\..*?is_late or (\w+)\..*?patterns in (\w+)\.items")


def function(layout: Layout, is_typed: bool, constant: str | None, **names: str) -> list[str]:
    """The mask is a parameter unless a `constant` holds it."""
    code = _FUNCTION.format(
        **names,
        parameter="" if constant else ", mask«: str»",
        mask=constant or "mask",
        any_mask=constant or r'mask or "\0"',
        about_late=ABOUT_LATE,
        reach=LABEL_REACH,
    )
    return layout.styled(typed(code, is_typed))


def group(layout: Layout, key: str, rules: Sequence[ValueRule]) -> str:
    """A row of the table, as it stands after its indentation."""
    return f"{key}: [{layout.rows(_rows(rules), layout.step * 2)}\n{layout.step}]"


def _rows(rules: Sequence[ValueRule]) -> list[tuple[str, Code]]:
    return [(rule.comment, Strings([Line(rule.pattern)])) for rule in rules]


def lines_of(parts: Sequence[Part], is_first: bool = True) -> list[Line]:
    bars = ["" if is_first else "|", *"|" * len(parts)]
    return [Line(bar + p.expression, p.comment) for bar, p in zip(bars, parts, strict=False)]


def labels(rule: ValueRule) -> Strings:
    first, *others = (part.pattern for part in rule.labels)
    lines = [f"(?i)(?:{first}", *(f"|{other}" for other in others)]
    return Strings([*map(Line, lines[:-1]), Line(rf"{lines[-1]})\W*$")])


class Written:
    """The table that an earlier run wrote, if any, and how it grows."""

    def __init__(self, module: Module, layout: Layout) -> None:
        self._layout = layout
        names = found.groups() if (found := _USES.search(module.root.text())) else ("", "", "")
        self._label, self._stand_in, table = map(module.values.get, names)
        self.table = table if table and table.kind() == "dictionary" else None
        self.groups: dict[tuple[str, ...], SgNode] = {}
        for pair in items_of(self.table) if self.table else ():
            words, patterns = module.text_of(pair.field("key")), pair.field("value")
            if words and patterns and patterns.kind() == "list" and items_of(patterns):
                self.groups[tuple(words.split("|"))] = patterns

    def with_rules(self, rules: Sequence[ValueRule]) -> Iterator[Edit]:
        layout, new = self._layout, list[tuple[str, Code]]()
        for words, own in by_words(rules).items():
            if words in self.groups:
                yield from layout.appended(self.groups[words], _rows(own))
            else:
                new.append(("", group(layout, layout.string("|".join(words)), own)))
        if new and self.table:
            yield from layout.appended(self.table, new)

    def with_exceptions(self, new: Exceptions) -> Iterator[Edit]:
        keys, stand_ins = new
        if stand_ins and (strings := self._strings_of(self._stand_in)):
            indent, end = self._layout.indent_of(strings[-1]), self._layout.line_end(strings[-1])
            lines = self._layout.lines(Strings(lines_of(stand_ins, is_first=False)), indent)
            yield Edit(end, end, "".join(f"\n{line}" for line in lines))
        if keys and (strings := self._strings_of(self._label)):
            start, indent = span(strings[-1])[0], self._layout.indent_of(strings[-1])
            lines = self._layout.lines(Strings([Line(f"|{either(keys)}")]), indent)
            yield Edit(start, start, "\n".join([*lines, indent]).removeprefix(indent))

    def _strings_of(self, compiled: SgNode | None) -> list[SgNode]:
        """None, unless they still stand on lines of their own."""
        given = arguments_of(compiled) if compiled else []
        strings = strings_in(given[0]) if given else []
        return strings if len(set(map(self._layout.line_start, strings))) > 1 else []
