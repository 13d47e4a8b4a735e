"""Finds a function's switches: its options, its class's, the module's flags and variables."""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy

from redactloop.functions import INPUT, callee_of
from redactloop.languages.base import Switch
from redactloop.languages.python.syntax import names_in, parse

_NAMES_A_MASK = re.compile(r"mask|replace|placeholder|template|substitut|marker|^secret$")


def switches(source: bytes, function: str) -> list[Switch]:
    module, callee = parse(source), callee_of(function)
    classes = {node.name: node for node in ast.walk(module) if isinstance(node, ast.ClassDef)}
    owner, _, name = callee.source.rpartition(".")
    if callee.source.startswith("lambda "):
        written = callee.source.partition(": ")[2]
    else:
        written = f"{owner}().{name}({INPUT})" if owner in classes else f"{callee.source}({INPUT})"
    call = ast.parse(written, mode="eval").body
    found = [*_options(module, call), *_flags(module, classes, written)]
    for variable in dict.fromkeys(_variables(module)):
        found += [Switch(f"{variable}={v}", function, {variable: v}) for v in ("0", "1", "false")]
    return found


def _options(module: ast.Module, call: ast.expr) -> Iterator[Switch]:
    """Of each function that the entry calls, and of each class that it makes."""
    for position, node in enumerate(ast.walk(call)):
        if not isinstance(node, ast.Call):
            continue
        called = ast.unparse(node.func).rpartition(".")[2]
        for definition in (d for d in ast.walk(module) if getattr(d, "name", None) == called):
            for name, value in _turned(_defaults(definition)):
                turned = list(ast.walk(whole := deepcopy(call)))[position]
                assert isinstance(turned, ast.Call)
                turned.keywords = [k for k in turned.keywords if k.arg != name]
                turned.keywords.append(ast.keyword(name, ast.Constant(value)))
                yield Switch(f"{name}={value!r}", ast.unparse(whole))


def _defaults(definition: ast.AST) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(definition, ast.FunctionDef):
        given = definition.args
        optional = [*given.posonlyargs, *given.args][::-1]
        yield from zip((p.arg for p in optional), given.defaults[::-1], strict=False)
        yield from zip((p.arg for p in given.kwonlyargs), given.kw_defaults, strict=True)
    elif isinstance(definition, ast.ClassDef):
        if any("dataclass" in names_in(decorator) for decorator in definition.decorator_list):
            yield from _assignments(definition.body)
        for node in definition.body:
            yield from _defaults(node) if getattr(node, "name", "") == "__init__" else ()


def _flags(module: ast.Module, classes: dict[str, ast.ClassDef], call: str) -> Iterator[Switch]:
    for name, value in _turned(_assignments(module.body), is_option=False):
        yield Switch(f"{name} = {value}", f"(globals().update({name}={value}), {call})[1]")
    for kind, node in classes.items():
        for name, value in _turned(_assignments(node.body), is_option=False):
            setting = f"setattr({kind}, {name!r}, {value})"
            yield Switch(f"{kind}.{name} = {value}", f"({setting}, {call})[1]")


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr | None]]:
    for node in body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                yield name, value


def _turned(
    defaults: Iterator[tuple[str, ast.expr | None]], is_option: bool = True
) -> Iterator[tuple[str, bool | str]]:
    for name, default in defaults:
        match default:
            case ast.Constant(bool(value)):
                yield name, not value
            case ast.Constant(None) if is_option:
                yield name, False
            case ast.Constant(str()) | ast.Name() if is_option and _NAMES_A_MASK.search(name):
                yield name, "[hidden by policy]"


def _variables(module: ast.Module) -> Iterator[str]:
    """Names in capitals, in a module that reads its environment."""
    if names_in(module) & {"environ", "getenv"}:
        for node in ast.walk(module):
            match node:
                case (
                    ast.Call(_, [ast.Constant(str(name)), *_])
                    | ast.Subscript(_, ast.Constant(str(name)))
                    | ast.Assign(_, ast.Constant(str(name)))
                ) if name.isupper() and name.isidentifier():
                    yield name
