"""Puts new statements into a Python function, behind the conditions of their step."""

from collections.abc import Sequence

from redactloop.agents.builtin.writers.base import Edit, span
from redactloop.agents.builtin.writers.python.homes import Step
from redactloop.agents.builtin.writers.python.layout import Code, Layout, call
from redactloop.agents.builtin.writers.python.module import arguments_of

Statement = tuple[int, str, Code]  # how far it is indented, how it opens, and the rest
IF = "if "


def _test(layout: Layout, conditions: Sequence[str], indent: str) -> list[Statement]:
    step, width, joined = layout.step, layout.width, " and ".join(conditions)
    remark = "  # with the default rules" * ("[0] in " in joined)
    for line in (f"if {joined}:{remark}", f"if {joined}:"):
        if len(indent + line) <= width:
            return [(0, "", line)]
    apart = [conditions[0], *(f"and {condition}" for condition in conditions[1:])]
    lines = [joined] if len(indent + step + joined) <= width else apart
    return [(0, "", "if ("), *((1, "", line) for line in lines), (0, "", "):")]


def laid_out(layout: Layout, statements: Sequence[Statement], indent: str) -> list[str]:
    return [
        line
        for depth, opening, code in statements
        for line in layout.lines(code, indent + layout.step * depth, opening)
    ]


def at_step(layout: Layout, step: Step, statements: list[Statement]) -> Edit:
    name, node = step.variable, step.node
    indent, start, end = layout.indent_of(node), layout.line_start(node), layout.line_end(node)
    if step.conditions and statements[0][1] == IF and len(statements) == 2:
        # Linters flag an `if` that holds only another.
        both = (*step.conditions, str(statements[0][2]).removesuffix(":"))
        statements = [*_test(layout, both, indent), statements[1]]
    elif step.conditions:
        inner = ((depth + 1, opening, code) for depth, opening, code in statements)
        statements = [*_test(layout, step.conditions, indent), *inner]
    if step.goes_before:
        return Edit(start, start, "".join(f"{x}\n" for x in laid_out(layout, statements, indent)))
    if not step.returned:
        after = node.next()
        if after and after.text() == f"return {name}" and not statements[-1][0]:
            lines = laid_out(layout, returning(statements, name), indent)
            return Edit(end, span(after)[1], "".join(f"\n{line}" for line in lines))
        return Edit(end, end, "".join(f"\n{x}" for x in laid_out(layout, statements, indent)))
    function, arguments = step.returned.children()[0], step.returned.children()[-1]
    given = [argument.text() for argument in arguments_of(step.returned)]
    is_plain = "\n" not in step.returned.text() and arguments.kind() == "argument_list"
    first = call(function.text(), *given) if is_plain else step.returned.text()
    rest = node.text().replace(step.returned.text(), name, 1).removeprefix("return ")
    statements = [(0, f"{name} = ", first), *statements]
    statements = (
        returning(statements, name) if rest == name else [*statements, (0, "return ", rest)]
    )
    return Edit(start, span(node)[1], "\n".join(laid_out(layout, statements, indent)))


def returning(statements: Sequence[Statement], name: str) -> list[Statement]:
    """Linters flag a variable that is set only to be returned."""
    depth, _, code = statements[-1]
    if depth:
        return [*statements, (0, "return ", name)]
    return [*statements[:-1], (0, "return ", code)]
