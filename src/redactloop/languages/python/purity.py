"""Lists the places where source code reaches beyond computing on text. It runs none of it."""

import ast
import importlib
import sys
from collections import Counter
from collections.abc import Iterator
from types import ModuleType

from redactloop.errors import CrashError
from redactloop.languages.python.syntax import parse

_PURE_MODULES = frozenset(
    """__future__ abc array base64 binascii bisect calendar cmath collections collections.abc
    contextlib copy csv dataclasses decimal difflib email.utils enum fnmatch fractions functools
    graphlib hashlib heapq hmac html html.entities html.parser http.cookies ipaddress itertools json
    json.decoder keyword math numbers operator quopri re reprlib shlex statistics string struct
    textwrap tomllib types typing unicodedata urllib.parse weakref zlib""".split()  # noqa: SIM905
)
_PURE_PACKAGES = ("regex", "re2")  # where the project has them
# Modules that are harmless to import, of which only these names are harmless to use.
_PURE_NAMES = {
    "ast": "literal_eval",
    "codecs": "decode encode BOM_UTF8",
    "configparser": "ConfigParser RawConfigParser Error",
    "datetime": "timedelta timezone",
    "email": "message_from_string",
    "gzip": "compress decompress",
    "io": "StringIO BytesIO",
    "logging": "Filter Formatter LogRecord Logger",
    "os": "linesep sep pathsep fspath PathLike",
    "os.path": "basename dirname join split splitext normpath commonprefix isabs sep",
    "pathlib": "PurePath PurePosixPath PureWindowsPath",
    "sys": "maxsize maxunicode version_info intern",
    "pprint": "pformat saferepr",
    "secrets": "compare_digest",
    "threading": "Lock RLock",
    "time": "strptime",
    "urllib": "",
    "uuid": "UUID",
    "warnings": "",
    "xml.etree.ElementTree": "Element ParseError fromstring tostring",
    "xml.sax.saxutils": "escape unescape",
}
# Names in the pure modules that evaluate strings, look up attributes, count or read the clock.
_IMPURE_NAMES = frozenset(
    """contextlib.chdir operator.attrgetter operator.methodcaller string.Formatter
    functools.update_wrapper typing.get_type_hints typing.ForwardRef typing.evaluate_forward_ref
    dataclasses.make_dataclass types.CodeType types.FunctionType types.LambdaType
    itertools.count itertools.cycle
    email.utils.make_msgid email.utils.localtime email.utils.formatdate""".split()  # noqa: SIM905
)
_IMPURE_BUILTINS = frozenset(
    """open eval exec compile __import__ globals locals vars getattr setattr delattr input print
    hash breakpoint exit quit help license credits copyright SystemExit KeyboardInterrupt
    __builtins__ __file__ __loader__ __spec__""".split()  # noqa: SIM905
)
_HARMLESS_DUNDERS = frozenset(
    """__name__ __qualname__ __doc__ __init__ __post_init__ __new__ __class__ __len__ __iter__
    __next__ __contains__ __getitem__ __setitem__ __eq__ __hash__ __str__ __repr__ __call__
    __version__ __wrapped__""".split()  # noqa: SIM905
)
# Frames lead to the interpreter, and any object may hold a module under its usual name.
_IMPURE_ATTRIBUTES = frozenset(
    """gi_frame gi_code cr_frame ag_frame tb_frame f_back f_globals f_locals f_builtins
    os _os sys _sys builtins bltns subprocess importlib ctypes shutil""".split()  # noqa: SIM905
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)


def impurities(source: bytes) -> Counter[str]:
    """How often the code uses each impure thing, and each impure module that it imports."""
    try:
        return _Survey(parse(source)).found
    except RecursionError:
        raise CrashError("the target is nested too deeply to be checked") from None


