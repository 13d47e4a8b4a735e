"""What a file has that could be called with one string, and the switches that it has."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from redactloop.functions import INPUT, uses_input
from redactloop.languages.base import POLICY_MASK, Switch
from redactloop.languages.offers import Offer
from redactloop.languages.trees import field, of_kind, parts, variable_switches, words_in

_INPUT_TYPE = re.compile(r"string|\[\]byte|any|interface\s*\{\}|map\[string\].*")
_TURNED = {"true": "false", "false": "true"}
WORKER = "redactloopWorker"  # the name under which an adapter has worker.go
# By type, what gives the words in it.
_COLLECTIONS = {
    "[]string": f"{WORKER}.Words()",
    "...string": f"{WORKER}.Words()...",
    "[]*regexp.Regexp": f"{WORKER}.Patterns()",
    "...*regexp.Regexp": f"{WORKER}.Patterns()...",
    "map[string]bool": f"{WORKER}.Flags()",
    "map[string]struct{}": f"{WORKER}.Set()",
    "map[string]string": f'{WORKER}.Masks("{POLICY_MASK}")',
}


def package_name(tree: SgNode) -> str:
    return next((parts(clause)[0].text() for clause in of_kind(tree, "package_clause")), "main")


def variables(tree: SgNode) -> dict[str, str]:
    """Those of the package, each with its value, or else its type."""
    found: dict[str, str] = {}
    for declaration in (node for node in parts(tree) if node.kind() == "var_declaration"):
        for spec in (inner for outer in parts(declaration) for inner in (outer, *parts(outer))):
            if spec.kind() == "var_spec":
                names = (name.text() for name in spec.field_children("name") if name.is_named())
                found |= dict.fromkeys(names, field(spec, "value") or field(spec, "type"))
    return {name: value for name, value in found.items() if name != "_"}


def _functions(tree: SgNode) -> dict[str, SgNode]:
    """A method has its type's name in front. What is generic cannot be named without types."""
    found = {}
    for node in parts(tree):
        if node.kind() in ("function_declaration", "method_declaration"):
            owner = "".join(field(each, "type") for each in parts(node.field("receiver")))
            if "[" not in owner and not node.field("type_parameters"):
                found[f"{owner}.{field(node, 'name')}".lstrip("*.")] = node
    return {name: node for name, node in found.items() if name.split(".")[-1] != "_"}


def _parameters(function: SgNode) -> list[tuple[str, str]]:
    """The names and types of those that a call must give."""
    return [
        (name, field(node, "type"))
        for node in parts(function.field("parameters"))
        if node.kind() == "parameter_declaration"
        for name in [each.text() for each in node.field_children("name") if each.is_named()]
        or ["_"]
    ]


def _maker(functions: dict[str, SgNode], owner: str) -> str:
    """A call that makes one, with the names of any arguments that it needs."""
    makers = (
        (len(_parameters(node)), name not in ("New", f"New{owner}"), name)
        for name, node in functions.items()
        if "." not in name and field(node, "result").lstrip("*") == owner
    )
    name = min(makers, default=(0, False, ""))[2]
    if not name:
        return f"new({owner})"
    return f"{name}({', '.join(each for each, _ in _parameters(functions[name]))})"


def offers(tree: SgNode) -> list[Offer]:
    functions, found = _functions(tree), []
    for name, node in functions.items():
        owner, _, short = name.rpartition(".")
        parameters = _parameters(node)
        place = next((n for n, p in enumerate(parameters) if _INPUT_TYPE.fullmatch(p[1])), None)
        if place is None:
            continue
        made = owner and _maker(functions, owner)
        needs = ""
        if len(parameters) > 1 or not (made in ("", f"new({owner})") or made.endswith("()")):
            given = [INPUT if n == place else each for n, (each, _) in enumerate(parameters)]
            needs = f"{made}.{short}({', '.join(given)})".lstrip(".")
        found.append(Offer(name, words_in(node), needs, is_exported=short[0].isupper()))
    return found


def spelled(tree: SgNode, entry: str) -> str | None:
    """An expression that gives the function. None for a name that the file does not have."""
    functions, (owner, _, name) = _functions(tree), entry.rpartition(".")
    if owner and entry in functions:
        made = _maker(functions, owner)
        if not made.endswith("()"):
            return f"new({owner}).{name}"
        is_value = not field(functions[made[:-2]], "result").startswith("*")
        if is_value and "*" in field(functions[entry], "receiver"):
            made = f"(&[]{owner}{{{made}}}[0])"  # a call's result has no address
        return f"{made}.{name}"
    is_known = entry in functions or entry.partition(".")[0] in variables(tree)
    return entry if is_known or not re.fullmatch(r"[\w.]+", entry) else None


