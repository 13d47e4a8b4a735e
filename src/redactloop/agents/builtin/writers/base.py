"""What the agent needs of a writer, and what all writers share.

A writer only says what might work. The agent tries each home, word and cut on a draft, so a writer
need not understand the target, and may offer too much.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple, Protocol

from ast_grep_py import SgNode

from redactloop.agents.builtin.rules import (
    SECRET,
    AnyRule,
    Exemption,
    Part,
    Position,
    Rule,
    ValueRule,
    atoms,
)

LONGEST_CHAIN = 3

SECRET_WORD = re.compile(r"(?i)pass|pwd|secret|token|key|auth|bearer|credential|cookie|://")
MASK_NAME = re.compile(r"(?i)mask|redact|placeholder|replacement|censor|hidden|filtered|substitute")
_TYPE_CHECK = re.compile(r"isinstance\(|typeof ")
_SEARCH = re.compile(r"""["'] in |\.(?:includes|Contains)\(""")  # also in a lowered copy

# What the comments above the value rules' definitions say, in every language.
ABOUT_VALUES = "Words that announce a secret, and what may follow. The group is masked."
ABOUT_LABELS = "What stands right before a value that is public."
ABOUT_STAND_INS = "Values that only stand in for a secret."
ABOUT_LATE = "Before a mask, the word has had its value."

_OPENING = re.compile(r"(?:\(\?[a-z]+\))?(?:\\b)?")
_MAY_END_A_NAME = re.compile(r"[a-z)]|\{\w+\}")
_LEADS_TO_A_VALUE = re.compile(r"(?<!\?)(?<!\?i)[:=]|[A-Za-z]{3}|\{\w+\}")
_REPEATED_CLASS = re.compile(r"(\[.*\]|\\[SwW]|\.)[+*{].*")


@dataclass(frozen=True, eq=False)
class Home:
    """A place for new rules: a table of the file's, or a point in one of its functions."""

    node: SgNode
    is_table: bool
    keeps: bool = True  # a rule here can leave the text that leads up to its secret
    is_optional: bool = False  # a caller may swap this table out, or the one before this step
    tests_keywords: bool = False  # each row has a keyword, without which its pattern is skipped
    step: "Home | None" = None  # after the loop over this table, for rules that no row can hold


@dataclass(frozen=True)
class Placement:
    """A table takes the rules that it can, and all of the `steps` take the others."""

    table: Home | None = None
    steps: tuple[Home, ...] = ()

    def is_row(self, rule: AnyRule) -> bool:
        return bool(
            self.table and isinstance(rule, Rule) and (self.table.keeps or rule.can_go_whole)
        )

    def takes(self, rule: AnyRule) -> bool:
        return bool(self.steps or (self.table and self.table.step)) or self.is_row(rule)


@dataclass(frozen=True, eq=False)
class OwnRule:
    """A pattern that the file has, or a word in one of its lists."""

    node: SgNode
    expression: str | None  # what a text must match for it to matter, if that can be told

    @property
    def line(self) -> int:
        return self.node.range().start.line + 1


@dataclass(frozen=True, eq=False)
class Cut:
    """A point in an own pattern at which an exemption could stand."""

    node: SgNode  # a string
    offset: int  # in the source between its quotes
    at: Position
    run: str = ""  # the class that the pattern starts by repeating, with nothing to anchor it


@dataclass(frozen=True, eq=False)
class WordList:
    """Names of secrets, as the items of a collection or the alternatives of a pattern."""

    node: SgNode
    words: tuple[str, ...]
    offset: int | None = None  # in a pattern's source, where another alternative would go
    # Tests of whether a key is in the collection. New words then go to a list of keys' endings.
    tests: tuple[SgNode, ...] = ()


class Writer(Protocol):
    """Reads one version of a target. Each `with_` method gives a new version."""

    FINDS_KEYWORDS: bool  # its steps test keywords even for a rule that names none

    def homes(self) -> list[Home]:
        """The likeliest first. Each lies behind the switches that the file's own rules obey."""

    def strings(self) -> dict[str, str]:
        """The text of its constants and defaults, by name."""

    def own_rules(self) -> list[OwnRule]: ...

    def cuts(self, rule: OwnRule) -> list[Cut]: ...

    def word_lists(self) -> list[WordList]: ...

    def written_words(self) -> list[tuple[str, ...]]:
        """Each set of words for which an earlier run wrote value rules."""

    def with_rules(
        self, placement: Placement, rules: Sequence[AnyRule], masks: Mapping[str, str]
    ) -> bytes:
        """After the file's own, with the mask for each one's kind."""

    def with_words(self, words: Mapping[WordList, Sequence[str]]) -> bytes: ...

    def with_exemptions(self, exemptions: Mapping[Exemption, Sequence[Cut]]) -> bytes: ...

    def without(self, rules: Iterable[OwnRule]) -> bytes:
        """With these matching nothing."""


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


def function_of(node: SgNode) -> SgNode | None:
    """The innermost one around it, in any of the grammars."""
    return next((a for a in node.ancestors() if re.search("func|method", a.kind())), None)


