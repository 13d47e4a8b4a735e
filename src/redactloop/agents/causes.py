"""Sorts failing cases by what the target did with them, whatever family they were filed under."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

import regex

from redactloop.cases.model import Case, as_text
from redactloop.matching.masks import MASK
from redactloop.matching.pairs import Pair
from redactloop.matching.prefixes import public_prefix
from redactloop.text import clip, first_difference

_LEAD = 120  # characters before a secret that can tell how it is carried
_PATTERN_SECONDS = 0.05

_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b)\[[0-9;]*m")
_NAME = re.compile(r"(?:\\[nt])?([^\W\d][\w.-]*)\W*\Z")
_MISSED = "A secret is missed"
_QUOTE = r"""\\*["'`]?"""
# By the text that leads up to a secret. The first that fits names the cause.
_CARRIERS = {
    "percent-encoded": r"%[23][0-9A-F]\Z|%0A\Z",
    "in a URL, before the host": r":(?:\\?/){2}[^\s/;=]*\Z",
    "in a URL's path": r"://\S*/\w*\Z",
    "in a URL's query": r"[?&#][\w.-]+=\Z",
    "after a command's flag": rf"""(?<![\w-])(?:-\w|--\w[\w-]*)(?:{_QUOTE},?\s*|=){_QUOTE}\Z""",
    "after a scheme such as Bearer": r"(?i)\b(?:bearer|basic)\s+\Z|authorization\W+\w+ \Z",
    "as the value in a row of name and value": rf"(?i)\bvalue{_QUOTE}\s*[:=]\s*{_QUOTE}\Z",
    "after NAME=": rf"=>?\s*[bru]?{_QUOTE}[{{\[]?\Z",
    "after NAME:": rf":\s*[|>]?-?\s*\[?[bru]?{_QUOTE}\Z",
    "in an XML element": r">(?:<!\[CDATA\[)?\s*\Z",
}
_BARE, _KEY = "as a bare token", "in a private key"
_NAMELESS = (_KEY, *list(_CARRIERS)[:3])


@dataclass(frozen=True)
class Failure:
    """The functions of a target often fail a case in the same way, which is said once."""

    pair: Pair
    functions: list[str]

    @cached_property
    def name(self) -> str:
        """The word before the secret that leaks, or its prefix."""
        if not self.pair.leaks:
            return ""
        secret = self.pair.leaks[0].secret
        carrier = _carrier(self.pair.case, secret)
        if carrier == _BARE:
            return "eyJ" if secret.startswith("eyJ") else clip(public_prefix(secret), 30)
        word = _NAME.search(_lead(self.pair.case, secret))
        return clip(word[1], 30) if word and carrier not in _NAMELESS else ""


@dataclass(frozen=True)
class Cause:
    title: str
    failures: list[Failure]  # the first few differ as much as they can

    @property
    def is_miss(self) -> bool:
        """Whether it calls for a new rule, and not for a change to an old one."""
        return self.title.startswith(_MISSED)

    @property
    def cases(self) -> set[Case]:
        return {failure.pair.case for failure in self.failures}


def causes_of(pairs: Sequence[Pair], patterns: Collection[str] = ()) -> list[Cause]:
    """The commonest first. `patterns` are the target's own, to blame a wrong mask on."""
    failures: dict[tuple[Case, str, str], Failure] = {}
    for pair in pairs:
        key = (pair.case, as_text(pair.output), as_text(pair.second_output))
        failures.setdefault(key, Failure(pair, [])).functions.append(pair.function)
    groups: dict[str, list[Failure]] = {}
    suspects = _Suspects(patterns)
    for failure in failures.values():
        groups.setdefault(_title(failure.pair, suspects), []).append(failure)
    causes = (Cause(title, _varied(group)) for title, group in groups.items())
    return sorted(causes, key=lambda cause: -len(cause.failures))


def first_share(causes: Sequence[Cause], workers: int) -> frozenset[Case]:
    """The cases for one of so many workers. Causes stay whole while there are enough of them."""
    parts = [cause.cases for cause in causes]
    if len(parts) < workers:
        by_name: dict[tuple[str, str], set[Case]] = {}
        for cause in causes:
            for failure in cause.failures:
                by_name.setdefault((cause.title, failure.name), set()).add(failure.pair.case)
        parts = list(by_name.values())
    return frozenset(chain.from_iterable(parts[::workers]))


def in_turns(groups: Iterable[Sequence[Failure]]) -> list[Failure]:
    """The first of each group, then the second of each, and so on."""
    return [item for row in zip_longest(*groups) for item in row if item]


def _varied(failures: Sequence[Failure]) -> list[Failure]:
    families: dict[str | None, dict[str, list[Failure]]] = {}
    for failure in failures:
        names = families.setdefault(failure.pair.case.family, {})
        names.setdefault(failure.name.lower(), []).append(failure)
    return in_turns(in_turns(names.values()) for names in families.values())


class _Suspects:
    """Guesses which of the target's patterns changed a text, from where each of them matches."""

    def __init__(self, patterns: Collection[str]) -> None:
        self._compiled = {}
        for pattern in sorted(patterns):
            with suppress(regex.error, RecursionError, OverflowError):
                self._compiled[pattern] = regex.compile(pattern)

    def behind(self, given: str, output: str) -> str:
        start = first_difference(given, output)
        end = len(given) - first_difference(given[start:][::-1], output[start:][::-1])
        best, culprit = 0.3, ""
        for pattern, compiled in list(self._compiled.items()):
            try:
                spans = [m.span() for m in compiled.finditer(given, timeout=_PATTERN_SECONDS)]
            except TimeoutError:
                del self._compiled[pattern]
                continue
            for left, right in spans:
                overlap = min(right, end) - max(left, start)
                if (fit := overlap / (max(right, end) - min(left, start) or 1)) > best:
                    best, culprit = fit, pattern
        return culprit


def _title(pair: Pair, suspects: _Suspects) -> str:
    given, output = as_text(pair.case.input), as_text(pair.output)
    if pair.failure == "unsteady":
        return "A second pass changes the output"
    if pair.leaks and (given == output or pair.leaks[0].verbatim):
        return f"{_MISSED} {_carrier(pair.case, pair.leaks[0].secret)}"
    if pair.destroyed and MASK.findall(given) == MASK.findall(output):
        return "Harmless text is changed without a mask"
    if pattern := suspects.behind(given, output):
        return f"The wrong stretch is masked, it seems by the pattern {clip(pattern, 90)!r}"
    if pair.leaks:
        return "A secret is masked only in part"
    return "A mask runs past its secret" if pair.failure == "context" else "Harmless text is masked"


def _carrier(case: Case, secret: str) -> str:
    lead = _lead(case, secret)
    if "-----BEGIN" in as_text(case.input):
        return _KEY
    if not isinstance(case.input, str) and re.search(r'": \[?"?\Z', lead):
        return "under a key of an object"
    if public_prefix(secret) and not re.search(rf"[=:]\s*{_QUOTE}\Z", lead):
        return _BARE
    fitting = (carrier for carrier, pattern in _CARRIERS.items() if re.search(pattern, lead))
    return next(fitting, "after a word or a separator")


def place_of(subject: str, text: str) -> int:
    """Or -1. In the text of a JSON value, the subject stands escaped."""
    places = (text.find(form) for form in (subject, as_text([subject])[2:-2]))
    return next((place for place in places if place >= 0), -1)


def _lead(case: Case, secret: str) -> str:
    text = as_text(case.input)
    place = max(place_of(secret, text), 0)
    return _COLOUR.sub("", text[max(place - _LEAD, 0) : place])
