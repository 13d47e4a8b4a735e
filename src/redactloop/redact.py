"""Hides passwords, stream keys, other named secrets and the credentials in URLs.

One standard-library file for Python 3.9 or later: copy it into any project.

One cheap pass finds triggers. The name around a trigger is classified, the reader for its carrier
finds where the value ends, and a value test tells a secret from a reference, a counter or prose.
The spans that remain are merged and masked once.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum, auto
from itertools import accumulate
from typing import Any, NamedTuple

MASK = "[redacted]"

# Words. A secret name counts only if it holds a trigger.

_TRIGGERS = r"://|:\\/|pass|pwd|psk|secret|token|key|auth|bearer|credential|cookie|sig|streamid"
_SECRET_ENDINGS = (
    "password|passwd|passphrase|passcode|pwd|psk|secret"
    "|(?:api|stream|secret|access|account|private|signing|encryption|master|license)key"
    "|(?:api|access|refresh|auth|bearer|bot|session|security|private)token"
)
_DOUBTFUL_ENDINGS = "token|secrets|passwords|credentials?|authorization|signature|streamid"
_DOUBTFUL_WORDS = "auth|bearer|sig|pass"  # too short to trust as the end of a longer word
_SWITCH_WORDS = "has|is|use|no|ask|show|requires?"
_AUTH_SCHEMES = "bearer|basic|token|bot|apikey|negotiate|ntlm"
_COOKIE_ATTRIBUTES = "path|domain|expires|max-age|samesite"
_HARMLESS_VALUES = (
    "null|none|nil|undefined|true|false|yes|no|all|str|string|bytes|required|optional"
)
_MASK_WORDS = "redacted|masked|hidden|filtered|removed"
_CODE_OBJECTS = "self|this|args|opts|options|cfg|config|settings|os|env|process|var|local|request"

_MAX_NAME = 64  # how far before its trigger a name is read
_MAX_HARMLESS = 200  # a longer bare value is masked untested, so that it is never read twice
_MAX_PASSES = 4
_MAX_QUOTING = 8  # strings within strings
_MAX_DEPTH = 128  # containers within containers


class _Kind(Enum):
    SECRET = auto()  # any literal value is a secret
    DOUBTFUL = auto()  # only a value that looks generated is
    COOKIES = auto()


class _Span(NamedTuple):
    start: int
    end: int
    mask: str = MASK


def scrub_text(text: str) -> str:
    """The text with each secret replaced by the mask."""
    return _scrubbed(text, None)


def redact(value: Any) -> Any:
    """A copy of a JSON-like value with its secrets masked. So are cycles and extreme depths."""
    return _walk(value, None, 0, {})


def _scrubbed(text: str, kind: _Kind | None) -> str:
    # A mask can join the text on its two sides into a new carrier, so the result is read again.
    for _ in range(_MAX_PASSES):
        spans = _find(text) + (_secrets_in(text, 0, len(text), kind) if kind else [])
        if not spans:
            break
        text = _masked(text, spans)
    return text


def _masked(text: str, spans: list[_Span]) -> str:
    pieces: list[str] = []
    position = 0
    for span in sorted(spans):
        if not pieces or span.start > position:
            pieces += [text[position : span.start], span.mask]
        position = max(position, span.end)
    return "".join(pieces) + text[position:]


# The trigger pass.

_TRIGGER = re.compile(_TRIGGERS)
# A quote opens or closes a string only beside a delimiter. In JSON, this finds exactly the strings.
_STRING = re.compile(
    r"""(["']) (?<![^\s{\[(,:=].)
        [^"'\\\n]* (?: (?: \\. | (?!\1)["'] ) [^"'\\\n]* )*
        \1 (?![^\s}\]),:;])""",
    re.VERBOSE,
)
_CHARACTER = re.compile(r"\\u[0-9a-fA-F]{4}|\\?.")
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t"}


def _find(text: str, quoting: int = 0) -> list[_Span]:
    folded = text.replace("İ", "I").lower()  # the one letter whose lower case would shift offsets
    trigger = _TRIGGER.search(folded)
    string = trigger and _STRING.search(text)
    spans: list[_Span] = []
    position = 0
    while trigger:
        while string and (string.start() < position or string.end() <= trigger.start()):
            string = _STRING.search(text, position if string.start() < position else string.end())
        if string and string.start() < trigger.start():
            spans += _find_in_string(string, quoting)
            found, position = _read_named(text, string.start() + 1, string.end() - 1)
            position = max(position, string.end())
        elif trigger[0] == "://":
            found, position = _read_url(text, trigger.end())
        else:
            found, position = _read_named(text, *_name_around(text, *trigger.span()))
        spans += found
        trigger = _TRIGGER.search(folded, position)
    return spans


def _find_in_string(string: re.Match[str], quoting: int) -> list[_Span]:
    """Reads a string as a text of its own, so that no mask takes its quote or half an escape."""
    start, content = string.start() + 1, string[0][1:-1]
    if quoting == _MAX_QUOTING:
        return [_Span(start, start + len(content))]
    characters = _CHARACTER.findall(content)
    plain = "".join(
        [chr(int(c[2:], 16)) if len(c) == 6 else _ESCAPES.get(c, c[-1]) for c in characters]
    )
    offsets = list(accumulate(map(len, characters), initial=start))
    return [
        _Span(offsets[first], offsets[last], re.sub(rf"[\\{string[1]}]", r"\\\g<0>", mask))
        for first, last, mask in _find(plain, quoting + 1)
    ]


# Names.

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_NAME_REST = re.compile(r"[A-Za-z0-9_.-]*")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_NAME = re.compile(f"(?:{_SECRET_ENDINGS})$")
_DOUBTFUL_NAME = re.compile(f"(?:{_DOUBTFUL_ENDINGS})$")


def _name_around(text: str, start: int, end: int) -> tuple[int, int]:
    before = text[max(start - _MAX_NAME, 0) : start]
    if text[start:end].lower() == "key":
        before = before.removesuffix(" ")  # "Stream key: ..."
    return (
        max(start - _MAX_NAME, 0) + len(before.rstrip(_NAME_CHARACTERS)),
        _end_of(_NAME_REST, text, end),
    )


def _classify(name: str) -> _Kind | None:
    """A name's last words decide: `db_password` holds a secret, `password_file` does not."""
    words = [word.lower() for word in _NAME_WORD.findall(name[-_MAX_NAME:])]
    if not words or re.fullmatch(_SWITCH_WORDS, words[0]):
        return None
    ending = "".join(words[-2:])
    if _SECRET_NAME.search(ending) or name.endswith(("_PASS", "_pass", "Pass")):
        return _Kind.SECRET
    if _DOUBTFUL_NAME.search(ending) or re.fullmatch(_DOUBTFUL_WORDS, words[-1]):
        return _Kind.DOUBTFUL
    if name.endswith("_KEY") and "public" not in words:
        return _Kind.DOUBTFUL
    return _Kind.COOKIES if words[-1] == "cookie" else None


