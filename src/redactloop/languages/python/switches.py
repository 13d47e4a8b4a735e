"""Finds a function's switches: its options, its class's, flags, settings and variables."""

import ast
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from redactloop.functions import INPUT, callee_of, uses_input
from redactloop.languages.base import POLICY_MASK, WORDS, Switch
from redactloop.languages.python.syntax import names_in, parse

_NAMES_A_MASK = re.compile(r"mask|replace|placeholder|template|substitut|marker|^secret$")
_NAMES_A_COLLECTION = re.compile(r"(?i)list|tuple|set\b|dict|mapping|sequence|iterable|co(?:ll|nt)")
_EACH_WORD = f"for word in __import__('os').environ[{WORDS!r}].splitlines()"
_COMPILED = "__import__('re').compile(word)"
# How a form is shown, and how it is made.
_COLLECTIONS = {
    "[...]": f"[word {_EACH_WORD}]",
    "(...)": f"tuple(word {_EACH_WORD})",
    "{...}": f"{{word {_EACH_WORD}}}",
    "[re.compile(...)]": f"[{_COMPILED} {_EACH_WORD}]",
    "[(..., mask)]": f"[(word, {POLICY_MASK!r}) {_EACH_WORD}]",
    "[(re.compile(...), mask)]": f"[({_COMPILED}, {POLICY_MASK!r}) {_EACH_WORD}]",
    "{...: mask}": f"{{word: {POLICY_MASK!r} {_EACH_WORD}}}",
    "{name: ...}": f"{{f'rule{{n}}': w for n, w in enumerate(word {_EACH_WORD})}}",
}
# How to fill a collection of the module that starts empty, and with which forms.
_FILLINGS = {
    "[]": ("extend", [shown for shown in _COLLECTIONS if shown.startswith("[")]),
    "set()": ("update", ["{...}"]),
    "{}": ("update", ["{...: mask}", "{name: ...}"]),
}


class _Option(NamedTuple):
    name: str
    default: ast.expr | None
    annotation: ast.expr | None
    place: int | None = None  # among the arguments, if it can be given without its name


def switches(source: bytes, function: str) -> list[Switch]:
    module = parse(source)
    call = _written_call(module, function)
    found = [
        Switch(f"{option.name}={value!r}", _with_argument(call, position, option, repr(value)))
        for position, option in _options(module, call)
        if (value := _turned(option)) is not None
    ]
    found += _flags(module, call)
    for variable in dict.fromkeys(_variables(module)):
        found += [Switch(f"{variable}={v}", function, {variable: v}) for v in ("0", "1", "false")]
    return [*found, *dict.fromkeys(_settings(module, call))]


def list_options(source: bytes, function: str) -> list[Switch]:
    module = parse(source)
    call = _written_call(module, function)
    found = [
        Switch(f"{option.name}={shown}", _with_argument(call, position, option, made))
        for position, option in _options(module, call)
        if _may_take_a_list(option, module)
        for shown, made in _COLLECTIONS.items()
    ]
    clearing = ""
    for name, value, *_ in _assignments(module.body):
        if value and ast.unparse(value) in _FILLINGS and _is_for_others_to_fill(module, name):
            fill, forms = _FILLINGS[ast.unparse(value)]
            clearing += f"{name}.clear(), "
            for shown in forms:
                filled = f"({name}.{fill}({_COLLECTIONS[shown]}), {call}, {name}.clear())[1]"
                found.append(Switch(f"{name} = {shown}", filled))
    # They share a process, and a call that raises leaves its collection filled.
    return [Switch(option.name, f"[{clearing}{option.function}][-1]") for option in found]


def _classes(module: ast.Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in ast.walk(module) if isinstance(node, ast.ClassDef)}


def _written_call(module: ast.Module, function: str) -> str:
    source = callee_of(function).source
    if source.startswith("lambda "):
        return source.partition(": ")[2]
    owner, _, name = source.rpartition(".")
    return f"{owner}().{name}({INPUT})" if owner in _classes(module) else f"{source}({INPUT})"


def _expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def _options(module: ast.Module, call: str) -> Iterator[tuple[int, _Option]]:
    """Of each function that the entry calls, and of each class that it makes, with that node."""
    for position, node in enumerate(ast.walk(_expression(call))):
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func).rpartition(".")[2]
            inputs = {n for n, given in enumerate(node.args) if INPUT in names_in(given)}
            named = {given.arg for given in node.keywords if INPUT in names_in(given)}
            for definition in (d for d in ast.walk(module) if getattr(d, "name", None) == called):
                for option in _parameters(definition):
                    if option.place not in inputs and option.name not in named:
                        yield position, option


def _with_argument(call: str, position: int, option: _Option, value: str) -> str:
    turned = list(ast.walk(whole := _expression(call)))[position]
    assert isinstance(turned, ast.Call)
    if option.name.startswith("*"):
        turned.args[option.place :] = [ast.Starred(_expression(value))]
    elif option.place is not None and option.place < len(turned.args):
        turned.args[option.place] = _expression(value)
    else:
        turned.keywords = [k for k in turned.keywords if k.arg != option.name]
        turned.keywords.append(ast.keyword(option.name, _expression(value)))
    written, made = ast.unparse(whole), ast.unparse(turned)
    if uses_input(made):
        return written
    # One instance serves every call, as it does in a program.
    key = f"made by {made}"
    return written.replace(
        made, f"(globals().get({key!r}) or globals().setdefault({key!r}, {made}))", 1
    )


