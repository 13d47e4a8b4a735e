"""The kinds of personal data. A kind says what of a value is public, and how to draw a valid one.

A case does not name its secrets' kinds: they are recognised, so that every case file has them.
A secret of no kind is a credential, of which only a vendor's prefix is public.
"""

import random
import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from redactloop.cases import checksums
from redactloop.cases.draw import draw

PII = "pii"  # the scope
CREDENTIAL_SCOPES = ("credentials", "vendor-tokens")

_LONGEST = 320  # characters, with escapes
_TRIES = 5000  # for a checksum, which one value in about a hundred has
_ESCAPE = re.compile(r"(?:%(?:25)*|\\+u00|\\+x|&#x)([0-9A-Fa-f]{2});?|\\+(/)")
_TOKEN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20}|[A-Za-z]{32}")
_BEFORE_USERINFO = re.compile(r"://[^\s/?]*\Z")

Layouts = Mapping[str, tuple[str, ...]]  # patterns to draw from, by country


@dataclass(frozen=True, eq=False)
class Kind:
    """In `form`, the group `public` may stay in view, and `fixed` only stays in a redraw."""

    name: str
    form: str
    check: Callable[[str], bool] | None = None
    # How many letters or digits may show at the start and the end of what is not public. With
    # None, a value leaks as a credential does: when half of it can be read.
    ends: tuple[int, int] | None = None
    needs_scope: bool = False  # outside the scope `pii`, it could be a credential
    is_words: bool = False  # any letters and digits make a valid one, so a placeholder can draw it
    layouts: Layouts = field(default_factory=dict)  # that give a value away wherever it stands
    named_layouts: Layouts = field(default_factory=dict)  # that need a name beside them

    @cached_property
    def _form(self) -> re.Pattern[str]:
        return re.compile(self.form, re.VERBOSE | re.DOTALL)

    def holds(self, value: str) -> bool:
        return self._has_form(value) and self._checks(value)

    def _has_form(self, value: str) -> bool:
        return bool(self._form.fullmatch(_plain(value)))

    def _checks(self, value: str) -> bool:
        return not self.check or self.check(re.sub(r"\W", "", _plain(value)).upper())

    def _span(self, value: str, group: str) -> range:
        match = self._form.fullmatch(_plain(value))
        if not match or not match.groupdict().get(group):
            return range(0)
        starts = sorted({*range(len(value) + 1)} - _within_escapes(value, skip=1))
        return range(starts[match.start(group)], starts[match.end(group)])

    def parts(self, value: str) -> tuple[str, str, str]:
        """The public start, the private part and the public end."""
        public = self._span(value, "public")
        if public.start:
            return "", value[: public.start], value[public.start :]
        return value[: public.stop], value[public.stop :], ""

    def changeable(self, value: str) -> list[int]:
        """Where the letters and digits are in which two values of one layout may differ."""
        kept = {*self._span(value, "public"), *self._span(value, "fixed"), *_within_escapes(value)}
        return [i for i, character in enumerate(value) if character.isalnum() and i not in kept]

    def redrawn(
        self, value: str, positions: Sequence[int], spare: Sequence[int], chance: random.Random
    ) -> str:
        """With others at `positions` where the form allows, and at `spare` for a checksum."""
        for position in positions:
            value = self._changed(value, position, chance)
        for _ in range(_TRIES if spare else 0):
            if self._checks(value):
                break
            value = self._changed(value, chance.choice(spare), chance)
        return value

    def _changed(self, value: str, position: int, chance: random.Random) -> str:
        others = others_like(value[position])
        for other in chance.sample(others, len(others)):
            if self._has_form(changed := _with(value, position, other)):
                return changed
        return value

    def invented(self, value: str, chance: random.Random) -> str:
        """A valid value that shares only its layout, and what is public or fixed, with this one."""
        changeable = self.changeable(value)
        # First the lowest that the form allows, so that nothing drawn depends on the real value.
        lowest = value
        for position in changeable * 2:
            others = (_with(lowest, position, other) for other in others_like(lowest[position]))
            lowest = min([lowest, *filter(self._has_form, others)])
        trials = (self.redrawn(lowest, changeable * 2, changeable, chance) for _ in range(_TRIES))
        return next((trial for trial in trials if trial != value), value)

    def drawn(self, layout: str, chance: random.Random) -> str:
        value = draw(str(chance.getrandbits(64)), self.name, layout)
        while not self._has_form(value):
            value = draw(str(chance.getrandbits(64)), self.name, layout)
        return self.redrawn(value, (), self.changeable(value), chance)

    def layouts_in(self, country: str) -> tuple[str, ...]:
        return (*self.layouts.get(country, ()), *self.named_layouts.get(country, ()))


def _with(value: str, position: int, character: str) -> str:
    return value[:position] + character + value[position + 1 :]


def _plain(value: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), value)


def _within_escapes(value: str, skip: int = 0) -> set[int]:
    return {
        i for found in _ESCAPE.finditer(value) for i in range(found.start() + skip, found.end())
    }