# Values.

_MASKED = rf"{re.escape(MASK)}|[*•.]+|x{{3,}}|[\[<(*]*(?:{_MASK_WORDS})[\]>)*]*"
_REFERENCE = r"""\$\{[\w.]+\} | \$?\{\{[^{}]*\}\} | \$\([^()]*\) | (?-i:\$[A-Z_]+|\$[a-z_]+)
    | \{[a-z_.]*\} | <[a-z_ -]+> | %(?:\(\w+\))?[sr] | %[a-z_]+%"""
_NO_SECRET = re.compile(rf"(?ix) | {_HARMLESS_VALUES} | {_MASKED} | {_REFERENCE}")
_CODE = re.compile(
    rf"""[A-Za-z_.]+ (?: \( (?!\d) | \[ (?: ["'] | (?:[A-Za-z_]+|\d)\]$ ) )
       | [(\[]? [a-z]\w* \. [a-z][\w.]* \(
       | \(? (?:{_CODE_OBJECTS}) \. [A-Za-z_][\w.]* $
       | [A-Za-z_.]+ \. [A-Za-z_]* (?i:{_TRIGGERS}) [A-Za-z_]* $""",
    re.VERBOSE,
)
_PROSE = re.compile(r"[A-Za-z][a-z]{0,14},? [A-Za-z]+(?![\w:=])")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,14}(?![\w+/~=-]|\.\w)")
_PLACE = re.compile(r"(?:~|\.{0,2})/[A-Z]?[a-z._-]+(?:[/\s]|$)|\w+://")
_GENERATED = re.compile(r"[A-Za-z][0-9]|[0-9][A-Za-z]|[A-Za-z]{20}|[0-9]{16}")
_SCHEME = re.compile(rf"(?:(?:{_AUTH_SCHEMES}) +)?", re.IGNORECASE)
_COOKIE = re.compile(r"""(?:; *)?([\w.-]+)=(\\?"[^\s;"]*"|[^\s;"'\\\x1b]*)""")


def _is_secret(value: str, kind: _Kind) -> bool:
    if _NO_SECRET.fullmatch(value):
        return False
    if kind is _Kind.SECRET:
        return True
    one_word = len(value) >= 8 and " " not in value and not _PLACE.match(value)
    return one_word and bool(_GENERATED.search(value))


def _after_scheme(text: str, start: int, end: int, kind: _Kind) -> tuple[int, _Kind]:
    """Skips a word such as "Bearer". What follows it is a secret, unless it is a plain word."""
    after = _end_of(_SCHEME, text, start, end) if kind is _Kind.DOUBTFUL else start
    return after, _Kind.SECRET if after > start and not _PLAIN_WORD.match(text, after) else kind


