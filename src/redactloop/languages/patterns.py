"""Respells a regular expression so that Python parses it, near enough to draw strings from it."""

import re

_POSIX = {
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}
_UNICODE = {"Lu": "A-Z", "Ll": "a-z", "L": "A-Za-z", "N": "0-9", "Z": " ", "P": "!-/"}
_ESCAPE = r"\\p\{(?P<long>[\w=]+)\}|\\p(?P<short>\w)|\\[ux]\{(?P<code>[0-9A-Fa-f]{1,6})\}|\\."
_IN_SET = re.compile(rf"\[:(?P<posix>\w+):\]|{_ESCAPE}", re.DOTALL)
_PART = re.compile(
    rf"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\k<(?P<again>\w+)>|{_ESCAPE}"
    r"|(?P<set>\[(?:\[:\w+:\]|\\.|[^\]\\[]|\[(?!:\w+:\])){1,4000}\])|\(\?(?P<flags>[imsU]+)\)",
    re.DOTALL,
)


def portable(pattern: str) -> str:
    flags: set[str] = set()

    def respelled(part: re.Match[str]) -> str:
        match part.lastgroup:
            case "set":
                return "[" + _IN_SET.sub(_members, part[0][1:])
            case "quoted":
                return re.escape(part["quoted"])
            case "again":
                return f"(?P={part['again']})"
            case "flags":  # Python takes them only at the start
                flags.update(part["flags"].replace("U", ""))
                return ""
            case None:
                return r"\Z" if part[0] == r"\z" else part[0]
        return f"[{_members(part)}]"

    body = _PART.sub(respelled, pattern)
    return f"(?{''.join(sorted(flags))}){body}" if flags else body


def _members(part: re.Match[str]) -> str:
    match part.lastgroup:
        case "posix":
            return _POSIX.get(part["posix"], part[0])
        case "code":
            return rf"\U{int(part['code'], 16):08x}"
        case "long" | "short" as group:
            return _UNICODE.get(part[group]) or _UNICODE.get(part[group][0], "A-Za-z")
    return part[0]
