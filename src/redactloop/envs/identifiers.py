"""Draws structured identifiers in their real layouts, with valid checksums."""

import re
import string
from collections.abc import Callable

from faker import Faker

from redactloop.cases.draw import draw
from redactloop.envs.document import Entity

# A dialling prefix, and the national number. % is a digit above 0, and $ a digit above 1.
_PHONES = {
    "en_IN": [("+91 ", "9#### #####"), ("+91-", "8#########"), ("", "7#########")],
    "en_US": [("", "($%#) $##-####"), ("+1 ", "$%# $## ####"), ("", "$%#.$##.####")],
    "en_GB": [("+44 ", "7%## ######"), ("0", "7%## ######"), ("0", "20 7### ####")],
    "de_DE": [("+49 ", "17# #######"), ("0", "30 %#######")],
    "fr_FR": [("+33 ", "6## ### ###"), ("", "06 ## ## ## ##")],
    "nl_NL": [("+31 ", "6 %#######"), ("0", "6-%#######")],
    "es_ES": [("+34 ", "6## ### ###"), ("", "6## ## ## ##")],
    "it_IT": [("+39 ", "34# ### ####"), ("", "33# #######")],
}
_ACCOUNT_DIGITS = {"en_IN": (11, 16), "en_US": (9, 12), "en_GB": (8, 8)}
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


def _in_fours(fake: Faker, value: str, separators: tuple[str, ...] = (" ", " ", "")) -> str:
    return fake.random_element(separators).join(re.findall(".{1,4}", value))


def _aadhaar(fake: Faker) -> Entity:
    return _entity("Aadhaar", _in_fours(fake, fake.aadhaar_id(), (" ", " ", "-", "")))


def _pan(fake: Faker) -> Entity:
    return _entity("PAN", fake.bothify("???P?###%?", string.ascii_uppercase))


def _ifsc(fake: Faker) -> Entity:
    return _entity("IFSC", fake.random_element(_BANK_CODES) + fake.numerify("0######"))


def _account(fake: Faker) -> Entity:
    digits = fake.random_int(*_ACCOUNT_DIGITS.get(fake.locales[0], (10, 10)))
    return _entity("bank account", fake.numerify("%".ljust(digits, "#")))


def _phone(fake: Faker) -> Entity:
    prefix, layout = fake.random.choice(_PHONES[fake.locales[0]])
    return _entity("phone", fake.numerify(layout), prefix)


def _email(fake: Faker) -> Entity:
    mailbox = fake.user_name()
    names = re.findall(r"[a-z]{4,}", mailbox)
    # Domains that are reserved for examples, so that no address is anyone's.
    address = f"{mailbox}@{fake.random_element(('', 'mail.', 'post.'))}{fake.safe_domain_name()}"
    # Without a name it could pass for a label, such as job60, so it is drawn again.
    return Entity("email", {"": address}, tuple(dict.fromkeys([mailbox, *names])) if names else ())


def _card(fake: Faker) -> Entity:
    number = fake.credit_card_number(fake.random_element(("visa16", "mastercard", "amex")))
    if len(number) == 15:
        return _entity("card", f"{number[:4]} {number[4:10]} {number[10:]}")
    return _entity("card", _in_fours(fake, number, (" ", "-", "")))


def _voucher(fake: Faker) -> Entity:
    """A look-alike of a card. One digit is changed, which always breaks the checksum."""
    number = _card(fake).forms[""]
    at = fake.random.choice([i for i, digit in enumerate(number) if i > 4 and digit.isdigit()])
    digit = (int(number[at]) + fake.random_int(1, 9)) % 10
    return _entity("voucher", f"{number[:at]}{digit}{number[at + 1 :]}")


def _ssn(fake: Faker) -> Entity:
    return _entity("SSN", fake.ssn())


def _iban(fake: Faker) -> Entity:
    return _entity("IBAN", _in_fours(fake, fake.iban()))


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