def _secrets_in(text: str, start: int, end: int, kind: _Kind) -> list[_Span]:
    """The secrets in a value whose extent is known."""
    if kind is _Kind.COOKIES:
        return _read_cookies(text, start, end)[0]
    start, kind = _after_scheme(text, start, end, kind)
    return [_Span(start, end)] if _is_secret(text[start:end], kind) else []


# Carriers. A reader returns the spans that it found and the position where the search goes on.

_Reading = tuple[list[_Span], int]

_COLOUR = r"(?:\x1b\[[0-9;]*m){0,3}"
_CARRIER = re.compile(
    rf"""(?P<quoted_name> ["'] \s* : \s* )
       | (?P<assignment> (?:["']\]?)? {_COLOUR} [ \t]* (?:=>|:=|=(?!=)|:(?!:)) [ \t]* {_COLOUR} )
       | (?P<element> > \s* (?:<!\[CDATA\[)? )
       | (?P<space> [ \t]+ (?=[^\s-]) )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""[bru]?(["'])((?:[^"'\\\r\n]+|\\.?|\1\1|(?!\1)["'])*)\1?""")
_LIST_GAP = re.compile(r"\s*[\[,]\s*")
_SCALAR = re.compile(r"(-?[0-9][0-9.eE+-]*|null|true|false)(?=\s*(?:[,\]}]|$))")
_ELEMENT = re.compile(r"([^<]*(?:<(?![/!A-Za-z])[^<]*)*)</")
_BARE = re.compile(
    r"""\$?\{\{[^{}\n]*\}\} | \$\([^()\n]*\)
      | (?: (?! [;&,] (?:amp;)? [A-Za-z_][\w.-]{0,40} (?:\ [A-Z]\w{0,20}){0,3} =(?!=)
              | </ | ["'] [,;:)\]}>] | \): (?!\S) ) [^\s\x00-\x1f] )*""",
    re.VERBOSE,
)
_USERINFO = re.compile(
    r"""(?P<user> [^\s:/?#@"<]* ) (?: (?:@[\w.-]+)? : (?! [0-9]{1,5} [/?,;"'<] )
        (?P<password> [^\s@]* (?:@[^\s@/="'<]*)* ) )? @""",
    re.VERBOSE,
)
_TOKEN_AS_USER = re.compile(r"(?=.*(?:[0-9][A-Za-z]|[A-Z]{3}))[\w=-]{20,}")
_STREAM_SCHEME = re.compile(r"rtmp[ste]{0,2}://$", re.IGNORECASE)
_STREAM_KEY = re.compile(r"""[^\s/?"'<]*(?:/[^\s/?"'<]+)+/([^\s/?"'<|\x1b]+)""")


def _read_named(text: str, start: int, end: int) -> _Reading:
    name = text[start:end]
    carrier = _CARRIER.match(text, end)
    if not carrier or not (kind := _classify(name)):
        return [], end
    if name.endswith("PWD") and _PLACE.match(text, carrier.end()):  # the working directory
        return [], end
    if carrier["element"]:
        return _read_element(text, carrier.end(), kind) if text[start - 1] == "<" else ([], end)
    if carrier["quoted_name"]:
        return _read_field(text, carrier.end(), kind)
    if carrier["space"] and not name.startswith("--"):  # prose, where any word may come next
        quoted_password = name.lower() == "password" and text[carrier.end()] == "'"
        if not quoted_password and not re.search("(?i)password|bearer|token| key", name):
            return [], end
        kind = _Kind.SECRET if quoted_password else _Kind.DOUBTFUL
    return _read_value(text, carrier.end(), kind, name, carrier[0])


def _read_value(text: str, start: int, kind: _Kind, name: str = "", sign: str = "") -> _Reading:
    if quoted := _QUOTED.match(text, start):
        spans = _secrets_in(text, *quoted.span(2), kind)
        return spans, quoted.end() if spans else start
    if kind is _Kind.COOKIES:
        return _read_cookies(text, start, len(text))
    start, kind = _after_scheme(text, start, len(text), kind)
    end = _end_of(_BARE, text, start)
    if end - start > _MAX_HARMLESS:
        return [_Span(start, start + len(_trimmed(text[start:end])))], end
    value = _trimmed(text[start:end])
    same_name = value == name.rpartition(".")[2].lstrip("_")  # login(password=password)
    if _CODE.match(value) or (same_name and (sign == " = " or text[end - 1] in ",)")):
        return [], start
    opens_block = not value.strip("|>-+[]{}(")
    if opens_block or (": " in sign and _PROSE.match(text, start)) or not _is_secret(value, kind):
        return [], start
    return [_Span(start, start + len(value))], start + len(value)


