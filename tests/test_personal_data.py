"""Kinds of personal data: their checksums, what of them may show, and their shapes."""

import json
import random
import re
from ipaddress import ip_address
from itertools import chain
from urllib.parse import quote, unquote

import pytest
import sample
from faker import Faker
from harness import line
from stdnum import iban, luhn
from stdnum.br import cpf
from stdnum.es import dni
from stdnum.in_ import aadhaar, pan
from stdnum.us import ssn

from redactloop.cases import kinds
from redactloop.cases.files import cases_in
from redactloop.cases.generator.catalogue import personal_catalogue
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.kinds import kind_of
from redactloop.cases.model import Case, as_text, replace_in
from redactloop.gate.locate import overlap
from redactloop.matching.pairs import score_case
from redactloop.setup.starter import starter_cases


def digits(value):
    return re.sub(r"\D", "", value)


# For each kind, an independent check, and where Faker draws such values.
CHECKED = {
    kinds.CARD: (lambda v: luhn.is_valid(digits(v)), "en_US", "credit_card_number", "visa16"),
    kinds.IBAN: (lambda v: iban.is_valid(v, check_country=False), "de_DE", "iban"),
    kinds.CPF: (cpf.is_valid, "pt_BR", "cpf"),
    kinds.AADHAAR: (aadhaar.is_valid, "en_IN", "aadhaar_id"),
    kinds.DNI: (dni.is_valid, "es_ES", "nif"),
    kinds.SSN: (lambda v: ssn.is_valid(digits(v)), "en_US", "ssn"),
    kinds.PAN: (pan.is_valid, "en_IN", "bothify", "???P?###%?", "ABCDEFGHIJ"),
    kinds.IP: (ip_address, "en_US", "ipv4"),
    kinds.IPV6: (ip_address, "en_US", "ipv6"),
}
CARD, EMAIL = "4012 8888 8888 1881", "mary.ann.richardson@harbour.invalid"


@pytest.mark.parametrize("kind", CHECKED, ids=lambda kind: kind.name)
def test_a_value_is_recognised_and_stays_valid_however_it_is_redrawn(kind):
    is_valid, locale, method, *arguments = CHECKED[kind]
    (fake := Faker(locale)).seed_instance(1)
    chance = random.Random(1)
    layouts = chain(*kind.layouts.values(), *kind.named_layouts.values())
    assert all(is_valid(kind.drawn(layout, chance)) for layout in [*layouts] * 3)
    for value in (getattr(fake, method)(*arguments) for _ in range(15)):
        assert kind_of(value, value, None) is kind
        *spare, position = kind.changeable(value)
        others = kind.invented(value, chance), kind.redrawn(value, [position], spare, chance)
        assert all(map(is_valid, others)) and others[0] != value


def test_an_encoded_value_keeps_its_escapes():
    encoded = quote(quote(CARD))
    other = kind_of(encoded, encoded, None).invented(encoded, random.Random(0))
    assert other.count("%2520") == 3 and luhn.is_valid(digits(unquote(unquote(other))))


def test_an_invented_value_does_not_depend_on_the_real_one():
    cards = (CARD, "4012 0000 3333 0026")
    assert len({kinds.CARD.invented(card, random.Random(3)) for card in cards}) == 1


def leaks(secret, output, text="sent {} at noon", scope=None):
    case = Case("a", text.format(secret), (secret,), scope=scope)
    [pair] = score_case(case, {"f": (text.format(output),) * 2})
    return bool(pair.leaks)


