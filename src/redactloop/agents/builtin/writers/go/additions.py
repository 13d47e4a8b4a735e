"""Turns new rules into Go, laid out as gofmt would: rows for a table, or a list and a loop."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import AnyRule, NamedRule, Rule
from redactloop.agents.builtin.writers.base import LONGEST_CHAIN, Edit, span
from redactloop.agents.builtin.writers.braces.homes import Step, Table
from redactloop.agents.builtin.writers.braces.writer import Additions, camel_case, note, words_of
from redactloop.agents.builtin.writers.go import patterns
from redactloop.agents.builtin.writers.go.patterns import is_plain, keywords, raw
from redactloop.languages.trees import field, parts

_LONGEST_KEYWORDS = 100  # that share a line with their pattern
_MASK_SECRETS = """\
// {function} applies each rule to a text that has one of its keywords.
func {function}({parameters} string) string {{
	lower := strings.ToLower(s)
	for _, rule := range {rules} {{
		for _, keyword := range rule.keywords {{
			if strings.Contains(lower, keyword) {{
				s = {helper}(s, rule.pattern, {mask})
				break
			}}
		}}
	}}
	return s
}}"""
_MASK_MATCHES = """\
// {helper} masks a pattern's first group. A match in which that takes no part stays.
func {helper}(s string, pattern *regexp.Regexp, mask string) string {{
	var out strings.Builder
	done := 0
	for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {{
		start, end := m[2], m[3]{named}
		if start >= done && end > start {{
			out.WriteString(s[done:start] + mask)
			done = end
		}}
	}}
	return out.String() + s[done:]
}}"""
_FIND_VALUE = """
		if pattern == {name} && start >= done {{ // The secret is the value that follows.
			start = m[1] - len(pattern.ExpandString(nil, "$ahead", s, m))
			if {stand_in}.MatchString(s[start-2:]) {{
				continue
			}}
			value := {value}.FindStringSubmatchIndex(s[start-2:])
			end = start + len({value}.ExpandString(nil, "$value", s[start-2:], value))
		}}"""


def quoted(*texts: str) -> str:
    return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)


def compiled(lines: Sequence[tuple[str, str]]) -> str:
    """From the lines of a pattern, each but the last with its comment."""
    *first, (last, _) = lines
    code = "".join(f"{raw(line)} +{comment and f' // {comment}'}\n\t" for line, comment in first)
    return f"regexp.MustCompile({code}{raw(last)})"


def any_of(opening: str, alternatives: Iterable[tuple[str, str]]) -> str:
    *first, (last, remark) = alternatives
    lines = [(f"{opening}(?:", ""), *((f"{x}|", comment) for x, comment in first), (f"{last})", "")]
    return f"{compiled(lines)} // {remark}"


class GoAdditions(Additions):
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

    def _variable(self, rule: AnyRule, code: str, comment: str = "") -> str:
        name = self._free(camel_case([*words_of(rule), "pattern"]))
        self._definitions.append(f"// {comment}\n" * bool(comment) + f"var {name} = {code}")
        return name

    def _is_own(self, table: Table) -> bool:
        """Whether an earlier run wrote it."""
        return table.tests_keywords and "maskMatches" in self._source.names

    def _fits(self, table: Table, rule: AnyRule) -> bool:
        if self._is_own(table):
            return isinstance(rule, Rule)
        puts_back = self._replacement_in(table) is not None
        needs_that = isinstance(rule, Rule) and rule.followed_by
        return is_plain(rule) and bool(not needs_that or (table.keeps and puts_back))

    def _rows(self, table: Table, rules: Sequence[AnyRule]) -> Iterator[Edit]:
        assert table.model, "a table has rows"
        source, lines = self._source, []
        [slot], replacement = source.slots(table.model), self._replacement_in(table)
        for rule in (rule for rule in rules if isinstance(rule, Rule)):
            if self._is_own(table):
                has_mask = len(self._fields(table)) > 1
                lines += self._listed(rule, compiled(patterns.capturing(rule)), has_mask)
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
        is_paired, place, find_value = len(set(masks)) > 1, len(self._definitions), ""
        lines = [f"var {name} = []struct {{", "\tkeywords []string", "\tpattern  *regexp.Regexp"]
        lines += [*["\tmask     string"] * is_paired, "}{"]
        for rule in rules:
            if isinstance(rule, NamedRule):
                pattern, find_value = self._named(rule)
            else:
                pattern = compiled(patterns.capturing(rule))
            lines += [f"\t{line}" for line in self._listed(rule, pattern, is_paired)]
        mask = "mask" if takes_mask else self._constant_for(masks[0]) or quoted(masks[0])
        applying = _MASK_SECRETS.format(
            function=function,
            parameters="s, mask" if takes_mask else "s",
            rules=name,
            helper=helper,
            mask="rule.mask" if is_paired else mask,
        )
        self._definitions.insert(place, "\n".join([*lines, "}"]))
        self._definitions += [applying, _MASK_MATCHES.format(helper=helper, named=find_value)]
        return function

    def _listed(self, rule: AnyRule, pattern: str, has_mask: bool) -> list[str]:
        mask = self._masks[rule.kind]
        fields = [f"[]string{{{quoted(*keywords(rule))}}}", pattern]
        fields += [self._constant_for(mask) or quoted(mask)] * has_mask
        between = ",\n\t" if len(fields[0]) > _LONGEST_KEYWORDS else ", "
        return [f"// {rule.comment}", *f"{{{between.join(fields)}}},".split("\n")]

    def _named(self, rule: NamedRule) -> tuple[str, str]:
        """Defines its patterns. Gives the one for names, and the code that finds the value."""
        name, stand_in, value = map(self._free, ("secretName", "standIn", "secretValue"))
        opening = patterns.harmless(rule) + patterns.names(rule)
        separators = patterns.in_order((patterns.separator(p), note(p)) for p in rule.separators)
        near = filter(patterns.has_short_context, rule.stand_ins)
        stand_ins = any_of("(?s)^", ((patterns.in_context(part), note(part)) for part in near))
        values = any_of("(?s)^", ((patterns.value(part), note(part)) for part in rule.values))
        self._definitions += [
            f"var {name} = {any_of(opening, separators)}",
            f"// {stand_in} and {value} start two characters before the value, to see any quote.\n"
            f"var {stand_in} = {stand_ins}",
            f"var {value} = {values}",
        ]
        return name, _FIND_VALUE.format(name=name, stand_in=stand_in, value=value)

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
