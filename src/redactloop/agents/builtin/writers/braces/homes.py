"""Finds the places in a target where new rules could run after its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import SECRET_WORD, Home, shared_tests, span
from redactloop.agents.builtin.writers.braces.source import NAME, Source
from redactloop.languages.trees import field, parts, walk, words_in

_LOOPS = ("for_statement", "for_in_statement", "while_statement")
_FOR_EACH_RULE = re.compile(r"\.(?:reduce|forEach|replace|[Rr]eplaceAll\w*)$")
_SWITCH = re.compile(r"\(?(!?[\w$.?]+(?: !== false)?)\)?")


@dataclass(frozen=True, eq=False)
class Step(Home):
    """With a `variable`, a statement after `node` changes that. Else `node` is text to pass on."""

    variable: str = ""
    conditions: tuple[str, ...] = ()
    may_be_no_text: bool = False


@dataclass(frozen=True, eq=False)
class Table(Home):
    model: SgNode | None = None  # the row that new ones are made like


def homes_in(source: Source) -> list[Home]:
    functions = [f for f in source.all(*source.FUNCTIONS) if not _is_for_each_rule(f)]
    ranked = [step for function in functions for step in _after_own_rules(source, function)]
    steps = [step for _, step in sorted(ranked, key=lambda pair: pair[0], reverse=True)]
    tables: list[Home] = []
    for node, rows in sorted(source.tables(), key=lambda table: -_about_secrets(table[0])):
        model = max(rows[::-1], key=lambda row: _fitness_as_model(source, row))
        names = {name for name, value in source.values.items() if _holds(value, node)}
        loops = [step for step in steps if names & words_in(step.node)]
        uses = sum(use.text() in names for use in source.all("identifier"))
        is_optional, step = uses > len(loops) + 1 or not loops, next(iter(loops or steps), None)
        tests_keywords = "keywords []string" in field(node.parent(), "type")
        tables += [
            Table(node, True, keeps, is_optional, tests_keywords, step, model)
            for keeps in (True, False)
        ]
    leaving = [step for function in functions for step in _where_text_leaves(source, function)]
    return [*tables, *(replace(step, is_optional=bool(tables)) for step in steps), *leaving]


def _holds(outer: SgNode, inner: SgNode) -> bool:
    return outer == inner or outer in inner.ancestors()[:2]


def _about_secrets(node: SgNode) -> int:
    return len(SECRET_WORD.findall(node.text()))


def _fitness_as_model(source: Source, row: SgNode) -> tuple[bool, bool]:
    has_code = any(node.kind() in source.FUNCTIONS for node in walk(row))
    return not (has_code or re.search(r"(?i)valid|check", row.text())), bool(_about_secrets(row))


def _is_for_each_rule(function: SgNode) -> bool:
    """Whether it is handed to a call that runs it for each pattern, or for each match."""
    return bool(_FOR_EACH_RULE.search(field(function.ancestors()[:2][-1], "function")))


def _own(source: Source, function: SgNode, *kinds: str) -> list[SgNode]:
    return [n for n in source.all(*kinds) if source.around(n, *source.FUNCTIONS) == function]


def _after_own_rules(source: Source, function: SgNode) -> Iterator[tuple[tuple[int, int], Step]]:
    """The end of each run of substitutions. The more it has, and the deeper it lies, the better."""
    body = function.field("body")
    is_expression = body is not None and not body.text().startswith("{")
    for block in [function] if is_expression else _own(source, function, *source.BLOCKS):
        working = [statement for statement in parts(block) if source.substitutions(statement)]
        if not working or _runs_for_each_rule(source, block):
            continue
        last, rank = working[-1], (len(source.substitutions(block)), len(block.ancestors()))
        # With a switch for each sort of secret, a new rule runs only if they are all on.
        switches = filter(None, (_switch(source, statement) for statement in working))
        changed = [name for name in _changed(source, last) if not _declares(source, last, name)]
        has_blocks = any(part.kind() in source.BLOCKS for part in walk(last))
        if last.kind() == "return_statement" or not (changed or has_blocks):
            yield rank, Step(_outermost(source, last), False)
        elif changed:
            tests = tuple(dict.fromkeys([*shared_tests(working, changed[-1]), *switches]))
            yield rank, Step(last, False, variable=changed[-1], conditions=tests)


def _outermost(source: Source, statement: SgNode) -> SgNode:
    """The call that gives the text after all of its substitutions."""
    call = source.substitutions(statement)[0]
    for outer in call.ancestors():
        if span(outer)[0] < span(statement)[0]:
            break
        if field(outer, "function").endswith(".reduce"):
            call = outer
    return call


def _changed(source: Source, node: SgNode) -> list[str]:
    """What is assigned the result of a substitution inside it."""
    assignments = (inner for inner in walk(node) if inner.kind() == source.ASSIGNMENT)
    return [field(each, "left") for each in assignments if source.substitutions(each)]


def _declares(source: Source, node: SgNode, name: str) -> bool:
    """Or whether it loops over what the name is, or is a part of."""
    words = set(re.findall(r"[\w$]+", name))
    kinds = (*source.DECLARATIONS, "for_in_statement", "range_clause")
    return any(words & words_in(parts(inner)[0]) for inner in walk(node) if inner.kind() in kinds)


def _runs_for_each_rule(source: Source, block: SgNode) -> bool:
    """Whether it is inside a loop over patterns or names, as against one over the data."""
    loops = (outer for outer in block.ancestors() if outer.kind() in _LOOPS)
    return any(
        not _declares(source, loop, name) for loop in loops for name in _changed(source, loop)
    )


def _switch(source: Source, statement: SgNode) -> str:
    switch = statement.kind() == "if_statement" and _SWITCH.fullmatch(field(statement, "condition"))
    used = filter(None, map(source.constants.get, words_in(statement)))
    return switch[1] if switch and any(map(_about_secrets, [statement, *used])) else ""


def _where_text_leaves(source: Source, function: SgNode) -> Iterator[Step]:
    """The last `return`, one for strings, and an `else` that stores a value as it is."""
    kind = field(function, "return_type") or field(function, "result")
    gives_text = kind.lstrip(": (").startswith(("string", "[]byte")) and "|" not in kind
    ends = _own(source, function, "return_statement")
    for end in reversed(ends):
        choice = source.around(end, "if_statement", "type_case", *source.FUNCTIONS) or function
        test = field(choice, "condition") or field(choice, "type")
        is_text = bool(re.fullmatch(r"""\(typeof \w+ ===? ["']string["']\)|string""", test))
        if parts(end) and (is_text or choice == function or _is_else(end, choice)):
            value = source.bare(parts(end)[0])
            if gives_text or is_text or NAME.fullmatch(value.text()):
                yield Step(value, False, may_be_no_text=not (gives_text or is_text))
    for node in _own(source, function, source.ASSIGNMENT, "ternary_expression"):
        value = source.bare(node.field("right") or node.field("alternative") or node)
        choice = source.around(node, "if_statement") or node
        if value.kind() == "identifier" and (node.field("alternative") or _is_else(node, choice)):
            yield Step(value, False, may_be_no_text=True)


def _is_else(node: SgNode, choice: SgNode) -> bool:
    """But not that of a plain flag, which is the way out when masking is off."""
    is_switch = _SWITCH.fullmatch(field(choice, "condition"))
    return choice.field("alternative") in node.ancestors() and not is_switch
