"""The ways in which text delimits a value and joins it to a key. Cases switch them on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from redactloop.agents.builtin.examples import Secret
from redactloop.agents.builtin.rules import Rule

_OPENS = r"(?![\s,)])"  # or else the quote closed a string
QUOTES = (
    Rule("values", rf'[bu]?"{_OPENS}((?:[^"\\\n]|\\.|""(?=\w))+)', "double quotes"),
    Rule("values", rf"[bu]?'{_OPENS}((?:[^'\\\n]|\\.|''(?=\w))+)", "single quotes"),
    Rule("values", rf"""\\{{1,7}}["']{_OPENS}((?:(?!\\{{1,7}}["']).)+)""", "escaped quotes"),
)
_IN_MARKUP = (
    Rule("values", r"<!\[CDATA\[((?s:(?!\]\]>).)+)", "CDATA"),
    Rule("values", r"(?<=>)\s{0,80}([^<>\s][^<>\n]{0,400})\s{0,80}</", "element text"),
)
_IN_PERCENT_ENCODING = (
    Rule("values", r"%2[27]((?:(?!%2[27])[^\s&])+)", "percent-encoded quotes"),
    Rule("values", r"""(?<=%3[ADad])(?!%2[27])((?:(?!%26)[^\s&"'])+)""", "percent-encoded pairs"),
)
_DELIMITERS = (
    *QUOTES,
    *_IN_MARKUP,
    *_IN_PERCENT_ENCODING,
    Rule("values", r"""[A-Z]\w{1,30}\(["']([^"'\n]+)""", "wrapper types"),
    Rule("values", rf"`{_OPENS}([^`\n]+)", "backticks"),
    Rule("values", r'"""\s{0,80}((?s:(?!""").)+)', "triple quotes"),
    Rule("values", r"[“‘«「]([^”’»」\n]+)", "typographic quotes"),
    Rule("values", r"&quot;((?:(?!&quot;).)+)", "HTML quotes"),
    Rule("values", r"""(?<==)\{(?![{"'])((?:[^}\n]|\}\}){1,200})\}(?![^\s;"'])""", "braces"),
    Rule("values", r"[|>][+-]?\r?\n([ \t]+)(\S[^\r\n]*(?:\r?\n\1[^\r\n]+)*)", "block scalars"),
)
_COMPILED_DELIMITERS = {rule: re.compile(rule.text) for rule in _DELIMITERS}
_COLOURS = (
    Rule("padding", r"\x1b\[[\d;]{0,16}m", "colour codes"),
    Rule("padding", r"\\(?:u001[bB]|x1b|033|e)\[[\d;]{0,16}m", "escaped colour codes"),
)
_PADDING = (
    *_COLOURS,
    Rule("padding", r"\\t", "escaped tabs"),
    Rule("padding", r"%20|%09", "percent-encoded blanks"),
    Rule("padding", r"[\xa0\u3000]", "wide blanks"),
)
ASSIGNMENTS = (Rule("separators", "=", "'='"), Rule("separators", ":", "':'"))
_OPERATORS = Rule("separators", "=>|:=|\\uff1a", "other assignment operators")
_BLANK = Rule("separators", r"[ \t]", "blanks")
_COPULA = Rule("separators", r"(?<= )(?:is|was)(?::| )", "'is'")
_ELEMENT = Rule(
    "separators",
    r"""(?: [\w:]{1,30}="[^"<>]{0,200}"){0,4}>(?=[^<>]{1,500}</|<!\[)""",
    "XML elements",
)
_NEXT_ITEM = Rule("separators", r"""(?<=["']),(?=\s{0,40}[b\\]{0,7}["'])\s{0,40}""", "list items")
_VALUE_FIELD = Rule(
    "separators",
    r""",?\s{0,40}["']?(?i:value)["']?[:=]""",
    "name and value fields",
)
_PERCENT = Rule("separators", r"(?:%2[27])?%3[ADad](?:%20|\+)?", "percent-encoding")
SCHEME = Rule(
    "separators",
    r"""[:=] ?[\["'\\]{0,3}[A-Za-z]{3,16} (?=[\w.~+/=:-]{12})""",
    "a scheme word",
)
_SEPARATORS = (*ASSIGNMENTS, _OPERATORS, _COPULA, _ELEMENT, _NEXT_ITEM, _VALUE_FIELD, _PERCENT)
# Spellings of one idea. A case that shows one is a reason to try the others.
_FAMILIES = (
    (*ASSIGNMENTS, _OPERATORS, *QUOTES),
    (_BLANK, _COPULA),
    (_ELEMENT, *_IN_MARKUP),
    (_NEXT_ITEM, _VALUE_FIELD),
    (_PERCENT, *_IN_PERCENT_ENCODING),
    _COLOURS,
)
_CLOSING_QUOTE = re.compile(r"\\{0,7}[\"'`]\]?")
_PIECE = re.compile(r"\s+|%[0-9A-Fa-f]{2}|\\+[nrt\"']|[^\W\d]+|\d+|.", re.DOTALL)


