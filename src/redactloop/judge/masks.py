"""Recognises the masks that redactors write, so that a mask is never mistaken for a leak."""

import re

_HIDING = "redacted|masked|hidden|filtered|removed|scrubbed|censored|sanitized|omitted|obfuscated"
_KINDS = (
    "secrets?|password|passwd|passphrase|pass|pwd|token|keys?|credentials?|api|auth|access|private"
    "|authorization|bearer|basic|cookie|session|stream|url|user|username|value|sensitive|data|jwt"
    "|signature|webhook|generic|client|github|gitlab|slack|stripe|aws|google|openai|by|policy|pii"
    "|email|phone|name|person|address|card|account|number|location|id"
)
_WORD = rf"(?:{_HIDING}|{_KINDS})"
_WORDS = rf"{_WORD}(?:[ _:-]{{0,2}}{_WORD}){{0,4}}"

# Only these words can make up a mask. Were any text in brackets one, it could carry the secret.
MASK = re.compile(
    rf"""[\[<{{(*«█] (?i:{_WORDS}) [\]>}})*»█]
       | (?<![A-Za-z]) (?: {_WORDS.upper()} | [xX]{{3,}} ) (?![A-Za-z])
       | (?i:{_HIDING})""",
    re.VERBOSE,
)


def cut_masks(output: str, secrets: str) -> str:
    """The output with a gap for each mask. Text that stood by or in `secrets` is no mask."""
    return MASK.sub(lambda mask: mask[0] if mask[0] in secrets else "\0", output)