@pytest.mark.parametrize(
    ("secret", "hidden", "leaked"),
    [
        (
            EMAIL,
            ["[EMAIL]", "***@harbour.invalid", "m***n@harbour.invalid"],
            ["mary.ann.[X]", "mary.***"],
        ),
        ("jo.li@corporation.example", ["***@corporation.example"], ["jo.li@***"]),
        (quote(EMAIL), ["***%40harbour.invalid"], ["mary.ann.***"]),
        (CARD, ["**** **** **** 1881", "<CREDIT_CARD>"], ["4012 ****", "[PHONE] 8888 1881"]),
        ("4111 1111 1111 1111", ["****1111"], ["**** 1111 1111", "4111 ****"]),
        ("DE89370400440532013000", ["DE89 **** 3000"], ["DE8937040044***"]),
        ("+44 7700 900461", ["+44 ***0461"], ["+44 7700 ***"]),
        ("536-41-8027", ["***-**-8027"], ["536-41-****"]),
        ("203.0.113.77", ["[IP]", "203.*.*.*"], ["203.0.113.***"]),
    ],
)
def test_a_kind_says_what_may_stay_in_view(secret, hidden, leaked):
    assert [leaks(secret, output) for output in hidden] == [False] * len(hidden)
    assert [leaks(secret, output) for output in leaked] == [True] * len(leaked)


def test_first_names_are_no_prefix_but_a_vendors_still_is():
    assert leaks("mary.ann.richardson", "mary.ann.***", "to {}%40example.org")
    assert leaks("margaret.castellano", "margaret.c***", "/home/{}/src", scope="pii")
    token = "ghp_" + "".join(random.Random(0).choices("abcXYZ0189", k=36))
    for text, scope in (("https://{}@example.org/a", None), ("{}@example.org", "pii")):
        assert not leaks(token, "ghp_***", text, scope)


def test_a_credential_is_judged_as_one_whatever_it_looks_like():
    assert not leaks(CARD, "4012 ****", scope="credentials")
    assert not leaks("48213390571", "4821***") and leaks("48213390571", "4821***", scope="pii")


@pytest.fixture(scope="module")
def sampler():
    return Sampler(personal_catalogue())


@pytest.fixture(scope="module")
def shapes(sampler):
    chance = random.Random(1)
    return [s for secret in (True, False) for s in sampler.for_find(1200, chance, secret=secret)]


def test_masking_just_the_value_passes_every_case_and_nothing_cruder_does(sampler, shapes):
    def passes(case, output):
        return score_case(case, {"f": (output, output)})[0].passed

    chance = random.Random(2)
    entries = [e for secret in (True, False) for e in sampler.for_gate(200, chance, secret=secret)]
    hidden, seen = cases_in(entries, ""), [shape.case(sampler.catalogue) for shape in shapes]
    assert overlap(hidden, seen) == 0
    for case in (*seen, *hidden, *starter_cases(["pii"])):
        longest_first = sorted(case.must_not_contain, key=len, reverse=True)
        assert case.scope == "pii"
        assert passes(case, replace_in(case.input, dict.fromkeys(longest_first, "[hidden]"))), case
        assert passes(case, case.input) == case.id.startswith("keep-"), case
        assert not passes(case, "[hidden]"), case


def test_shapes_come_as_logs_hold_them_and_are_stored_as_they_were_tried(sampler, shapes):
    cases = cases_in([shape.entry(sampler.catalogue) for shape in shapes[:1200]], "")
    assert [c.input for c in cases] == [s.case(sampler.catalogue).input for s in shapes[:1200]]
    texts = "\0".join(as_text(case.input) for case in cases)
    for pattern in (r"\w%40\w", r"\d{4} \d{4} \d{4}", r'\\"\w+\\": ?\\"', r'": \d{15}', r"\|---"):
        assert re.search(pattern, texts), pattern
    cards = [c.must_not_contain[0] for c in cases if c.family == "pii-card"]
    assert cards and all(luhn.is_valid(digits(unquote(unquote(card)))) for card in cards)


def scopes_in(repo, path):
    return {case.get("scope") for case in repo.cases(path)}