def _parameters(definition: ast.AST) -> Iterator[_Option]:
    if isinstance(definition, ast.FunctionDef):
        given = definition.args
        placed = [p for p in (*given.posonlyargs, *given.args) if p.arg not in ("self", "cls")]
        defaults = [*[None] * len(placed), *given.defaults][len(given.defaults) :]
        for place, (parameter, default) in enumerate(zip(placed, defaults, strict=True)):
            yield _Option(parameter.arg, default, parameter.annotation, place)
        if given.vararg:
            yield _Option(f"*{given.vararg.arg}", ast.Tuple([]), None, len(placed))
        for parameter, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
            yield _Option(parameter.arg, default, parameter.annotation)
    elif isinstance(definition, ast.ClassDef):
        if any("dataclass" in names_in(decorator) for decorator in definition.decorator_list):
            yield from _assignments(definition.body)
        for node in definition.body:
            yield from _parameters(node) if getattr(node, "name", "") == "__init__" else ()


def _assignments(body: list[ast.stmt]) -> Iterator[_Option]:
    for node in body:
        match node:
            case ast.Assign([ast.Name(name)], value):
                yield _Option(name, value, None)
            case ast.AnnAssign(ast.Name(name), annotation, value):
                yield _Option(name, value, annotation)


def _turned(option: _Option) -> bool | str | None:
    match option.default:
        case ast.Constant(bool(value)):
            return not value
        case ast.Constant(None):
            return False
        case ast.Constant(str()) | ast.Name() if _NAMES_A_MASK.search(option.name):
            return POLICY_MASK
    return None


def _may_take_a_list(option: _Option, module: ast.Module) -> bool:
    if option.name.startswith("_"):
        return False
    if option.annotation and _NAMES_A_COLLECTION.search(ast.unparse(option.annotation)):
        return True
    default = option.default
    if isinstance(default, ast.Name):
        constants = {each.name: each.default for each in _assignments(module.body)}
        default = constants.get(default.id, default)
    if isinstance(default, ast.Constant) and default.value is not None:
        return False
    return not names_in(option.annotation or ast.Pass()) & {"str", "bool", "int", "float"}


def _is_for_others_to_fill(module: ast.Module, name: str) -> bool:
    """And so neither a table nor a cache of the module's own."""
    at_import = (n for n in module.body if not isinstance(n, ast.FunctionDef | ast.ClassDef))
    is_table = sum(name in names_in(node) for node in at_import) > 1
    is_cache = re.search(rf"\b{name}\[.*\] =", ast.unparse(module))
    return not (name.startswith("_") or is_table or is_cache)


def _flags(module: ast.Module, call: str) -> Iterator[Switch]:
    bodies = {"": module.body} | {kind: node.body for kind, node in _classes(module).items()}
    for kind, body in bodies.items():
        for name, default, *_ in _assignments(body):
            if isinstance(default, ast.Constant) and isinstance(default.value, bool):
                place = _expression(f"{kind}.{name}".lstrip("."))
                yield from _set_before(call, place, not default.value)


def _settings(module: ast.Module, call: str) -> Iterator[Switch]:
    """Whatever the code tests that it takes from another module, or from an object of its own."""
    imported = set(_imported_names(module))
    roots = imported | {each.name for each in _assignments(module.body)}
    for tested, values in _tested(module):
        root = re.fullmatch(r"""(\w+)(?:\.\w+|\['\w+'\]|\(\)|\('\w+'.*\))*""", ast.unparse(tested))
        if root and root[1] in (imported if isinstance(tested, ast.Name) else roots):
            for value in values:
                yield from _set_before(call, tested, value)


def _imported_names(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                origin = getattr(node, "module", None) or alias.name
                is_relative = getattr(node, "level", 0)
                if is_relative or origin.partition(".")[0] not in sys.stdlib_module_names:
                    yield alias.asname or alias.name.partition(".")[0]


def _tested(module: ast.Module) -> Iterator[tuple[ast.expr, tuple[object, ...]]]:
    """Each part of a condition, with values that may turn it."""
    pending = [node.test for node in ast.walk(module) if isinstance(node, ast.If | ast.IfExp)]
    while pending:
        match test := pending.pop(0):
            case ast.BoolOp(_, parts):
                pending += parts
            case ast.UnaryOp(ast.Not(), part):
                pending.append(part)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]):
                if isinstance(right, ast.Constant):
                    yield left, (right.value, not right.value)
            case _:
                yield test, (False, True)


def _set_before(call: str, place: ast.expr, value: object) -> Iterator[Switch]:
    if setting := _setting(place, repr(value)):
        yield Switch(f"{ast.unparse(place)} = {value!r}", f"({setting}, {call})[1]")


def _setting(place: ast.expr, value: str) -> str | None:
    """An expression after which `place` gives the value."""
    match place:
        case ast.Name(name):
            return f"globals().update({name}={value})"
        case ast.Attribute(holder, name):
            owner = ast.unparse(holder)  # which may be frozen
            setter = f"(type if isinstance({owner}, type) else object).__setattr__"
            return f"{setter}({owner}, {name!r}, {value})"
        case ast.Subscript(holder, ast.Constant(key)) | ast.Call(
            ast.Attribute(holder, "get"), [ast.Constant(key), *_]
        ):
            return f"{ast.unparse(holder)}.update({{{key!r}: {value}}})"
        case ast.Call(called, [], []):
            return _setting(called, f"lambda: {value}")
    return None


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
