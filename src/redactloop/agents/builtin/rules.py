"""Rules as data, free of any language, and what they do to a text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Literal, TypeAlias

import regex

from redactloop.matching.leaks import Span, between

Position: TypeAlias = Literal["start", "name", "value"]  # in a pattern; library.toml says more

SECRET = "secret"  # the kind of every rule that names no other
MATCH_SECONDS = 2.0
LABEL_REACH = 30  # characters before a value in which its label is looked for


@dataclass(frozen=True, kw_only=True)
class Described:
    """What a comment in the target says about a rule, or about a part of one."""

    title: str
    example: str = ""  # with SECRET in place of the value
    hides: tuple[str, ...] = field(default=(), compare=False)
    leaves: tuple[str, ...] = field(default=(), compare=False)
    frequency: float = field(default=0, compare=False)

    @property
    def comment(self) -> str:
        shown = regex.sub(r"(?:SECRET|CAPITALS)+", "...", self.example).replace("\x1b", "\\e")
        shown = " ".join(shown.partition("....")[0].split()) + "..." * ("...." in shown)
        return f"{self.title}: {shown}" if shown else self.title


@dataclass(frozen=True, kw_only=True)
class Part(Described):
    """One alternative inside a rule."""

    pattern: str
    preceded_by: str = ""
    followed_by: str = ""

    @property
    def expression(self) -> str:
        """For a dialect that has lookaround."""
        if not (self.preceded_by or self.followed_by):
            return self.pattern
        behind = "|".join(f"(?<={text})" for text in self._of_one_width)
        if not (self.pattern or self.followed_by):
            return behind
        ahead = self.followed_by and f"(?={self.followed_by})"
        return grouped(behind) + grouped(self.pattern) + ahead

    @property
    def negated(self) -> str:
        behind = "".join(f"(?<!{text})" for text in self._of_one_width)
        return f"(?!{self.expression})" if self.pattern else behind

    @property
    def _of_one_width(self) -> list[str]:
        """What it is preceded by, as Python's lookbehind needs it."""
        by_width: dict[int, list[str]] = {}
        for option in alternatives(self.preceded_by):
            by_width.setdefault(len(option), []).append("".join(option))
        return ["|".join(options) for options in by_width.values()]

    @property
    def as_exception(self) -> str:
        """For a comment."""
        return f"Not {self.comment[0].lower()}{self.comment[1:]}"

    @property
    def as_stand_in(self) -> "Part":
        """Those match whole values, and see nothing around them."""
        return replace(self, preceded_by="", followed_by="")

    @property
    def as_label(self) -> "Part":
        """For a part that only names the key before a value."""
        key = regex.sub(r"""^["'<-]+|[\s"'=:>\\]+$""", "", self.preceded_by)
        return replace(self, pattern=key, preceded_by="")


@dataclass(frozen=True, kw_only=True)
class Exemption:
    """Text that one of the target's patterns is to pass over: one of its parts, in a frame."""

    name: str
    title: str
    at: Position
    parts: tuple[Part, ...]
    before: str = ""
    after: tuple[str, ...] = ()  # in lines

    def only(self, *parts: Part) -> "Exemption":
        return replace(self, parts=parts)

    @property
    def expression(self) -> str:
        own = either(self.parts)
        return self.before + grouped(own) + "".join(self.after) if self.after else own

    @property
    def negated(self) -> str:
        is_bare = len(self.parts) == 1 and not self.after
        return self.parts[0].negated if is_bare else f"(?!{self.expression})"


@dataclass(frozen=True, kw_only=True)
class Rule(Described):
    """Masks what matches `secret` right after `keep`, unless a stand-in matches there."""

    name: str
    keep: str
    secret: str
    followed_by: str = ""
    keyword: str = ""  # every match, put in lower case, holds it
    ignore_case: bool = False  # in `keep` alone
    gap: str = ""  # stays too, between `keep` and the secret
    may_go_whole: bool = False  # nothing is lost if `keep` is masked too
    kind: str = SECRET
    rank: int = 0  # it runs after those with a lower one
    stand_ins: tuple[Part, ...] = ()

    @property
    def can_go_whole(self) -> bool:
        return self.may_go_whole or not self.keep

    @property
    def kept_group(self) -> str:
        is_group = (
            len(pieces(self.keep)) == 1 and self.keep.startswith("(?:") and self.keep[-1] == ")"
        )
        if self.ignore_case:
            return f"((?i:{self.keep}){self.gap})"
        return f"({self.keep[3:-1] if is_group and not self.gap else self.keep}{self.gap})"

    @property
    def after_keep(self) -> str:
        """For a dialect that has lookaround."""
        unless = "".join(part.negated for part in self.stand_ins)
        return self.quick_start or unless + self.masked_part

    @property
    def quick_start(self) -> str:
        """With its first character before what it looks behind for, which halves the search."""
        start = regex.match(r"\\b(\[[\dA-Z-]+\])(?![*+?{])", self.masked_part)
        if not start or self.keep or any(part.pattern for part in self.stand_ins):
            return ""
        behind = (r"\w", *(part.preceded_by for part in self.stand_ins))
        return (
            start[1]
            + "".join(f"(?<!{grouped(b)}.)" for b in behind)
            + self.masked_part[start.end() :]
        )

    @property
    def masked_part(self) -> str:
        return self.secret + (self.followed_by and f"(?={self.followed_by})")

    @cached_property
    def expression(self) -> str:
        return self.kept_group + self.after_keep

    @property
    def key(self) -> str:
        """Equal for rules that do the same."""
        return self.expression

    def spans(self, text: str) -> list[Span]:
        return [(match.end(1), match.end()) for match in matches(self.expression, text)]

    def masked(self, text: str, mask: str) -> str:
        return _with_masks(text, self.spans(text), mask)


