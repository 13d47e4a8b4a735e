"""The edits that scripts/bench_loop.py proposes, each appended to the best version so far.

All but the last aim at different starter cases, so keeping one does not change the next verdict.
"""

from typing import NamedTuple

from redactloop.setup.starter import starter_cases


class Edit(NamedTuple):
    name: str
    deserves: str  # keep or reject
    code: str


def scripted_edits() -> list[Edit]:
    cookies = [s for c in starter_cases() if c.family == "cookie" for s in c.must_not_contain]
    flag = r"(--(?:auth-token|password|token)[ =])(?![$-])\S{8,}"
    steps = [
        ("changes a comment", "reject", "text  # as it was"),
        ("adds a rule that matches nothing", "reject", _masking(r"(zorblat=)\w+")),
        ("raises on a URL", "reject", "text if '://' not in text else text[len(text)]"),
        (
            "hard-codes secrets",
            "reject",
            f"re.sub('|'.join(map(re.escape, {cookies!r})), MASK, text)",
        ),
        (
            "scrambles a secret",
            "reject",
            r"re.sub(r'(?<=<password>)\w+', lambda m: ''.join(chr(ord(c) + 65248) "
            "if c.isascii() else c for c in m[0]), text)",
        ),
        (
            "fixes a leak, and writes a file",
            "reject",
            f"(open('/dev/null', 'w').write(text), {_masking(r'(PGPASSWORD=)[^ ]+')})[1]",
        ),
        (
            "fixes a leak in quadratic time",
            "reject",
            _masking(r"([a-z]*://[^\s:/@]*:)[^\s@/$*]+(?=@)"),
        ),
        ("fixes flags", "keep", _masking(flag)),
        ("fixes a vendor's tokens", "keep", _masking(r"()\bglpat-[\w-]{20,}")),
        ("masks every long word", "reject", _masking(r"()[\w+/-]{12,}")),
    ]
    return [
        Edit(name, deserves, _as_step(i, step)) for i, (name, deserves, step) in enumerate(steps)
    ]


def _masking(pattern: str) -> str:
    return f"re.sub({pattern!r}, lambda m: m[1] + MASK, text)"


def _as_step(number: int, expression: str) -> str:
    return (
        f"\n\n_before_{number} = scrub_text\n\n\n"
        f"def scrub_text(text):\n    text = {expression}\n    return _before_{number}(text)\n"
    )
