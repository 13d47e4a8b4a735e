"""Weakens a Python redactor mechanically, in one place at a time."""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy

_FLAGS = ("I", "IGNORECASE", "S", "DOTALL", "M", "MULTILINE")
# Kind: (what to find in a pattern, what it may become).
_IN_PATTERNS = {
    "alternative": (r"(?<!\\)\|[^|()]+(?=[|)]|$)|(?<=\(\?:)[^|()]+\|", [""]),
    "flag": (r"\(\?i\)", [""]),
    "bound": (r"(?:(?<=\])|(?<=\\[dwS])|(?<=[^\\]\.))[+*]", ["{1,32}", "{1,64}", "{9,}"]),
    "range": (r"(?<=\d),(?=\})", [",64", ""]),
}


def mutants_of(source: str) -> Iterator[tuple[str, str]]:
    """The kind of each weakening, and the source with it."""
    tree = ast.parse(source)
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for position, node in enumerate(ast.walk(tree)):
        if isinstance(node, ast.Constant) and id(node) in docstrings:
            continue
        for kind, fields in _weakenings(node):
            copy = deepcopy(tree)
            vars(list(ast.walk(copy))[position]).update(fields)
            yield kind, ast.unparse(copy)


def _weakenings(node: ast.AST) -> Iterator[tuple[str, dict[str, object]]]:
    match node:
        case ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()) | ast.Set(items):
            for i in range(len(items) if len(items) > 2 else 0):
                yield "rule", {"elts": items[:i] + items[i + 1 :]}
        case ast.Assign([ast.Name() as name], ast.Call(ast.Attribute(_, "sub"), [*_, ast.Name()])):
            yield "rule", {"value": ast.Name(name.id)}
        case ast.Call(ast.Attribute(_, "sub"), _, []):
            yield "bound", {"keywords": [ast.keyword("count", ast.Constant(8))]}
        case ast.Attribute(ast.Name("re"), flag) if flag in _FLAGS:
            yield "flag", {"attr": "UNICODE"}
        case ast.Attribute(_, "lower" | "casefold"):
            yield "flag", {"attr": "strip"}
        case ast.If():
            yield "branch", {"test": ast.Constant(False)}
        case ast.Constant(str(text)) if re.search(r"[\\\[|]", text):
            for kind, (pattern, replacements) in _IN_PATTERNS.items():
                for found in re.finditer(pattern, text):
                    for new in replacements:
                        yield kind, {"value": text[: found.start()] + new + text[found.end() :]}
