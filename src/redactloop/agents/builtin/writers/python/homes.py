"""Finds the places in a Python target where new rules could run after its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import SECRET_WORD, Home, function_of, shared_tests
from redactloop.agents.builtin.writers.python.layout import items_of
from redactloop.agents.builtin.writers.python.module import Module, arguments_of

_SUBSTITUTING = (".sub", ".subn", ".replace")
_MAY_SKIP = ("conditional_expression", "boolean_operator", "comprehension", "lambda")
_KEYWORD_TEST = re.compile(r"for (\w+), .*\n\s*if \1 in ")
_HIDING = re.compile(r"(?i)mask|redact|scrub|hide|detect|sanitiz|enable")
_NAME = re.compile(r"[\w.]+")
_SWITCH = re.compile(r"(?:not )?[\w.]+")


@dataclass(frozen=True, eq=False)
class Table(Home):
    model: SgNode | None = None  # the row that new ones are made like


@dataclass(frozen=True, eq=False)
class Step(Home):
    """New statements change `variable`, next to the statement `node`."""

    variable: str = "text"
    goes_before: bool = False
    conditions: tuple[str, ...] = ()
    returned: SgNode | None = None  # a call in that `return`, which must go to `variable` first


def homes_in(module: Module) -> list[Home]:
    tables = sorted(module.tables(), key=lambda table: -_about_secrets(table[0]))
    homes: list[Home] = []
    for node, rows in tables:
        model, loops = max(rows[::-1], key=_fitness_as_model), _loops_over(module, node)
        tests_keywords = any(_KEYWORD_TEST.match(loop.text()) for loop in loops)
        homes += [
            Table(node, True, keeps, not loops, tests_keywords, model=model)
            for keeps in (True, False)
        ]
    folds = list(filter(_is_fold, module.all("call")))
    # A step in a function that applies one rule would run between the file's own rules.
    functions = [f for f in module.all("function_definition") if not _applies_one_rule(f, folds)]
    ranked = [step for function in functions for step in _after_own_rules(module, function)]
    optional = [home.node for home in homes if home.is_optional and home.keeps]
    for _, step in sorted(ranked, key=lambda pair: pair[0], reverse=True):
        homes += _with_the_defaults(module, step, optional)
    for find in (_where_text_leaves, _where_text_enters):
        homes += [step for function in functions for step in find(function)]
    return homes


def _with_the_defaults(module: Module, step: Step, tables: list[SgNode]) -> Iterator[Step]:
    """After a loop over whatever rules a caller chose, new ones run only if the usual ones did."""
    rules = step.node.field("right") if step.node.kind() == "for_statement" else None
    if rules and _NAME.fullmatch(rules.text()) and module.values.get(rules.text()) not in tables:
        for name, value in module.values.items():
            if value in tables and value.kind() in ("list", "tuple") and name.isidentifier():
                yield replace(step, conditions=(*step.conditions, f"{name}[0] in {rules.text()}"))
    yield replace(step, is_optional=bool(tables))


def _loops_over(module: Module, table: SgNode) -> list[SgNode]:
    """Those that name the table itself. None if it is also handed around, as a default is."""
    names = [name for name, value in module.values.items() if value == table]
    uses = [use for use in module.all("identifier") if use.text() in names][1:]
    loops = [
        loop
        for loop in module.all("for_statement")
        if set(re.split(r"\W", loop.children()[3].text())) & set(names)
    ]
    return loops if len(loops) == len(uses) else []


def _about_secrets(node: SgNode) -> int:
    return len(SECRET_WORD.findall(node.text()))


def _fitness_as_model(row: SgNode) -> tuple[bool, bool]:
    has_code = row.find(kind="lambda") or re.search(r"(?i)valid|check", row.text())
    return not has_code, bool(_about_secrets(row))


def _substitutions(node: SgNode) -> list[SgNode]:
    calls = node.find_all(kind="call")
    return [c for c in calls if c.children()[0].text().endswith(_SUBSTITUTING) or _is_fold(c)]


def _is_fold(call: SgNode) -> bool:
    """As in `for rule in rules: text = rule.apply(text)`."""
    holder = call.ancestors()[0]
    loop = next((a for a in call.ancestors() if a.kind() == "for_statement"), None)
    if not loop or holder.kind() != "assignment":
        return False
    given, used = map(SgNode.text, arguments_of(call)), re.findall(r"\w+", call.text())
    return holder.children()[0].text() in given and any(
        name in used for name in _NAME.findall(loop.children()[1].text())
    )


def _applies_one_rule(function: SgNode, folds: list[SgNode]) -> bool:
    is_method = any(a.kind() == "class_definition" for a in function.ancestors())
    name = function.children()[1].text()
    return len(_substitutions(function)) == 1 and any(
        called.endswith(f".{name}") if is_method else called == name
        for call in folds
        for called in [call.children()[0].text()]
        if function not in call.ancestors()
    )


def _after_own_rules(module: Module, function: SgNode) -> Iterator[tuple[tuple[int, int], Step]]:
    """The end of each run of substitutions. The more it has, and the deeper it lies, the better."""
    for block in function.find_all(kind="block"):
        working = [statement for statement in items_of(block) if _substitutions(statement)]
        if function_of(block) != function or not working or _runs_for_each_rule(block):
            continue
        last, calls = working[-1], _substitutions(block)
        rank = len(calls), len(block.ancestors())
        # With a switch for each sort of secret, a new rule runs only if they are all on.
        conditions = [s.field("condition") for s in working if _switches_secrets(module, s)]
        own = [condition.text() for condition in conditions if condition]
        around = " ".join(
            a.children()[1].text() for a in block.ancestors() if a.kind() == "if_statement"
        )
        switches = tuple(
            switch
            for switch in dict.fromkeys([*own, *_switches_by_name(module, function)])
            if switch not in around
        )
        if last.kind() == "return_statement":
            call = _substitutions(last)[0]
            subjects = [a.text() for a in arguments_of(call) if a.kind() == "identifier"]
            rest = _NAME.findall(last.text().replace(call.text(), ""))
            name = subjects[-1] if subjects and subjects[-1] not in rest else "masked"
            if not any(str(a.kind()).endswith(_MAY_SKIP) for a in call.ancestors()):
                yield rank, Step(last, False, variable=name, conditions=switches, returned=call)
        elif assignments := [a for a in last.find_all(kind="assignment") if _substitutions(a)]:
            name = assignments[-1].children()[0].text().partition(",")[0]
            tests = tuple(dict.fromkeys([*shared_tests(working, name), *switches]))
            yield rank, Step(last, False, variable=name, conditions=tests)


def _switches_by_name(module: Module, function: SgNode) -> Iterator[str]:
    """Such as `self.mask_secrets`, which may have done its work where the rules were gathered."""
    for name, value in module.within_reach(function).items():
        field = name.rpartition(".")[2]
        if value and value.kind() == "true" and _HIDING.search(field) and SECRET_WORD.search(field):
            yield name


def _switches_secrets(module: Module, statement: SgNode) -> bool:
    condition = statement.field("condition") if statement.kind() == "if_statement" else None
    if not condition or not _SWITCH.fullmatch(condition.text()):
        return False
    used = (module.values.get(name.text()) for name in statement.find_all(kind="identifier"))
    return any(map(_about_secrets, [statement, *filter(None, used)]))


def _runs_for_each_rule(block: SgNode) -> bool:
    """Whether it is inside a loop over patterns or names, as against one over the data."""
    for loop in (a for a in block.ancestors() if a.kind() == "for_statement"):
        own = set(_NAME.findall(loop.children()[1].text()))
        assigned = {a.children()[0].text() for a in loop.find_all(kind="assignment")}
        subjects = {
            arguments_of(call)[-1].text() for call in _substitutions(loop) if arguments_of(call)
        }
        if not own & subjects and any(_NAME.fullmatch(name) for name in assigned):
            return True
    return False


def _where_text_leaves(function: SgNode) -> Iterator[Step]:
    """The last `return`, and an `else` that stores a value as it is. Never an early return."""
    body = function.field("body")
    assert body, "every function has one"
    ends = [items_of(body)[-1]]
    ends += [items_of(c.children()[-1])[-1] for c in body.find_all(kind="else_clause")]
    gives_text = (kind := function.field("return_type")) and kind.text() == "str"
    for end in ends:
        value = items_of(end)[0] if items_of(end) else end
        if end.kind() != "return_statement":
            value = value.field("right") or value
        if function_of(end) != function or _is_switched_off(end):
            continue
        if value.kind() == "identifier":
            conditions = () if gives_text else (f"isinstance({value.text()}, str)",)
            yield Step(end, False, variable=value.text(), goes_before=True, conditions=conditions)
        elif value.kind() == "call" and gives_text and end.kind() == "return_statement":
            yield Step(end, False, variable="result", returned=value)


def _is_switched_off(statement: SgNode) -> bool:
    """Whether it is the `else` of a plain flag."""
    choice = next((a for a in statement.ancestors()[:3] if a.kind() == "if_statement"), None)
    condition = choice and choice.field("condition")
    return bool(condition and _SWITCH.fullmatch(condition.text()))


def _where_text_enters(function: SgNode) -> Iterator[Step]:
    """The last resort, since it runs before the file's own rules."""
    parameters, body = function.field("parameters"), function.field("body")
    assert parameters and body, "every function has them"
    names = [_NAME.findall(parameter.text())[:1] for parameter in items_of(parameters)]
    name = next((n[0] for n in names if n and n[0] not in ("self", "cls")), None)
    for statement in items_of(body):
        is_docstring = statement.children()[0].kind() == "string"
        leaves_early = statement.kind() == "if_statement" and statement.find(
            kind="return_statement"
        )
        if name and not is_docstring and not leaves_early:
            conditions = (
                () if f"{name}: str" in parameters.text() else (f"isinstance({name}, str)",)
            )
            yield Step(statement, False, variable=name, goes_before=True, conditions=conditions)
            return
