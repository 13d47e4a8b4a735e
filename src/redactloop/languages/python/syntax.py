"""Parses a version of the target."""

import ast
import io
import tokenize
import warnings

from redactloop.errors import CrashError


def parse(source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a dubious escape in the target is not the tool's news
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CrashError(f"{type(error).__name__}: {error}") from None


def encoding(source: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(source).readline)[0]


def names_in(node: ast.AST) -> frozenset[str]:
    """The names and attributes that the code mentions."""
    names = (getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(node))
    return frozenset(filter(None, names))


def literals(source: bytes) -> set[str]:
    """All but docstrings."""
    nodes = list(ast.walk(parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (
        node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
    )
    return {node.value for node in constants if isinstance(node.value, str)}


def bare_code(source: bytes) -> str:
    tree = parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""  # a docstring
    return ast.unparse(tree)