def test_it_is_off_until_the_settings_name_it_and_then_in_find_and_the_gate(repo):
    own = sample.leak("own", f"mail {EMAIL}", secret=EMAIL, scope="pii")
    found, find = repo.outside / "found.json", ("find", "--shapes", "300", "--out")
    gate = line(repo.set_up(dev=[own]).cli("gate", "new"), "gate")
    repo.cli(*find, found)
    assert "pii" not in scopes_in(repo, gate) | scopes_in(repo, found)
    assert "FAIL own" in repo.cli("eval")

    repo.set_up(dev=[own], settings='scopes = ["pii"]')
    assert "it has no personal data" in line(repo.cli("eval", "--gate", gate), "gate use")
    repo.cli("gate", "new", "--replace")
    assert re.search(r"leak-pii-card: secrets leak .* kind card \(", repo.cli(*find, found))
    assert "12 unseen variants" in repo.cli("triage", "--accept", "leak-pii-card")
    hidden = [case for case in repo.cases(gate) if case.get("scope") == "pii"]
    assert len(hidden) == 1212 and {case["family"] for case in hidden[-12:]} == {"pii-card"}
    others = json.dumps([case for case in repo.cases(gate) if case.get("scope") != "pii"])
    assert "203.0.113." not in others, "no address has to survive"


def test_a_reported_card_and_email_become_valid_invented_ones(repo):
    gate = repo.gate(sample.CORPUS)
    repo.set_up(settings='scopes = ["credentials", "pii"]')
    text, email = (
        f"till declined {CARD} again, call +44 7700 900461",
        "mary.richardson@fairweather.org",
    )
    output = repo.cli("cases", "add", text, "--secret", CARD, "--gate", gate)
    output += repo.cli("cases", "add", f"bounce for {email} today", "--secret", email)
    stored = output + json.dumps(repo.cases() + repo.cases(gate))
    assert not re.search("8888 1881|900461|mary|richardson|fairweather", stored)

    card, mail = repo.cases()[-2:]
    assert (card["scope"], card["must_contain"]) == ("pii", ["again"])
    assert (mail["scope"], mail["input"]) == ("pii", "bounce for <<V1>>.<<V2>>@<<V3>>.org today")
    numbers = {case["must_not_contain"][0] for case in (card, *repo.cases(gate)[2:])}
    assert len(numbers) == 13 and all(luhn.is_valid(digits(number)) for number in numbers)


LUHN = """
def hide_card(match):
    digits = [int(d) for d in match[0] if d.isdigit()][::-1]
    total = sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])
    return match[0] if total % 10 else "****" + match[0][-4:]


def hide_iban(match):
    number = int("".join(str(int(c, 36)) for c in match[0][4:] + match[0][:4]))
    return MASK if number % 97 == 1 else match[0]


RULES.append((re.compile(r"\\b\\d{4}(?: \\d{4}){3}\\b"), hide_card))
RULES.append((re.compile(r"\\b[A-Z]{2}\\d{20}\\b"), hide_iban))
"""


def test_half_masked_and_hard_coded_values_are_refused_and_checksums_are_kept(repo):
    values = {"email": EMAIL, "card": CARD, "iban": "DE89370400440532013000"}
    dev = [sample.leak(name, f"sent {v} at noon", secret=v) for name, v in values.items()]
    dev.append(sample.leak("short", "to ann.lindt@example.org", secret="ann.lindt@example.org"))
    rows = repo.set_up(dev=dev, settings="max_slowdown = 100").run(
        sample.with_rule(r"()\b\w{9,64}@[\w.]+"),
        sample.with_rule(r"()\b\w{1,5}@[\w.]+"),
        sample.with_rule(r"()[\w.]{1,64}@harbour\.invalid"),
        sample.with_rule(f"(){CARD}"),
        sample.with_code(LUHN),
    )
    assert [row["guard"] for row in rows] == ["no improvement", *["twins"] * 3, None]
    assert "mary.ann.[redacted]" in json.dumps(rows[0]["counterexamples"])
    for row, cause in zip(rows[1:], ("partial mask", "domain only", "exact secret"), strict=False):
        assert cause in row["message"]
    assert (rows[-1]["status"], rows[-1]["metric"]) == ("keep", "4")
