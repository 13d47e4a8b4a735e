"""Turns new rules into Python: rows for a table, or statements, and the constants they need."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import AnyRule, NamedRule, Part, Rule, first_letters, not_after
from redactloop.agents.builtin.writers.base import MASK_NAME, Edit, Placement, listed, span
from redactloop.agents.builtin.writers.python.homes import Step, Table
from redactloop.agents.builtin.writers.python.layout import (
    Between,
    Bracketed,
    Code,
    Layout,
    Line,
    Strings,
    as_code,
    call,
    items_of,
)
from redactloop.agents.builtin.writers.python.module import Module, arguments_of

NAMED = "((?i:{%s})(?:{%s}))(?!{%s})(?:{%s})"  # of the constants for a named rule's parts
# For the loop's variables. One that the function has already may be of another type.
_LOCALS = (
    ("lowered", "lower_text", "lower_case_text"),
    ("keyword", "hint", "secret_keyword"),
    ("pattern", "regexp", "secret_pattern"),
)


def alternatives(parts: Sequence[Part], first: bool = True) -> list[Line]:
    bars = ["" if first else "|", *"|" * len(parts)]
    return [Line(bar + p.expression, p.comment) for bar, p in zip(bars, parts, strict=False)]


def name_lines(rule: NamedRule) -> list[Line]:
    """Where case is ignored, `re` tries every name at every character unless it is told better."""
    names = "|".join(rule.names)
    letters = first_letters(names) if names.count("|") > 2 else ""
    harmless = [word for word in rule.unless_after if re.search(f"(?:{names})$", word)]
    return [
        *[Line(f"(?={letters})", "Their first letters, which halve the time")] * bool(letters),
        Line(f"(?:{names})" if letters or harmless else names),
        *[Line(not_after(harmless), "Not a cursor")] * bool(harmless),
    ]


class Additions:
    def __init__(self, module: Module, layout: Layout, masks: Mapping[str, str]) -> None:
        self._module, self._layout, self._masks = module, layout, masks
        self._taken = set(module.names)
        self._constants: list[str] = []
        self._re = module.re_import.text() if module.re_import else self._free("re")

    def edits(self, placement: Placement, rules: Sequence[AnyRule]) -> Iterator[Edit]:
        rows = [rule for rule in rules if placement.is_row(rule)]
        others = [rule for rule in rules if not placement.is_row(rule)]
        steps = [step for step in placement.steps if others and isinstance(step, Step)]
        edits, users = list[Edit](), [step.node for step in steps]
        if rows and isinstance(table := placement.table, Table):
            new = [(rule.comment, self._row(table, rule)) for rule in rows]
            edits += self._layout.appended(table.node, new)
            users.append(table.node)
        if steps:
            edits += self._steps(steps, others)
        if users:
            yield from self._definitions(min(span(user)[0] for user in users))
        yield from edits

    def _free(self, name: str) -> str:
        """A name that the file does not use."""
        while name in self._taken:
            name = f"_MORE{name}" if name.startswith("_") else f"_{name}"
        self._taken.add(name)
        return name

    def _define(self, name: str, code: Code, comment: str = "") -> str:
        name = self._free(name)
        self._constants += [self._layout.comment(comment, "")] * bool(comment)
        self._constants += self._layout.lines(code, "", before=f"{name} = ")
        return name

    def _pattern(self, rule: AnyRule, has_group: bool) -> Strings:
        if isinstance(rule, NamedRule):
            return self._named(rule)
        keep = rule.kept_group if has_group else rule.keep
        if len(rule.stand_ins) < 2:
            return Strings([Line(keep + rule.after_keep)])
        unless = (Line(part.negated, part.comment) for part in rule.stand_ins)
        return Strings([Line(keep), *unless, Line(rule.masked_part)])

    def _named(self, rule: NamedRule) -> Strings:
        constants = tuple(
            self._define(name, Strings(lines), comment)
            for name, lines, comment in (
                ("_KEY_NAME", name_lines(rule), "How the name of a secret ends."),
                (
                    "_SEPARATOR",
                    alternatives(rule.separators),
                    "What stands between such a name and its value.",
                ),
                (
                    "_STAND_IN",
                    alternatives(rule.stand_ins),
                    "Values that only stand in for a secret, and are left as they are.",
                ),
                ("_VALUE", alternatives(rule.values), "Where a value ends."),
            )
        )
        return Strings([Line(NAMED % constants, opening="rf")])

    def _compiled(self, rule: AnyRule, has_group: bool) -> Code:
        return call(f"{self._re}.compile", self._pattern(rule, has_group))

    def _mask(self, rule: AnyRule, user: SgNode) -> str | None:
        """The name by which the code around `user` knows this rule's mask."""
        module, mask = self._module, self._masks[rule.kind]
        function = next((a for a in user.ancestors() if a.kind() == "function_definition"), None)
        nearby = (
            function.find_all(any=[{"kind": "attribute"}, {"kind": "identifier"}])
            if function
            else []
        )
        names = [n.text() for n in nearby if _is_variable(n) and module.text_of(n) == mask]
        for name, value in module.values.items():
            is_global = value.ancestors()[2].kind() == "module"
            is_ready = function or span(value)[0] < span(user)[0]
            if is_global and is_ready and module.text_of(value) == mask:
                names.append(name)
        # A parameter or attribute comes before the constant that is only its default.
        return min(names, key=lambda n: (n.isupper(), not MASK_NAME.search(n)), default=None)

    def _replacement(self, rule: AnyRule, user: SgNode, has_group: bool = True) -> str:
        quote, mask, name = self._layout.quote, self._masks[rule.kind], self._mask(rule, user)
        if not has_group:
            return name or self._layout.string(mask)
        may_be_digit = mask[0].isdigit() or (name and not name.rpartition(".")[2].isupper())
        group = r"\g<1>" if may_be_digit else r"\1"
        if not name and (quote in mask or "\\" in mask):
            name = self._layout.string(mask.replace("\\", r"\\"))
        if not name:
            return f"r{quote}{group}{mask}{quote}"
        if re.search(r"""\\(?:1|g<1>)["'] \+ """, self._module.root.text()) or name[0] in "'\"":
            return f"r{quote}{group}{quote} + {name}"
        return f"rf{quote}{group}{{{name}}}{quote}"

    def _row(self, table: Table, rule: AnyRule) -> Code:
        """The model row, with this rule's pattern, replacement and name in place of its own."""
        module, model = self._module, table.model
        assert model, "a table has rows"
        [slot] = module.pattern_slots(model)
        fields = [field for field in _fields(model, slot) if field != slot]
        others = fields[table.tests_keywords :]
        replacement = next((field for field in others[::-1] if self._is_replacement(field)), None)
        has_group = table.keeps and (not replacement or _has_lead(rule))
        new: dict[SgNode, Code] = {}
        if slot.kind() == "identifier":
            new[slot] = self._define(_constant_name(rule), self._compiled(rule, has_group))
        elif slot.kind() == "call":
            new[slot] = self._compiled(rule, has_group)
        else:
            new[slot] = self._pattern(rule, has_group)
        for field in fields:
            if table.tests_keywords and field == fields[0]:
                new[field] = self._layout.string(rule.keyword)
            elif field == replacement:
                new[field] = self._replacement(rule, table.node, has_group)
            elif field.kind() == "string" and table.node.text().count(field.text()) == 1:
                new[field] = self._layout.string(_spelled_like(rule.name, module.text_of(field)))
        return as_code(model, new)

    def _is_replacement(self, field: SgNode) -> bool:
        text = self._module.text_of(field)
        if text is None:
            is_function = (
                self._module.root.find(pattern=f"def {field.text()}")
                if field.kind() == "identifier"
                else None
            )
            return bool(
                field.kind() in ("lambda", "string")
                or is_function
                or MASK_NAME.search(field.text())
            )
        return bool(re.search(r"[\\\[<*]", text) or text in self._masks.values())

    def _steps(self, steps: Sequence[Step], rules: Sequence[AnyRule]) -> Iterator[Edit]:
        constants: dict[str, list[AnyRule]] = {}
        for kind in dict.fromkeys(rule.kind for rule in rules):
            own = [rule for rule in rules if rule.kind == kind]
            together = listed(own)
            for rule in own:
                if rule not in together:
                    code = self._compiled(rule, _has_lead(rule))
                    constants[self._define(_constant_name(rule), code, rule.comment)] = [rule]
                elif rule == together[0]:
                    constants[self._define_list(kind, together)] = together
        for step in steps:
            yield self._step(step, constants)

    def _define_list(self, kind: str, rules: Sequence[AnyRule]) -> str:
        layout, name = self._layout, self._free(f"_{kind.upper().replace(' ', '_')}_PATTERNS")
        rows = [
            (rule.comment, Bracketed("(", [layout.string(rule.keyword), pattern], ")"))
            for rule in rules
            for pattern in [self._pattern(rule, has_group=True)]
        ]
        comment = "# A pattern runs only where its keyword is, and its first group is not masked."
        self._constants += [comment, f"{name} = [{layout.rows(rows, layout.step)}", "]"]
        return name

    def _step(self, step: Step, constants: Mapping[str, Sequence[AnyRule]]) -> Edit:
        layout, name = self._layout, step.variable
        indent = layout.indent_of(step.node)
        inner = indent + layout.step * bool(step.conditions)
        lines = [f"{indent}if {' and '.join(step.conditions)}:"] * bool(step.conditions)
        function = next(a for a in step.node.ancestors() if a.kind() == "function_definition")
        taken = {node.text() for node in function.find_all(kind="identifier")}
        lowered, keyword, pattern = (next(n for n in names if n not in taken) for names in _LOCALS)
        for constant, rules in constants.items():
            replacement = self._replacement(
                rules[0], step.node, bool(rules[1:]) or _has_lead(rules[0])
            )
            if len(rules) == 1:
                lines += layout.lines(
                    call(f"{constant}.sub", replacement, name), inner, f"{name} = "
                )
                continue
            lines += [
                f"{inner}{lowered} = {name}.lower()",
                f"{inner}for {keyword}, {pattern} in {constant}:",
                f"{inner}{layout.step}if {keyword} in {lowered}:",
            ]
            substitution = call(f"{self._re}.sub", pattern, replacement, name)
            lines += layout.lines(substitution, inner + 2 * layout.step, f"{name} = ")
        start, end = layout.line_start(step.node), layout.line_end(step.node)
        if step.returned:
            arguments = step.returned.field("arguments")
            assert arguments, "it is a call"
            given = Bracketed("(", [a.text() for a in arguments_of(step.returned)], ")", True)
            code = Between(step.returned.children()[0].text(), given)
            is_long = "\n" in step.returned.text() or arguments.kind() != "argument_list"
            first = layout.lines(step.returned.text() if is_long else code, indent, f"{name} = ")
            last = indent + step.node.text().replace(step.returned.text(), name, 1)
            return Edit(start, span(step.node)[1], "\n".join([*first, *lines, last]))
        if step.goes_before:
            return Edit(start, start, "".join(line + "\n" for line in lines))
        return Edit(end, end, "".join("\n" + line for line in lines))

    def _definitions(self, first_use: int) -> Iterator[Edit]:
        """After the file's last constant or import that comes before they are needed."""
        layout, root = self._layout, self._module.root
        earlier = [s for s in items_of(root) if span(s)[1] <= first_use]
        simple = [s for s in earlier if s.kind() == "expression_statement" or _is_import(s)]
        block = "\n".join(self._constants)
        if not self._module.re_import:
            statement = "import re" + f" as {self._re}" * (self._re != "re")
            imports = [s for s in items_of(root) if _is_import(s) and "__future__" not in s.text()]
            later = [s for s in imports if s.kind() != "import_statement" or s.text() > statement]
            if later or imports:
                at = layout.line_start(later[0]) if later else layout.line_end(imports[-1]) + 1
                yield Edit(at, at, statement + "\n" + "\n" * _ends_standard_imports(later))
            else:
                opening = [
                    s for s in simple[:2] if _is_import(s) or s.children()[0].kind() == "string"
                ]
                at = layout.line_end(opening[-1]) if opening else 0
                yield Edit(
                    at, at, f"\n\n{statement}" if at else statement + "\n" * 2 * bool(simple)
                )
        if block:
            at = layout.line_end(simple[-1]) if simple else 0
            is_spaced = root.text()[at - span(root)[0] :].startswith("\n\n")
            yield Edit(at, at, f"\n\n{block}" + ("\n" * (not is_spaced) if at else "\n\n\n"))


