"""What holds for any input of the bundled redactor."""

import copy
import json
import string

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from redactloop.cases.draw import draw
from redactloop.redact import MASK, find_secrets, redact, scrub_text

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)

# Random characters almost never form a carrier, so texts are built from the parts of carriers.
NAMES = ["password", "token", "api_key", "Cookie", "Authorization", "name", "value", "--password"]
OPENINGS = [
    *("password=", "token: ", "--password ", "Bearer ", "<password>", "rtmp://", "https://"),
    *("mysql", "-p", "curl -u ", "-----BEGIN PRIVATE KEY-----", "password%3D", "password: |\n "),
]
MARKS = [*"=: \n\"'\\,;&@/?.[]{}()<>|İ\u200b", "</password>", "\x1b[0m", "&quot;", "%22", "\\n"]
VALUES = [
    *(MASK, "Thorn64Saucer", "plain", "12", "${NAME}", "ana:", "sid=", "host/live/"),
    draw("properties", "V1", "ghp_[A-Za-z0-9]{36}"),
]

texts = st.lists(st.sampled_from(NAMES + OPENINGS + MARKS + VALUES), max_size=16).map("".join)
json_values = st.recursive(
    texts | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(NAMES) | texts, inner, max_size=3)
        | inner.map(json.dumps)
    ),
    max_leaves=6,
)


def shape(value):
    """The containers alone. Objects may come as tuples of pairs, which keep repeated keys."""
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return tuple(shape(item) for _, item in value)
    return [shape(item) for item in value] if isinstance(value, list) else None


@seeded
@given(texts | st.text())
def test_scrubbing_never_raises_and_is_idempotent(text):
    scrubbed = scrub_text(text)
    assert scrub_text(scrubbed) == scrubbed


@seeded
@given(texts)
def test_the_findings_are_exactly_what_is_masked(text):
    masked = text
    for start, end, _, mask in reversed(find_secrets(text)):
        masked = masked[:start] + mask + masked[end:]
    assert masked == scrub_text(text)


@seeded
@given(json_values, st.booleans(), st.sampled_from([None, 2]))
@example({"token": "sid=", "": 1e16}, True, None)
def test_json_stays_json_of_the_same_shape(value, ensure_ascii, indent):
    scrubbed = scrub_text(json.dumps(value, ensure_ascii=ensure_ascii, indent=indent))
    assert shape(json.loads(scrubbed, object_pairs_hook=tuple)) == shape(value)


@seeded
@given(json_values)
def test_redact_is_idempotent_and_keeps_the_shape_and_its_argument(value):
    before = copy.deepcopy(value)
    redacted = redact(value)
    assert value == before
    assert shape(redacted) == shape(value)
    assert redact(redacted) == redacted


@seeded
@given(st.text(string.printable + "é山", max_size=20))
@example(".py")
@example("_*")
def test_any_password_in_a_json_field_is_masked_whole(tail):
    value = {"password": f"Thorn64{tail}", "user": "ana"}
    expected = {"password": MASK, "user": "ana"}
    assert json.loads(scrub_text(json.dumps(value))) == expected
    assert redact(value) == expected
