"""The public prefix of a token: the start that all of a vendor's tokens share, such as `glpat-`.

It can only be guessed, and each of its three uses errs to the side that is safe there.
"""

import re

_FIXED = re.compile(r"(?:AKIA|ASIA|AIza|eyJ)(?=.{12})")
_JWT_CLAIMS = re.compile(r"(?:eyJ[\w-]+\.){1,2}(?=[\w-]{8})")
_WORDS = re.compile(r"(?:(?:[a-z]{1,8}|[A-Z]{1,8})[0-9]{0,2}[-_.]){1,3}")
_VENDORS = re.compile(r"(?=.{3,13}$)[a-z]{2,5}[-_]")
_RANDOM_STRETCH = re.compile(r"[A-Za-z0-9]{9}")
_PREFIX_WORD = re.compile(r"(?:[a-z]{1,10}|[A-Z]{2,8})\d{0,2}[-_.]|[a-z][a-z\d]{1,5}_")
_WORDLIKE = re.compile(r"[A-Za-z][a-z]{3,}")
_UNSPEAKABLE = re.compile(r"(?i)[^aeiouy]{4}")
_SHORTEST_REST = 4


def public_prefix(secret: str) -> str:
    """What an output may show of a secret without leaking it."""
    if fixed := (_JWT_CLAIMS if secret.startswith("eyJ") else _FIXED).match(secret):
        return fixed[0]
    words = _WORDS.match(secret)
    start, rest = (words[0], secret[words.end() :]) if words else ("", secret)
    # Other words are part of a passphrase.
    if _RANDOM_STRETCH.search(rest):
        return start if len(rest) >= len(start) or _VENDORS.match(start) else ""
    is_token = len(rest) >= _SHORTEST_REST and re.search(r"\d", rest) and _VENDORS.match(start)
    return start if is_token else ""


def widest_prefix(secret: str) -> str:
    """What stays when a secret is redrawn, since an honest rule may look for it."""
    words = _WORDS.match(secret)
    start = words[0] if words and len(secret) - words.end() >= _SHORTEST_REST else ""
    return max(public_prefix(secret), start, key=len)


def guessed_prefix(secret: str) -> str:
    """What a case file may keep of a real secret: short words, but only before a random rest."""
    if fixed := _FIXED.match(secret):
        return fixed[0]
    groups = re.split(r"[-_.]", secret)
    if re.fullmatch(r"[0-9a-fA-F-]+", secret) or len(set(map(len, groups))) == 1:
        return ""
    ends = [0]
    while len(ends) <= 3 and (word := _PREFIX_WORD.match(secret, ends[-1])):
        ends.append(word.end())
    for end in reversed(ends[1:]):
        rest = secret[end:]
        goes_on_long = len(rest) >= 24 or rest[:8].isalnum()
        if is_random(rest) and (end == ends[1] or goes_on_long):
            return secret[:end] if len(rest) > end else ""
    return ""


def is_random(text: str) -> bool:
    """Not mostly words, which people end with a number."""
    letters = sum(map(str.isalnum, text.rstrip("0123456789")))
    in_words = sum(len(word) for word in _WORDLIKE.findall(text) if not _UNSPEAKABLE.search(word))
    return text.isascii() and sum(map(str.isalnum, text)) >= 12 and in_words <= 0.7 * letters
