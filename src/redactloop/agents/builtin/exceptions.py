"""Spares a harmless look-alike, so that one such case does not cost a well-attested rule."""

import re
from collections.abc import Iterator, Sequence

from redactloop.agents.builtin.examples import Example
from redactloop.agents.builtin.rules import Rule
from redactloop.agents.builtin.strings import words_of
from redactloop.agents.builtin.syntax import loosened, without_padding
from redactloop.matching.leaks import Span

_KEY = re.compile(r"([A-Za-z][\w.-]*)(?:\W|%\w\w){1,8}\Z")
_VALUE_START = re.compile(r"[^\w\s]{0,2}[A-Za-z]{2,12}\d{0,3}(?:\W|_|\Z)|[^\w\s]{1,3}")


class Exceptions:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = [example for example in examples if example.secrets]
        self._safe: dict[Rule, bool] = {}

    def sparing(self, example: Example, span: Span) -> Rule | None:
        """The first exception that spares this span and no secret of any example."""
        for rule in _candidates(example.text, *span):
            if _spares(rule, example.text, [span]) and self._is_safe(rule):
                return rule
        return None

    def _is_safe(self, rule: Rule) -> bool:
        if rule not in self._safe:
            self._safe[rule] = not any(_spares(rule, e.text, e.secrets) for e in self._examples)
        return self._safe[rule]


def _spares(rule: Rule, text: str, spans: Sequence[Span]) -> bool:
    matches = re.finditer(rule.text, text)
    return any(m.start() <= start <= m.end() for m in matches for start, _ in spans)


def _candidates(text: str, start: int, end: int) -> Iterator[Rule]:
    """By the key's last words, as in `page_token`, or by how the value starts, as in `vault:`."""
    before, _ = without_padding(text[max(start - 80, 0) : start])
    if key := _KEY.search(before):
        words = words_of(key[1])
        for count in (1, 2, 3):
            name = "[_. -]?".join(words[-count:])
            pattern = f"(?i:{name})"
            if len(name) < 5:  # or else `id` would spare `paid` too
                pattern = rf"(?:(?:\b|_){pattern}|{name.title()})"
            yield Rule("exceptions", pattern + r"(?:\W|%\w\w){1,8}", "_".join(words[-count:]))
    if lead := _VALUE_START.match(text[start:end]):
        yield Rule(
            "exceptions",
            r"(?<!\w)" + loosened(lead[0]) + r"\b" * lead[0][-1].isalnum(),
            lead[0].strip(),
        )
