"""Finds what a Python target has: its constants, patterns, tables of them, and lists of names."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache, cached_property

from ast_grep_py import SgNode, SgRoot

from redactloop.agents.builtin.writers.base import SECRET_WORD, WordList
from redactloop.agents.builtin.writers.python.layout import contents, items_of

ENDINGS = "_SECRET_KEY_ENDINGS"
COLLECTIONS = ("list", "tuple", "set", "dictionary")
_TAKING_PATTERNS = ("compile", "sub", "subn", "search", "match", "fullmatch", "finditer", "findall")
_PATTERN_SYNTAX = re.compile(r"\\[sSwWdb]|\[\^|\w-\w.*\]|\(\?|\.[*+]")
_ALTERNATIVES = re.compile(
    r"(?:(?<=\()|(?<=\?:)|(?<=\?i:)|^)[\w\[\]?.-]+(?:\|[\w\[\]?.-]+)+(?=\)|$)"
)


class Module:
    def __init__(self, text: str) -> None:
        self.root = SgRoot(text, "python").root()
        self.names = {node.text() for node in self.root.find_all(kind="identifier")}
        # A writer asks these for every draft, and its tree never changes.
        self.text_of, self.within_reach = cache(self._text_of), cache(self._within_reach)
        self.pattern_slots = cache(self._pattern_slots)

    def all(self, *kinds: str) -> list[SgNode]:
        return self.root.find_all(any=[{"kind": kind} for kind in kinds])

    @cached_property
    def re_import(self) -> SgNode | None:
        """The name by which the whole module knows `re`, or `regex` in its place."""
        for statement in self.root.children():
            for name in items_of(statement) if statement.kind() == "import_statement" else ():
                module, alias = name.field("name") or name, name.field("alias") or name
                if module.text() == "re" or alias.text() == "re":
                    return alias
        return None

    @cached_property
    def values(self) -> dict[str, SgNode]:
        """What each name, attribute or parameter is first given."""
        values: dict[str, SgNode] = {}
        for node in self.all("assignment", "default_parameter", "typed_default_parameter"):
            name, value = node.children()[0].text(), node.field("right") or node.field("value")
            if value:
                values.setdefault(name, value)
        return values

    def _text_of(self, node: SgNode | None, depth: int = 0) -> str | None:
        """The string that an expression stands for, where the source alone tells."""
        if node is None or depth > 6:
            return None
        parts: list[str | None]
        match node.kind():
            case "identifier" | "attribute":
                value = self.value_of(node)
                return self.text_of(value, depth + 1) if value != node else None
            case "call" if node.text().startswith("str("):
                return self.text_of(next(iter(arguments_of(node)), None), depth + 1)
            case "string":
                fields = [child for child in node.children() if child.kind() == "interpolation"]
                own = {
                    f.children()[1].text(): self.text_of(f.children()[1], depth + 1) for f in fields
                }
                return _evaluated(node, own)
            case "binary_operator" if node.children()[1].kind() == "+":
                parts = [self.text_of(part, depth + 1) for part in items_of(node)]
            case "concatenated_string" | "parenthesized_expression":
                parts = [self.text_of(part, depth + 1) for part in items_of(node)]
            case _:
                return None
        return None if None in parts else "".join(map(str, parts))

    def value_of(self, node: SgNode | None, depth: int = 0) -> SgNode | None:
        """What a name stands for in the end, or any other expression as it is."""
        if node is None or node.kind() not in ("identifier", "attribute") or depth > 6:
            return node
        value = self.values.get(node.text()) or self.values.get(node.text().rpartition(".")[2])
        return self.value_of(value, depth + 1)

    def _within_reach(self, function: SgNode) -> dict[str, SgNode | None]:
        """A function's variables, and the fields of the objects that it uses, with their values."""
        found = {}
        for node in function.find_all(any=[{"kind": "attribute"}, {"kind": "identifier"}]):
            if _is_variable(node):
                found[node.text()] = self.value_of(node)
            owner, _, used = node.text().rpartition(".")
            for fields in (fields for fields in self._fields if owner and used in fields):
                found |= {f"{owner}.{name}": self.value_of(v) for name, v in fields.items()}
        return found

    @cached_property
    def _fields(self) -> list[dict[str, SgNode | None]]:
        """For each class, what its body and its methods give its attributes."""
        return [
            {
                name.removeprefix("self."): node.field("right")
                for node in kind.find_all(kind="assignment")
                for name in [node.children()[0].text()]
                if name.startswith("self.") or node.ancestors()[2] == kind
            }
            for kind in self.all("class_definition")
        ]

    def ignores_case(self, string: SgNode) -> bool:
        """For a string of a pattern. One that is compiled elsewhere may."""
        call = next((a for a in string.ancestors() if a.kind() == "call"), None)
        return not call or bool(re.search(r"\(\?[a-z]*i[a-z]*\)|\.I(?:GNORECASE)?\b", call.text()))

    def is_re_call(self, node: SgNode, *functions: str) -> bool:
        called = node.field("function") if node.kind() == "call" else None
        module, _, function = called.text().rpartition(".") if called else ("", "", "")
        own = self.re_import.text() if self.re_import else "re"
        return module in ("re", "regex", own) and function in functions

    @cached_property
    def patterns(self) -> list[SgNode]:
        """The expressions that are given to `re`, and the rows of lists that look like them."""
        found = []
        for call in self.all("call"):
            if self.is_re_call(call, *_TAKING_PATTERNS) and (arguments := arguments_of(call)):
                first = arguments[0]
                if first.kind() == "identifier" and self.text_of(first) is not None:
                    first = self.values[first.text()]
                if strings_in(first):
                    found.append(first)
        for node in self.all("string", "concatenated_string"):
            parent = node.parent()
            is_item = parent and parent.kind() in (*COLLECTIONS, "pair", "keyword_argument")
            if is_item and _PATTERN_SYNTAX.search(node.text()):
                found.append(node)
        return list(dict.fromkeys(found))

    def _pattern_slots(self, row: SgNode) -> list[SgNode]:
        """Where a row of a table has a pattern: compiled, as a string, or by a constant's name."""
        value = self.values.get(row.text()) if row.kind() == "identifier" else None
        if self.is_re_call(value or row, "compile") or row in self.patterns:
            return [row]
        if row.kind() == "lambda":
            return []
        return [slot for child in items_of(row) for slot in self.pattern_slots(child)]

    def tables(self) -> Iterator[tuple[SgNode, list[SgNode]]]:
        """Each collection of patterns, with its rows that have just one."""
        for node in self.all(*COLLECTIONS):
            rows = [row for row in items_of(node) if len(self.pattern_slots(row)) == 1]
            if 2 * len(rows) > len(items_of(node)):
                yield node, rows

    def word_lists(self) -> Iterator[WordList]:
        for node in self.all("list", "tuple", "set"):
            words = [self.text_of(i) if i.kind() == "string" else None for i in items_of(node)]
            is_assigned = any(a.kind() == "assignment" for a in node.ancestors()[:4])
            is_exported = "__all__" in (node.parent() or node).text()[:10]
            plain = [word for word in words if word and re.fullmatch(r"[\w .-]+", word)]
            if None not in words and is_assigned and not is_exported and _are_names(plain):
                yield WordList(node, tuple(plain))
                if (tests := self._tests_of(node)) and ENDINGS not in self.names:
                    yield WordList(node, (), tests=tests)
        for node in self.all("string"):
            for match in _ALTERNATIVES.finditer(contents(node)[1]):
                if _are_names(names := match[0].split("|")):
                    yield WordList(node, tuple(names), match.end())

    def _tests_of(self, collection: SgNode) -> tuple[SgNode, ...]:
        """Each `KEY in NAME`, where NAME is a constant of the module that holds it."""
        names = [
            n for n, value in self.values.items() if value in (collection, *collection.ancestors())
        ]
        return tuple(
            test
            for test in self.all("comparison_operator")
            for name in names
            if [part.text() for part in test.children()[1:]] == ["in", name]
            and self.values[name].ancestors()[2].kind() == "module"
        )


