"""The target as the agent edits it: the table, the engine and the calls to it."""

import ast
import inspect
import json
import re
from collections.abc import Sequence

from redactloop.agents.base import Brief
from redactloop.agents.builtin import mask
from redactloop.agents.builtin.hooks import Entries, at_the_end
from redactloop.agents.builtin.imports import with_import
from redactloop.agents.builtin.rules import Engine, Rule
from redactloop.agents.builtin.source import Edit, Source, UneditableError, assigned_name
from redactloop.agents.builtin.starter import _LearnedRules as Starter
from redactloop.agents.builtin.table import Installed, find_installed, read_rules, with_rules
from redactloop.functions import callee_of

_INSTALLATION = """\
# Rules that redactloop learned from the cases; they run before the hand-written ones.
# Edit them freely: later runs only add rows.
_LEARNED_TABLE: dict[str, list[str]] = {{}}


{engine}

_LEARNED = _LearnedRules(_LEARNED_TABLE, THE_MASK)
"""
_OWN_NAMES = ("_LEARNED_TABLE", "_LEARNED", "_LearnedRules")


class Target:
    """Raises UneditableError for a target that it cannot extend."""

    def __init__(self, brief: Brief) -> None:
        self._functions = brief.functions
        source, re_module = with_import(Source(brief.source), "re")
        self._source, self._any_type = with_import(source, "typing", "Any")
        self._renamed = {"re": re_module, "Any": self._any_type}
        self._is_new = find_installed(self._source) is None
        if self._is_new:
            self._source = self._with_starter(mask.discover(brief, self._source))
        installed = _installed(self._source)
        self.rules = read_rules(installed)
        self.mask = _mask_text(self._source, installed)

    def drafts(self, rules: Sequence[Rule], only_tokens: bool) -> list[bytes]:
        """The target with these rules: hooked in as few functions as may do, then in all."""
        source = with_rules(self._source, _installed(self._source).table, rules)
        if not only_tokens or any(rule.section != "patterns" for rule in (*self.rules, *rules)):
            source = self._with_full_engine(source)
        entries, engine = Entries(source, self._functions), _installed(source).engine
        choices = (entries.innermost() if self._is_new else (), self._functions)
        hooked = (entries.hooked(names, engine, self._any_type) for names in choices)
        return list(dict.fromkeys(draft.encoded() for draft in hooked))

    def _with_starter(self, found: mask.Mask) -> Source:
        source = self._source
        first_use = _first_use(source, self._functions)
        known = {
            node.name if isinstance(node, ast.ClassDef) else assigned_name(node)
            for node in source.tree.body
            if not first_use or node.lineno < first_use.lineno
        }
        spelled = json.dumps(found.text, ensure_ascii=False)
        if found.constant and found.constant.partition(".")[0] in known:
            spelled = found.constant

        taken, suffix = source.names(), ""
        while any(name + suffix in taken for name in _OWN_NAMES):
            suffix = str(int(suffix or 1) + 1)
        code = self._fitted(
            _INSTALLATION.format(engine=inspect.getsource(Starter)),
            {"THE_MASK": spelled} | {name: name + suffix for name in _OWN_NAMES},
        )
        if not first_use:
            return source.edited([at_the_end(source, code)])
        place = source.line_before(first_use)
        return source.edited([Edit(place, place, f"{code}\n\n")])

    def _with_full_engine(self, source: Source) -> Source:
        old = _installed(source).kind
        if not any(getattr(node, "name", "") == "_masked" for node in old.body):
            return source
        starter, full = (
            self._fitted(inspect.getsource(kind), {"_LearnedRules": old.name})
            for kind in (Starter, Engine)
        )
        if ast.dump(old) != ast.dump(ast.parse(starter).body[0]):
            raise UneditableError(f"{old.name} needs replacing, but has been edited by hand")
        return source.edited([Edit(source.start(old), source.end(old), full.rstrip())])

    def _fitted(self, code: str, renamed: dict[str, str]) -> str:
        """The code with the target's indentation, and with names that are free in it."""
        names = self._renamed | renamed
        return re.sub(r"\w+", lambda w: names.get(w[0], w[0]), self._source.reindented(code))


def _installed(source: Source) -> Installed:
    installed = find_installed(source)
    assert installed, "the table is installed before it is edited"
    return installed


def _mask_text(source: Source, installed: Installed) -> str:
    if isinstance(installed.mask, ast.Constant):
        return str(installed.mask.value)
    return mask.string_constants(source).get(ast.unparse(installed.mask), mask.DEFAULT)


def _first_use(source: Source, functions: Sequence[str]) -> ast.stmt | None:
    """The first top-level statement that may call a redacting function while the module loads."""
    blocks = ast.FunctionDef | ast.ClassDef
    own = {node.name for node in source.tree.body if isinstance(node, blocks)}
    own |= {callee_of(function).name.partition(".")[0] for function in functions}
    defined = min((node.lineno for node in Entries(source, functions).statements), default=0)
    for node in source.tree.body:
        if node.lineno > defined and not isinstance(node, blocks):
            calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
            if any(ast.unparse(called).partition(".")[0] in own for called in calls):
                return node
    return None
