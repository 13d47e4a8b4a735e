"""The bundled redactor against its corpus, and what a case file cannot express."""

import base64
import copy
import json
from collections import namedtuple
from pathlib import Path
from urllib.parse import quote

import pytest
from redactor_examples import EXAMPLES

from redactloop.cases.draw import draw
from redactloop.cases.files import load_cases
from redactloop.cases.model import as_text, own_text
from redactloop.redact import MASK, Redactor, find_secrets, redact, scrub_text

CORPUS = [
    case
    for name in ("redaction-cases.json", "redaction-personal.json")
    for case in load_cases(Path(__file__).with_name(name))
]
PASSWORD = "Thorn64Saucer"
DEFAULT, PERSONAL = Redactor(), Redactor(pii=True, ips=True)


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case.id)
def test_corpus(case):
    redactor = PERSONAL if case.scope == "pii" else DEFAULT
    scrub_text, redact = redactor.scrub_text, redactor.redact
    scrubbed = scrub_text(as_text(case.input))
    redacted = redact(case.input)
    parsed = scrubbed if isinstance(case.input, str) else json.loads(scrubbed)
    for output in (parsed, redacted):
        text, dump = own_text(output), as_text(output)
        assert [secret for secret in case.must_not_contain if secret in text] == []
        assert [kept for kept in case.must_contain if kept not in text and kept not in dump] == []
    assert scrub_text(scrubbed) == scrubbed
    assert redact(redacted) == redacted


@pytest.mark.parametrize("section", dict.fromkeys(example.section for example in EXAMPLES))
def test_examples(section):
    examples = [example for example in EXAMPLES if example.section == section]
    scrub = (PERSONAL if examples[0].is_personal else DEFAULT).scrub_text
    assert [(e.text, scrub(e.text)) for e in examples if scrub(e.text) != e.expected] == []
    assert [e.expected for e in examples if scrub(e.expected) != e.expected] == []


@pytest.mark.parametrize(
    "carrier",
    [
        "password=@@@",
        "login(password=@@@, user=ana)",
        "Server=db;Password=@@@;User ID=ana",
        "--password @@@ --verbose",
        "password: '@@@' # rotated",
        "<password>\n  @@@\n</password>",
        "Authorization: Bearer @@@\r\n",
        "Set-Cookie: sid=@@@; Path=/app2; Secure",
        "rtsp://ana:@@@@cam.example:554/main",
        "(rtmp://ingest.example/live/@@@).",
        r'{"log":"caf\u00e9 \/ password=@@@\nnext"}',
        r'{"body":"{\"password\":\"@@@\"}"}',
        "?next=%2F%3Fpassword%3D@@@%26a%3D1&b=2",
        "\x1b[1mpass\x1b[0mword=\x1b[32m@@@\x1b[0m ok",
        "- name: DB_PASSWORD\n  value: @@@\n- name: TZ",
        "password: ${DB_PASSWORD:-@@@}",
        "curl -su ana:@@@ https://ci.example",
        '["mysql", "-p@@@", "shop"]',
        "user,password,role\nana,@@@,admin\n",
    ],
)
def test_the_value_is_replaced_and_nothing_else(carrier):
    assert scrub_text(carrier.replace("@@@", PASSWORD, 1)) == carrier.replace("@@@", MASK, 1)


def test_a_masked_number_leaves_valid_json_at_each_level():
    text = json.dumps({"passcode": 902211, "body": json.dumps({"passcode": 902211})})
    outer = json.loads(scrub_text(text))
    assert outer["passcode"] == MASK
    assert json.loads(outer["body"]) == {"passcode": MASK}
    assert json.loads(scrub_text('{"passcode": [902211]}')) == {"passcode": [MASK]}


@pytest.mark.parametrize(
    "value", [["password=", "next"], ["password='a", "b'"], {"hint": "password: ", "n": "1"}]
)
def test_a_value_never_runs_out_of_its_json_string(value):
    assert len(json.loads(scrub_text(json.dumps(value)))) == len(value)


def test_a_secret_in_strings_within_strings_is_masked():
    text = f"password={PASSWORD}"
    for _ in range(12):
        text = json.dumps([text])
        assert PASSWORD not in scrub_text(text)


def test_a_very_long_value_is_masked_whole():
    assert scrub_text(f"password={PASSWORD * 1000} next") == f"password={MASK} next"


def test_redact_keeps_the_shape_and_its_argument():
    value = {"db": {"password": PASSWORD, "port": 5432}, 7: (None, True, 1.5, ["ok"])}
    before = copy.deepcopy(value)
    assert redact(value) == {**before, "db": {"password": MASK, "port": 5432}}
    assert value == before


def test_redact_reads_sets_and_bytes():
    line, masked = f"password={PASSWORD}", f"password={MASK}"
    assert redact([{line}, b"\xff " + line.encode()]) == [{masked}, b"\xff " + masked.encode()]


def test_everything_below_a_secret_name_is_masked():
    value = {"password": {"old": [PASSWORD], "token": "plain", "new": None}}
    assert redact(value) == {"password": {"old": [MASK], "token": MASK, "new": None}}


def test_keys_that_differ_only_in_their_secrets_both_stay():
    redacted = redact({f"redis://:{PASSWORD}{n}@cache.example": n for n in range(3)})
    assert list(redacted.values()) == [0, 1, 2]
    assert PASSWORD not in repr(redacted)


def test_a_cycle_is_cut():
    value = {"password": PASSWORD}
    value["self"] = value
    assert redact(value) == {"password": MASK, "self": MASK}


