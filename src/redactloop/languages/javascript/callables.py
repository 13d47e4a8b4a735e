"""What a file exports that could be called with one string, and the switches that it has."""

import json
import re
from collections.abc import Callable, Iterator

from ast_grep_py import SgNode

from redactloop.functions import INPUT, uses_input
from redactloop.languages.base import POLICY_MASK, WORDS, Switch
from redactloop.languages.offers import Offer
from redactloop.languages.trees import field, of_kind, parts, variable_switches, words_in

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_CLASSES = ("class_declaration", "class")
_MADE = ("call_expression", "member_expression", "identifier")
_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_EXPORTS = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
_TURNED = {"true": "false", "false": "true"}
_LIST = f'process.env.{WORDS}.split("\\n")'
_WITH_MASKS = f'{_LIST}.map((word) => [word, "{POLICY_MASK}"])'
# How a form is shown, and how it is made.
_COLLECTIONS = {
    "[...]": _LIST,
    "new Set(...)": f"new Set({_LIST})",
    "[/.../g]": f'{_LIST}.map((word) => new RegExp(word, "g"))',
    "new Map(...)": f"new Map({_WITH_MASKS})",
    "{ ...: mask }": f"Object.fromEntries({_WITH_MASKS})",
}
_PLAIN_VALUE = re.compile(r"""(?:true|false|\d+|["'`].*)""")

_Arguments = Callable[[SgNode, int], Iterator[tuple[str, str]]]


def definitions(tree: SgNode) -> dict[str, SgNode]:
    """What each name at the top of the file stands for."""
    found = {}
    for statement in parts(tree):
        node = statement.field("declaration") or statement
        for declared in (
            parts(node) if node.kind().endswith(("l_declaration", "e_declaration")) else [node]
        ):
            if name := field(declared, "name"):
                found[name] = declared.field("value") or declared
    return found


def exports_of(tree: SgNode) -> dict[str, SgNode]:
    defined, found = definitions(tree), {}
    for statement in parts(tree):
        if statement.kind() == "export_statement" and not statement.field("source"):
            node = statement.field("declaration") or statement.field("value")
            if node and re.match(r"export\s+default\b", statement.text()):
                found["default"] = node
            elif node:
                names = (field(declared, "name") for declared in (node, *parts(node)))
                found |= {name: defined[name] for name in names if name in defined}
            elif re.match(r"export\s*=", statement.text()):
                found["default"] = parts(statement)[0]
            for each in of_kind(statement, "export_specifier"):
                found[field(each, "alias") or field(each, "name")] = parts(each)[0]
    for assignment in of_kind(tree, "assignment_expression"):
        place, value = _EXPORTS.fullmatch(field(assignment, "left")), assignment.field("right")
        if place and value:
            value = _meaning(value, defined)
            is_many = not place[1] and value.kind() == "object"
            found |= _members(value) if is_many else {place[1] or "default": value}
    return {name: _meaning(node, defined) for name, node in found.items()}


def _meaning(node: SgNode, defined: dict[str, SgNode]) -> SgNode:
    for _ in range(8):  # names may lead round in a circle
        if node.kind() in _WRAPPERS:
            node = parts(node)[0]
        elif node.kind() == "assignment_expression":
            node = parts(node)[-1]
        elif node.kind().endswith("identifier"):
            node = defined.get(node.text(), node)
    return node


def _members(node: SgNode) -> dict[str, SgNode]:
    """Of an object or a class."""
    members = {}
    for member in parts(node.field("body") or node):
        name = field(member, "key") or field(member, "name") or field(member, "property")
        if not re.match(r"(?:private|protected|get|set) ", member.text()):
            members[(name or member.text()).strip("'\"")] = member.field("value") or member
    return {name: member for name, member in members.items() if re.fullmatch(r"[\w$]+", name)}


