"""The parts that shapes are composed of."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from redactloop.cases.draw import Part, parts_of
from redactloop.cases.generator.patterns import Run, split_pattern
from redactloop.cases.kinds import Kind

USUAL_KINDS = ("random", "password", "token")

_SLOT = re.compile(r"<<([a-z][a-z0-9_]*)(?::([a-z-]+))?(\?)?>>")


class Slot(NamedTuple):
    name: str
    style: str | None  # a casing or a spelling
    is_optional: bool  # a redactor may take it along with the secret


Template = tuple[str | Slot, ...]


def template_of(text: str) -> Template:
    pieces: list[str | Slot] = []
    done = 0
    for slot in _SLOT.finditer(text):
        pieces += [text[done : slot.start()], Slot(slot[1], slot[2], bool(slot[3]))]
        done = slot.end()
    return (*pieces, text[done:])


def slots_of(template: Template, name: str | None = None) -> list[Slot]:
    return [piece for piece in template if isinstance(piece, Slot) and name in (None, piece.name)]


@dataclass(frozen=True, eq=False)
class Name:
    group: str
    words: tuple[str, ...]
    takes: tuple[str, ...]  # kinds of value; none means any

    @property
    def is_ascii(self) -> bool:
        return "".join(self.words).isascii()


@dataclass(frozen=True, eq=False)
class Format:
    """A pattern for secret values."""

    group: str
    kind: str
    pattern: str
    scope: str | None  # where it stands without a name
    personal: Kind | None = None

    @cached_property
    def pieces(self) -> tuple[Run | Part, ...]:
        return split_pattern(self.pattern)

    @cached_property
    def characters(self) -> str:
        """Those that may need an escape."""
        pieces = parts_of(self.pattern) if self.personal else self.pieces
        return "".join(piece.alphabet for piece in pieces if isinstance(piece, Part))


@dataclass(frozen=True, eq=False)
class Carrier:
    """A text with a place for a value, or a harmless text without one."""

    family: str
    text: str
    casings: tuple[str, ...]
    takes: tuple[str, ...] = ()
    scope: str | None = None
    weight: int = 1
    is_gate_only: bool = False
    is_structured: bool = False
    takes_lookalikes: bool = False
    is_personal: bool = False  # then its harmless cases too are in the scope of personal data

    @cached_property
    def template(self) -> Template:
        return template_of(self.text)

    @cached_property
    def is_named(self) -> bool:
        return bool(slots_of(self.template, "name"))

    @cached_property
    def is_bare(self) -> bool:
        """Only a token's own format shows that it is a secret here."""
        return not self.is_named and self.takes == ("token",)

    @cached_property
    def spelling(self) -> str:
        return next((slot.style for slot in slots_of(self.template, "value")), None) or "bare"

    @cached_property
    def leads_with_name(self) -> bool:
        """Then the value is plainly a secret, whatever is cut off after it."""
        order = [slot.name for slot in slots_of(self.template) if slot.name in ("name", "value")]
        return order[:1] == ["name"] and "value" in order


@dataclass(frozen=True, eq=False)
class Wrapper:
    """What happens to a text on its way into a log."""

    group: str
    text: Template
    line: Template  # before each line
    name: tuple[str, str]  # before and after the name
    value: tuple[str, str]
    cuts: bool
    needs_secret_name: bool


@dataclass(frozen=True, eq=False)
class Lookalike:
    """Harmless values under names that could be taken for a secret's."""

    group: str
    names: tuple[Name, ...]
    values: tuple[str, ...]


@dataclass
class Catalogue:
    """The first name, a carrier's first casing and the first value of a kind are the plain ones."""

    names: list[Name] = field(default_factory=list)
    prefixes: list[tuple[str, ...]] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)
    carriers: list[Carrier] = field(default_factory=list)
    wrappers: list[Wrapper] = field(default_factory=list)
    lookalikes: list[Lookalike] = field(default_factory=list)
    harmless: list[Carrier] = field(default_factory=list)
    fillers: dict[str, list[str]] = field(default_factory=dict)
    gate_fillers: dict[str, list[str]] = field(default_factory=dict)
    patterns: dict[str, str] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)
    frames: list[Template] = field(default_factory=list)

    def for_gate(self) -> "Catalogue":
        return replace(self, fillers=self.fillers | self.gate_fillers)

    @property
    def scopes(self) -> list[str]:
        parts: list[Carrier | Format] = [*self.carriers, *self.formats]
        return sorted({part.scope for part in parts if part.scope})