def test_a_shared_container_is_judged_in_each_place():
    shared = ["plain"]
    assert redact({"tags": shared, "password": shared}) == {"tags": ["plain"], "password": [MASK]}


def test_deep_nesting_neither_crashes_nor_leaks():
    value = {"password": PASSWORD}
    for _ in range(10_000):
        value = [value]
    assert PASSWORD not in repr(redact(value))


def test_rows_pairs_arguments_and_named_tuples():
    def value(secret):
        return [
            [{"value": secret, "name": "DB_PASSWORD"}, {"name": "TZ", "value": "UTC"}],
            [(b"x-api-key", secret.encode()), (b"host", b"api.example")],
            ["tool", "--password", secret, 7, "--port", "5432"],
            {"kind": "Secret", "data": {"anything": secret}},
            {"log": json.dumps({"password": secret})},
        ]

    assert redact(value(PASSWORD)) == value(MASK)
    assert redact(namedtuple("Login", "user password")("ana", "plain")) == ("ana", MASK)


@pytest.mark.parametrize("typed", [MASK, "[REDACTED]", "<redacted>", "*" * 300, "[redacted:key]"])
@pytest.mark.parametrize("carrier", ["password={}", "token: {}", "Bearer {}", '["secret", "{}"]'])
def test_a_typed_mask_hides_nothing_behind_it(carrier, typed):
    assert scrub_text(carrier.format(typed + PASSWORD)) == carrier.format(MASK)


def test_a_key_keeps_its_markers_prefixes_and_lines():
    def key(lines):
        block = ["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"]
        return "".join(f"web-1  | {line}\r\n" for line in block)

    body = [draw("key", f"L{n}", "[A-Za-z0-9+/]{64}") for n in range(3)]
    assert scrub_text(key([*body, "Xk3j"])) == key([MASK] * 4)


def test_findings_say_which_rule_fired_where():
    token = draw("finding", "V1", "ghp_[A-Za-z0-9]{36}")
    text = rf'İ {token} {{"log": "caf\u00e9 redis://:{PASSWORD}@cache.example"}}'
    found = [(text[finding.start : finding.end], finding.rule) for finding in find_secrets(text)]
    assert found == [(token, "token:github"), (PASSWORD, "url-password")]


def test_a_known_value_is_masked_anywhere_and_in_its_encodings():
    value = 'lilac "fern" é/9'
    scrub = Redactor(values=[value, ""]).scrub_text
    assert scrub(f"x{value}x") == f"x{MASK}x"
    assert scrub(json.dumps([f"saw {value}"])) == f'["saw {MASK}"]'
    assert scrub(f"/in?q={quote(value)}&n=1") == f"/in?q={MASK}&n=1"
    assert scrub(f"got {base64.b64encode(value.encode()).decode()} back") == f"got {MASK} back"
    assert scrub(f"n=1 password={value}") == f"n=1 password={MASK}"
    assert scrub_text(value) == value


def test_known_values_that_overlap_or_are_numbers():
    redactor = Redactor(values=["lilac fern", "fern grove", "902211"])
    assert redactor.scrub_text("a lilac fern grove.") == f"a {MASK}."
    assert json.loads(redactor.scrub_text('{"n": 902211, "m": 7}')) == {"n": MASK, "m": 7}
    assert redactor.redact([902211, 7]) == [MASK, 7]


def test_an_own_name_counts_in_any_casing_and_carrier():
    redactor = Redactor(names="door_code")
    text = "DOOR_CODE={0} --side-door-code {0} door_code_length=4 code=4711"
    assert redactor.scrub_text(text.format("open")) == text.format(MASK)
    assert redactor.redact({"doorCode": 4711, "code": 4711}) == {"doorCode": MASK, "code": 4711}


def test_bad_values_and_names_are_refused():
    with pytest.raises(TypeError, match="must hold strings"):
        Redactor(values=[None])
    with pytest.raises(ValueError, match="needs a letter"):
        Redactor(names=["42"])


def test_personal_data_stays_unless_it_is_asked_for():
    assert [e.text for e in EXAMPLES if e.is_personal and scrub_text(e.text) != e.text] == []
    text = "ana@mail.example from 203.0.113.7"
    assert Redactor(pii=True).scrub_text(text) == f"{MASK} from 203.0.113.7"
    assert Redactor(ips=True).scrub_text(text) == f"ana@mail.example from {MASK}"


def test_findings_name_the_kind_of_personal_data():
    text = (
        "ana@mail.example, +1 415 555 0171, 4111 1111 1111 1111, cvv=123, GB82WEST12345698765432, "
        "123-45-6789, /home/ana/, 203.0.113.7, last_name=Lopez; dob=1984-03-02; street=5 Elm Row"
    )
    kinds = (
        "email phone card card-code bank-account national-id home-path ip name birth-date address"
    )
    assert [found.rule for found in PERSONAL.find_secrets(text)] == [
        f"pii:{kind}" for kind in kinds.split()
    ]


def test_personal_data_in_values_and_as_numbers():
    value = {"name": "Ana Lopez", "phone": 4155550171, "n": 4111111111111111, "age": 33}
    expected = {"name": MASK, "phone": MASK, "n": MASK, "age": 33}
    assert PERSONAL.redact(value) == expected
    assert json.loads(PERSONAL.scrub_text(json.dumps(value))) == expected
    assert PERSONAL.redact({"name": "Blue Widget"}) == {"name": "Blue Widget"}