def offers(tree: SgNode) -> list[Offer]:
    defined, found = definitions(tree), []
    exported = exports_of(tree)
    for name, node in exported.items():
        if name == "default" and any(
            node == exported[other] for other in exported if other != name
        ):
            continue
        owner = node
        if node.kind() == "new_expression":
            owner = defined.get(field(node, "constructor"), node)
        if owner.kind() not in (*_CLASSES, "object"):
            found += _offer(name, node, defined)
            continue
        members = _members(owner)
        to_make = _required(members.pop("constructor", None)) if node.kind() in _CLASSES else []
        for key, member in members.items():
            is_static = member.text().startswith("static ")
            made = f"new {name}({', '.join(to_make)})" if to_make and not is_static else ""
            found += _offer(f"{name}.{key}", _meaning(member, defined), defined, made)
    return found


def _offer(name: str, node: SgNode, defined: dict[str, SgNode], made: str = "") -> list[Offer]:
    uses = set(words_in(node))
    for _ in range(3):  # also through functions that are not exported
        uses.update(*(words_in(defined[word]) for word in uses & defined.keys()))
    uses.discard(name.rpartition(".")[2])
    if node.kind() in _FUNCTIONS and _parameters(node):
        # Without types, a parameter that has no default may still be optional.
        more = _required(node)[1:] if _is_typed(node) else []
        callee = f"{made}.{name.rpartition('.')[2]}" if made else name
        needs = f"{callee}({', '.join([INPUT, *more])})" if made or more else ""
        return [Offer(name, frozenset(uses), needs)]
    return [Offer(name, frozenset(uses))] if node.kind() in _MADE and not name.isupper() else []


def _parameters(function: SgNode | None) -> list[SgNode]:
    only = function and function.field("parameter")
    return [only] if only else parts(function and function.field("parameters"))


def _required(function: SgNode | None) -> list[str]:
    return [
        field(parameter, "pattern")
        for parameter in _parameters(function)
        if parameter.kind() == "required_parameter" and not parameter.field("value")
        if not parameter.text().startswith("...")
    ]


def spelled(tree: SgNode, entry: str, arguments: str = "") -> str:
    """An entry that is a name, as an expression that gives the function."""
    owner, _, name = re.sub(r"^default\b", "exported.default", entry).rpartition(".")
    node = exports_of(tree).get(entry.partition(".")[0])
    member = _members(node).get(name) if node and node.kind() in _CLASSES else None
    if member and not member.text().startswith("static "):
        return f"new {owner}({arguments}).{name}"
    return f"{owner}.{name}".lstrip(".")


def switches(tree: SgNode, entry: str) -> list[Switch]:
    call = entry if uses_input(entry) else f"{spelled(tree, entry)}({INPUT})"
    found = [] if uses_input(entry) else list(_options(tree, entry, _turned))
    for name, value in _flags(tree):
        found.append(Switch(f"{name} = {value}", f"({name} = {value}, {call})"))
    variables = re.findall(r"""\benv\??(?:\.|\[["'])([A-Z][A-Z\d_]+)""", tree.text())
    found += variable_switches(entry, variables)
    for name in _imported_settings(tree):
        found += (Switch(f"{name} = {value}", f"({name} = {value}, {call})") for value in _TURNED)
    return found


def list_options(tree: SgNode, entry: str) -> list[Switch]:
    return [] if uses_input(entry) else list(_options(tree, entry, _given_a_list))


def _imported_settings(tree: SgNode) -> list[str]:
    """The properties that the code tests, of what it takes from other modules."""
    imports = [node.text() for node in of_kind(tree, "import_clause")]
    imports += re.findall(r"(?:const|let|var)\s([^=;]+)=\s*require\(", tree.text())
    imported = set(re.findall(r"[\w$]+", " ".join(imports)))
    branches = of_kind(tree, "if_statement", "ternary_expression")
    conditions = " ; ".join(field(branch, "condition") for branch in branches).replace("?.", ".")
    tested = re.findall(r"(?<![\w$.])(([\w$]+)(?:\.[\w$]+)+)(?![\w$.(])", conditions)
    return list(dict.fromkeys(name for name, root in tested if root in imported))


