"""Turns new rules into JavaScript: rows for a table, links for a chain, or a list and a loop."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import SECRET, AnyRule, Rule, ValueRule
from redactloop.agents.builtin.writers.base import (
    ABOUT_LABELS,
    ABOUT_STAND_INS,
    ABOUT_VALUES,
    LONGEST_CHAIN,
    Edit,
    by_words,
    span,
    typed,
)
from redactloop.agents.builtin.writers.braces.homes import Step, Table
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import Additions, camel_case, words_of
from redactloop.agents.builtin.writers.javascript import values
from redactloop.agents.builtin.writers.javascript.patterns import in_one, regex_literal
from redactloop.agents.builtin.writers.javascript.style import Style
from redactloop.languages.trees import parts


class JavaScriptAdditions(Additions):
    def __init__(self, source: Source, masks: Mapping[str, str], style: Style) -> None:
        super().__init__(source, masks, source.names)
        self._style, self._is_typed = style, source.language.NAME == "typescript"

    def _string(self, text: str) -> str:
        return self._style.string(text)

    def _styled(self, code: str) -> str:
        style = self._style
        code = typed(code, self._is_typed)
        code = re.sub(r"\((\w+)\) =>", r"\1 =>" if style.has_bare_arrows else r"\g<0>", code)
        code = re.sub(r"(?m)^function \w+", rf"\g<0>{style.space_in_signature}", code)
        code = re.sub(r"(?m);$", style.end, code.replace("\t", style.step))
        return re.sub(r'"(gs|\\0)"', rf"{style.quote}\1{style.quote}", code)

    def _constant(self, *words: str) -> str:
        names = [n for n, v in self._source.constants.items() if v.kind() in ("regex", "array")]
        is_camel = names and not any(map(str.isupper, self._source.constants))
        return self._free(camel_case(words) if is_camel else "_".join(words).upper())

    def _pattern(self, rule: Rule, has_group: bool) -> str:
        return regex_literal(*in_one(rule, has_group))

    def _named_pattern(self, rule: Rule, has_group: bool, comment: str = "") -> str:
        return self._define(words_of(rule), self._pattern(rule, has_group), comment)

    def _define(self, words: Sequence[str], pattern: str, comment: str) -> str:
        style, name = self._style, self._constant(*words)
        lines = [*[style.comment(comment)] * bool(comment), *style.for_the_linter(pattern)]
        lines += style.assigned(f"const {name} =", pattern, style.end)
        self._definitions.append("\n".join(lines))
        return name

    def _define_values(self, rules: Sequence[ValueRule], constant: str | None) -> str:
        """Gives the name of the function that applies them."""
        style = self._style
        table, stand_ins = self._constant("value", "patterns"), self._constant("stand", "ins")
        groups = [values.group(style, words, own) for words, own in by_words(rules).items()]
        lines = style.broken(f"const {table} = {{", groups, "}" + style.end)
        self._definitions.append("\n".join([f"// {ABOUT_VALUES}", *lines]))
        label = self._define(("public", "label"), values.label(rules[0]), ABOUT_LABELS)
        rows = [[values.stand_in(part)] for part in rules[0].stand_ins]
        lines = style.broken(f"const {stand_ins} = [", rows, "]" + style.end)
        self._definitions.append("\n".join([f"// {ABOUT_STAND_INS}", *lines]))
        name = self._free("maskValues")
        names = {"table": table, "label": label, "stand_ins": stand_ins, "function": name}
        names |= {"after": self._free("afterAny"), "rules": self._constant("value", "rules")}
        code = values.function(constant, **names)
        self._definitions.append(self._styled(code))
        return name

    def _replacement(self, mask: str, name: str | None, has_group: bool) -> str:
        # Before a digit, $1 would be read as another group.
        group = ("$01" if mask[0].isdigit() else "$1") * has_group
        if not name or "$" in mask:
            return self._string(group + mask.replace("$", "$$"))
        if re.search(r"""\$1["'] \+ """, self._source.text):
            return f"{self._string(group)} + {name}" if group else name
        return f"`{group}${{{name}}}`" if group else name

    def _fits(self, table: Table, rule: Rule) -> bool:
        return True

    def _rows(self, table: Table, rules: Sequence[Rule]) -> Iterator[Edit]:
        assert table.model, "a table has rows"
        source, style, lines = self._source, self._style, []
        [slot], replacement = source.slots(table.model), self._replacement_in(table)
        indent = source.indent_of(table.node) + style.step
        for rule in rules:
            has_group = table.keeps and (not replacement or bool(rule.keep))
            new, mask = self._labels(table, rule), self._masks[rule.kind]
            if slot.kind() in source.STRINGS:
                new[slot] = self._string(in_one(rule, has_group)[0])
            else:
                spell = self._named_pattern if slot.kind() == "identifier" else self._pattern
                new[slot] = spell(rule, has_group)
            if replacement:
                name = self._constant_for(mask, before=table.node)
                new[replacement] = self._replacement(mask, name, has_group)
            lines += [style.comment(rule.comment, indent), *style.for_the_linter(new[slot])]
            lines += style.laid_out(table.model, new, indent, after=",")
        return source.appended(table.node, lines, style.step)

    def _steps(self, steps: Sequence[Step], rules: Sequence[AnyRule]) -> Iterator[Edit]:
        step, plain = steps[0], [rule for rule in rules if isinstance(rule, Rule)]
        is_chain = step.variable or re.search(r"\n\s*\.replace", step.node.text())
        if len(steps) == 1 and is_chain and len(plain) == len(rules) <= LONGEST_CHAIN:
            yield self._chained(step, plain)
            return
        masks = {self._masks[rule.kind] for rule in rules}
        variables = [self._variable_for(min(masks), step) for step in steps]
        takes_mask = len(masks) == 1 and all(variables)
        patterns = self._list(plain, min((step.node for step in steps), key=span)) if plain else ""
        guessing, mask = [r for r in rules if isinstance(r, ValueRule)], self._masks[SECRET]
        constant = None if takes_mask else self._constant_for(mask)
        own = self._define_values(guessing, constant) if guessing else ""

        def body(text: str, variable: str | None, indent: str) -> list[str]:
            loop = self._loop(patterns, plain, text, variable, indent) if plain else []
            arguments = [text, *[variable or self._string(mask)] * (not constant)]
            call = self._style.listed(f"{text} = {own}(", arguments, ")" + self._style.end, indent)
            return [*loop, *call * bool(own)]

        if len(steps) == 1 and (step.variable or (plain and self._is_returned(step))):
            name = step.variable or self._free("masked")
            indent = self._source.indent_of(step.node) + self._style.step * bool(step.conditions)
            lines = body(name, variables[0] if takes_mask else None, indent)
            yield (
                self._after(step, lines)
                if step.variable
                else self._before_return(step, name, lines)
            )
            return
        function, is_direct = own, not plain
        if plain:
            lines = body("masked", "mask" if takes_mask else None, self._style.step)
            function = self._function(lines, takes_mask)
        for step, variable in zip(steps, variables, strict=True):
            more = [variable] if variable and takes_mask else []
            more = more or [self._string(mask)] * (is_direct and not constant)
            if step.variable:
                yield self._after(step, self._calls(step, [(function, [step.variable, *more])]))
            else:
                yield self._wrapped(step, function, more)

    def _chained(self, step: Step, rules: Sequence[Rule]) -> Edit:
        calls = []
        for rule in rules:
            mask, has_group = self._masks[rule.kind], bool(rule.keep)
            name = self._variable_for(mask, step) or self._constant_for(mask)
            pattern = self._named_pattern(rule, has_group, rule.comment)
            arguments = [pattern, self._replacement(mask, name, has_group)]
            calls.append((f"{step.variable}.replace", arguments))
        if step.variable:
            return self._after(step, self._calls(step, calls))
        indent = re.findall(r"\n([ \t]*)\.replace", step.node.text())[-1]
        lines = (x for f, own in calls for x in self._style.listed(f"{f}(", own, ")", indent))
        end = span(step.node)[1]
        return Edit(end, end, "".join(f"\n{indent}{line}" for line in lines))

    def _list(self, rules: Sequence[Rule], user: SgNode) -> str:
        style, masks = self._style, [self._masks[rule.kind] for rule in rules]
        is_paired, rows = len(set(masks)) > 1, []
        for rule, mask in zip(rules, masks, strict=True):
            has_group = not is_paired or bool(rule.keep)
            row = [pattern := self._pattern(rule, has_group)]
            if is_paired:
                replacement = self._replacement(mask, self._constant_for(mask, user), has_group)
                row = style.listed("[", [pattern, replacement], "]", style.step + ",")
            comment = style.comment(rule.comment, style.step)
            rows.append([comment, *style.for_the_linter(pattern), *row])
        patterns = self._constant("secret", "patterns")
        kind = ": [RegExp, string][]" * (is_paired and self._is_typed)
        comment = "// The first group of each pattern stays, and the rest is masked."
        table = style.broken(f"const {patterns}{kind} = [", rows, "]" + style.end)
        self._definitions.append("\n".join([comment, *table]))
        return patterns

    def _loop(
        self, patterns: str, rules: Sequence[Rule], text: str, variable: str | None, indent: str
    ) -> list[str]:
        """`variable` holds the mask, if a caller can choose that."""
        style, (mask, *others) = self._style, {self._masks[rule.kind] for rule in rules}
        item, replacement = "pattern", self._replacement(mask, self._constant_for(mask), True)
        if others:
            item, replacement = "[pattern, replacement]", "replacement"
        elif variable:  # it may hold a `$`
            replacement = self._styled("(_, kept«: string») => kept + ") + variable
        start, arguments = f"{text} = {text}.replace(", ["pattern", replacement]
        body = style.listed(start, arguments, ")" + style.end, indent + style.step)
        return [f"for (const {item} of {patterns}) {{", *(style.step + x for x in body), "}"]

    def _function(self, body: Sequence[str], takes_mask: bool) -> str:
        name, step = self._free("maskSecrets"), self._style.step
        start = f"function {name}(text«: string»{', mask«: string»' * takes_mask})«: string» {{"
        lines = [self._styled(f"{start}\n\tlet masked = text;"), *(step + line for line in body)]
        self._definitions.append("\n".join([*lines, self._styled("\treturn masked;\n}")]))
        return name

    def _calls(self, step: Step, calls: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
        style, lines = self._style, []
        indent = self._source.indent_of(step.node) + style.step * bool(step.conditions)
        for function, arguments in calls:
            start = f"{step.variable} = {function}("
            lines += style.listed(start, arguments, ")" + style.end, indent)
        return lines

    def _after(self, step: Step, lines: Sequence[str]) -> Edit:
        if step.conditions:
            inner = (self._style.step + line for line in lines)
            lines = [f"if ({' && '.join(step.conditions)}) {{", *inner, "}"]
        end, indent = self._source.line_end(step.node), self._source.indent_of(step.node)
        return Edit(end, end, "".join(f"\n{indent}{line}" for line in lines))

    def _is_returned(self, step: Step) -> bool:
        """Whether it is all of a `return` that more statements can go in front of."""
        holder, block = step.node.ancestors()[:2]
        is_alone = self._source.text[self._source.line_start(holder) : span(holder)[0]].isspace()
        is_in_block = is_alone and block.kind() == "statement_block"
        return holder.kind() == "return_statement" and is_in_block and not step.may_be_no_text

    def _before_return(self, step: Step, name: str, lines: Sequence[str]) -> Edit:
        holder, end = step.node.ancestors()[0], self._style.end
        lines = [f"let {name} = {step.node.text()}{end}", *lines, f"return {name}{end}"]
        return Edit(*span(holder), f"\n{self._source.indent_of(holder)}".join(lines))

    def _wrapped(self, step: Step, function: str, more: Sequence[str]) -> Edit:
        source, style, node = self._source, self._style, step.node
        text, holder, indent = node.text(), node.ancestors()[0], source.indent_of(node)
        call = f"{function}({', '.join([text, *more])})"
        line = source.text[source.line_start(node) : source.line_end(node)]
        if step.may_be_no_text:
            test = f"typeof {text} === {self._string('string')}"
            call = f"{test} ? {call} : {text}"
            if not style.fits(line.replace(text, call, 1)) and holder.kind() == "return_statement":
                call = re.sub(r" ([?:]) ", rf"\n{indent}{style.step}\1 ", call)
            elif not style.fits(line.replace(text, call, 1)) and holder.field("right") == node:
                return Edit(span(node)[0] - 1, span(node)[1], f"\n{indent}{style.step}{call}")
        if step.may_be_no_text or style.fits(line.replace(text, call, 1)):
            return Edit(*span(node), call)
        own = [x.removeprefix(indent) for x in text.split("\n")]
        lines = style.broken(f"{function}(", [own, *([name] for name in more)], ")")
        return Edit(*span(node), f"\n{indent}".join(lines))

    def _defined(self, user: SgNode, edits: Sequence[Edit]) -> Iterator[Edit]:
        source = self._source
        while (above := user.prev()) and self._belongs_to(above, user):
            user = above
        if self._definitions:
            start = source.line_start(user)
            gap = "\n" * (start > 1 and source.text[start - 2] != "\n")
            yield Edit(start, start, gap + "".join(f"{code}\n\n" for code in self._definitions))

    def _belongs_to(self, above: SgNode, statement: SgNode) -> bool:
        """Whether it is the statement's comment, or one of its overloads."""
        source = self._source
        if above.kind() != "comment":
            return any(node.kind() == "function_signature" for node in (above, *parts(above)))
        is_alone = source.line_start(above) == span(above)[0]
        return is_alone and source.line_end(above) + 1 == source.line_start(statement)
