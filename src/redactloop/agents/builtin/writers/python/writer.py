"""The writer for Python."""

import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import AnyRule, Exemption, ValueRule, atoms, literal
from redactloop.agents.builtin.writers.base import (
    Cut,
    Edit,
    Home,
    OwnRule,
    Placement,
    WordList,
    cuts_in,
    edited,
    span,
    split_off,
    typed,
)
from redactloop.agents.builtin.writers.python.additions import Additions
from redactloop.agents.builtin.writers.python.exemptions import exemption_edits
from redactloop.agents.builtin.writers.python.homes import homes_in
from redactloop.agents.builtin.writers.python.layout import (
    Bracketed,
    Layout,
    Line,
    Strings,
    contents,
    items_of,
)
from redactloop.agents.builtin.writers.python.module import ENDINGS, Module, strings_in
from redactloop.agents.builtin.writers.python.values import Written

_BY_KEY = """\
def {function}({parameters})« -> bool»:
\tname = {plain}.replace("_", "").replace("-", "")
\tif name.endswith({endings}) and not {plain}.startswith(("has_", "is_")):
\t\treturn True
\treturn key in {keys}"""
_BY_VALUE = """\
def {function}({parameters})« -> bool»:
\tname = {plain}.replace("_", "").replace("-", "")
\tif name.endswith({endings}) and key not in {keys}:
\t\tis_flag = str(value).lower() in ("", "none", "true", "false")
\t\treturn not is_flag and not str(value).startswith(("${{", "{{", "^"))
\treturn key in {keys}"""


