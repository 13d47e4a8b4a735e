"""A small project for the tests: a weak redactor, its cases, and edits to it."""

import textwrap

WEAK = """\
import re

MASK = "[redacted]"
RULES = [
    (re.compile(r"(password=)[^\\s&]+"), r"\\1" + MASK),
]


def scrub_text(text):
    for pattern, replacement in RULES:
        text = pattern.sub(replacement, text)
    return text


def redact(value):
    if isinstance(value, dict):
        return {key: redact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return scrub_text(value) if isinstance(value, str) else value
"""

UNIT_TESTS = """\
from redact import scrub_text


def test_masks_a_password():
    assert "Otter7wave" not in scrub_text("password=Otter7wave")


def test_leaves_a_sequence_number():
    assert scrub_text("seq=4471") == "seq=4471"
"""


def leak(name, text, *kept, secret="<<V>>", pattern="[A-Za-z0-9]{24}", **more):
    return {
        "id": name,
        "input": text,
        "must_not_contain": [secret],
        "must_contain": list(kept),
        "values": {"V": pattern},
        **more,
    }


def keep(name, text, **more):
    return {"id": f"keep-{name}", "input": text, "must_contain": [text], **more}


CORPUS = [
    leak("password", "login password=<<V>> accepted", "accepted"),
    keep("counter", "used max_tokens=512 today"),
]
DEV = [
    leak("token", "retry token=<<V>> attempt=2", "attempt=2"),
    leak("secret", "using secret=<<V>> for the upload"),
    leak("url", "dial amqp://orders:<<V>>@mq.example:5672/main now", "mq.example"),
    leak("vendor", "pushing with acme_<<V>> to mirror", "to mirror", secret="acme_<<V>>"),
]
BASELINE = 2 * len(DEV)


def with_code(code, source=WEAK):
    return f"{source}\n\n{textwrap.dedent(code)}"


def with_rule(pattern, replacement='r"\\1" + MASK', source=WEAK, imports=""):
    """`replacement` is Python source: a string, or a function of the match."""
    rule = f"RULES.append((re.compile({pattern!r}), {replacement}))\n"
    return with_code(f"import {imports}\n{rule}" if imports else rule, source)


def with_step(body, source=WEAK):
    """`body` may change or return `text` before the rules see it."""
    start = "def scrub_text(text):\n"
    return source.replace(start, start + textwrap.indent(textwrap.dedent(body), "    ") + "\n")


TOKEN_RULE = r"(\btoken=)([^\s&]+)"
FIXES_TOKEN = with_rule(TOKEN_RULE)
# A leading \b is slow, and a few of those would bring these edits near the speed guard's limit.
FIXES_TWO = with_rule(r"(secret=)(?<!\wsecret=)[^\s&]+", source=FIXES_TOKEN)
FIXES_THREE = with_rule(r"(://[^\s:/@]{0,64}:)\w[^\s@/]{0,200}(?=@)", source=FIXES_TWO)
FIXES_ALL = with_rule(r"()acme_(?<!\wacme_)[A-Za-z0-9]{20,}", source=FIXES_THREE)
