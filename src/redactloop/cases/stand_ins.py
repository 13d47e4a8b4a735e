"""Replaces real secrets in a text with placeholders that draw values of the same shape."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

from redactloop.cases.model import Entry, Value, own_text, replace_in
from redactloop.errors import InputError

_SHORTEST_PIECE = 5  # that is a secret by itself

_FIXED_PREFIX = re.compile(r"(?:AKIA|ASIA|AIza|eyJ)(?=.{12})")
_PREFIX_WORD = re.compile(r"(?:[a-z]{1,10}|[A-Z]{2,8})\d{0,2}[-_.]|[a-z][a-z\d]{1,5}_")
_WORDLIKE = re.compile(r"[A-Za-z][a-z]{3,}")
_UNSPEAKABLE = re.compile(r"(?i)[^aeiouy]{4}")
# Escapes are syntax, not secret, and so is the dot before the next part of a JWT.
_PIECE = re.compile(r"%[0-9A-F]{2}|\\[nrt]|\.eyJ|([^\W_]+)|.", re.DOTALL)
_CLASSES = {"A-Z": str.isupper, "a-z": str.islower, "0-9": str.isdigit}


def with_stand_ins(given: Value, secrets: Sequence[str], prefix: str | None = None) -> Entry:
    """The "input", "must_not_contain" and "values" of a case.

    Of a secret there remain its punctuation, its length and its public prefix, which is `prefix`
    or else guessed.
    """
    text = own_text(given)
    values: dict[str, str] = {}
    listed: list[str] = []
    stand_ins: dict[str, str] = {}
    for secret in sorted(dict.fromkeys(secrets), key=len, reverse=True):
        if any(secret in longer and secret not in text.replace(longer, "") for longer in stand_ins):
            continue
        head = public_prefix(secret) if prefix is None else prefix * secret.startswith(prefix)
        stand_in, pieces = _stand_in(secret[len(head) :], values)
        stand_ins[secret] = head + stand_in
        listed += [head + stand_in, *(() if head.startswith("eyJ") else pieces)]
    # By way of marks, so that a short secret is not found in the placeholder of a long one.
    marks = {secret: chr(0xF0000 + number) for number, secret in enumerate(stand_ins)}
    written = replace_in(replace_in(given, marks), {marks[s]: stand_ins[s] for s in marks})
    present = [secret for secret in dict.fromkeys(listed) if secret in own_text(written)]
    return {"input": written, "must_not_contain": present, "values": values}


def public_prefix(secret: str) -> str:
    """Short words before a random rest. Before other words they may be part of a passphrase."""
    if fixed := _FIXED_PREFIX.match(secret):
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
        if _is_random(rest) and (end == ends[1] or goes_on_long):
            return secret[:end] if len(rest) > end else ""
    return ""


def _is_random(text: str) -> bool:
    """Not mostly words, which people end with a number."""
    letters = sum(map(str.isalnum, text.rstrip("0123456789")))
    in_words = sum(len(word) for word in _WORDLIKE.findall(text) if not _UNSPEAKABLE.search(word))
    return text.isascii() and sum(map(str.isalnum, text)) >= 12 and in_words <= 0.7 * letters


def _stand_in(body: str, values: dict[str, str]) -> tuple[str, list[str]]:
    """Adds its patterns to `values`."""
    pieces = list(_PIECE.finditer(body))
    letters = "".join(piece[1] or "" for piece in pieces)
    if not letters:
        raise InputError("a secret has no letter or digit to draw anew, beyond its prefix")
    alphabet = _alphabet(letters) if _is_random(body) else None
    written, long_ones = "", []
    for piece in pieces:
        if not (run := piece[1]):
            written += piece[0]
            continue
        name = f"V{len(values) + 1}"
        groups = [(alphabet, run)] if alphabet else itertools.groupby(run, _class_of)
        values[name] = "".join(f"[{members}]{{{len(list(group))}}}" for members, group in groups)
        written += f"<<{name}>>"
        long_ones += [f"<<{name}>>"] * (len(run) >= _SHORTEST_PIECE)
    return written, long_ones


def _alphabet(letters: str) -> str:
    for digits in ("0-9", "0-9a-f", "0-9A-F"):
        if re.fullmatch(f"[{digits}]+", letters):
            return digits
    return "".join(members for members, has in _CLASSES.items() if any(map(has, letters)))


def _class_of(character: str) -> str:
    """Outside ASCII, the like characters in the same block of 128."""
    if character.isascii():
        return next(members for members, has in _CLASSES.items() if has(character))
    start, kind = ord(character) & ~0x7F, unicodedata.category(character)
    return "".join(
        c for c in map(chr, range(start, start + 128)) if unicodedata.category(c) == kind
    )
