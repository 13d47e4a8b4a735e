"""Keeps model keys out of child processes, and out of all that is saved or shown."""

import os
import re

_KEY_VARIABLE = re.compile(r".*(API_KEY|AUTH_TOKEN)|ANTHROPIC_.*(KEY|TOKEN|SECRET|HEADERS)")
_KEY_HEADER = re.compile(r"(?im)^[^:\n]*(?:auth|key|token|secret|cookie)[^:\n]*:(.*)")
# Local servers take any word as a key, and a redactor may well hold the word "placeholder".
_SHORTEST_MASKED, _SHORTEST_REAL = 8, 20


def is_key_variable(name: str) -> bool:
    return _KEY_VARIABLE.fullmatch(name) is not None


def _keys(shortest: int, *others: str) -> list[str]:
    """The longest first, since one may hold another."""
    values = list(others)
    for name, value in os.environ.items():
        if is_key_variable(name):
            values += _KEY_HEADER.findall(value) if name.endswith("HEADERS") else [value]
    keys = {word for value in values for word in value.split() if len(word) >= shortest}
    return sorted(keys, key=len, reverse=True)


def without_keys(text: str, *others: str) -> str:
    for key in _keys(_SHORTEST_MASKED, *others):
        text = text.replace(key, "[redacted]")
    return text


def without_new_keys(source: bytes, parent: bytes) -> bytes:
    for key in map(os.fsencode, _keys(_SHORTEST_REAL)):
        if key not in parent:
            source = source.replace(key, b"[redacted]")
    return source