@dataclass(frozen=True, kw_only=True)
class ValueRule(Described):
    """Masks the value that follows one of its words and a gap, unless that is harmless.

    It is harmless if it is a stand-in, has a public label, or is late: a mask stands between it and
    the nearest word, which was then about the masked value.
    A target's value rules share that test and its code.
    """

    name: str
    after: str  # which of the library's sets its words are from
    gap: str
    secret: str
    followed_by: str = ""
    words: tuple[str, ...] = ()
    labels: tuple[Part, ...] = ()
    stand_ins: tuple[Part, ...] = ()
    kind: str = SECRET
    keyword: str = ""

    @property
    def pattern(self) -> str:
        """For what follows a word, in a dialect that has lookaround."""
        return f"{self.gap}({self.secret})" + (self.followed_by and f"(?={self.followed_by})")

    @cached_property
    def expression(self) -> str:
        """It matches wherever the rule may mask."""
        return f"(?s)(?i:{'|'.join(self.words)}){self.pattern}"

    @cached_property
    def public_label(self) -> str:
        return rf"(?i)(?:{either(self.labels)})\W*$"

    @cached_property
    def key(self) -> str:
        return "\n".join([self.expression, self.public_label, either(self.stand_ins)])

    def spans(self, text: str) -> list[Span]:
        return [span for word in self.words for span in self._spans_after(word, text, "\0")]

    def masked(self, text: str, mask: str) -> str:
        lowered = text.lower()
        for word in filter(lowered.__contains__, self.words):
            text = _with_masks(text, self._spans_after(word, text, mask), mask)
        return text

    def _spans_after(self, word: str, text: str, mask: str) -> list[Span]:
        return [
            match.span(1)
            for match in matches(f"(?s)(?i:{word}){self.pattern}", text)
            for start in [match.start(1)]
            if word in text[match.start() : start].rpartition(mask)[2].lower()
            and not compiled(self.public_label).search(text, max(start - LABEL_REACH, 0), start)
            and not compiled(either(self.stand_ins)).fullmatch(match[1])
        ]


AnyRule: TypeAlias = Rule | ValueRule


@lru_cache(maxsize=512)
def compiled(expression: str) -> regex.Pattern[str]:
    return regex.compile(expression)


def matches(expression: str, text: str) -> list[regex.Match[str]]:
    """None at all if the pattern stalls, so that such a rule gains nothing."""
    try:
        return list(compiled(expression).finditer(text, timeout=MATCH_SECONDS))
    except TimeoutError:
        return []


def _with_masks(text: str, spans: Sequence[Span], mask: str) -> str:
    return mask.join(between(text, spans))


def either(parts: Sequence[Part]) -> str:
    return "|".join(part.expression for part in parts)


def grouped(pattern: str) -> str:
    return f"(?:{pattern})" if "|" in pieces(pattern) else pattern


def literal(text: str) -> str:
    """A pattern for just this text, with no more escapes than it needs."""
    escaped = regex.sub(r"[\\\[\]{}()|*+?^$.]", r"\\\g<0>", text)
    return regex.sub(r"[\x00-\x1f]", lambda match: ascii(match[0])[1:-1], escaped)


_ATOM = regex.compile(
    r"""(?: \(\?[:=!] | \(\?<[=!] | \(\?P?<\w+> | \(\?[a-z-]+: | [(|] )
      | (?: \\x\w\w | \\. | \[\^?\]?(?:\\.|[^\]\\])*\] | \{\{?[^{}]*\}\}? | . )
        (?: [*+?] | \{\{?[\d,]+\}\}? )* """,
    regex.VERBOSE | regex.DOTALL,
)


@lru_cache(maxsize=1024)
def atoms(pattern: str) -> list[tuple[str, int]]:
    """The smallest parts that a pattern can be cut into, each with how many groups it is in."""
    found, depth = [], 0
    for atom in _ATOM.findall(pattern):
        found.append((atom, depth))
        depth += atom.startswith("(") - atom.startswith(")")
    return found


def pieces(pattern: str) -> list[str]:
    """The atoms outside all groups, and each outermost group whole."""
    found: list[str] = []
    for atom, depth in atoms(pattern):
        if depth > 0:
            found[-1] += atom
        else:
            found.append(atom)
    return found


def alternatives(pattern: str) -> list[list[str]]:
    """The pieces of each."""
    groups = groupby(pieces(pattern), key=lambda piece: piece == "|")
    return [list(own) for is_bar, own in groups if not is_bar]
