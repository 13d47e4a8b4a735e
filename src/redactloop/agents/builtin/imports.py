"""Adds the two imports that the engine needs, where an import sorter would put them."""

import ast
import sys
from itertools import takewhile

from redactloop.agents.builtin.source import Edit, Source

_Import = ast.Import | ast.ImportFrom


def with_import(source: Source, module: str, member: str = "") -> tuple[Source, str]:
    """The source with `import module` or `from module import member`, and the name to use."""
    wanted = member or module
    header = list(takewhile(_is_header, source.tree.body))
    imports = [node for node in header if isinstance(node, _Import)]
    origin = module if member else None
    similar = [node for node in imports if _origin(node) == origin]
    for alias in (alias for node in similar for alias in node.names if alias.name == wanted):
        if _bindings(source, alias.asname or wanted) == 1:
            return source, alias.asname or wanted

    local = wanted
    while _bindings(source, local):
        local = f"_{local}"
    entry = wanted if local == wanted else f"{wanted} as {local}"
    if member and similar and similar[0].names[0].name != "*":
        return source.edited([_merged(source, similar[0], entry)]), local
    line = f"from {module} import {entry}\n" if member else f"import {entry}\n"
    return source.edited([_inserted(source, header, line, (bool(member), module))]), local


def _is_header(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Import() | ast.ImportFrom():
            return True
    return False


def _origin(node: _Import) -> str | None:
    return "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None


def _bindings(source: Source, name: str) -> int:
    """How often the module binds the name, outside its functions and classes."""
    count = 0
    pending: list[ast.AST] = [source.tree]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef(bound) | ast.AsyncFunctionDef(bound) | ast.ClassDef(bound):
                count += bound == name
            case ast.Name(bound, ast.Store()):
                count += bound == name
            case ast.alias(imported, alias):
                count += (alias or imported.partition(".")[0]) == name
            case _:
                pending += ast.iter_child_nodes(node)
    return count


def _merged(source: Source, node: _Import, entry: str) -> Edit:
    """Constants sort before classes, and classes before functions."""
    later = [a for a in node.names if not a.name.isupper() and a.name > entry]
    anchor = later[0] if later else node.names[-1]
    start, end = source.start(anchor), source.end(anchor)
    before = source.text_before(start)
    joint = ", " if before.strip() else f",\n{before}"
    return Edit(start, start, entry + joint) if later else Edit(end, end, joint + entry)


def _inserted(source: Source, header: list[ast.stmt], line: str, rank: tuple[bool, str]) -> Edit:
    ranks = {
        node: (isinstance(node, ast.ImportFrom), _origin(node) or node.names[0].name)
        for node in header
        if isinstance(node, _Import)
    }
    standard = [
        node
        for node, (_, module) in ranks.items()
        if module != "__future__" and module.partition(".")[0] in sys.stdlib_module_names
    ]
    if earlier := [node for node in standard if ranks[node] < rank]:
        place = source.line_after(earlier[-1])
    elif standard:
        place = source.first_line_of(standard[0])
    elif leading := [n for n in header if n not in ranks or ranks[n][1] == "__future__"]:
        place, line = source.line_after(leading[-1]), "\n" + line
    else:
        # Comments at the very top may be a shebang, a coding line or a licence.
        first = source.tree.body[0]
        place = source.line_before(first) or source.first_line_of(first)
        line += "\n\n" if isinstance(first, ast.FunctionDef | ast.ClassDef) else "\n"
    return Edit(place, place, line)
