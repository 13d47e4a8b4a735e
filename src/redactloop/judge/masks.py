"""Recognises the masks that redactors write, so that a mask is never mistaken for a leak."""

import re
from collections.abc import Sequence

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


def cut_masks(output: str, text: str, secrets: Sequence[tuple[int, int]]) -> str:
    """The output with a gap for each mask. What overlapped a secret in `text` is no mask."""
    replacements: dict[str, str] = {}

    def replace(match: re.Match[str]) -> str:
        mask, reach = match[0], len(match[0]) - 1
        if mask not in replacements:
            stood = any(text.find(mask, max(a - reach, 0), b + reach) >= 0 for a, b in secrets)
            replacements[mask] = mask if stood else "\0"
        return replacements[mask]

    return MASK.sub(replace, output)