class _Survey(ast.NodeVisitor):
    def __init__(self, tree: ast.Module) -> None:
        self.found: Counter[str] = Counter()
        self._imported: dict[str, set[str]] = {}  # local name -> what it may stand for
        self._globals: set[str] = set()
        self._locals: frozenset[str] = frozenset()
        self._loggers: set[str] = set()  # each use counts, and making one does not
        self._made_loggers: set[ast.expr] = set()
        self._plain_names: set[str] = set()  # expressions that can only name an ordinary attribute
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._note_import(node)
            elif isinstance(node, ast.Global):
                self._globals.update(node.names)
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.comprehension):
                self._note_loop(node)
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(called)) | ast.AnnAssign(
                    ast.Name(name), _, ast.Call(called)
                ) if self._means(called, "logging.getLogger"):
                    self._loggers.add(name)
                    self._made_loggers.add(called)
        self.visit(tree)

    def _means(self, node: ast.expr, dotted: str) -> bool:
        first, dot, rest = ast.unparse(node).partition(".")
        return {meaning + dot + rest for meaning in self._imported.get(first, ())} == {dotted}

    def _note_loop(self, loop: ast.For | ast.comprehension) -> None:
        match loop.iter:
            case ast.Call(called) if self._means(called, "dataclasses.fields"):
                self._plain_names.add(f"{ast.unparse(loop.target)}.name")

    def _note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, local = alias.name, alias.asname or alias.name.partition(".")[0]
                meaning = module if alias.asname else local
            else:
                module, local = "." * node.level + (node.module or ""), alias.asname or alias.name
                meaning = f"{module.removesuffix('.')}.{alias.name}"
                self._note_attribute(alias.name)
                if _is_known(meaning) or not node.module:
                    module = meaning
            if not _is_known(module):
                self.found[f"import {module}"] = 1
            if alias.name == "*" and module not in ("string", "itertools", "math"):
                self.found[f"from {module} import *"] = 1
            self._imported.setdefault(local, set()).add(meaning)

    def _note_attribute(self, name: str) -> None:
        is_dunder = name.startswith("__") and name.endswith("__")
        if name in _IMPURE_ATTRIBUTES or (is_dunder and name not in _HARMLESS_DUNDERS):
            self.found[f".{name}"] += 1

    def _note_use(self, name: str, attributes: list[str]) -> None:
        if name in self._locals:
            return
        if name in self._loggers:
            self.found[f"the logger {name}"] += 1
        if name in _IMPURE_BUILTINS:
            self.found[name] += 1
        for meaning in self._imported.get(name, ()):
            if impure := _impure_part([*meaning.split("."), *attributes]):
                self.found[impure] += 1

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        """A parameter or variable named `input` or `string` is not the builtin or the module."""
        for part in (node.args, *node.decorator_list, *filter(None, [node.returns])):
            self.visit(part)
        outer = self._locals
        own = {a.arg for a in ast.iter_child_nodes(node.args) if isinstance(a, ast.arg)}
        own |= {name for statement in node.body for name in _assigned(statement)}
        self._locals = (outer | own) - self._globals
        for statement in node.body:
            self.visit(statement)
        self._locals = outer

    def _visit_local_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if name in self._locals:
                self.found[f"an import into the variable {name}"] += 1

    visit_Import = visit_ImportFrom = _visit_local_import

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name) and node.target.id in self._globals:
            self.found[f"the counter {node.target.id}, so answers may depend on call order"] += 1
        self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._note_use(node.id, [])

    def visit_Attribute(self, node: ast.Attribute) -> None:
        attributes: list[str] = []
        base: ast.expr = node
        while isinstance(base, ast.Attribute):
            self._note_attribute(base.attr)
            attributes.insert(0, base.attr)
            base = base.value
        if not isinstance(base, ast.Name):
            self.visit(base)
            return
        self._note_use(base.id, attributes)
        if base.id in self._imported.keys() - self._locals and not isinstance(node.ctx, ast.Load):
            self.found[f"assigning to {base.id}.{'.'.join(attributes)}"] += 1

    def visit_Call(self, node: ast.Call) -> None:
        match node:
            case ast.Call(ast.Name("getattr"), [base, ast.Constant(str(name)), *rest]):
                for part in (ast.Attribute(base, name, ast.Load()), *rest):
                    self.visit(part)
            case ast.Call(ast.Name("getattr" | "setattr"), [base, field, *rest]) if (
                ast.unparse(field) in self._plain_names
            ):
                for part in (base, *rest):
                    self.visit(part)
            case ast.Call(called, arguments) if called in self._made_loggers:
                for part in arguments:
                    self.visit(part)
            case _:
                self.generic_visit(node)

    def visit_MatchClass(self, node: ast.MatchClass) -> None:
        for name in node.kwd_attrs:  # a class pattern reads attributes too
            self._note_attribute(name)
        self.generic_visit(node)


def _assigned(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _is_known(module: str) -> bool:
    return module in _PURE_MODULES or module in _PURE_NAMES or module in _PURE_PACKAGES


def _impure_part(parts: list[str]) -> str | None:
    """The dotted name, if it is a part of the standard library that is not known to be pure."""
    if parts[0] not in sys.stdlib_module_names:
        return None  # the project's own modules and packages count when they are first imported
    length = next((n for n in (3, 2, 1) if _is_known(".".join(parts[:n])) and n <= len(parts)), 0)
    module, name = ".".join(parts[:length]), ".".join(parts[: length + 1])
    if not length:
        return ".".join(parts[:2])
    if length == len(parts):
        return f"the module {module} as a value"
    member = parts[length]
    if module in _PURE_NAMES:
        return None if member in _PURE_NAMES[module].split() else name
    is_module = isinstance(getattr(importlib.import_module(module), member, None), ModuleType)
    return name if is_module or member.startswith("_") or name in _IMPURE_NAMES else None
