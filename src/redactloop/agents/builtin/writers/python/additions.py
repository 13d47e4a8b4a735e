"""Turns new rules into Python: rows for a table, or statements, and the constants they need."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import (
    SECRET,
    AnyRule,
    NamedRule,
    Part,
    Rule,
    first_letters,
    not_after,
)
from redactloop.agents.builtin.writers.base import MASK_NAME, Edit, Placement, listed, span
from redactloop.agents.builtin.writers.python.homes import Step, Table
from redactloop.agents.builtin.writers.python.layout import (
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
    ("compiled", "matcher", "personal_pattern"),
    ("mask", "replacement", "kind_mask"),
)
Statement = tuple[int, str, Code]  # how far it is indented, how it opens, and the rest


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
        before, harmless, after = keep.partition(not_after(rule.unless_after) or "\0")
        lead = [Line(before), *[Line(harmless), Line(after)] * bool(harmless)]
        return Strings([*lead, *unless, Line(rule.masked_part)])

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
        nearby = module.within_reach(function) if function else {}
        names = [name for name, value in nearby.items() if module.text_of(value) == mask]
        for name, value in module.values.items():
            if module.text_of(value) != mask or value.ancestors()[2].kind() != "module":
                continue
            if function or span(value)[0] < span(user)[0]:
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
        for is_personal in (False, True):
            own = [rule for rule in rules if (rule.kind != SECRET) == is_personal]
            together = listed(own)
            for rule in own:
                if rule not in together:
                    code = self._compiled(rule, _has_lead(rule))
                    constants[self._define(_constant_name(rule), code, rule.comment)] = [rule]
                elif rule == together[0]:
                    constants[self._define_list(together, steps[0])] = together
        layout = self._layout
        bodies = [self._statements(step, constants, step.variable) for step in steps]
        masks = {self._mask(rule, step.node) or "X" for step in steps for rule in rules}
        # Several places share one function, unless each has a mask of its own.
        if (
            len(steps) > 1
            and len(bodies[0]) > 2
            and all(mask.isidentifier() and mask.isupper() for mask in masks)
        ):
            name = self._free("_mask_secrets")
            signature = "(text: str) -> str" if self._module.all("type") else "(text)"
            body = _returning(self._statements(steps[0], constants, "text"), "text")
            lines = [f"def {name}{signature}:", *self._laid_out(body, layout.step)]
            yield layout.defined_before(min((step.node for step in steps), key=span), lines)
            bodies = [[(0, f"{s.variable} = ", call(name, s.variable))] for s in steps]
        for step, body in zip(steps, bodies, strict=True):
            yield self._step(step, body)

    def _define_list(self, rules: Sequence[AnyRule], step: Step) -> str:
        layout, is_secret = self._layout, rules[0].kind == SECRET
        name = self._free("_SECRET_PATTERNS" if is_secret else "_PERSONAL_PATTERNS")
        rows = []
        for rule in rules:
            fields: list[Code] = [self._pattern(rule, has_group=True)]
            if self._have_own_masks(rules):
                mask = self._replacement(rule, step.node.ancestors()[-2], _has_lead(rule))
                fields = [self._compiled(rule, _has_lead(rule)), mask]
            elif not is_secret:  # compiled, since several have no keyword and run on every text
                fields = [self._compiled(rule, has_group=True)]
            rows.append((rule.comment, Bracketed("(", [layout.string(rule.keyword), *fields], ")")))
        comment = "# A pattern runs only where its keyword is, and its first group is not masked."
        self._constants.append(comment)
        if any(isinstance(rule, Rule) and rule.quick_start for rule in rules):
            self._constants.append(r"# (?<!\w.) after a character is a quicker \b before it.")
        self._constants += [f"{name} = [{layout.rows(rows, layout.step)}", "]"]
        return name

    def _have_own_masks(self, rules: Sequence[AnyRule]) -> bool:
        return len({self._masks[rule.kind] for rule in rules}) > 1

    def _statements(
        self, step: Step, constants: Mapping[str, Sequence[AnyRule]], text: str
    ) -> list[Statement]:
        function = next(a for a in step.node.ancestors() if a.kind() == "function_definition")
        taken = {node.text() for node in function.find_all(kind="identifier")}
        free = (next(name for name in names if name not in taken) for names in _LOCALS)
        lowered, keyword, pattern, compiled, mask = free
        statements: list[Statement] = []
        for constant, (rule, *others) in constants.items():
            replacement = self._replacement(rule, step.node, bool(others) or _has_lead(rule))
            if not others:
                statements.append((0, f"{text} = ", call(f"{constant}.sub", replacement, text)))
                continue
            fields, substitution = pattern, call(f"{self._re}.sub", pattern, replacement, text)
            if self._have_own_masks([rule, *others]):
                fields, substitution = f"{compiled}, {mask}", call(f"{compiled}.sub", mask, text)
            elif rule.kind != SECRET:
                fields, substitution = compiled, call(f"{compiled}.sub", replacement, text)
            statements += [
                (0, f"{lowered} = ", f"{text}.lower()"),
                (0, "", f"for {keyword}, {fields} in {constant}:"),
                (1, "", f"if {keyword} in {lowered}:"),
                (2, f"{text} = ", substitution),
            ]
        return statements

    def _test(self, conditions: Sequence[str], indent: str) -> list[Statement]:
        step, width, joined = self._layout.step, self._layout.width, " and ".join(conditions)
        if len(f"{indent}if {joined}:") <= width:
            return [(0, "", f"if {joined}:")]
        apart = [conditions[0], *(f"and {condition}" for condition in conditions[1:])]
        lines = [joined] if len(indent + step + joined) <= width else apart
        return [(0, "", "if ("), *((1, "", line) for line in lines), (0, "", "):")]

    def _laid_out(self, statements: Sequence[Statement], indent: str) -> list[str]:
        layout = self._layout
        return [
            line
            for depth, opening, code in statements
            for line in layout.lines(code, indent + layout.step * depth, opening)
        ]

    def _step(self, step: Step, statements: list[Statement]) -> Edit:
        layout, name, node = self._layout, step.variable, step.node
        indent, start, end = layout.indent_of(node), layout.line_start(node), layout.line_end(node)
        if step.conditions:
            inner = ((depth + 1, opening, code) for depth, opening, code in statements)
            statements = [*self._test(step.conditions, indent), *inner]
        if step.goes_before:
            return Edit(start, start, "".join(f"{x}\n" for x in self._laid_out(statements, indent)))
        if not step.returned:
            after = node.next()
            if after and after.text() == f"return {name}" and not statements[-1][0]:
                lines = self._laid_out(_returning(statements, name), indent)
                return Edit(end, span(after)[1], "".join(f"\n{line}" for line in lines))
            return Edit(end, end, "".join(f"\n{x}" for x in self._laid_out(statements, indent)))
        function, arguments = step.returned.children()[0], step.returned.children()[-1]
        given = [argument.text() for argument in arguments_of(step.returned)]
        is_plain = "\n" not in step.returned.text() and arguments.kind() == "argument_list"
        first = call(function.text(), *given) if is_plain else step.returned.text()
        rest = node.text().replace(step.returned.text(), name, 1).removeprefix("return ")
        statements = [(0, f"{name} = ", first), *statements]
        statements = (
            _returning(statements, name) if rest == name else [*statements, (0, "return ", rest)]
        )
        return Edit(start, span(node)[1], "\n".join(self._laid_out(statements, indent)))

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


def _returning(statements: Sequence[Statement], name: str) -> list[Statement]:
    """Linters flag a variable that is set only to be returned."""
    depth, _, code = statements[-1]
    if depth:
        return [*statements, (0, "return ", name)]
    return [*statements[:-1], (0, "return ", code)]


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
