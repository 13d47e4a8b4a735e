"""What a file offers that could be called with one string, read from its source alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from platform import python_version

from redactloop.errors import CrashError, InputError
from redactloop.functions import INPUT
from redactloop.languages.offers import Offer
from redactloop.languages.python.syntax import names_in, parse


def offers(source: bytes) -> list[Offer]:
    try:
        return list({offer.name: offer for offer in _offers(parse(source).body)}.values())
    except CrashError as error:
        raise InputError(
            f"redactloop runs on Python {python_version()}, which cannot parse the target "
            f"({error}); install it on the project's version"
        ) from None


def _offers(body: Sequence[ast.stmt]) -> Iterator[Offer]:
    classes = {node.name: node for node in body if isinstance(node, ast.ClassDef)}
    for node in body:
        match node:
            case ast.FunctionDef():
                yield from _function(node, "")
            case ast.ClassDef():
                members = _members(node, classes)
                yield from _methods(members, node.name, _to_make(node, members))
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                yield from _assigned(name, value, classes)
            case ast.If() | ast.Try():
                yield from _offers([*node.body, *node.orelse])


def _assigned(
    name: str, value: ast.expr | None, classes: dict[str, ast.ClassDef]
) -> Iterator[Offer]:
    match value:
        case ast.Call(ast.Name(kind)) if kind in classes:
            # Where the class can be made with no arguments, it is on offer already.
            if value.args or value.keywords:
                yield from _methods(_members(classes[kind], classes), name, [])
        case ast.Name() | ast.Attribute() | ast.Lambda() | ast.Call() if not name.isupper():
            yield Offer(name, names_in(value))


def _members(kind: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> list[ast.stmt]:
    """Inherited ones first, so that the class's own replace them."""
    bases = (classes.get(ast.unparse(base)) for base in reversed(kind.bases))
    earlier = [base for base in bases if base and base.lineno < kind.lineno]
    return [*(member for base in earlier for member in _members(base, classes)), *kind.body]


def _methods(members: list[ast.stmt], owner: str, arguments: list[str]) -> Iterator[Offer]:
    for node in members:
        if isinstance(node, ast.FunctionDef) and not re.match(r"__(?!call__)", node.name):
            yield from _function(node, owner, arguments)


def _function(node: ast.FunctionDef, owner: str, to_make: Sequence[str] = ()) -> Iterator[Offer]:
    decorators = {name for decorator in node.decorator_list for name in names_in(decorator)}
    is_bound = bool(owner) and "staticmethod" not in decorators
    positional = [*node.args.posonlyargs, *node.args.args][is_bound:]
    if not positional and not node.args.vararg:
        return
    if decorators & {"staticmethod", "classmethod"}:
        to_make = ()
    more = [n for n in _required(node, is_bound) if not positional or n != positional[0].arg]
    needs = ""
    if to_make or more:
        made = owner and (f"{owner}({_blanks(to_make)})." if is_bound else f"{owner}.")
        needs = f"{made}{node.name}({', '.join(filter(None, [INPUT, _blanks(more)]))})"
    yield Offer(f"{owner}.{node.name}".lstrip("."), names_in(node), needs)


def _to_make(kind: ast.ClassDef, members: list[ast.stmt]) -> list[str]:
    for node in reversed(members):
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            return _required(node, is_bound=True)
    if not any("dataclass" in names_in(decorator) for decorator in kind.decorator_list):
        return []
    fields = (node for node in members if isinstance(node, ast.AnnAssign) and not node.value)
    return [ast.unparse(node.target) for node in fields]


def _required(function: ast.FunctionDef, is_bound: bool) -> list[str]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    required = positional[is_bound : len(positional) - len(given.defaults)]
    return [p.arg for p in (*required, *(p for p, default in named if default is None))]


def _blanks(names: Sequence[str]) -> str:
    return ", ".join(f"{name}=..." for name in names)
