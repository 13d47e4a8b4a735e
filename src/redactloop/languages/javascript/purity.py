"""Lists the places where source code reaches beyond computing on text. It runs none of it."""

from collections import Counter

from ast_grep_py import SgNode

from redactloop.languages.trees import UNREADABLE, field, parts, walk

_PURE_MODULES = frozenset(["buffer", "querystring", "string_decoder", "url", "util/types", "re2"])
_IMPURE_GLOBALS = frozenset(
    """process globalThis global window self console eval Function WebAssembly fetch WebSocket
    EventSource XMLHttpRequest navigator localStorage Date performance setTimeout setInterval
    setImmediate queueMicrotask crypto Worker SharedArrayBuffer Atomics WeakRef Reflect Deno Bun
    FinalizationRegistry __dirname __filename require module inTarget""".split()  # noqa: SIM905
)
# These lead to the interpreter, to chance, or to what every other object inherits.
_IMPURE_PROPERTIES = frozenset(
    """constructor __proto__ prototype setPrototypeOf __defineGetter__ random stack
    prepareStackTrace captureStackTrace caller callee""".split()  # noqa: SIM905
)
_HARMLESS_USES = (
    "module.exports",
    "Reflect.ownKeys",
    "Object.prototype.hasOwnProperty.call",
    "Object.prototype.toString.call",
)
_SCOPES = ("statement_block", "arrow_function", "for_in_statement", "for_statement", "catch_clause")


def impurities(tree: SgNode) -> Counter[str]:
    """How often the code uses each impure thing, and each impure module that it imports."""
    found: Counter[str] = Counter()
    imported = _imports(tree, found)
    counters = {
        field(declarator, "name")
        for statement in parts(tree)
        for declarator in parts(statement.field("declaration") or statement)
        if declarator.kind() == "variable_declarator"
    }
    for node in walk(tree):
        kind, parent = node.kind(), node.parent()
        if kind == "ERROR":
            found[UNREADABLE] += 1
        elif kind in ("identifier", "shorthand_property_identifier") and parent:
            name = node.text()
            if "\\" in name:
                found["an escape in a name"] += 1
            elif (name in _IMPURE_GLOBALS or name in imported) and not _is_harmless(node, parent):
                found[name] += 1
        elif kind in ("member_expression", "subscript_expression"):
            name = field(node, "property") or field(node, "index").strip("'\"`")
            if name in _IMPURE_PROPERTIES and not _in_harmless_use(node):
                found[f".{name}"] += 1
        elif kind == "meta_property" or (kind == "import" and field(parent, "function")):
            found[node.text()] += 1
        elif kind in ("update_expression", "augmented_assignment_expression"):
            changed = parts(node)[0]
            if changed.text() in counters and _in_function(node) and not _is_local(changed):
                found[f"the counter {changed.text()}, so answers may depend on call order"] += 1
    return found


def _imports(tree: SgNode, found: Counter[str]) -> set[str]:
    """Notes the impure modules, and gives the names that stand for Node's own among them."""
    names = set()
    for node in walk(tree):
        module, holder = field(node, "source"), node
        if node.kind() == "call_expression" and _required(node):
            module, holder = _required(node), node.parent() or node
            holder = holder.field("name") or node
        module = module[1:-1].removeprefix("node:")
        if module and module not in _PURE_MODULES and not node.text().startswith("import type "):
            found[f"import {module}"] = 1
            if module.partition("/")[0] in _NODE_MODULES:
                names |= {n.text() for n in walk(holder) if "identifier" in n.kind()}
    return names


_NODE_MODULES = frozenset(
    """child_process cluster dgram dns fs http http2 https inspector module net os perf_hooks
    process readline timers tls v8 vm worker_threads""".split()  # noqa: SIM905
)


def _required(call: SgNode) -> str:
    arguments = parts(call.field("arguments")) if field(call, "function") == "require" else []
    return arguments[0].text() if [a.kind() for a in arguments] == ["string"] else ""


def _is_harmless(name: SgNode, parent: SgNode) -> bool:
    is_test = field(parent, "operator") == "instanceof"
    return is_test or bool(_required(parent)) or _in_harmless_use(name) or _is_local(name)


def _in_harmless_use(node: SgNode) -> bool:
    return any(above.text() in _HARMLESS_USES for above in node.ancestors()[:3])


def _in_function(node: SgNode) -> bool:
    return any(above.field("parameters") or above.field("parameter") for above in node.ancestors())


def _is_local(name: SgNode) -> bool:
    """A parameter or variable named `window` is not the global."""
    for scope in name.ancestors():
        bound = [*parts(scope.field("parameters")), *filter(None, [scope.field("parameter")])]
        if scope.kind() in _SCOPES:
            declarations = (n for n in parts(scope) if n.kind() == "lexical_declaration")
            bound += [declarator for each in declarations for declarator in parts(each)]
            bound += filter(None, [scope.field("left") if scope.field("kind") else None])
        if any(name.text() in _bound_by(each) for each in bound):
            return True
    return False


def _bound_by(node: SgNode) -> set[str]:
    if node.kind() in ("identifier", "shorthand_property_identifier_pattern"):
        return {node.text()}
    inner = node.field("pattern") or node.field("name") or node.field("left") or node.field("value")
    return set().union(*map(_bound_by, [inner] if inner else parts(node)))
