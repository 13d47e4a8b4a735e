"""Recognises the masks that redactors write, so that a mask is never mistaken for a leak."""

import re
from collections.abc import Sequence
from functools import cache

from redactloop.matching.disguises import skeleton

_HIDING = "redacted|masked|hidden|filtered|removed|scrubbed|censored|sanitized|omitted|obfuscated"
_KINDS = (
    "secrets?|password|passwd|passphrase|pass|pwd|token|keys?|credentials?|api|auth|access|private"
    "|authorization|bearer|basic|cookie|session|stream|url|user|username|value|sensitive|data|jwt"
    "|signature|webhook|generic|client|github|gitlab|slack|stripe|aws|google|openai|by|policy|pii"
    "|email|phone|name|person|address|card|account|number|location|id|database|db|connection|string"
    "|credit|bank|iban|ssn|national|ip|birth|date"
)
_WORD = rf"(?:{_HIDING}|{_KINDS})"
_WORDS = rf"{_WORD}(?:[ _:-]{{0,2}}{_WORD}){{0,4}}"

# Any few plain words can name a type, as long as they do not spell out a secret.
_TYPE_WORD = r"(?:[A-Z]{1,16}|[A-Z]?[a-z]{1,16})"
_TYPED_MASK = re.compile(
    rf"[\[<{{](?:{_TYPE_WORD}[ _:-]{{1,2}}){{0,4}}(?i:{_HIDING})"
    rf"(?:[ _:-]{{1,2}}{_TYPE_WORD}){{0,4}}[\]>}}]"
)
# Masks made of these words alone are masks even where a secret is one of the words.
MASK = re.compile(
    rf"""[\[<{{(«] (?i:{_WORDS}) [\]>}})»]
       | [*█]{{1,9}} (?i:{_WORDS}) [*█]{{1,9}}
       | [*█]{{3,}}
       | (?<![A-Za-z]) (?: {_WORDS.upper()} | [xX]{{3,}} ) (?![A-Za-z])
       | (?i:{_HIDING})""",
    re.VERBOSE,
)


def cut_masks(output: str, text: str, secrets: Sequence[tuple[int, int]]) -> str:
    """The output with a gap for each mask. What overlapped a secret in `text` is no mask."""

    @cache
    def cut(mask: str) -> str:
        reach = len(mask) - 1
        stood = any(text.find(mask, max(a - reach, 0), b + reach) >= 0 for a, b in secrets)
        return mask if stood else "\0"

    @cache
    def cut_typed(mask: str) -> str:
        spelled = (skeleton(text[a:b]) for a, b in secrets if b - a <= 2 * len(mask))
        return mask if any(word and word in skeleton(mask) for word in spelled) else cut(mask)

    output = _TYPED_MASK.sub(lambda match: cut_typed(match[0]), output)
    return MASK.sub(lambda match: cut(match[0]), output)