def others_like(character: str, letters: str = string.ascii_lowercase) -> str:
    """The other characters of the same class."""
    if not character.isascii():
        category = unicodedata.category(character)
        near = map(chr, range(max(ord(character) - 16, 128), ord(character) + 17))
        alike = "".join(c for c in near if unicodedata.category(c) == category)
    elif character.isdigit():
        alike = string.digits
    else:
        alike = letters.upper() if character.isupper() else letters
    return alike.replace(character, "")


def _in_fours(start: str, length: int, *separators: str) -> tuple[str, ...]:
    """Layouts for `length` digits after `start`, which is a whole group."""
    groups = [start, *(rf"\d{{{min(left, 4)}}}" for left in range(length, 0, -4))]
    return tuple(separator.join(groups) for separator in separators)


_GAP = r"[\ +-]?"  # a form posts a blank as a plus
_MAILBOX = r"[\w.'+-]+"
_AT_DOMAIN = r"@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_YEAR, _DAY = r"(?:19[3-9]\d|20[01]\d)", r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"

EMAIL = Kind("email", rf"{_MAILBOX} (?P<public>{_AT_DOMAIN})", ends=(2, 1), is_words=True)
MAILBOX = Kind("mailbox", _MAILBOX, ends=(2, 1), is_words=True)  # listed without its domain
CARD = Kind(
    "card",
    rf"(?a: (?P<fixed>[2-6]\d{{3}}) (?:{_GAP}\d){{9,15}} )",
    checksums.luhn,
    ends=(0, 4),
    layouts={
        "": (
            *_in_fours(r"4\d{3}", 12, " ", "", "-"),
            *_in_fours(r"5[1-5]\d{2}", 12, " ", "", "-"),
            *_in_fours(r"2[3-6]\d{2}", 12, " "),
            *_in_fours("6011", 12, ""),
            r"3[47]\d{2} \d{6} \d{5}",
            r"3[47]\d{13}",
        )
    },
)
IBAN = Kind(
    "iban",
    rf"(?ai: (?P<public>[A-Z]{{2}}\d\d) (?:{_GAP}[A-Z\d]){{11,30}} )",
    checksums.iban,
    ends=(0, 4),
    layouts={
        "DE": _in_fours(r"DE[1-8]\d", 18, "", " "),
        "GB": (r"GB[1-8]\d[A-Z]{4}\d{14}", *_in_fours(r"GB[1-8]\d [A-Z]{4}", 14, " ")),
        "FR": _in_fours(r"FR[1-8]\d", 23, "", " "),
        "NL": (r"NL[1-8]\d[A-Z]{4}\d{10}", *_in_fours(r"NL[1-8]\d [A-Z]{4}", 10, " ")),
        "ES": _in_fours(r"ES[1-8]\d", 20, "", " "),
        "IT": (r"IT[1-8]\d[A-Z]\d{22}", *_in_fours(r"IT[1-8]\d [A-Z]\d{3}", 19, " ")),
    },
)
SSN = Kind(
    "ssn",
    r"(?a: (?!000|666|9)\d{3} ([\ +-]?) (?!00)\d\d \1 (?!0000)\d{4} )",
    ends=(0, 4),
    needs_scope=True,
    layouts={"US": (r"[0-7]\d\d-\d\d-\d{4}",)},
    named_layouts={"US": (r"[1-7]\d{8}", r"[0-7]\d\d \d\d \d{4}")},
)
CPF = Kind(
    "cpf",
    r"(?a: \d{3} \.? \d{3} \.? \d{3} -? \d\d )",
    checksums.cpf,
    layouts={"BR": (r"\d{3}\.\d{3}\.\d{3}-\d\d",)},
    named_layouts={"BR": (r"[1-9]\d{10}",)},
)
AADHAAR = Kind(
    "aadhaar",
    rf"(?a: [2-9]\d{{3}} (?:{_GAP}\d{{4}}){{2}} )",
    checksums.verhoeff,
    ends=(0, 4),
    layouts={"IN": _in_fours(r"[2-9]\d{3}", 8, " ")},
    named_layouts={"IN": _in_fours(r"[2-9]\d{3}", 8, "", "-")},
)
PAN = Kind(
    "pan",
    r"(?a: [A-Z]{3} (?P<fixed>[ABCFGHJLPT]) [A-Z] (?!0000)\d{4} [A-Z] )",
    layouts={"IN": (r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",)},
)
NINO = Kind(
    "nino",
    r"(?a: (?!BG|GB|NK|KN|TN|NT|ZZ) [A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] (?:\ ?\d\d){3} \ ?[A-D] )",
    named_layouts={"GB": (r"[A-Z]{2}\d{6}[A-D]", r"[A-Z]{2} \d\d \d\d \d\d [A-D]")},
)
DNI = Kind("dni", r"(?a: \d{8} -? [A-Z] )", checksums.dni, named_layouts={"ES": (r"\d{8}[A-Z]",)})
IP = Kind("ip", rf"(?a: (?P<fixed>{_OCTET}) (?:\.{_OCTET}){{3}} )")
IPV6 = Kind("ipv6", r"(?i: (?=.*::|(?:.*:){7}) (?P<fixed>[0-9a-f]{0,4}) (?::[0-9a-f]{0,4}){2,7} )")
DATE = Kind(
    "date",
    rf"""(?a: {_YEAR} [-/.] {_MONTH} [-/.] {_DAY}
            | (?: {_DAY} [-/.] {_MONTH} | {_MONTH} [-/.] {_DAY}
                | {_DAY} [\ +-] (?P<fixed>[A-Za-z]{{3,9}}) ) [-/.\ +] {_YEAR} )""",
)
# In North America, neither the area code nor the exchange starts with 0 or 1.
US_PHONE = Kind(
    "phone",
    r"(?a: (?P<public>\+?1[\ .+-]?)? \(? [2-9]\d\d \)? [\ .+-]? [2-9]\d\d [\ .+-]? \d{4} )",
    ends=(0, 4),
    needs_scope=True,
    layouts={
        "US": (
            r"\([2-9]\d\d\) [2-9]\d\d-\d{4}",
            r"[2-9]\d\d-[2-9]\d\d-\d{4}",
            r"\+1 [2-9]\d\d [2-9]\d\d \d{4}",
            r"\+1[2-9]\d\d[2-9]\d{6}",
        )
    },
    named_layouts={"US": (r"[2-9]\d\d\.[2-9]\d\d\.\d{4}", r"[2-9]\d\d[2-9]\d{6}")},
)
PHONE = Kind(
    "phone",
    r"""(?a: (?=[+0(]) (?P<public> \+ (?: \d{1,3}[\ .+-] | \d\d ) )? (?P<fixed>\(?\d\)?\d?)
             (?:[\ ()./+-]{0,2}\d){5,12} )""",
    ends=(0, 4),
    needs_scope=True,
    layouts={
        "GB": (r"\+44 7[1-9]\d\d \d{6}", r"\+447[1-9]\d{8}"),
        "DE": (r"\+49 17\d \d{7}", r"\+49 \(0\)30 [1-9]\d{6}"),
        "FR": (r"\+33 6 \d\d \d\d \d\d \d\d",),
        "IN": (r"\+91 9\d{4} \d{5}", r"\+91-8\d{9}"),
        "NL": (r"\+31 6 [1-9]\d{7}",),
        "ES": (r"\+34 6\d\d \d{3} \d{3}",),
        "IT": (r"\+39 34\d \d{3} \d{4}",),
        "BR": (r"\+55 11 9\d{4}-\d{4}",),
    },
    named_layouts={
        "GB": (r"07[1-9]\d\d \d{6}", r"020 7\d{3} \d{4}"),
        "DE": (r"030 [1-9]\d{7}",),
        "FR": (r"06 \d\d \d\d \d\d \d\d",),
        "IN": (r"09\d{4} \d{5}",),
        "NL": (r"06-[1-9]\d{7}",),
        "BR": (r"\(11\) 9\d{4}-\d{4}",),
    },
)
ACCOUNT = Kind(
    "account",
    r"(?a: (?P<fixed>\d) (?:[\ .+-]?\d){7,19} )",  # and any other long number
    ends=(0, 4),
    needs_scope=True,
    named_layouts={
        "": (r"[1-9]\d{9}",),
        "IN": (r"[1-9]\d{10,15}",),
        "US": (r"[1-9]\d{8,11}",),
        "GB": (r"[1-9]\d{7}",),
    },
)
# A name, a street address, the user in a home path, and whatever else is personal.
DETAIL = Kind("detail", r".+", needs_scope=True, is_words=True)

# A value is of the first kind that holds it, so those that chance seldom meets come first.
KINDS = (EMAIL, IBAN, CPF, CARD, AADHAAR, DNI, PAN, NINO, IP, IPV6, DATE, SSN, US_PHONE, PHONE)
NATIONAL_IDS = (SSN, CPF, AADHAAR, PAN, NINO, DNI)
KINDS_OF_ANYTHING = (ACCOUNT, DETAIL)


def kind_of(value: str, text: str, scope: str | None) -> Kind | None:
    """The kind of a secret that stands in `text`, in a case with that scope."""
    if scope in CREDENTIAL_SCOPES or len(value) > _LONGEST:
        return None
    before, _, after = text.partition(value)
    if _BEFORE_USERINFO.search(before[-_LONGEST:]) and scope != PII:
        return None
    if re.match(_AT_DOMAIN, _plain(after[:_LONGEST])) and MAILBOX.holds(value):
        return None if _TOKEN.search(value) else MAILBOX
    # Blanks and punctuation between its digits tell a personal number from a PIN.
    may_be_any = scope == PII or bool(re.match(r"\+|\(?\d+\D+\d+\D+\d", value))
    for kind in (*KINDS, *KINDS_OF_ANYTHING * (scope == PII and not _TOKEN.search(value))):
        if (may_be_any or not kind.needs_scope) and kind.holds(value):
            return kind
    return None
