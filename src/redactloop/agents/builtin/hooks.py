"""Makes the target's functions pass their input through the engine first.

Learned rules run before the target's own, because a weak rule that masks half of a value leaves
a rest that nothing can recognise.
"""

import ast
from collections.abc import Sequence

from redactloop.agents.builtin.source import Edit, Source, UneditableError, assigned_name
from redactloop.functions import callee_of
from redactloop.languages.python.syntax import names_in

_WRAPPER = '''\
def {name}(function: {any}) -> {any}:
    """The function, with the learned rules applied to its input first."""

    def redactor(value: {any}, /, *args: {any}, **kwargs: {any}) -> {any}:
        return function({engine}.hide(value), *args, **kwargs)

    return redactor
'''


class Entries:
    """Where each of the scored functions begins."""

    def __init__(self, source: Source, functions: Sequence[str]) -> None:
        self._source = source
        body = source.tree.body
        self._definitions = {name: _resolve(body, callee_of(name).name) for name in functions}
        for function in functions:
            owner, dot, _ = callee_of(function).name.partition(".")
            if callee_of(function).is_converted or (dot and not _resolve(body, owner)):
                raise UneditableError(
                    f"{function} gives none of its functions a string; name one that takes a "
                    "string, or use a model as the agent"
                )

    @property
    def statements(self) -> list[ast.stmt]:
        """The top-level statements that define the functions."""
        body = self._source.tree.body
        wanted = set(self._definitions.values())
        return [s for s in body if any(node in wanted for node in ast.walk(s))]

    def innermost(self) -> list[str]:
        """The functions that do not hand their work to another of them."""
        defined = {n.name: n for n in self._definitions.values() if isinstance(n, ast.FunctionDef)}
        inner = [
            name
            for name, node in self._definitions.items()
            if not node or not any(defined.get(used, node) is not node for used in names_in(node))
        ]
        return inner or list(self._definitions)

    def hooked(self, functions: Sequence[str], engine: str, any_type: str) -> Source:
        source = self._source
        wrapper = f"{engine.lower()}_first"
        edits = []
        wrapped = []
        for function in functions:
            node, name = self._definitions[function], callee_of(function).name
            place = callee_of(function).place
            if isinstance(node, ast.FunctionDef) and (parameter := _input_of(node, place, source)):
                if engine not in names_in(node):
                    edit = self._at_start(node, f"{parameter} = {engine}.hide({parameter})")
                    edits += [edit] * (edit not in edits)
            elif f"{name} = {wrapper}({name})" not in source.text:
                wrapped.append(f"{name} = {wrapper}({name})\n")
        if wrapped:
            code = "".join(wrapped)
            if wrapper not in source.names():
                helper = _WRAPPER.format(name=wrapper, engine=engine, any=any_type)
                code = f"{source.reindented(helper)}\n\n{code}"
            edits.append(at_the_end(source, code))
        return source.edited(edits)

    def _at_start(self, function: ast.FunctionDef, statement: str) -> Edit:
        source = self._source
        documented = ast.get_docstring(function) is not None and len(function.body) > 1
        first = function.body[documented]
        start = source.start(first)
        before = source.text_before(start)
        if not before.strip() or getattr(first, "decorator_list", None):
            place = source.line_before(first)
            return Edit(place, place, f"{source.indent_at(start)}{statement}\n")
        if documented:  # after a semicolon
            return Edit(start, start, f"{statement}; ")
        indent = source.indent_at(source.start(function)) + source.indent
        blanks = len(before) - len(before.rstrip())
        return Edit(start - blanks, start, f"\n{indent}{statement}\n{indent}")


def at_the_end(source: Source, code: str) -> Edit:
    """Adds top-level code after all else, but before `if __name__ == "__main__"`."""
    for node in source.tree.body:
        if isinstance(node, ast.If) and "__name__" in names_in(node.test):
            place = source.line_before(node)
            return Edit(place, place, f"{code}\n\n")
    return Edit(len(source.text.rstrip()), len(source.text), f"\n\n\n{code}")


def _resolve(scope: Sequence[ast.stmt], dotted: str) -> ast.stmt | None:
    """The last statement that binds the name, following plain aliases and instances."""
    name, _, rest = dotted.partition(".")
    for index in reversed(range(len(scope))):
        node = scope[index]
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            if rest and isinstance(node, ast.ClassDef):
                inherited = (f"{ast.unparse(base)}.{rest}" for base in node.bases)
                found = (_resolve(scope[:index], other) for other in inherited)
                return _resolve(node.body, rest) or next(filter(None, found), None)
            return node
        if assigned_name(node) == name and isinstance(node, ast.Assign | ast.AnnAssign):
            meaning = node.value and _dotted(node.value, is_instance=bool(rest))
            other = meaning and _resolve(scope[:index], f"{meaning}.{rest}".rstrip("."))
            return other if isinstance(other, ast.FunctionDef) else node
    return None


def _dotted(value: ast.expr, is_instance: bool) -> str | None:
    """`Redactor.scrub` for `Redactor().scrub`."""
    match value:
        case ast.Name(name):
            return name
        case ast.Attribute(base, attribute) if owner := _dotted(base, is_instance=True):
            return f"{owner}.{attribute}"
        case ast.Call(kind) if is_instance:
            return _dotted(kind, is_instance=False)
    return None


def _input_of(function: ast.FunctionDef, place: int | str, source: Source) -> str | None:
    classes = (node for node in ast.walk(source.tree) if isinstance(node, ast.ClassDef))
    is_method = any(function in node.body for node in classes)
    decorators = {name for node in function.decorator_list for name in names_in(node)}
    if "singledispatch" in decorators:  # its body is only the fallback
        return None
    if isinstance(place, str):
        return place
    parameters = [*function.args.posonlyargs, *function.args.args]
    parameters = parameters[is_method and "staticmethod" not in decorators :]
    parameter = parameters[place] if place < len(parameters) else function.args.vararg
    return parameter.arg if parameter else None