def arguments_of(call: SgNode) -> list[SgNode]:
    arguments = call.field("arguments")
    return items_of(arguments) if arguments else []


def strings_in(node: SgNode) -> list[SgNode]:
    """Those that an expression joins into one text."""
    if node.kind() in ("concatenated_string", "binary_operator", "parenthesized_expression"):
        return [string for part in items_of(node) for string in strings_in(part)]
    return [node] if node.kind() == "string" else []


def _is_variable(node: SgNode) -> bool:
    """As against the last part of an attribute, or the keyword of an argument."""
    parent = node.parent()
    is_first = parent is None or parent.children()[0] == node
    kind = parent and parent.kind()
    return not ((kind == "attribute" and not is_first) or (kind == "keyword_argument" and is_first))


def _are_names(words: list[str]) -> bool:
    return sum(bool(SECRET_WORD.search(word)) for word in words) >= min(2, len(words) or 1)


def _evaluated(string: SgNode, fields: dict[str, str | None]) -> str | None:
    opening = contents(string)[0]
    try:
        with warnings.catch_warnings(action="ignore"):  # about the target's own escapes
            text = ast.literal_eval(re.sub("[fF]", "", opening) + string.text()[len(opening) :])
        if not isinstance(text, str) or None in fields.values():
            return None
        return text.format(**fields) if "f" in opening.lower() else text
    except (SyntaxError, ValueError, LookupError, AttributeError):
        return None
