"""Replaces real secrets in a text with placeholders that draw values of the same shape."""

import itertools
import random
import re
import unicodedata
from collections.abc import Sequence

from redactloop.cases.kinds import Kind, kind_of
from redactloop.cases.model import Entry, Value, own_text, replace_in
from redactloop.errors import InputError
from redactloop.matching.prefixes import guessed_prefix, is_random

_SHORTEST_PIECE = 5  # that is a secret by itself

# Escapes of punctuation are syntax, not secret, and so is the dot before the next part of a JWT.
_PIECE = re.compile(
    r"%(?:25)*(?:[02][0-9A-F]|3[A-F]|[46]0|[57][B-F])|\\u00(?:2[0-9A-Fa-f]|40)|\\[nrt]|\.eyJ|([^\W_]+)|.",
    re.DOTALL,
)
_CLASSES = {"A-Z": str.isupper, "a-z": str.islower, "0-9": str.isdigit}


def with_placeholders(
    given: Value, secrets: Sequence[str], prefix: str | None = None, scope: str | None = None
) -> Entry:
    """The "input", "must_not_contain" and "values" of a case.

    Of a secret there remain its punctuation, its length and its public prefix, which is `prefix`
    or else guessed. Personal data has no prefix, and stays valid.
    """
    text = own_text(given)
    values: dict[str, str] = {}
    listed: list[str] = []
    replacements: dict[str, str] = {}
    for secret in sorted(dict.fromkeys(secrets), key=len, reverse=True):
        if any(
            secret in longer and secret not in text.replace(longer, "") for longer in replacements
        ):
            continue
        if not prefix and (kind := kind_of(secret, text, scope)):
            # Seeded, so that a line gives one case however often it is added, but by no secret.
            chance = random.Random(f"{len(text)} {text.index(secret)}")
            replacements[secret], pieces = _personal(secret, kind, values, chance)
            listed += [replacements[secret], *pieces]
            continue
        public = guessed_prefix(secret) if prefix is None else prefix * secret.startswith(prefix)
        replacement, pieces = _placeholders(secret[len(public) :], values)
        replacements[secret] = public + replacement
        listed += [public + replacement, *(() if public.startswith("eyJ") else pieces)]
    # By way of marks, so that a short secret is not found in the placeholder of a long one.
    marks = {secret: chr(0xF0000 + number) for number, secret in enumerate(replacements)}
    written = replace_in(replace_in(given, marks), {marks[s]: replacements[s] for s in marks})
    present = [secret for secret in dict.fromkeys(listed) if secret in own_text(written)]
    return {"input": written, "must_not_contain": present, "values": values}


def _personal(
    secret: str, kind: Kind, values: dict[str, str], chance: random.Random
) -> tuple[str, list[str]]:
    """No placeholder draws a checksum, so a number is invented here. Adds patterns to `values`."""
    if not kind.is_words:
        return kind.invented(secret, chance), []
    _, private, domain = kind.parts(secret)
    written, pieces = _placeholders(private, values)
    host, dot, ending = domain.rpartition(".")
    return written + redrawn(host, values) + dot + ending, pieces


def redrawn(text: str, values: dict[str, str]) -> str:
    """Placeholders for all of a text's letters and digits. Adds their patterns to `values`."""
    has_any = any(piece[1] for piece in _PIECE.finditer(text))
    return _placeholders(text, values)[0] if has_any else text


def _placeholders(body: str, values: dict[str, str]) -> tuple[str, list[str]]:
    """Adds its patterns to `values`."""
    pieces = list(_PIECE.finditer(body))
    letters = "".join(piece[1] or "" for piece in pieces)
    if not letters:
        raise InputError("a secret has no letter or digit to draw anew, beyond its prefix")
    alphabet = _alphabet(letters) if is_random(body) else None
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