def _options(tree: SgNode, entry: str, arguments_for: _Arguments) -> Iterator[Switch]:
    first, _, method = entry.partition(".")
    if not (node := exports_of(tree).get(first)):
        return
    members = _members(node) if method else {}
    function = _meaning(members.get(method, node), definitions(tree))
    for name, arguments in arguments_for(function, 1):
        yield Switch(name, f"{spelled(tree, entry)}({INPUT}, {arguments})")
    if constructor := members.get("constructor"):
        for name, arguments in arguments_for(constructor, 0):
            # One instance serves every call, as it does in a program.
            made, _, called = spelled(tree, entry, arguments).rpartition(".")
            kept = f"(globalThis[{json.dumps(made)}] ??= {made})"
            yield Switch(name, f"{kept}.{called}({INPUT})")


def _given_a_list(function: SgNode, skipped: int) -> Iterator[tuple[str, str]]:
    """Lists of arguments, each with a collection as one parameter or as one property of it."""
    for position, parameter in enumerate(_parameters(function)[skipped:]):
        before, text, name = "undefined, " * position, parameter.text(), _name_of(parameter)
        if _PLAIN_VALUE.fullmatch(text.partition("=")[2].strip()) and name:
            continue
        if rest := re.match(r"\.\.\.[\w$]+", text):
            yield rest[0], f"{before}...{_LIST}"
            continue
        properties = [p for p, default in _properties(function, parameter).items() if not default]
        for shown, made in _COLLECTIONS.items():
            yield from [(f"{name} = {shown}", before + made)] * bool(name)
            for each in properties:
                yield f"{each}: {shown}", f"{before}{{ {each}: {made} }}"


def _name_of(parameter: SgNode) -> str:
    """Empty for one that is taken apart."""
    found = re.match(r"(?:(?:private|public|protected|readonly) )*([\w$]+)", parameter.text())
    return found[1] if found else ""


def _properties(function: SgNode, parameter: SgNode) -> dict[str, str]:
    """Those that a function reads of a parameter, each with its default if that is plain."""
    name = re.escape(_name_of(parameter))
    read = name and re.findall(rf"(?<![\w$]){name}\??\.([\w$]+)(?![\w$(])", function.text())
    found = dict.fromkeys(read, "")
    patterns = of_kind(parameter, "object_pattern")
    for declared in of_kind(function, "variable_declarator") if name else ():
        if re.match(rf"{name}\b(?![.?]\S)", field(declared, "value")):
            patterns += of_kind(declared, "object_pattern")
    for part in (part for pattern in patterns for part in parts(pattern)):
        if key := re.match(r"[\w$]+", part.text()):
            default = part.text().partition("=")[2].strip()
            found[key[0]] = default if _PLAIN_VALUE.fullmatch(default) else ""
    return found


def _turned(function: SgNode, skipped: int) -> Iterator[tuple[str, str]]:
    """Lists of arguments, each with one parameter or one property of it set to true or false."""
    for position, parameter in enumerate(_parameters(function)[skipped:]):
        before, text, name = "undefined, " * position, parameter.text(), _name_of(parameter)
        if default := re.fullmatch(r"[^{]*=\s*(true|false)", text):
            yield f"{name} = {_TURNED[default[1]]}", before + _TURNED[default[1]]
            continue
        options = _properties(function, parameter)
        options |= re.findall(r"([\w$]+)\s*[=:]\s*(true|false)\b", text)
        for option, value in options.items():
            for turned in [_TURNED[value]] if value in _TURNED else () if value else _TURNED:
                yield f"{option}: {turned}", f"{before}{{ {option}: {turned} }}"


def _flags(tree: SgNode) -> Iterator[tuple[str, str]]:
    for name, node in definitions(tree).items():
        places = {name: node}
        if node.kind() in ("object", *_CLASSES):
            places = {f"{name}.{key}": value for key, value in _members(node).items()}
        yield from ((p, _TURNED[n.kind()]) for p, n in places.items() if n.kind() in _TURNED)


def _is_typed(function: SgNode) -> bool:
    return any(parameter.field("type") for parameter in _parameters(function))
