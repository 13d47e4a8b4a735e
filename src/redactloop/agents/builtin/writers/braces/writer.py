"""The part of a `Writer` that is the same for every language with braces."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import SECRET, AnyRule, Part, Rule, ValueRule, atoms, literal
from redactloop.agents.builtin.writers.base import (
    MASK_NAME,
    Edit,
    Home,
    OwnRule,
    Placement,
    WordList,
    edited,
    span,
)
from redactloop.agents.builtin.writers.braces.homes import Step, Table, homes_in
from redactloop.agents.builtin.writers.braces.source import Source
from redactloop.languages.patterns import portable
from redactloop.languages.trees import parts, walk, words_in


def text_in(source: bytes) -> str:
    return source.decode(errors="surrogateescape").replace(_line_end(source), "\n")


def _line_end(source: bytes) -> str:
    return "\r\n" if 0 < source.count(b"\n") == source.count(b"\r\n") else "\n"


def words_of(rule: Rule) -> list[str]:
    return re.findall(r"[a-z\d]+", rule.name.lower())


def note(part: Part) -> str:
    """For the end of a line, where the example alone says enough."""
    return part.comment.partition(": ")[2] or part.comment


class BracedWriter(ABC):
    FINDS_KEYWORDS = False
    LETTERS: str  # those beyond ASCII, which `\w` does not match here, as they stand in a class

    def __init__(self, original: bytes, source: Source) -> None:
        self._source, self._line_end = source, _line_end(original)

    @abstractmethod
    def written_words(self) -> list[tuple[str, ...]]: ...

    @abstractmethod
    def _grown(self, rules: Sequence[ValueRule], masks: Mapping[str, str]) -> Iterator[Edit]:
        """Adds to the value rules that an earlier run wrote."""

    @abstractmethod
    def _additions(self, masks: Mapping[str, str]) -> "Additions": ...

    @abstractmethod
    def _with_items(self, collection: SgNode, words: Sequence[str]) -> Iterator[Edit]: ...

    @abstractmethod
    def _replaced(self, node: SgNode, text: str) -> Edit: ...

    @abstractmethod
    def _matching_nothing(self, pattern: SgNode) -> str: ...

    def homes(self) -> list[Home]:
        return homes_in(self._source)

    def strings(self) -> dict[str, str]:
        source = self._source
        return {name: text for name, v in source.values.items() if (text := source.text_of(v))}

    def own_rules(self) -> list[OwnRule]:
        source, rules = self._source, []
        for node in source.patterns:
            text = source.text_of(node) or source.expression_of(node)
            rules.append(OwnRule(node, text and portable(text)))
        for words in self.word_lists():
            for item in map(source.word_in, parts(words.node) if words.offset is None else ()):
                pieces = re.split("[ _.-]", item.text().strip("'\"`"))
                rules.append(OwnRule(item, "[ _.-]?".join(map(literal, pieces))))
        return sorted(rules, key=lambda rule: span(rule.node))

    def word_lists(self) -> list[WordList]:
        return list(self._source.word_lists())

    def with_rules(
        self, placement: Placement, rules: Sequence[AnyRule], masks: Mapping[str, str]
    ) -> bytes:
        is_written = bool(self.written_words())
        grown = [rule for rule in rules if isinstance(rule, ValueRule) and is_written]
        new = [self._in_any_alphabet(rule) for rule in rules if rule not in grown]
        edits = self._grown(grown, masks) if grown else ()
        return self._edited([*self._additions(masks).edits(placement, new), *edits])

    def _in_any_alphabet(self, rule: AnyRule) -> AnyRule:
        """Or half of a person's name would stay in view."""
        if rule.kind == SECRET:
            return rule
        secret = ""
        for atom, _ in atoms(rule.secret.replace(r"[^\W\d]", f"[A-Za-z{self.LETTERS}]")):
            letters = rf"\w{self.LETTERS}"
            secret += atom.replace(r"\w", letters if atom.startswith("[") else f"[{letters}]")
        return replace(rule, secret=secret)

    def with_words(self, words: Mapping[WordList, Sequence[str]]) -> bytes:
        edits: list[Edit] = []
        for node in dict.fromkeys(home.node for home in words):
            own = {home.offset: new for home, new in words.items() if home.node == node}
            if None in own:
                edits += self._with_items(node, own[None])
            else:
                more = (Edit(at, at, "|".join(["", *new])) for at, new in own.items() if at)
                edits.append(self._replaced(node, edited(node.text(), more)))
        return self._edited(edits)

    def without(self, rules: Iterable[OwnRule]) -> bytes:
        edits = []
        for node in (rule.node for rule in rules):
            is_pattern = node in self._source.patterns
            # A map's keys must differ.
            never = self._matching_nothing(node) if is_pattern else f'"\\x00{span(node)[0]}"'
            edits.append(Edit(*span(node), never))
        return self._edited(edits)

    def _edited(self, edits: Iterable[Edit]) -> bytes:
        text = edited(self._source.text, edits).replace("\n", self._line_end)
        return text.encode(errors="surrogateescape")