def _is_import(statement: SgNode) -> bool:
    return "import" in str(statement.kind())


def _ends_standard_imports(later: Sequence[SgNode]) -> bool:
    """Whether `import re` would be the only one from the standard library, and so stand apart."""
    if not later or (
        (previous := later[0].prev())
        and _is_import(previous)
        and "__future__" not in previous.text()
    ):
        return False
    return re.split(r"[ .]", later[0].text())[1] not in sys.stdlib_module_names


def _is_variable(node: SgNode) -> bool:
    """As against the last part of an attribute, or the keyword of an argument."""
    parent = node.parent()
    is_first = parent is None or parent.children()[0] == node
    kind = parent and parent.kind()
    return not ((kind == "attribute" and not is_first) or (kind == "keyword_argument" and is_first))


def _has_lead(rule: AnyRule) -> bool:
    return not isinstance(rule, Rule) or bool(rule.keep)


def _fields(row: SgNode, slot: SgNode) -> Iterator[SgNode]:
    """The values that make up a row."""
    if row.kind() == "keyword_argument":
        yield from _fields(row.children()[-1], slot)
    elif row != slot and (row in slot.ancestors() or row.kind() in ("tuple", "list")):
        parts = arguments_of(row) if row.kind() == "call" else items_of(row)
        is_record = row.kind() == "dictionary"
        for part in parts:
            yield from _fields(part.children()[-1] if is_record else part, slot)
    else:
        yield row


def _constant_name(rule: AnyRule) -> str:
    return "_" + "_".join(re.findall(r"[A-Za-z\d]+", rule.name)).upper() + "_RE"


def _spelled_like(name: str, model: str | None) -> str:
    words, model = re.findall(r"[A-Za-z\d]+", name), model or ""
    if " " in model or model.istitle():
        return name[0].upper() + name[1:] if model[0].isupper() else name
    joined = ("-" if "-" in model else "_").join(words)
    return joined.upper() if model.isupper() else joined.lower()