@dataclass(frozen=True)
class Opening:
    """The text before a value's opening delimiter, and the rules that read the value."""

    before: str
    onward: str  # from the delimiter on
    rules: tuple[Rule, ...]


def openings(secret: Secret) -> Iterator[Opening]:
    """Each way to read the secret as a value: the widest delimiter first, and none last."""
    text, before = secret.example.text, secret.before
    unread = dict(_COMPILED_DELIMITERS)
    for start in range(secret.start - min(len(before), 24), secret.start + 1):
        # A letter starts a delimiter only as a string prefix or a type's name.
        if text[start].isalnum() and start < secret.start and not before.endswith(("'", '"')):
            continue
        for delimiter, form in list(unread.items()):
            match = form.match(text, start)
            if match and match.start(match.lastindex or 0) == secret.start:
                del unread[delimiter]
                head = before[: len(before) - (secret.start - start)]
                yield Opening(head, text[start : start + 600], (delimiter,))
    yield Opening(before, text[secret.start : secret.start + 600], ())


def without_padding(text: str) -> tuple[str, tuple[Rule, ...]]:
    found = tuple(rule for rule in _PADDING if re.search(rule.text, text))
    for rule in found:
        text = re.sub(rule.text, " ", text)
    return text, found


def relatives(rules: Sequence[Rule]) -> list[Rule]:
    return [rule for family in _FAMILIES if set(family) & set(rules) for rule in family]


def separator_for(gap: str, following: str, padding: Sequence[Rule] = ()) -> Rule:
    """The separator that fits this gap between a key and its value, and others like it."""
    closing = _CLOSING_QUOTE.match(gap)
    start = closing.end() if closing else 0
    core = gap[start:].strip(" \t")
    if not core:
        spelled_out = [rule for rule in padding if rule not in _COLOURS]
        return replace(spelled_out[0], section="separators") if spelled_out else _BLANK
    if re.fullmatch(r"[:=] ?[\[\"'\\]{0,3}[A-Za-z]{3,16}", core) and gap.endswith(" "):
        return SCHEME
    for rule in _SEPARATORS:
        match = re.compile(rf"[ \t]*(?:{rule.text})[ \t]*").match(gap + following, start)
        if match and match.end() == len(gap):
            return rule
    return Rule("separators", loosened(core), repr(" ".join(core.split())))


def loosened(text: str) -> str:
    """A regex for the text with any spacing, kind of quote and number in it."""
    return "".join(map(_loosened_piece, _PIECE.findall(text)))


def _loosened_piece(piece: str) -> str:
    if piece.isspace():
        return r"\s{1,40}" if "\n" in piece else " {1,9}" if set(piece) == {" "} else r"[ \t]{1,9}"
    if piece.isdigit():
        return r"\d{1,12}"
    if piece in "\"'":
        return r"""["']"""
    if not piece.isprintable():
        return ascii(piece)[1:-1]
    return re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", piece)