class PythonWriter:
    FINDS_KEYWORDS = False

    def __init__(self, source: bytes, path: Path) -> None:
        self._encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        text = source.decode(self._encoding)
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        self._text = text.replace(self._line_end, "\n")
        self._module = Module(self._text)
        self._layout = Layout(self._text, self._module.root, path)
        self._written = Written(self._module, self._layout)

    def homes(self) -> list[Home]:
        return homes_in(self._module)

    def strings(self) -> dict[str, str]:
        module = self._module
        return {
            name: text for name, value in module.values.items() if (text := module.text_of(value))
        }

    def own_rules(self) -> list[OwnRule]:
        module = self._module
        texts = {node: module.text_of(node) or "%(" for node in module.patterns}
        # One with a field to fill in, or a flag that we do not see, may match any text.
        rules = [
            OwnRule(node, None if re.search(r"%[(s]|\{[a-z_]*\}|\n", text) else text)
            for node, text in texts.items()
        ]
        for words in module.word_lists():
            for item in items_of(words.node) if words.offset is None and not words.tests else ():
                parts = re.split("[ _.-]", module.text_of(item) or "")
                rules.append(OwnRule(item, "[ _.-]?".join(map(literal, parts))))
        return sorted(rules, key=lambda rule: span(rule.node))

    def cuts(self, rule: OwnRule) -> list[Cut]:
        if self._written.table in rule.node.ancestors():
            return [Cut(self._written.table, 0, "value")] if self._written.table else []
        strings = strings_in(rule.node) if rule.node in self._module.patterns else []
        cuts, depth = list[Cut](), 0
        for string in strings:
            opening, source = contents(string)
            if len(opening.lstrip("rRfFuU")) != 1 or (
                "\\" in source and "r" not in opening.lower()
            ):
                break
            is_first = string == strings[0] and rule.node.text().lstrip("( \n").startswith(opening)
            cuts += cuts_in(string, source, depth, is_first)
            depth += sum(atom.startswith("(") - atom.startswith(")") for atom, _ in atoms(source))
        return cuts

    def word_lists(self) -> list[WordList]:
        return list(self._module.word_lists())

    def written_words(self) -> list[tuple[str, ...]]:
        return list(self._written.groups)

    def with_rules(
        self, placement: Placement, rules: Sequence[AnyRule], masks: Mapping[str, str]
    ) -> bytes:
        grown = [rule for rule in rules if isinstance(rule, ValueRule) and self._written.groups]
        new = [rule for rule in rules if rule not in grown]
        additions = Additions(self._module, self._layout, masks)
        return self._edited([*self._written.with_rules(grown), *additions.edits(placement, new)])

    def with_words(self, words: Mapping[WordList, Sequence[str]]) -> bytes:
        edits: list[Edit] = []
        for home, new in words.items():
            if home.tests:
                edits += self._with_endings(home, new)
            elif home.offset is None:
                rows = [("", self._layout.string(word)) for word in new]
                edits += self._layout.appended(home.node, rows, packed=True)
            else:
                opening, source = contents(home.node)
                source = "|".join([source[: home.offset], *new]) + source[home.offset :]
                edits += self._layout.replaced({home.node: Strings([Line(source, "", opening)])})
        return self._edited(edits)

    def _with_endings(self, home: WordList, words: Sequence[str]) -> Iterator[Edit]:
        layout, name = self._layout, home.tests[0].children()[-1].text()
        items = [layout.string(word) for word in words]
        endings = Bracketed("(", items, ")") if items[1:] else f"({''.join(items)},)"
        function = "_is_secret" if "_is_secret" not in self._module.names else "_holds_a_secret"
        values = [_value_beside(test) for test in home.tests]
        is_lower = all(test.children()[0].text().endswith(".lower()") for test in home.tests)
        parameters = f"key«: {'str' if is_lower else 'object'}»" + ", value«: object»" * all(values)
        plain = "key" if is_lower else "str(key).lower()"
        code = (_BY_VALUE if all(values) else _BY_KEY).format(
            function=function, parameters=parameters, plain=plain, keys=name, endings=ENDINGS
        )
        code = typed(code, bool(self._module.all("type")))
        comment = "# These also count at the end of a longer key, as in smtp_password."
        end = layout.line_end(home.node.ancestors()[-2])
        yield Edit(end, end, "\n".join(["", comment, *layout.lines(endings, "", f"{ENDINGS} = ")]))
        yield layout.defined_before(home.tests[0], layout.styled(code))
        for test, value in zip(home.tests, values, strict=True):
            given = [test.children()[0].text(), *[value] * all(values)]
            yield Edit(*span(test), f"{function}({', '.join(given)})")

    def with_exemptions(self, exemptions: Mapping[Exemption, Sequence[Cut]]) -> bytes:
        table = self._written.table
        new, others = split_off(exemptions, table)
        edits = exemption_edits(self._module, self._layout, others)
        return self._edited([*self._written.with_exceptions(new), *edits])

    def without(self, rules: Iterable[OwnRule]) -> bytes:
        edits = []
        for rule in rules:
            # Replacements may name the pattern's groups, and `%` its fields.
            groups = "".join(f"{name})" for name in re.findall(r"\(\?P<\w+>", rule.node.text()))
            never = f"(?!){'()' * 9}{groups}" if rule.node in self._module.patterns else "\0\1"
            edits.append(Edit(*span(rule.node), repr(never)))
        return self._edited(edits)

    def _edited(self, edits: Iterable[Edit]) -> bytes:
        text = edited(self._text, edits).replace("\n", self._line_end)
        # In a pattern, an escape means the same as the character that the encoding lacks.
        return text.encode(self._encoding, "backslashreplace")


def _value_beside(test: SgNode) -> str:
    """The variable for the value, where the test is of a key in a loop over a dict's items."""
    key = set(re.findall(r"\w+", test.children()[0].text()))
    loops = (loop for outer in test.ancestors() for loop in (outer, *outer.children()))
    for loop in (loop for loop in loops if loop.kind() in ("for_statement", "for_in_clause")):
        pair = re.match(r"for (\w+), (\w+) in .*\.items\(\)", loop.text())
        is_around = loop.kind() == "for_in_clause" or loop in test.ancestors()
        if pair and is_around and pair[1] in key:
            return pair[2]
    return ""
