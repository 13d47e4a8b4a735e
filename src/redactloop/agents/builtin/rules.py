"""Rules as data, free of any language, and what they do to a text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

import regex

Position: TypeAlias = Literal["start", "name", "value"]  # in a pattern; library.toml says more

SECRET = "secret"  # the kind of every rule that names no other
MATCH_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Described:
    """What a comment in the target says about a rule, or about a part of one."""

    title: str
    example: str = ""  # with SECRET in place of the value
    hides: tuple[str, ...] = field(default=(), compare=False)
    leaves: tuple[str, ...] = field(default=(), compare=False)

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
        behind = self.preceded_by and f"(?<={self.preceded_by})"
        return behind + grouped(self.pattern) + (self.followed_by and f"(?={self.followed_by})")

    @property
    def negated(self) -> str:
        return f"(?!{self.expression})" if self.pattern else f"(?<!{self.preceded_by})"


@dataclass(frozen=True, kw_only=True)
class Exemption(Part):
    """Text that one of the target's patterns is to pass over."""

    at: Position


@dataclass(frozen=True, kw_only=True)
class Rule(Described):
    """Masks what matches `secret` right after `keep`, unless a stand-in matches there."""

    name: str
    keep: str
    secret: str
    followed_by: str = ""
    keyword: str = ""  # every match, put in lower case, holds it
    ignore_case: bool = False  # in `keep` alone
    unless_after: tuple[str, ...] = ()  # words, in any case, that `keep` must not be the end of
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
            # The search is twice as quick for knowing the first letters.
            letters = first_letters(self.keep) if self.kind == SECRET else ""
            start = letters and f"(?={letters})"
            return f"((?i:{start}{grouped(self.keep)}{not_after(self.unless_after)}){self.gap})"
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


@dataclass(frozen=True, kw_only=True)
class NamedRule:
    """Masks the value after a name and a separator, unless a stand-in matches there.

    It is one rule however many separators it has, since looking for the names is what takes time.
    """

    names: tuple[str, ...]  # patterns, in which case is ignored
    unless_after: tuple[str, ...]  # words, in any case, that a name must not be the end of
    separators: tuple[Part, ...]
    values: tuple[Part, ...]
    stand_ins: tuple[Part, ...]
    kind: str = SECRET
    name: str = "named secret"
    comment: str = "A value under a secret's name: password=..."
    can_go_whole: bool = False
    keyword: str = ""

    @cached_property
    def expression(self) -> str:
        names = f"(?:{'|'.join(self.names)}){not_after(self.unless_after)}"
        keep = f"(?i:{names})(?:{either(self.separators)})"
        return f"({keep})(?!{either(self.stand_ins)})(?:{either(self.values)})"


AnyRule: TypeAlias = Rule | NamedRule


@lru_cache(maxsize=512)
def compiled(expression: str) -> regex.Pattern[str]:
    return regex.compile(expression)


def matches(expression: str, text: str) -> list[regex.Match[str]]:
    """None at all if the pattern stalls, so that such a rule gains nothing."""
    try:
        return list(compiled(expression).finditer(text, timeout=MATCH_SECONDS))
    except TimeoutError:
        return []


def masked(rule: AnyRule, text: str, mask: str) -> str:
    for match in reversed(matches(rule.expression, text)):
        text = text[: match.end(1)] + mask + text[match.end() :]
    return text


def either(parts: Sequence[Part]) -> str:
    return "|".join(part.expression for part in parts)


def not_after(words: Sequence[str]) -> str:
    return "".join(f"(?<!{word})" for word in words)


def grouped(pattern: str) -> str:
    return f"(?:{pattern})" if "|" in pieces(pattern) else pattern


def literal(text: str) -> str:
    """A pattern for just this text, with no more escapes than it needs."""
    escaped = regex.sub(r"[\\\[\]{}()|*+?^$.]", r"\\\g<0>", text)
    return regex.sub(r"[\x00-\x1f]", lambda match: ascii(match[0])[1:-1], escaped)


def first_letters(pattern: str) -> str:
    """A class of the characters that a match can start with, if that is plain to see."""
    letters, expects_one, opens = set[str](), True, False
    for atom, depth in atoms(pattern):
        if atom == "|" and (depth == 0 or opens):
            expects_one = True
        elif expects_one and atom == "(?:":
            opens = True
        elif expects_one and not regex.fullmatch(r"\w|\[[\w.-]+\]", atom):
            return ""
        elif expects_one:
            letters, expects_one = letters | set(atom.strip("[]")), False
        opens &= not (atom == ")" and depth == 1)
    return f"[{''.join(sorted(letters, key=lambda c: (c == '-', c)))}]"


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
