"""Turns new rules into Go, laid out as gofmt would: rows for a table, or a list and a loop."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import AnyRule, Part, Rule, ValueRule, grouped
from redactloop.agents.builtin.writers.base import (
    ABOUT_LABELS,
    ABOUT_LATE,
    ABOUT_STAND_INS,
    LONGEST_CHAIN,
    Edit,
    span,
)
from redactloop.agents.builtin.writers.braces.homes import Step, Table
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.agents.builtin.writers.braces.writer import Additions, camel_case, note, words_of
from redactloop.agents.builtin.writers.go import patterns
from redactloop.agents.builtin.writers.go.patterns import is_plain, keywords, raw
from redactloop.languages.trees import field, parts

WordNames = Mapping[tuple[str, ...], str]  # of the variables that hold sets of words

_LONGEST_KEYWORDS = 100  # that share a line with their pattern
_MASK_SECRETS = """\
// {function} applies each rule to a text that has one of its keywords.
func {function}({parameters} string) string {{
	lower := strings.ToLower(s)
	for _, rule := range {rules} {{
		for _, keyword := range rule.keywords {{
			if strings.Contains(lower, keyword) {{
				s = {helper}(s, rule.pattern, {mask}{unsure})
				break
			}}
		}}
	}}
	return s
}}"""
_MASK_MATCHES = """\
// {helper} masks a pattern's first group. A match in which that takes no part stays.
func {helper}(s string, pattern *regexp.Regexp, mask string{unsure}) string {{
	var out strings.Builder
	{counters}
	for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {{
		start, end := m[2], m[3]{check}
		if start >= done && end > start {{
			out.WriteString(s[done:start] + mask)
			done = end
		}}
	}}
	return out.String() + s[done:]
}}"""
_CHECK = """
		if unsure {{
			isPublic := {label}.MatchString(s[last:start])
			last = end
			// {about_late}
			at := strings.LastIndex(s[m[0]:start], mask)
			isLate := mask != "" && at >= 0 && !pattern.MatchString(s[m[0]+at+len(mask):m[1]])
			if isPublic || isLate || {stand_in}.MatchString(s[start:end]) {{
				continue
			}}
		}}"""
_AFTER = """\
// {after} makes a pattern that starts with one of the words, in any case.
func {after}(words []string, pattern string) *regexp.Regexp {{
	return regexp.MustCompile("(?s)(?i:" + strings.Join(words, "|") + ")" + pattern)
}}"""


def quoted(*texts: str) -> str:
    return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)


def compiled(lines: Sequence[tuple[str, str]]) -> str:
    """From the lines of a pattern, each but the last with its comment."""
    *first, (last, _) = lines
    code = "".join(f"{raw(line)} +{comment and f' // {comment}'}\n\t" for line, comment in first)
    return f"regexp.MustCompile({code}{raw(last)})"


def stand_in_lines(parts: Sequence[Part]) -> list[tuple[str, str]]:
    return [(f"{part.pattern}|", note(part)) for part in parts]


class GoAdditions(Additions):
    def __init__(
        self, source: Source, masks: Mapping[str, str], taken: Iterable[str], words: WordNames
    ) -> None:
        super().__init__(source, masks, taken)
        self._word_names, self._after_name = dict(words), ""

    def _string(self, text: str) -> str:
        return quoted(text)

    def _replacement(
        self, mask: str, name: str | None, groups: tuple[bool, bool], plus: str
    ) -> str:
        """`groups` says whether there is one before the secret, and one after it."""
        before, after = "${1}" * groups[0], f"${{{sum(groups)}}}" * groups[1]
        if not name or "$" in mask:
            return quoted(before + mask.replace("$", "$$") + after)
        return plus.join(filter(None, [before and quoted(before), name, after and quoted(after)]))

    def _variable(self, rule: Rule, code: str, comment: str = "") -> str:
        name = self._free(camel_case([*words_of(rule), "pattern"]))
        self._definitions.append(f"// {comment}\n" * bool(comment) + f"var {name} = {code}")
        return name

    def _is_own(self, table: Table) -> bool:
        """Whether an earlier run wrote it."""
        return table.tests_keywords and "maskMatches" in self._source.names

    def _columns(self, table: Table) -> tuple[bool, bool]:
        """Whether the rows of a table of its own have a mask, and a flag for value rules."""
        kind = field(table.node.parent(), "type")
        return bool(re.search(r"\bmask +string", kind)), "unsure" in kind

    def grown(self, table: Table, rules: Sequence[ValueRule], after: str) -> Iterator[Edit]:
        """With more rows in the table of value rules that an earlier run wrote."""
        self._after_name = after
        lines = [line for rule in rules for line in self._listed(rule, *self._columns(table))]
        yield from self._source.appended(table.node, lines, "\t")
        yield from self._defined(table.node.ancestors()[-2], [])

    def _fits(self, table: Table, rule: Rule) -> bool:
        if self._is_own(table):
            return True
        puts_back = self._replacement_in(table) is not None
        needs_that = rule.followed_by
        return is_plain(rule) and bool(not needs_that or (table.keeps and puts_back))

    def _rows(self, table: Table, rules: Sequence[Rule]) -> Iterator[Edit]:
        assert table.model, "a table has rows"
        source, lines = self._source, []
        [slot], replacement = source.slots(table.model), self._replacement_in(table)
        for rule in rules:
            if self._is_own(table):
                lines += self._listed(rule, *self._columns(table))
                continue
            has_group = table.keeps and bool(rule.keep or not replacement)
            new, mask = self._labels(table, rule), self._masks[rule.kind]
            pattern = patterns.plain(rule, has_group)
            new[slot] = raw(pattern) if slot.kind() in source.STRINGS else compiled([(pattern, "")])
            if slot.kind() == "identifier":
                new[slot] = self._variable(rule, new[slot])
            for value in self._fields(table):
                if table.tests_keywords and value.text().startswith("[]string{"):
                    new[value] = f"[]string{{{quoted(*keywords(rule))}}}"
            if replacement:
                groups = has_group, bool(rule.followed_by)
                new[replacement] = self._replacement(mask, self._constant_for(mask), groups, " + ")
            row = source.spliced(table.model, new) + ","
            row = row.replace("\n" + source.indent_of(table.model), "\n")
            # Comments inside the model are about the model.
            lines += [
                f"// {rule.comment}",
                *re.sub(r"\n\s*//.*|(?<=,) +// .*", "", row).split("\n"),
            ]
        return source.appended(table.node, lines, "\t")

    def _steps(self, steps: Sequence[Step], rules: Sequence[AnyRule]) -> Iterator[Edit]:
        step = steps[0]
        is_short = len(rules) <= LONGEST_CHAIN and all(map(is_plain, rules))
        if is_short and len(steps) == 1 and step.variable and not self._is_of_bytes(step):
            yield self._after(step, [self._chained(step, r) for r in rules if isinstance(r, Rule)])
            return
        masks = {self._masks[rule.kind] for rule in rules}
        variables = [self._variable_for(min(masks), step) for step in steps]
        takes_mask = len(masks) == 1 and all(variables)
        function = self._function(rules, takes_mask)
        for step, variable in zip(steps, variables, strict=True):
            text, more = step.variable or step.node.text(), f", {variable}" * takes_mask
            call = f"{function}({text}{more})"
            if self._is_of_bytes(step):
                call = f"[]byte({function}(string({text}){more}))"
            if step.variable:
                yield self._after(step, [call])
            elif step.may_be_no_text:
                statement = self._source.around(
                    step.node, "return_statement", "assignment_statement"
                )
                indent = self._source.indent_of(statement := statement or step.node)
                lines = [
                    f"if s, ok := {text}.(string); ok {{",
                    f"\t{text} = {function}(s{more})",
                    "}",
                ]
                at = span(statement)[0]
                yield Edit(at, at, "".join(f"{line}\n{indent}" for line in lines))
            else:
                yield Edit(*span(step.node), call)

    def _is_of_bytes(self, step: Step) -> bool:
        calls = self._source.substitutions(step.node)
        called = field(calls[-1 if step.variable else 0], "function") if calls else "String"
        return "String" not in called and not called.startswith("strings.")

    def _chained(self, step: Step, rule: Rule) -> str:
        mask, groups = self._masks[rule.kind], (bool(rule.keep), bool(rule.followed_by))
        name = self._variable_for(mask, step) or self._constant_for(mask)
        pattern = self._variable(
            rule, compiled([(patterns.plain(rule, groups[0]), "")]), rule.comment
        )
        replacement = self._replacement(mask, name, groups, "+")
        return f"{pattern}.ReplaceAllString({step.variable}, {replacement})"

    def _after(self, step: Step, calls: Sequence[str]) -> Edit:
        lines = [f"{step.variable} = {call}" for call in calls]
        if step.conditions:
            lines = [f"if {' && '.join(step.conditions)} {{", *(f"\t{x}" for x in lines), "}"]
        end, indent = self._source.line_end(step.node), self._source.indent_of(step.node)
        return Edit(end, end, "".join(f"\n{indent}{line}" for line in lines))

    def _function(self, rules: Sequence[AnyRule], takes_mask: bool) -> str:
        """Defines a list of the rules, and a function that applies them."""
        function, helper, name = map(self._free, ("maskSecrets", "maskMatches", "secretRules"))
        masks = [self._masks[rule.kind] for rule in rules]
        guessing = [rule for rule in rules if isinstance(rule, ValueRule)]
        is_paired, unsure = len(set(masks)) > 1, bool(guessing)
        self._after_name = self._free("afterAny") if guessing else ""
        lines = [f"var {name} = []struct {{", "\tkeywords []string", "\tpattern  *regexp.Regexp"]
        lines += ["\tmask     string"] * is_paired
        lines += ["\tunsure   bool // what it finds may be harmless"] * unsure
        rows = [f"\t{line}" for rule in rules for line in self._listed(rule, is_paired, unsure)]
        self._definitions.append("\n".join([*lines, "}{", *rows, "}"]))
        check = self._check(guessing[0]) if guessing else ""
        mask = "mask" if takes_mask else self._constant_for(masks[0]) or quoted(masks[0])
        self._definitions += [
            _MASK_SECRETS.format(
                function=function,
                parameters="s, mask" if takes_mask else "s",
                rules=name,
                helper=helper,
                mask="rule.mask" if is_paired else mask,
                unsure=", rule.unsure" * unsure,
            ),
            _MASK_MATCHES.format(
                helper=helper,
                unsure=", unsure bool" * unsure,
                counters="done, last := 0, 0" if unsure else "done := 0",
                check=check,
            ),
        ]
        return function

    def _listed(self, rule: AnyRule, has_mask: bool, has_flag: bool) -> list[str]:
        if isinstance(rule, ValueRule):
            words = self._words(rule)
            pattern = raw(f"{rule.gap}({rule.secret}){grouped(rule.followed_by)}")
            fields = [words, f"{self._after_name}({words}, {pattern})"]
        else:
            fields = [f"[]string{{{quoted(*keywords(rule))}}}", compiled(patterns.capturing(rule))]
        mask = self._masks[rule.kind]
        fields += [self._constant_for(mask) or quoted(mask)] * has_mask
        fields += ["true" if isinstance(rule, ValueRule) else "false"] * has_flag
        between = ",\n\t" if len(fields[0]) > _LONGEST_KEYWORDS else ", "
        return [
            f"// {rule.comment}",
            *f"{{{fields[0]}{between}{', '.join(fields[1:])}}},".split("\n"),
        ]

    def _words(self, rule: ValueRule) -> str:
        if rule.words not in self._word_names:
            name = self._word_names[rule.words] = self._free(f"{rule.after}Words")
            line = f"var {name} = []string{{{quoted(*rule.words)}}}"
            is_next = self._definitions and self._definitions[-1].endswith('"}')
            self._definitions.append(f"{self._definitions.pop()}\n{line}" if is_next else line)
        return self._word_names[rule.words]

    def _check(self, rule: ValueRule) -> str:
        """Defines what value rules share. Gives the code that spares a harmless value."""
        label, stand_in = self._free("publicLabel"), self._free("standIn")
        *first, last = rule.stand_ins
        stand_ins = compiled([("^(?:", ""), *stand_in_lines(first), (f"{last.pattern})$", "")])
        self._definitions += [
            _AFTER.format(after=self._after_name),
            f"// {ABOUT_LABELS}\nvar {label} = {compiled([(rule.public_label, '')])}",
            f"// {ABOUT_STAND_INS}\nvar {stand_in} = {stand_ins} // {note(last)}",
        ]
        return _CHECK.format(label=label, stand_in=stand_in, about_late=ABOUT_LATE)

    def _defined(self, user: SgNode, edits: Sequence[Edit]) -> Iterator[Edit]:
        source = self._source
        new = "".join([*self._definitions, *(edit.text for edit in edits)])
        for package in ("regexp", "strings"):
            is_imported = any(spec.text() == quoted(package) for spec in source.all("import_spec"))
            if re.search(rf"\b{package}\.[A-Z]", new) and not is_imported:
                yield self._import(
                    package, is_first=package == "regexp" or "regexp" in source.names
                )
        end = source.line_end(user)
        yield Edit(end, end, "".join(f"\n\n{code}" for code in self._definitions))

    def _import(self, package: str, is_first: bool) -> Edit:
        """In its place among those of the standard library."""
        source, line = self._source, quoted(package)
        lists = [node for node in source.all("import_spec_list") if parts(node)]
        if not lists:
            last = [*source.all("package_clause"), *source.all("import_declaration")][-1]
            end, is_apart = source.line_end(last), last.kind() == "package_clause" and is_first
            return Edit(end, end, "\n" * is_apart + f"\nimport {line}")
        earlier, start = None, span(lists[0])[0] + 1
        for spec in parts(lists[0]):
            if field(spec, "path") > line or "\n\n" in source.text[start : span(spec)[0]]:
                break
            earlier = spec
        at = source.line_end(earlier) if earlier else start
        return Edit(at, at, f"\n\t{line}")
