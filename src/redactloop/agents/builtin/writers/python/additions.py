"""Turns new rules into Python: rows for a table, or statements, and the constants they need."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import SECRET, AnyRule, Rule, ValueRule
from redactloop.agents.builtin.writers.base import (
    ABOUT_LABELS,
    ABOUT_STAND_INS,
    ABOUT_VALUES,
    MASK_NAME,
    Edit,
    Placement,
    by_words,
    function_of,
    listed,
    span,
)
from redactloop.agents.builtin.writers.python import values
from redactloop.agents.builtin.writers.python.definitions import Definitions, constant_name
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
from redactloop.agents.builtin.writers.python.statements import (
    IF,
    Statement,
    at_step,
    laid_out,
    returning,
)

# For the loop's variables. One that the function has already may be of another type.
_LOCALS = (
    ("lowered", "lower_text", "lower_case_text"),
    ("keyword", "hint", "secret_keyword"),
    ("pattern", "regexp", "secret_pattern"),
    ("compiled", "matcher", "personal_pattern"),
    ("mask", "replacement", "kind_mask"),
)
_NEW_ANNOTATIONS = re.compile(r"import annotations|\b(?:dict|list|set|tuple|re\.\w+)\[")


class Additions:
    def __init__(self, module: Module, layout: Layout, masks: Mapping[str, str]) -> None:
        self._module, self._layout, self._masks = module, layout, masks
        self._new = Definitions(module, layout)

    def edits(self, placement: Placement, rules: Sequence[AnyRule]) -> Iterator[Edit]:
        rows = [rule for rule in rules if isinstance(rule, Rule) and placement.is_row(rule)]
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
            yield from self._new.edits(min(span(user)[0] for user in users))
        if self._new.functions:
            first = min((step.node for step in steps), key=span)
            yield self._layout.defined_before(first, self._new.functions[:-2])
        yield from edits

    def _pattern(self, rule: Rule, has_group: bool) -> Strings:
        keep = rule.kept_group if has_group else rule.keep
        if len(rule.stand_ins) < 2:
            return Strings([Line(keep + rule.after_keep)])
        unless = (Line(part.negated, part.comment) for part in rule.stand_ins)
        return Strings([Line(keep), *unless, Line(rule.masked_part)])

    def _compiled(self, rule: Rule, has_group: bool) -> Code:
        return call(f"{self._new.re}.compile", self._pattern(rule, has_group))

    def _define_values(self, rules: Sequence[ValueRule], constant: str | None) -> str:
        """Gives the name of the function that applies them."""
        layout, groups = self._layout, list[tuple[str, Code]]()
        for words, own in by_words(rules).items():
            key = layout.string("|".join(words))
            if len(f"{layout.step}{key}: [") > layout.width:
                text = Strings([Line("|".join(words), opening="")])
                key = self._new.define(f"_SECRET_{own[0].after.upper()}S", text)
            groups.append(("", values.group(layout, key, own)))
        stand_ins, compile_ = (
            Strings(values.lines_of(rules[0].stand_ins)),
            f"{self._new.re}.compile",
        )
        names = {
            "table": self._new.define(
                values.TABLE, f"{{{layout.rows(groups, layout.step)}\n}}", ABOUT_VALUES
            ),
            "label": self._new.define(
                values.LABEL, call(compile_, values.labels(rules[0])), ABOUT_LABELS
            ),
            "stand_in": self._new.define(
                values.STAND_IN, call(compile_, stand_ins), ABOUT_STAND_INS
            ),
            "function": self._new.free(values.FUNCTION),
        }
        is_typed, match = bool(self._module.all("type")), f"{self._new.re}.Match[str]"
        if not _NEW_ANNOTATIONS.search(self._module.root.text()):
            match = layout.string(match)  # the project may still support Python 3.8
        self._new.functions += [
            *values.function(layout, is_typed, constant, re=self._new.re, match=match, **names),
            "",
            "",
        ]
        return names["function"]

    def _mask(self, rule: AnyRule, user: SgNode) -> str | None:
        """The name by which the code around `user` knows this rule's mask."""
        module, mask = self._module, self._masks[rule.kind]
        function = function_of(user)
        nearby = module.within_reach(function) if function else {}
        names = [name for name, value in nearby.items() if module.text_of(value) == mask]
        for name, value in module.values.items():
            if module.text_of(value) != mask or value.ancestors()[2].kind() != "module":
                continue
            if function or span(value)[0] < span(user)[0]:
                names.append(name)
        # A parameter or attribute comes before the constant that is only its default.
        return min(names, key=lambda n: (n.isupper(), not MASK_NAME.search(n)), default=None)

    def _replacement(self, rule: Rule, user: SgNode, has_group: bool = True) -> str:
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

    def _row(self, table: Table, rule: Rule) -> Code:
        """The model row, with this rule's pattern, replacement and name in place of its own."""
        module, model = self._module, table.model
        assert model, "a table has rows"
        [slot] = module.pattern_slots(model)
        fields = [field for field in _fields(model, slot) if field != slot]
        others = fields[table.tests_keywords :]
        replacement = next((field for field in others[::-1] if self._is_replacement(field)), None)
        has_group = table.keeps and (not replacement or bool(rule.keep))
        new: dict[SgNode, Code] = {}
        if slot.kind() == "identifier":
            new[slot] = self._new.define(
                constant_name(rule.name, "re"), self._compiled(rule, has_group)
            )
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
        text, value = self._module.text_of(field), self._module.value_of(field)
        if value and value.kind() in ("true", "false"):  # a switch, such as `config.redact_keys`
            return False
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
        layout, guessing = self._layout, [rule for rule in rules if isinstance(rule, ValueRule)]
        masks = {self._mask(rule, step.node) for step in steps for rule in guessing}
        [constant] = masks if len(masks) == 1 and all(map(_is_constant, masks)) else [None]
        constants: dict[str, Sequence[AnyRule]] = {}
        for is_personal in (False, True):
            own = [r for r in rules if isinstance(r, Rule) and (r.kind != SECRET) == is_personal]
            together = listed(own)
            for rule in own:
                if rule not in together:
                    code = self._compiled(rule, bool(rule.keep))
                    name = self._new.define(constant_name(rule.name, "re"), code, rule.comment)
                    constants[name] = [rule]
                elif rule == together[0]:
                    constants[self._define_list(together, steps[0])] = together
            if guessing and not is_personal:
                constants[self._define_values(guessing, constant)] = guessing
        bodies = [self._statements(step, constants, step.variable, constant) for step in steps]
        masks = {self._mask(rule, step.node) or "X" for step in steps for rule in rules}
        # Several places share one function, unless each has a mask of its own.
        if len(steps) > 1 and len(bodies[0]) > 2 and all(map(_is_constant, masks)):
            name = self._new.free("_mask_secrets")
            signature = "(text: str) -> str" if self._module.all("type") else "(text)"
            body = returning(self._statements(steps[0], constants, "text", constant), "text")
            self._new.functions += [
                f"def {name}{signature}:",
                *laid_out(layout, body, layout.step),
                "",
                "",
            ]
            bodies = [[(0, f"{s.variable} = ", call(name, s.variable))] for s in steps]
        for step, body in zip(steps, bodies, strict=True):
            yield at_step(layout, step, body)

    def _define_list(self, rules: Sequence[Rule], step: Step) -> str:
        layout, is_secret = self._layout, rules[0].kind == SECRET
        name = self._new.free("_SECRET_PATTERNS" if is_secret else "_PERSONAL_PATTERNS")
        rows = []
        for rule in rules:
            fields: list[Code] = [self._pattern(rule, has_group=True)]
            if self._have_own_masks(rules):
                mask = self._replacement(rule, step.node.ancestors()[-2], bool(rule.keep))
                fields = [self._compiled(rule, bool(rule.keep)), mask]
            elif not is_secret:  # compiled, since several have no keyword and run on every text
                fields = [self._compiled(rule, has_group=True)]
            rows.append((rule.comment, Bracketed("(", [layout.string(rule.keyword), *fields], ")")))
        comment = "# A pattern runs only where its keyword is, and its first group is not masked."
        self._new.constants.append(comment)
        if any(rule.quick_start for rule in rules):
            self._new.constants.append(r"# (?<!\w.) after a character is a quicker \b before it.")
        self._new.constants += [f"{name} = [{layout.rows(rows, layout.step)}", "]"]
        return name

    def _have_own_masks(self, rules: Sequence[AnyRule]) -> bool:
        return len({self._masks[rule.kind] for rule in rules}) > 1

    def _statements(
        self,
        step: Step,
        constants: Mapping[str, Sequence[AnyRule]],
        text: str,
        own_mask: str | None,
    ) -> list[Statement]:
        """`own_mask` is the constant that the value rules' function uses, if it is given none."""
        function = function_of(step.node)
        assert function, "a step is in one"
        taken = {node.text() for node in function.find_all(kind="identifier")}
        free = (next(name for name in names if name not in taken) for names in _LOCALS)
        lowered, keyword, pattern, compiled, mask = free
        statements: list[Statement] = []
        for constant, (rule, *others) in constants.items():
            if isinstance(rule, ValueRule):
                given = self._mask(rule, step.node) or self._layout.string(self._masks[rule.kind])
                statements.append(
                    (0, f"{text} = ", call(constant, text, *[given] * (not own_mask)))
                )
                continue
            replacement = self._replacement(rule, step.node, bool(others) or bool(rule.keep))
            if not others:
                # The patterns for personal data are slow on a text that lacks their keyword.
                if is_tested := rule.kind != SECRET and bool(rule.keyword):
                    searched = text + ".lower()" * rule.keyword.islower()
                    test = f"{self._layout.string(rule.keyword)} in {searched}:"
                    statements.append((0, IF, test))
                masked = call(f"{constant}.sub", replacement, text)
                statements.append((int(is_tested), f"{text} = ", masked))
                continue
            fields, substitution = pattern, call(f"{self._new.re}.sub", pattern, replacement, text)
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


def _is_constant(name: str | None) -> bool:
    return bool(name and name.isidentifier() and name.isupper())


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


def _spelled_like(name: str, model: str | None) -> str:
    words, model = re.findall(r"[A-Za-z\d]+", name), model or ""
    if " " in model or model.istitle():
        return name[0].upper() + name[1:] if model[0].isupper() else name
    joined = ("-" if "-" in model else "_").join(words)
    return joined.upper() if model.isupper() else joined.lower()
