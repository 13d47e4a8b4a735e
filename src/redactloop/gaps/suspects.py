"""Finds what else in a reported line may be a secret, besides those that the person named.

A suspect is only drawn anew, so suspecting too much costs little, and too little is a leak.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redactloop.matching.leaks import WORD, secret_spans
from redactloop.matching.prefixes import guessed_prefix, is_random
from redactloop.redact import Redactor

ORDINARY = re.compile(r"[A-Za-z][a-z]{0,11}|\w{1,6}")

_BLANK = "\0"  # stands for each character that is dealt with already
_SYNTAX = re.compile(r"-----(?:BEGIN|END) [A-Z ]{1,40}-----|(?:\x1b|\\x1b|\\033)\[[\d;]{0,32}m")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_TOKEN = re.compile(r"\\[nrt]|((?:[\w+/~!#$%*^-]|@(?=[^\s.@:/\0]*(?![^\s\"'])))+)")
_KEYED = re.compile(
    r"""(?ix) (?:pass|pw|secret|token|key|auth|cred|pin|otp|sig|session|salt|seed|cvv|code)
        [\w-]{0,20} \\?["']? [ ]{0,3} (?:=>?|:|[ ]is[ ]) [ ]{0,3}
        (?: \\?["'] ([^"'\n]{1,200}) ["'] | ([^\s"'&,;]+) )"""
)
_COOKIES = re.compile(r"(?i)cookie[\"']?[:=].*")
_COOKIE_VALUE = re.compile(r"(?<==)[^\s;]+")
_PASSWORD = re.compile(
    r"(?i)(?<![a-z])(?:pw|pwd|pass|passw(?:or)?d|secret|pin|otp)=(?!(?:none|null|true|false)\b)"
    r"([^\W_][^\s&,;\"']*)"
)
_CUT_OFF_TOKEN = re.compile(r"(?:gh[pousr]|glpat|xox[abp]|[sr]k_live)[_-]\w")
_ENDS_A_KEY = re.compile(r"""\\?["']? {0,3}[=:]""")
_LEADS_TO_SECRET = re.compile(r"[\w-]{0,40}[^\w\n]{0,4}?\0")
_ONE_VALUE = re.compile(r"[\w.+/-]+=*")


@dataclass(frozen=True)
class Suspect:
    start: int
    end: int
    is_known: bool = False  # a secret by its place or its format, and not just by its look


def suspects_in(
    line: str, secrets: Sequence[str], kept: Sequence[str], shown: str | None, with_personal: bool
) -> list[Suspect]:
    """In order and apart. `kept` must survive, and `shown` is what the target makes of the line."""
    rest = _blanked(
        line, [*secret_spans(line, secrets), *map(re.Match.span, _SYNTAX.finditer(line))]
    )
    found = [*_known(line, rest, with_personal), *_random_looking(rest)]
    # That the target masks a plain word or number is what a report of harmless text is about.
    surviving = secret_spans(line, kept)
    for suspect in (*_keyed(rest), *_masked(rest, shown)):
        is_plain = all(map(ORDINARY.fullmatch, WORD.findall(line[suspect.start : suspect.end])))
        if not (is_plain and _is_within(suspect, surviving)):
            found.append(suspect)
    return _merged([*found, *_repeats(rest, found)])


def not_vouched_for(suspects: Sequence[Suspect], line: str, keep: Sequence[str]) -> list[Suspect]:
    """A --keep vouches for a value if it is that value, and not if it merely holds it."""
    texts = {line[suspect.start : suspect.end] for suspect in suspects}
    vouched = secret_spans(line, [k for k in keep if k in texts or _ONE_VALUE.fullmatch(k)])
    return [suspect for suspect in suspects if not _is_within(suspect, vouched)]


def _known(line: str, rest: str, with_personal: bool) -> Iterator[Suspect]:
    for finding in Redactor(pii=with_personal, ips=with_personal).find_secrets(line):
        start, end = finding.start, finding.end
        if _BLANK in rest[start:end]:  # the person may have named a token without its prefix
            start += len(guessed_prefix(line[start:end]))
        yield from _unblanked(rest, start, end, is_known=True)
    for pair in _PASSWORD.finditer(rest):
        yield from _unblanked(rest, *pair.span(1), is_known=True)


def _random_looking(rest: str) -> Iterator[Suspect]:
    for token in _TOKEN.finditer(rest):
        text = _ESCAPE.sub("%", token[1] or "")
        words = WORD.findall(text)
        if _ENDS_A_KEY.match(rest, token.end()) or rest.startswith(_BLANK, token.end()):
            is_suspect = any(len(word) >= 16 and is_random(word) for word in words)
        else:
            is_suspect = any(map(_is_secret_like, words)) or _is_scrambled(text)
        is_encoded = len(_ESCAPE.findall(token[0])) * 6 > len(token[0]) >= 18
        if is_suspect or is_encoded or _CUT_OFF_TOKEN.match(text):
            yield Suspect(*token.span())


def _is_secret_like(word: str) -> bool:
    if word.isdigit():
        return len(word) >= 9
    if word.isalpha():
        return is_random(word) or len(re.findall(r"[a-z][A-Z]", word)) * 3 >= len(word) >= 8
    return len(word) >= 7


def _is_scrambled(text: str) -> bool:
    """Short groups such as k3f9-x2mq-7hdp, or letters with digits and symbols among them."""
    if not (re.search(r"\d", text) and re.search(r"[^\W\d_]", text)):
        return False
    return is_random(text) or (len(text) >= 8 and bool(re.search(r"[!#$*^@]", text)))


def _keyed(rest: str) -> Iterator[Suspect]:
    for pair in _KEYED.finditer(rest):
        if not _LEADS_TO_SECRET.match(rest, pair.start(pair.lastindex or 0)):
            yield from _unblanked(rest, *pair.span(pair.lastindex or 0))
    for header in _COOKIES.finditer(rest):
        for value in _COOKIE_VALUE.finditer(rest, *header.span()):
            yield from _unblanked(rest, *value.span())


def _masked(rest: str, shown: str | None) -> Iterator[Suspect]:
    """A target may mask a secret's key along with it, and the case needs that key."""
    for word in re.finditer(r"[\w-]+", rest) if shown is not None else ():
        is_key = _ENDS_A_KEY.match(rest, word.end()) or _LEADS_TO_SECRET.match(rest, word.end())
        if word[0] not in str(shown) and not is_key and WORD.search(word[0]):
            yield Suspect(*word.span())


def _repeats(rest: str, found: Sequence[Suspect]) -> Iterator[Suspect]:
    for text in {rest[suspect.start : suspect.end] for suspect in found}:
        if len(text) >= 4 and rest.count(text) > 1:
            # A short text stands within many a word by chance.
            edges = "{}" if len(text) >= 9 else r"(?<![^\W_]){}(?![^\W_])"
            for repeat in re.finditer(edges.format(re.escape(text)), rest):
                yield Suspect(*repeat.span())


def _blanked(line: str, spans: Sequence[tuple[int, int]]) -> str:
    characters = list(line)
    for start, end in spans:
        characters[start:end] = _BLANK * (end - start)
    return "".join(characters)


def _unblanked(rest: str, start: int, end: int, is_known: bool = False) -> Iterator[Suspect]:
    for piece in re.compile(r"[^\0]+").finditer(rest, start, end):
        if WORD.search(piece[0]):
            yield Suspect(*piece.span(), is_known)


def _is_within(suspect: Suspect, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start <= suspect.start and suspect.end <= end for start, end in spans)


def _merged(suspects: Sequence[Suspect]) -> list[Suspect]:
    merged: list[Suspect] = []
    for suspect in sorted(suspects, key=lambda suspect: suspect.start):
        if merged and suspect.start < merged[-1].end:
            last = merged.pop()
            end, is_known = max(last.end, suspect.end), last.is_known or suspect.is_known
            suspect = Suspect(last.start, end, is_known)
        merged.append(suspect)
    return merged
