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
from redactloop.agents.builtin.source import Edit, Source, assigned_name
from redactloop.agents.builtin.table import Installed, find_installed, read_rules, with_rules

_INSTALLATION = """\
# Rules that redactloop learned from the cases; they run before the hand-written ones.
# Edit them freely: later runs only add rows. In a regex, {{value}} stands for any value.
_LEARNED_TABLE: dict[str, list[str]] = {{}}


{engine}

_LEARNED = _LearnedRules(_LEARNED_TABLE, THE_MASK)
"""
_OWN_NAMES = ("_LEARNED_TABLE", "_LEARNED", "_LearnedRules")


class Target:
    """Raises UneditableError for a target that it cannot extend."""

    def __init__(self, brief: Brief) -> None:
        self._functions = brief.functions
        source = Source(brief.source)
        installed = find_installed(source)
        self._is_new = installed is None
        if installed is None:
            source = _install(source, brief.functions, mask.discover(brief, source))
            installed = find_installed(source)
            assert installed
        self._source = source
        self._installed = installed
        self.rules = read_rules(installed)
        self.mask = _mask_text(source, installed)

    def drafts(self, rules: Sequence[Rule]) -> list[bytes]:
        """The target with these rules: hooked in as few functions as may do, then in all."""
        source = with_rules(self._source, self._installed.table, rules)
        source, any_type = with_import(source, "typing", "Any")
        entries = Entries(source, self._functions)
        choices = (entries.innermost() if self._is_new else (), self._functions)
        hooked = (entries.hooked(names, self._installed.engine, any_type) for names in choices)
        return list(dict.fromkeys(draft.encoded() for draft in hooked))


def _mask_text(source: Source, installed: Installed) -> str:
    if isinstance(installed.mask, ast.Constant):
        return str(installed.mask.value)
    return mask.string_constants(source).get(ast.unparse(installed.mask), mask.DEFAULT)


def _install(source: Source, functions: Sequence[str], found: mask.Mask) -> Source:
    """Adds the engine and an empty table."""
    source, re_module = with_import(source, "re")
    source, any_type = with_import(source, "typing", "Any")
    first_use = _first_use(source, functions)
    known = {
        node.name if isinstance(node, ast.ClassDef) else assigned_name(node)
        for node in source.tree.body
        if not first_use or node.lineno < first_use.lineno
    }
    is_known = found.constant and found.constant.partition(".")[0] in known
    spelled = found.constant if is_known else json.dumps(found.text, ensure_ascii=False)

    taken, suffix = source.names(), ""
    while any(name + suffix in taken for name in _OWN_NAMES):
        suffix = str(int(suffix or 1) + 1)
    renamed = {name: name + suffix for name in _OWN_NAMES}
    renamed |= {"re": re_module, "Any": any_type, "THE_MASK": str(spelled)}
    code = _INSTALLATION.format(engine=inspect.getsource(Engine))
    code = re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), source.reindented(code))
    if not first_use:
        return source.edited([at_the_end(source, code)])
    place = source.line_before(first_use)
    return source.edited([Edit(place, place, f"{code}\n\n")])


def _first_use(source: Source, functions: Sequence[str]) -> ast.stmt | None:
    """The first top-level statement that may call a redacting function while the module loads."""
    own = {
        node.name for node in source.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    own |= {name.partition(".")[0] for name in functions}
    defined = min((node.lineno for node in Entries(source, functions).statements), default=0)
    for node in source.tree.body:
        if node.lineno > defined and not isinstance(node, ast.FunctionDef | ast.ClassDef):
            calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
            if any(ast.unparse(called).partition(".")[0] in own for called in calls):
                return node
    return None
