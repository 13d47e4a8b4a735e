"""Keeps model keys out of child processes, and out of all that is saved or shown."""

import os
import re

_KEY_VARIABLE = re.compile(r".*(API_KEY|AUTH_TOKEN)|ANTHROPIC_.*(KEY|TOKEN|SECRET|HEADERS)")
# Local servers take any word as a key, and a redactor may well hold the word "placeholder".
_SHORTEST_MASKED, _SHORTEST_REAL = 8, 20


def is_key_variable(name: str) -> bool:
    return _KEY_VARIABLE.fullmatch(name) is not None


def _keys(shortest: int, *others: str) -> list[str]:
    """The longest first, since one may hold another. Of a header, only the value counts."""
    values = [value for name, value in os.environ.items() if is_key_variable(name)]
    lines = "\n".join([*values, *others]).splitlines()
    keys = {word for line in lines for word in line.split(":", 1)[-1].split()}
    return sorted((key for key in keys if len(key) >= shortest), key=len, reverse=True)


def without_keys(text: str, *others: str) -> str:
    for key in _keys(_SHORTEST_MASKED, *others):
        text = text.replace(key, "[redacted]")
    return text


def without_new_keys(source: bytes, parent: bytes) -> bytes:
    for key in map(os.fsencode, _keys(_SHORTEST_REAL)):
        if key not in parent:
            source = source.replace(key, b"[redacted]")
    return source
