"""Which words of a case must survive, beside those that it names."""

import re
from collections import Counter

from redactloop.cases.model import Case, Value, own_text
from redactloop.matching.leaks import WORD, secret_spans
from redactloop.matching.masks import MASK

_CHUNK = re.compile(r"\S+")
# Redactors differ, with good reason, on how much of these they take along with the secret.
_ONE_CREDENTIAL = re.compile(
    r"-----BEGIN (?s:.*?)(?:-----END [^-]*-----|\Z)|(?i:cookie|authorization)[\"']?[:=].*"
)
_CREDENTIAL_KEY = re.compile(r"(?i)cred|secret|auth|cookie|token|pass|key")


def newly_lost(harmless: Counter[str], before: str, after: str) -> list[str]:
    return list((harmless & words(before)) - words(after))


def words(text: str) -> Counter[str]:
    return Counter(WORD.findall(text))


def _without_credentials(value: Value, secrets: tuple[str, ...]) -> Value:
    """A whole `credentials` object or `cookie` string may go with the secret that it holds."""
    if isinstance(value, list):
        return [_without_credentials(item, secrets) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        held = [s for s in secrets if s in own_text(item)] if _CREDENTIAL_KEY.search(key) else []
        kept[key] = held or _without_credentials(item, secrets)
    return kept


def protected_words(case: Case) -> Counter[str]:
    """All but those that belong with a secret: its URL's user name, its key, a `Bearer`."""
    text = own_text(_without_credentials(case.input, case.must_not_contain))
    secrets = secret_spans(text, case.must_not_contain)
    secrets += [m.span() for m in MASK.finditer(text) if not m[0][0].isalpha()]
    hidden = bytearray(len(text))
    for start, end in secrets:
        hidden[start:end] = b"\1" * (end - start)
    for match in _ONE_CREDENTIAL.finditer(text):
        if 1 in hidden[match.start() : match.end()]:
            hidden[match.start() : match.end()] = b"\1" * len(match[0])

    chunks = list(_CHUNK.finditer(text))
    touched = [1 in hidden[chunk.start() : chunk.end()] for chunk in chunks]
    kept = (chunk[0] for i, chunk in enumerate(chunks) if not any(touched[i : i + 3]))
    return words(" ".join(kept))
