"""The writer for Python."""

import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import AnyRule, NamedRule, Part, atoms, literal, pieces
from redactloop.agents.builtin.writers.base import (
    Cut,
    Edit,
    Home,
    OwnRule,
    Placement,
    WordList,
    edited,
    span,
)
from redactloop.agents.builtin.writers.python.additions import (
    NAMED,
    Additions,
    alternatives,
    name_lines,
)
from redactloop.agents.builtin.writers.python.homes import homes_in
from redactloop.agents.builtin.writers.python.layout import (
    Bracketed,
    Code,
    Layout,
    Line,
    Strings,
    contents,
    items_of,
)
from redactloop.agents.builtin.writers.python.module import ENDINGS, Module, strings_in

_OPENING = re.compile(r"(?:\(\?[a-z]+\))?(?:\\b)?")
_MAY_END_A_NAME = re.compile(r"[a-z)]|\{\w+\}")
_REPEATED_CLASS = re.compile(r"(\[.*\]|\\[SwW]|\.)[+*{].*")


class PythonWriter:
    FINDS_KEYWORDS = False

    def __init__(self, source: bytes, path: Path) -> None:
        self._encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        text = source.decode(self._encoding)
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        self._text = text.replace(self._line_end, "\n")
        self._module = Module(self._text)
        self._layout = Layout(self._text, self._module.root, path)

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
        strings = strings_in(rule.node) if rule.node in self._module.patterns else []
        cuts, depth = list[Cut](), 0
        for string in strings:
            opening, source = contents(string)
            if len(opening.lstrip("rRfFuU")) != 1 or (
                "\\" in source and "r" not in opening.lower()
            ):
                return cuts
            found, is_first = atoms(source), string == strings[0]
            offsets = list(accumulate((len(atom) for atom, _ in found), initial=0))
            if is_first and rule.node.text().lstrip("( \n").startswith(opening):
                start = len((_OPENING.match(source) or [""])[0])
                first = next((atom for atom, _ in atoms(source[start:])), "")
                if run := _REPEATED_CLASS.fullmatch(first):
                    cuts.append(Cut(string, start, "start", run[1] * ("\\b" not in source[:start])))
            for (atom, inner), before, after in zip(found, offsets, offsets[1:], strict=False):
                opens_value = atom in ("(", "(?:") or _REPEATED_CLASS.fullmatch(atom)
                if not depth + inner and opens_value and (before or not is_first):
                    cuts.append(Cut(string, before, "value"))
                if _MAY_END_A_NAME.fullmatch(atom) and not source[after : after + 1].isalpha():
                    cuts += [Cut(string, after, "name")] * (source[after : after + 1] not in "|)")
            depth += sum(atom.startswith("(") - atom.startswith(")") for atom, _ in found)
        return cuts

    def word_lists(self) -> list[WordList]:
        own = [string for constant in self._named[:1] for string in strings_in(constant)]
        return [words for words in self._module.word_lists() if words.node not in own]

    @cached_property
    def _named(self) -> list[SgNode]:
        """The values of the constants for names and separators, if an earlier run wrote them."""
        found = re.search(literal(NAMED).replace("%s", r"(\w+)"), self._text)
        values = [self._module.values.get(name) for name in found.groups()[:2]] if found else []
        return [v for v in values if v] if all(map(self._module.text_of, values)) else []

    def named_parts(self) -> tuple[str, str]:
        names, separators = [self._module.text_of(value) or "" for value in self._named] or ("", "")
        own = [piece for piece in pieces(names) if not piece.startswith(("(?=", "(?<!"))]
        is_group = len(own) == 1 and own[0].startswith("(?:") and own[0].endswith(")")
        return own[0][3:-1] if is_group else "".join(own), separators

    def with_rules(
        self, placement: Placement, rules: Sequence[AnyRule], masks: Mapping[str, str]
    ) -> bytes:
        is_written = all(self.named_parts())
        grown = [rule for rule in rules if isinstance(rule, NamedRule) and is_written]
        new = [rule for rule in rules if rule not in grown]
        edits = [edit for rule in grown for edit in self._grown(rule)]
        additions = Additions(self._module, self._layout, masks)
        return self._edited([*edits, *additions.edits(placement, new)])

    def _grown(self, rule: NamedRule) -> Iterator[Edit]:
        """The rule's first name and separator stand for those that the file has."""
        layout, (names, separators) = self._layout, self._named
        if rule.names[1:]:
            before = self._text[layout.line_start(names) : span(names)[0]]
            lines = layout.lines(Strings(name_lines(rule)), "", before)
            yield Edit(layout.line_start(names), span(names)[1], "\n".join(lines))
        if new := alternatives(rule.separators[1:], first=False):
            last = strings_in(separators)[-1]
            opening, source = contents(last)
            if last == separators:
                yield from layout.replaced({last: Strings([Line(source, "", opening), *new])})
            else:
                lines, end = (
                    layout.lines(Strings(new), layout.indent_of(last)),
                    layout.line_end(last),
                )
                yield Edit(end, end, "".join("\n" + line for line in lines))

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
        flags = ", ".join(map(layout.string, ("has", "is")))
        is_typed = self._module.all("type")
        is_lower = all(test.children()[0].text().endswith(".lower()") for test in home.tests)
        signature = f"(key: {'str' if is_lower else 'object'}) -> bool" if is_typed else "(key)"
        plain = "key" if is_lower else "str(key).lower()"
        plain += "".join(f".replace({layout.string(mark)}, {layout.string('')})" for mark in "_-")
        lines = [
            "# These also count at the end of a longer key, as in smtp_password.",
            *layout.lines(endings, "", f"{ENDINGS} = "),
            *("", "", f"def _is_secret_key{signature}:"),
            f"{layout.step}name = {plain}",
            f"{layout.step}if name.endswith({ENDINGS}) and not name.startswith(({flags})):",
            f"{layout.step * 2}return True",
            f"{layout.step}return key in {name}",
        ]
        yield layout.defined_before(home.tests[0], lines)
        for test in home.tests:
            yield Edit(*span(test), f"_is_secret_key({test.children()[0].text()})")

    def with_exemptions(self, exemptions: Mapping[Cut, Sequence[Part]]) -> bytes:
        replacements: dict[SgNode, Code] = {}
        for string in dict.fromkeys(cut.node for cut in exemptions):
            (opening, source), lines, done = contents(string), [], 0
            for cut in sorted((c for c in exemptions if c.node == string), key=lambda c: c.offset):
                lines.append(Line(source[done : cut.offset], opening=opening))
                if cut.run:
                    lines.append(Line(f"(?<!{cut.run})", "From the start of the run", opening))
                lines += [Line(p.negated, p.comment) for p in exemptions[cut]]
                done = cut.offset
            lines.append(Line(source[done:], opening=opening))
            replacements[string] = Strings([line for line in lines if line.source])
        return self._edited(self._layout.replaced(replacements))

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
