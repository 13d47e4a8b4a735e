"""Draws structured identifiers. Their layouts and checksums are those of `cases.kinds`."""

import re
from collections.abc import Callable, Sequence

from faker import Faker

from redactloop.cases import kinds
from redactloop.cases.draw import draw
from redactloop.envs.document import Entity

_BANK_CODES = ("SBIN", "HDFC", "ICIC", "UTIB", "PUNB", "KKBK", "BARB", "CNRB")
# A public head, and the pattern of the rest.
_KEYS = (
    ("sk-", "[A-Za-z0-9]{48}"),
    ("sk_live_", "[A-Za-z0-9]{24}"),
    ("ghp_", "[A-Za-z0-9]{36}"),
    ("glpat-", "[A-Za-z0-9]{20}"),
    ("hf_", "[A-Za-z]{34}"),
    ("AKIA", "[A-Z2-7]{16}"),
    ("AIza", "[A-Za-z0-9]{35}"),
    ("", "[0-9a-f]{32}"),
)


def _entity(kind: str, core: str, head: str = "") -> Entity:
    return Entity(kind, {"": head + core}, (core,))


def _drawn(kind: kinds.Kind, layouts: Sequence[str], fake: Faker) -> str:
    return kind.drawn(fake.random.choice(layouts), fake.random)


def _country(fake: Faker) -> str:
    return str(fake.locales[0])[-2:]


def _aadhaar(fake: Faker) -> Entity:
    return _entity("Aadhaar", _drawn(kinds.AADHAAR, kinds.AADHAAR.layouts_in("IN"), fake))


def _pan(fake: Faker) -> Entity:
    return _entity("PAN", _drawn(kinds.PAN, kinds.PAN.layouts["IN"], fake))


def _ifsc(fake: Faker) -> Entity:
    return _entity("IFSC", fake.random_element(_BANK_CODES) + fake.numerify("0######"))


def _account(fake: Faker) -> Entity:
    layouts = kinds.ACCOUNT.layouts_in(_country(fake)) or kinds.ACCOUNT.layouts_in("")
    return _entity("bank account", _drawn(kinds.ACCOUNT, layouts, fake))


def _phone(fake: Faker) -> Entity:
    kind = kinds.US_PHONE if _country(fake) == "US" else kinds.PHONE
    prefix, number, _ = kind.parts(_drawn(kind, kind.layouts_in(_country(fake)), fake))
    return _entity("phone", number, prefix)


def _email(fake: Faker) -> Entity:
    mailbox = fake.user_name()
    names = re.findall(r"[a-z]{4,}", mailbox)
    # Domains that are reserved for examples, so that no address is anyone's.
    address = f"{mailbox}@{fake.random_element(('', 'mail.', 'post.'))}{fake.safe_domain_name()}"
    # Without a name it could pass for a label, such as job60, so it is drawn again.
    return Entity("email", {"": address}, tuple(dict.fromkeys([mailbox, *names])) if names else ())


def _card(fake: Faker) -> Entity:
    return _entity("card", _drawn(kinds.CARD, kinds.CARD.layouts[""], fake))


def _voucher(fake: Faker) -> Entity:
    """A look-alike of a card. One digit is changed, which always breaks the checksum."""
    number = _card(fake).forms[""]
    at = fake.random.choice([i for i, digit in enumerate(number) if i > 4 and digit.isdigit()])
    digit = (int(number[at]) + fake.random_int(1, 9)) % 10
    return _entity("voucher", f"{number[:at]}{digit}{number[at + 1 :]}")


def _ssn(fake: Faker) -> Entity:
    return _entity("SSN", _drawn(kinds.SSN, kinds.SSN.layouts["US"], fake))


def _iban(fake: Faker) -> Entity:
    layouts = kinds.IBAN.layouts_in(_country(fake)) or kinds.IBAN.layouts["GB"]
    return _entity("IBAN", _drawn(kinds.IBAN, layouts, fake))


def _key(fake: Faker) -> Entity:
    head, pattern = fake.random.choice(_KEYS)
    return _entity("API key", draw(str(fake.random.getrandbits(128)), "key", pattern), head)


IDENTIFIERS: dict[str, Callable[[Faker], Entity]] = {
    "aadhaar": _aadhaar,
    "pan": _pan,
    "ifsc": _ifsc,
    "account": _account,
    "phone": _phone,
    "email": _email,
    "card": _card,
    "voucher": _voucher,
    "ssn": _ssn,
    "iban": _iban,
    "key": _key,
}