class Additions(ABC):
    """Turns new rules into code once: rows for a table, or steps, and what they need."""

    def __init__(self, source: Source, masks: Mapping[str, str], taken: Iterable[str]) -> None:
        self._source, self._masks, self._taken = source, masks, set(taken)
        self._definitions: list[str] = []

    @abstractmethod
    def _fits(self, table: Table, rule: Rule) -> bool:
        """Whether a row can say all that the rule does."""

    @abstractmethod
    def _rows(self, table: Table, rules: Sequence[Rule]) -> Iterator[Edit]: ...

    @abstractmethod
    def _steps(self, steps: Sequence[Step], rules: Sequence[AnyRule]) -> Iterator[Edit]: ...

    @abstractmethod
    def _defined(self, user: SgNode, edits: Sequence[Edit]) -> Iterator[Edit]:
        """The definitions, next to the part of the file that first uses them."""

    @abstractmethod
    def _string(self, text: str) -> str: ...

    def edits(self, placement: Placement, rules: Sequence[AnyRule]) -> list[Edit]:
        table = placement.table if isinstance(placement.table, Table) else None
        plain = [rule for rule in rules if isinstance(rule, Rule) and placement.is_row(rule)]
        rows = [rule for rule in plain if table and self._fits(table, rule)]
        others = [rule for rule in rules if rule not in rows]
        homes = placement.steps or (table and table.step,)
        steps = [step for step in homes if others and isinstance(step, Step)]
        edits, users = list[Edit](), [step.node for step in steps]
        if table and rows:
            edits += self._rows(table, rows)
            users.append(table.node)
        if steps:
            edits += self._steps(steps, others)
        return (
            [*self._defined(min(users, key=span).ancestors()[-2], edits), *edits] if users else []
        )

    def _free(self, name: str) -> str:
        """A name that the file does not use."""
        while name in self._taken:
            name = f"EXTRA_{name}" if name.isupper() else f"extra{name[0].upper()}{name[1:]}"
        self._taken.add(name)
        return name

    def _constant_for(self, mask: str, before: SgNode | None = None) -> str | None:
        source = self._source
        names = [
            name
            for name, value in source.constants.items()
            if source.text_of(value) == mask and not (before and span(value) > span(before))
        ]
        return min(names, key=lambda name: not MASK_NAME.search(name), default=None)

    def _variable_for(self, mask: str, step: Step) -> str | None:
        """A parameter or field by which the code around the step knows the mask."""
        return _variable_for(self._source, mask, step.node)

    def _fields(self, table: Table) -> list[SgNode]:
        """The values that make up the model row, but for its pattern."""
        assert table.model, "a table has rows"
        source = self._source
        [slot] = source.slots(table.model)

        def inside(node: SgNode) -> Iterator[SgNode]:
            node = source.bare(node)
            if node.kind() == source.PAIR:
                yield from inside(parts(node)[-1])
            elif node in slot.ancestors():
                children = parts(node.field("arguments") or node.field("body") or node)
                yield from (value for child in children for value in inside(child))
            elif node != slot:
                yield node

        return list(inside(table.model))

    def _replacement_in(self, table: Table) -> SgNode | None:
        def replaces(value: SgNode) -> bool:
            text, holder = (
                self._source.text_of(value),
                self._source.around(value, self._source.PAIR),
            )
            is_keyed = holder and table.node in holder.ancestors()
            if holder and is_keyed and MASK_NAME.search(parts(holder)[0].text()):
                return True
            if text is None:
                is_code = value.kind() in (*self._source.FUNCTIONS, *self._source.STRINGS)
                return is_code or bool(MASK_NAME.search(value.text()))
            return bool(re.search(r"[$\[<*]", text) or text in self._masks.values())

        return next(filter(replaces, reversed(self._fields(table))), None)

    def _labels(self, table: Table, rule: Rule) -> dict[SgNode, str]:
        """The rule's name, for the model's key and each of its strings that no other row has."""
        source, labels = self._source, {}
        assert table.model, "a table has rows"
        keys = [source.bare(parts(table.model)[0])] if table.model.kind() == source.PAIR else []
        for node in [*keys, *self._fields(table)]:
            if node.kind() in source.STRINGS and table.node.text().count(node.text()) == 1:
                labels[node] = self._string(_spelled_like(rule, node.text()[1:-1]))
            elif node in keys:
                labels[node] = _spelled_like(rule, node.text())
        return labels


@lru_cache(maxsize=64)
def _variable_for(source: Source, mask: str, place: SgNode) -> str | None:
    function = source.around(place, *source.FUNCTIONS)
    if not function:
        return None
    # What the function is given, and what is declared before the place in the blocks around it.
    given = (function.field(name) for name in ("parameters", "receiver"))
    known = {"this"}.union(*(re.findall(r"[\w$]+", node.text()) for node in given if node))
    for node in source.all(*source.DECLARATIONS):
        if span(node) < span(place) and source.around(node, *source.BLOCKS) in place.ancestors():
            known |= words_in(parts(node)[0])
    kinds = ("identifier", "member_expression", "selector_expression")
    used = (n for n in walk(function) if n.kind() in kinds and source.text_of(n) == mask)
    return next((n.text() for n in used if n.text().partition(".")[0] in known), None)


def _spelled_like(rule: Rule, model: str) -> str:
    words = words_of(rule)
    if " " in model or model.istitle():
        return rule.name[0].upper() + rule.name[1:] if model[0].isupper() else rule.name
    if re.fullmatch(r"[a-z]+(?:[A-Z][a-z]*)*", model):
        return camel_case(words)
    joined = ("-" if "-" in model else "_").join(words)
    return joined.upper() if model.isupper() else joined


def camel_case(words: Sequence[str]) -> str:
    return words[0] + "".join(word.capitalize() for word in words[1:])