def switches(tree: SgNode, entry: str) -> list[Switch]:
    """An entry may start with a statement here, which runs before the function is made."""
    found = []
    for name, value in variables(tree).items():
        turns = {name: _TURNED.get(value) or {"bool": "true"}.get(value)}
        if re.fullmatch(r"&?\w+\{[^{}]*\}", value):
            fields = re.findall(r"(\w+):\s*(true|false)\b", value)
            turns = {f"{name}.{key}": _TURNED[flag] for key, flag in fields}
        for place, turned in turns.items():
            found += [Switch(f"{place} = {turned}", f"{place} = {turned}; {entry}")] * bool(turned)
    found += _of_receiver(tree, entry)
    for flag in re.finditer(r"\b(?:true|false)\b", entry if uses_input(entry) else ""):
        turned = entry[: flag.start()] + _TURNED[flag[0]] + entry[flag.end() :]
        found.append(Switch(turned, turned))
    names = re.findall(r'"([A-Z][A-Z\d_]+)"', tree.text())
    return found + variable_switches(entry, names * bool(words_in(tree) & {"Getenv", "LookupEnv"}))


def list_options(tree: SgNode, entry: str) -> list[Switch]:
    """The compiler checks these, so each has the very type that the source declares."""
    if not (written := entry if uses_input(entry) else spelled(tree, entry)):
        return []
    found = list(_with_a_list(tree, written))
    function = _functions(tree).get(entry)
    if function and function.field("result") and len(given := _parameters(function)) == 1:
        kind = given[0][1]
        for switch in _with_a_list(tree, f"{written}(given)", only_outermost=True):
            if _INPUT_TYPE.fullmatch(kind) and "." not in kind:
                literal = _function_literal(f"given {kind}", switch.function)
                found.append(Switch(switch.name, literal))
    made, _, method = written.rpartition(".")
    for name, kind in _fields(tree, entry).items():
        if kind in _COLLECTIONS:
            setting = f"made := {made}; made.{name} = {_COLLECTIONS[kind]}"
            found.append(Switch(f"{name} = {kind}{{...}}", f"{setting}; made.{method}"))
    return found


def _with_a_list(tree: SgNode, written: str, only_outermost: bool = False) -> Iterator[Switch]:
    """The expression, with one argument of one of its calls replaced."""
    functions = _functions(tree)
    calls = of_kind(SgRoot(f"var _ = {written}\n", "go").root(), "call_expression")
    for call in calls[:1] if only_outermost else calls:
        owner, _, called = field(call, "function").rpartition(".")
        named = [
            node
            for name, node in functions.items()
            if (name.endswith(f".{called}") if owner else name == called)
        ]
        is_of_a_package = owner.isidentifier() and owner not in variables(tree)
        if len(named) != 1 or is_of_a_package:
            continue
        arguments = [argument.text() for argument in parts(call.field("arguments"))]
        declared = _parameters(named[0])
        for node in parts(named[0].field("parameters")):
            if node.kind() == "variadic_parameter_declaration":
                declared.append((field(node, "name"), f"...{field(node, 'type')}"))
        for place, (name, kind) in enumerate(declared):
            if kind in _COLLECTIONS and place <= len(arguments):
                rest = [] if kind.startswith("...") else arguments[place + 1 :]
                given = ", ".join([*arguments[:place], _COLLECTIONS[kind], *rest])
                turned = written.replace(call.text(), f"{field(call, 'function')}({given})", 1)
                yield Switch(f"{name} {kind}", turned)


def _fields(tree: SgNode, entry: str) -> dict[str, str]:
    """The names and types of those that a method's receiver has."""
    owner = entry.rpartition(".")[0] if entry in _functions(tree) else None
    kinds = (spec for spec in of_kind(tree, "type_spec") if field(spec, "name") == owner)
    members = (m for spec in kinds for m in parts(next(iter(parts(spec.field("type"))), None)))
    return {field(m, "name"): field(m, "type") for m in members if m.field("name")}


def _of_receiver(tree: SgNode, entry: str) -> list[Switch]:
    name, bound = entry.rpartition(".")[2], spelled(tree, entry) or ""
    flags = [flag for flag, kind in _fields(tree, entry).items() if kind == "bool"]
    made = bound.removesuffix(f".{name}")
    return [
        Switch(f"{flag} turned", f"made := {made}; made.{flag} = !made.{flag}; made.{name}")
        for flag in flags
    ]


def _function_literal(parameter: str, call: str) -> str:
    return f"func({parameter}) interface{{}} {{ return {WORKER}.All({call}) }}"


def adapter(tree: SgNode, entry: str) -> str | None:
    """Statements that return the function of an entry."""
    before, _, last = entry.rpartition("; ") if " = " in entry else ("", "", entry)
    if uses_input(last):
        function: str | None = _function_literal(f"{INPUT} string", last)
    else:
        function = last if last.startswith("made.") and before else spelled(tree, last)
    return function and f"{before}; return {function}".lstrip("; ")