def _read_field(text: str, start: int, kind: _Kind) -> _Reading:
    """The value of a quoted name, as in JSON: a string, a number or a list of them."""
    if not text.startswith(("[", "{"), start) and not _SCALAR.match(text, start):
        return _read_value(text, start, kind)
    is_list = text[start] == "["
    spans: list[_Span] = []
    position = resume = _end_of(_LIST_GAP, text, start)
    while item := _QUOTED.match(text, position) or _SCALAR.match(text, position):
        if item.re is _QUOTED:
            spans += _secrets_in(text, *item.span(2), kind)
        elif _is_secret(item[0], kind):
            spans.append(_Span(*item.span(), f'"{MASK}"'))
        position = _end_of(_LIST_GAP, text, item.end())
        if not is_list or position == item.end():
            break
    return spans, resume


def _read_element(text: str, start: int, kind: _Kind) -> _Reading:
    element = _ELEMENT.match(text, start)
    value = element[1].rstrip().removesuffix("]]>") if element else ""
    spans = _secrets_in(text, start, start + len(value), kind)
    return spans, spans[-1].end if spans else start


def _read_cookies(text: str, start: int, end: int) -> _Reading:
    spans = []
    while cookie := _COOKIE.match(text, start, end):
        is_attribute = re.fullmatch(_COOKIE_ATTRIBUTES, cookie[1].lower())
        if not is_attribute and _is_secret(cookie[2], _classify(cookie[1]) or _Kind.DOUBTFUL):
            spans.append(_Span(*cookie.span(2)))
        start = cookie.end()
    return spans, start


def _read_url(text: str, start: int) -> _Reading:
    """The credentials after `://`, and the key that ends a stream's path."""
    limit = text.find("://", start)  # stopping at the next URL keeps the time linear
    limit = len(text) if limit < 0 else limit
    spans = []
    host = start
    if userinfo := _USERINFO.match(text, start, limit):
        host = userinfo.end()
        if _TOKEN_AS_USER.fullmatch(userinfo["user"]):
            spans.append(_Span(*userinfo.span("user")))
        if _is_secret(userinfo["password"] or "", _Kind.SECRET):
            spans.append(_Span(*userinfo.span("password")))
    is_stream = _STREAM_SCHEME.search(text[max(start - 10, 0) : start])
    if is_stream and (path := _STREAM_KEY.match(text, host, limit)):
        key = _trimmed(path[1].rstrip(":."))
        spans += _secrets_in(text, path.start(1), path.start(1) + len(key), _Kind.SECRET)
    return spans, host


def _trimmed(value: str) -> str:
    """A bare value without the punctuation that belongs to the text around it."""
    end = len(value.rstrip(",;\"')]}"))
    for opener, closer in ("()", "[]", "{}"):
        if value.count(opener, 0, end) > value.count(closer, 0, end):
            end = max(end, value.find(closer, end) + 1)
    return value[:end]


def _end_of(pattern: re.Pattern[str], text: str, start: int, end: int | None = None) -> int:
    match = pattern.match(text, start, len(text) if end is None else end)
    return match.end() if match else start


# Structured values.


def _walk(value: Any, kind: _Kind | None, depth: int, seen: dict[object, tuple[Any, Any]]) -> Any:
    """`kind` is that of the keys above. `seen` holds each container with its copy."""
    if isinstance(value, str):
        return _scrubbed(value, kind)
    if isinstance(value, bytes):
        text = _scrubbed(value.decode(errors="surrogateescape"), kind)
        return text.encode(errors="surrogateescape")
    if not isinstance(value, (Mapping, list, tuple, set, frozenset)):
        return MASK if kind and _is_secret(str(value), kind) else value
    if depth == _MAX_DEPTH:
        return MASK
    if (id(value), kind) not in seen:
        seen[id(value), kind] = value, MASK  # what a cycle finds
        seen[id(value), kind] = value, _copy(value, kind, depth + 1, seen)
    return seen[id(value), kind][1]


def _copy(value: Any, kind: _Kind | None, depth: int, seen: dict[object, tuple[Any, Any]]) -> Any:
    if not isinstance(value, Mapping):
        shape = next(shape for shape in (list, tuple, set, frozenset) if isinstance(value, shape))
        return shape([_walk(item, kind, depth, seen) for item in value])
    copy: dict[Any, Any] = {}
    for key, item in value.items():
        item_kind = kind if kind is _Kind.SECRET else _classify(str(key)) or kind
        shown = _walk(key, None, depth, seen)
        while shown in copy:  # keys that differed only in their secrets
            shown = f"{shown} #{len(copy)}"
        copy[shown] = _walk(item, item_kind, depth, seen)
    return copy
