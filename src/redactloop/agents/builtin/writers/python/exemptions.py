"""Writes exemptions into the patterns that a Python target has."""

from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import Exemption
from redactloop.agents.builtin.writers.base import Cut, Edit, span
from redactloop.agents.builtin.writers.python import values
from redactloop.agents.builtin.writers.python.definitions import Definitions, constant_name
from redactloop.agents.builtin.writers.python.layout import Layout, Line, Strings, contents
from redactloop.agents.builtin.writers.python.module import Module


def exemption_edits(
    module: Module, layout: Layout, exemptions: Mapping[Exemption, Sequence[Cut]]
) -> Iterator[Edit]:
    """One with several parts becomes a constant, so that each part has a line and a comment."""
    new = Definitions(module, layout)
    inserts: dict[Cut, list[Line | str]] = {}
    for exemption, cuts in exemptions.items():
        insert: Line | str = Line(exemption.negated, exemption.parts[0].as_exception)
        if exemption.parts[1:]:
            ignores_case = any(module.ignores_case(cut.node) for cut in cuts)
            code = _apart(exemption, "(?-i:" if ignores_case else "(?:")
            insert = new.define(constant_name(exemption.name), code, exemption.title)
        for cut in cuts:
            inserts.setdefault(cut, []).append(insert)
    strings = dict.fromkeys(cut.node for cut in inserts)
    if new.constants:
        yield from new.edits(min(span(string)[0] for string in strings))
    yield from layout.replaced({s: _with_inserts(s, inserts) for s in strings})


def _apart(exemption: Exemption, group: str) -> Strings:
    """With each part on a line."""
    *middle, last = exemption.after or ("",)
    after = [f"){''.join(middle)}", f"{last})"] if middle else [f"){last})"]
    lines = values.lines_of(exemption.parts)
    return Strings([Line(f"(?!{exemption.before}{group}"), *lines, *map(Line, after)])


def _with_inserts(string: SgNode, inserts: Mapping[Cut, Sequence[Line | str]]) -> Strings:
    """A line stands between two pieces of the string, and a constant's name inside it."""
    opening, source = contents(string)
    is_formatted = "f" in opening.lower()
    opening = opening if is_formatted else f"{opening[:-1]}f{opening[-1]}"
    lines, done = [Line("", opening=opening)], 0

    def extend(text: str) -> None:
        lines[-1] = Line(lines[-1].source + text, opening=opening)

    def as_format(text: str) -> str:
        return text if is_formatted else text.replace("{", "{{").replace("}", "}}")

    for cut in sorted((cut for cut in inserts if cut.node == string), key=lambda cut: cut.offset):
        extend(as_format(source[done : cut.offset]))
        extend(f"(?<!{as_format(cut.run)})" if cut.run else "")  # or it would match a run's rest
        for insert in inserts[cut]:
            if isinstance(insert, Line):
                lines += [insert, Line("", opening=opening)]
            else:
                extend(f"{{{insert}}}")
        done = cut.offset
    extend(as_format(source[done:]))
    return Strings([line for line in lines if line.source])
