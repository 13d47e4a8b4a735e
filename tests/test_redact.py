"""The bundled redactor against its corpus, and what a case file cannot express."""

import copy
import json
from pathlib import Path

import pytest

from redactloop.cases.files import load_cases
from redactloop.cases.model import as_text, own_text
from redactloop.redact import MASK, redact, scrub_text

CORPUS = load_cases(Path(__file__).with_name("redaction-cases.json"))
PASSWORD = "Thorn64Saucer"


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case.id)
def test_corpus(case):
    scrubbed = scrub_text(as_text(case.input))
    redacted = redact(case.input)
    parsed = scrubbed if isinstance(case.input, str) else json.loads(scrubbed)
    for output in (parsed, redacted):
        text, dump = own_text(output), as_text(output)
        assert [secret for secret in case.must_not_contain if secret in text] == []
        assert [kept for kept in case.must_contain if kept not in text and kept not in dump] == []
    assert scrub_text(scrubbed) == scrubbed
    assert redact(redacted) == redacted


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
    ],
)
def test_the_value_is_replaced_and_nothing_else(carrier):
    assert scrub_text(carrier.replace("@@@", PASSWORD, 1)) == carrier.replace("@@@", MASK, 1)


def test_a_masked_number_leaves_valid_json_at_each_level():
    text = json.dumps({"passcode": 902211, "body": json.dumps({"passcode": 902211})})
    outer = json.loads(scrub_text(text))
    assert outer["passcode"] == MASK
    assert json.loads(outer["body"]) == {"passcode": MASK}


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
