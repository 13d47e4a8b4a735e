"""Sees through the thin disguises under which a secret can stay in an output."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_BACKSLASH_ESCAPE = re.compile(
    r"(?:\\x[0-9a-fA-F]{2})+|(?:\\u[0-9a-fA-F]{4})+|\\U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|\\."
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,32}m")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}(?:\r?\n[A-Za-z0-9+/_-]{4,})*")
_HEX = re.compile(r"(?:(?:0x)?[0-9a-fA-F]{2}[ :,-]{0,2}){4,}")
_WHITESPACE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def skeleton(text: str) -> str:
    """Letters and digits only, in one case and one width."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


def unescaped(text: str) -> str:
    """Undoes percent, backslash and HTML escapes, nested up to three deep, and colour codes."""
    for _ in range(3):
        plainer = _COLOUR_CODE.sub("", _BACKSLASH_ESCAPE.sub(_unescape, unquote(text)))
        try:
            plainer = html.unescape(plainer)
        except ValueError:  # a numeric entity with thousands of digits
            return plainer
        if plainer == text:
            break
        text = plainer
    return text


def _unescape(escape: re.Match[str]) -> str:
    kind, rest = escape[0][1], escape[0][2:]
    if not rest:
        return _WHITESPACE_ESCAPES.get(kind, kind)
    octets = bytes.fromhex(rest.replace("\\" + kind, ""))
    if kind == "x":  # either the bytes of UTF-8 or code points, so give both readings
        return f"{octets.decode(errors='ignore')}{'' if octets.isascii() else _latin(octets)}"
    return octets.decode("utf-16-be" if kind == "u" else "utf-32-be", "ignore")


def _latin(octets: bytes) -> str:
    return "" if octets.decode(errors="ignore").encode() == octets else octets.decode("latin-1")


def views(text: str) -> Iterator[str]:
    """The text itself, and all that it says once escapes and encodings are undone."""
    for view in {text, unescaped(text)}:
        yield view
        yield from _decodings(view)


def _decodings(text: str) -> Iterator[str]:
    """What each stretch of base64 or hex in the text says, wherever in the stretch it starts."""
    for stretch in _BASE64.findall(text):
        digits = "".join(stretch.split()).replace("-", "+").replace("_", "/")  # either alphabet
        for start in range(4):
            whole = digits[start:]
            padded = whole + "A" * (-len(whole) % 4)
            yield base64.b64decode(padded).decode(errors="ignore")
    for stretch in _HEX.finditer(text):
        digits = _NOT_ALPHANUMERIC.sub("", stretch[0].replace("0x", ""))
        # A hex digit just before the stretch shifts every pair, and leaves one digit over.
        shifted = digits[1:] + text[stretch.end() : stretch.end() + 1]
        for reading in (digits, shifted):
            if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", reading):
                yield bytes.fromhex(reading).decode(errors="ignore")
