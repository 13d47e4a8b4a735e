"""The rule for whether a secret survives."""

import base64
import html
import json
import string
from urllib.parse import quote

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from redactloop.cases.draw import draw
from redactloop.matching.leaks import Secrets

SECRET = draw("leaks", "V", "[A-Za-z0-9]{24}")
MASKS = [
    *("[redacted]", "[REDACTED]", "<redacted>", "[REDACTED_SECRET]", "[REDACTED:password]", ""),
    *("***", "********", "xxxxxxxx", "[FILTERED]", "<secret>", "***MASKED***", "REDACTED", "████"),
    *("[hidden]", "<API_KEY>", "[Redacted Token]", "{{token}}"),
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=600)


def leaks(output, secret=SECRET, text="login key={} done", listed=(), **options):
    return Secrets(text.format(secret), [secret, *listed], **options).leaks(text.format(output))


DISGUISES = {
    "unchanged": lambda s: s,
    "last character masked": lambda s: s[:-1] + "*",
    "first half": lambda s: s[: len(s) // 2] + "***",
    "spaced": " ".join,
    "zero-width": "\u200b".join,
    "colour codes": "\x1b[1m".join,
    "case": str.swapcase,
    "reversed": lambda s: s[::-1],
    "percent": lambda s: "".join(f"%{byte:02X}" for byte in s.encode()),
    "percent twice": lambda s: quote("".join(f"%{byte:02X}" for byte in s.encode())),
    "unicode escapes": lambda s: "".join(f"\\u{ord(c):04x}" for c in s),
    "byte escapes": lambda s: "".join(f"\\x{byte:02x}" for byte in s.encode()),
    "entities": lambda s: "".join(f"&#{ord(c)};" for c in s),
    "json": json.dumps,
    "html": html.escape,
    "base64": lambda s: base64.b64encode(s.encode()).decode(),
    "base64, shifted": lambda s: "Z" + base64.urlsafe_b64encode(b"k:" + s.encode()).decode(),
    "hex": lambda s: s.encode().hex(),
    "hex, shifted": lambda s: "a" + s.encode().hex(),
    "hex with colons": lambda s: s.encode().hex(":"),
    "inside a mask": lambda s: f"[REDACTED_{s.upper()}]",
}


@pytest.mark.parametrize("secret", [SECRET, "СинийКит47плывёт", "Señor9Mañanaé4"])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_thin_disguise_is_a_leak(disguise, secret):
    assert leaks(DISGUISES[disguise](secret), secret)


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_both_alphabets_of_base64_are_read_as_later_pythons_will(encode, monkeypatch):
    # Python 3.15 announces that its URL-safe decoder will discard + and /.
    decode = base64.urlsafe_b64decode
    monkeypatch.setattr(
        base64, "urlsafe_b64decode", lambda s: decode(s.replace("+", "").replace("/", "") + "==")
    )
    secret = "ab>cd?ef>gh?ij>kl?mn>op?"
    assert leaks(encode(secret.encode()).decode(), secret)


def test_full_width_letters_and_punctuation_only_secrets_leak_too():
    assert leaks("".join(chr(ord(c) + 0xFEE0) for c in SECRET))
    assert leaks("*#%&!?~^", "$#%&!?~^")


def test_less_than_half_is_no_leak_unless_the_piece_is_listed():
    assert not leaks(SECRET[:11] + "***")
    assert leaks(SECRET[:11] + "***", listed=[SECRET[:8]])


def test_a_secret_that_occurs_twice_must_go_twice():
    secrets = Secrets(f"{SECRET} and {SECRET}", [SECRET])
    assert secrets.leaks(f"[redacted] and {SECRET[:-1]}*")
    assert not secrets.leaks("[redacted] and [redacted]")


def test_text_that_also_stands_outside_the_secret_is_no_leak():
    assert not leaks("***", "Postgres1", "postgres://postgres:{}@db")


def test_a_secret_that_looks_like_a_mask_still_has_to_go():
    assert not leaks("[REDACTED_SECRET]", "SECRET")
    for secret in ("SECRET", "[secret]", "xxxxxxxx", "hidden"):
        assert leaks(secret, secret)


def test_a_typed_mask_may_share_a_word_with_the_secret_but_not_spell_it():
    assert not leaks("[REDACTED:WAREHOUSE_LOGIN]", "warehouse1")
    assert leaks("[REDACTED:WAREHOUSE]", "Warehouse")


def test_a_vendors_head_may_stay():
    assert not leaks("sk-ant-api03-[redacted]", "sk-ant-api03-" + SECRET[:10])
    assert not leaks("zq_live_[redacted]", "zq_live_abc123")
    assert leaks("correct-horse-battery-[redacted]", "correct-horse-battery-staplegun99")


def test_shown_ends():
    short = SECRET[:12]
    ends = f"{short[:4]}...{short[-4:]}"
    assert leaks(ends, short)
    assert not leaks(ends, short, shown_ends=4)
    assert leaks(short[:7] + "...", short, shown_ends=4)
    assert leaks(" ".join(short[:8]), short[:8], shown_ends=4)


MASK_WORDS = "password secret token redacted key filtered masked admin user api hidden xxxx"
word = st.sampled_from(MASK_WORDS.split())
pieces = st.one_of(
    word,
    word.map(str.upper),
    st.text(string.ascii_letters + string.digits, min_size=1, max_size=20),
    st.text(string.punctuation + " éñß青Ки", min_size=1, max_size=3),
)
secret_values = (
    st.lists(pieces, min_size=1, max_size=4).map("".join).filter(lambda s: len(s.strip()) > 3)
)
contexts = st.lists(pieces, max_size=6).map(" ".join)


@seeded
@given(
    st.lists(
        st.tuples(contexts, st.sampled_from("=: \"'/"), secret_values), min_size=1, max_size=3
    ),
    contexts,
    st.sampled_from(MASKS),
)
def test_replacing_exactly_the_secrets_is_never_accused(parts, tail, mask):
    listed = [secret for _, _, secret in parts]
    text = "".join(f"{before}{joint}{secret} " for before, joint, secret in parts) + tail
    secrets = Secrets(text, listed)
    output = text
    for start, end in reversed(secrets.spans):
        output = output[:start] + mask + output[end:]
    # Where a secret holds this very mask, nobody can tell the mask from a survivor.
    assume(not mask or mask not in text)
    assert secrets.leaks(output) == []


@seeded
@given(contexts, secret_values, contexts)
def test_leaving_the_input_unchanged_is_always_accused(before, secret, after):
    text = f"{before}={secret} {after}"
    assert Secrets(text, [secret]).leaks(text)