def shared_tests(statements: Sequence[SgNode], variable: str) -> list[str]:
    """What must hold for any of them to run, but for tests of what the variable's text holds."""
    names_it = re.compile(rf"(?<![\w$.]){re.escape(variable)}\b")
    first, *others = (list(_tests_of(statement, names_it)) for statement in statements)
    return [
        test
        for test in first
        if all(test in own for own in others)
        and (_TYPE_CHECK.match(test) or not (names_it.search(test) or _SEARCH.search(test)))
    ]


def _tests_of(statement: SgNode, names_it: re.Pattern[str]) -> Iterator[str]:
    """None where an `else` works on the variable too."""
    condition, body, otherwise = map(statement.field, ("condition", "consequence", "alternative"))
    if condition and body and not (otherwise and names_it.search(otherwise.text())):
        yield from _operands(condition)
        inner = body.find(kind="if_statement")
        if inner and inner.text() == body.text().strip("{} \t\r\n"):
            yield from _tests_of(inner, names_it)


def _operands(test: SgNode) -> list[str]:
    parts = test.children()
    if test.kind() == "parenthesized_expression":
        return _operands(parts[1])
    if (operator := test.field("operator")) and operator.text() in ("and", "&&"):
        return _operands(parts[0]) + _operands(parts[-1])
    is_either = operator and operator.text() in ("or", "||")
    return [f"({test.text()})" if is_either else test.text()]


def listed(rules: Sequence[Rule]) -> list[Rule]:
    """Those that share a list and a loop, which tests their keywords. A few get a line each."""
    with_keyword = [rule for rule in rules if rule.keyword or rule.kind != SECRET]
    return with_keyword if len(with_keyword) > LONGEST_CHAIN else []


def by_words(rules: Iterable[AnyRule]) -> dict[tuple[str, ...], list[ValueRule]]:
    """The value rules among them."""
    groups: dict[tuple[str, ...], list[ValueRule]] = {}
    for rule in rules:
        if isinstance(rule, ValueRule):
            groups.setdefault(rule.words, []).append(rule)
    return groups


def cuts_in(node: SgNode, pattern: str, depth: int = 0, is_first: bool = True) -> Iterator[Cut]:
    """`pattern` is the source of one string of it, which starts inside `depth` groups."""
    found = atoms(pattern)
    offsets = list(accumulate((len(atom) for atom, _ in found), initial=0))
    opening = (_OPENING.match(pattern) or [""])[0]
    first = next((atom for atom, _ in atoms(pattern[len(opening) :])), "")
    if is_first and (run := _REPEATED_CLASS.fullmatch(first)):
        yield Cut(node, len(opening), "start", run[1] * (r"\b" not in opening))
    for (atom, inner), before, after in zip(found, offsets, offsets[1:], strict=False):
        opens_value = atom in ("(", "(?:") or _REPEATED_CLASS.fullmatch(atom)
        is_announced = not is_first or _LEADS_TO_A_VALUE.search(pattern[:before])
        if not depth + inner and opens_value and is_announced:
            yield Cut(node, before, "value")
        if _MAY_END_A_NAME.fullmatch(atom) and re.match(r"[^A-Za-z|)]", pattern[after:]):
            yield Cut(node, after, "name")


class Exceptions(NamedTuple):
    """More for the value rules that an earlier run wrote."""

    labels: list[Part]
    stand_ins: list[Part]


def split_off(
    exemptions: Mapping[Exemption, Sequence[Cut]], table: SgNode | None
) -> tuple[Exceptions, dict[Exemption, list[Cut]]]:
    """What is for the table of value rules, and the exemptions for other patterns."""
    own = (e for e, cuts in exemptions.items() if any(cut.node == table for cut in cuts))
    parts = [part for exemption in own for part in exemption.parts]
    exceptions = Exceptions(
        [part.as_label for part in parts if not part.pattern],
        [part.as_stand_in for part in parts if part.pattern],
    )
    others = {e: [cut for cut in cuts if cut.node != table] for e, cuts in exemptions.items()}
    return exceptions, {exemption: cuts for exemption, cuts in others.items() if cuts}


def typed(code: str, is_typed: bool) -> str:
    """With or without the types that stand in «»."""
    return re.sub("«(.*?)»", r"\1" * is_typed, code)


def span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one point keep their order."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        parts += [text[done : edit.start], edit.text]
        done = max(done, edit.end)
    return "".join([*parts, text[done:]])


def added_lines(before: bytes, after: bytes) -> int:
    """As a diff counts them."""
    new = after.splitlines()
    kept = SequenceMatcher(None, before.splitlines(), new, autojunk=len(new) > 1000)
    return len(new) - sum(block.size for block in kept.get_matching_blocks())


def wrapped(pattern: str, width: int) -> Iterator[str]:
    """The pattern in lines, each ended where a reader would pause: outside groups, or at a `|`."""
    left = atoms(pattern)
    while sum(len(atom) for atom, _ in left) > width and len(left) > 1:
        used, ranks = 0, {}
        for end, (atom, depth) in enumerate(left):
            if end and used <= width:
                is_pause = atom == "|" or (atom.startswith("(") and depth == 0)
                ranks[end] = (used > width // 3, is_pause or not depth, -depth, is_pause, end)
            used += len(atom)
        end = max(ranks, key=ranks.__getitem__, default=1)
        yield "".join(atom for atom, _ in left[:end])
        left = left[end:]
    yield "".join(atom for atom, _ in left)
