"""The cases as the learner sees them: plain text, with the places of its secrets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from redactloop.cases.model import Case, Value, as_text
from redactloop.judge.scoring import Score
from redactloop.matching.leaks import Span, secret_spans
from redactloop.repo.ledger import Attempt

_ARMOURED = re.compile(r"-----BEGIN (?s:.*?)(?:-----END |\Z)")
_WORD_CHARACTER = re.compile(r"[^\W_]")


@dataclass(frozen=True, eq=False)
class Example:
    text: str
    secrets: tuple[Span, ...] = ()
    leaking: tuple[Span, ...] = ()  # those that the target lets through today
    must_stay: tuple[str, ...] = ()
    case_id: str = ""

    def covers(self, spans: Iterable[Span], secret: Span) -> bool:
        """Whether the spans take in all of the secret but the punctuation at its ends."""
        done, last = secret
        for start, end in sorted(spans):
            if start < last and end > done:
                if _WORD_CHARACTER.search(self.text, done, start):
                    return False
                done = end
        return done > secret[0] and not _WORD_CHARACTER.search(self.text, done, last)

    def harmful(self, spans: Iterable[Span]) -> list[Span]:
        """The spans that take harmless text."""
        return [span for span in spans if self._takes_harmless_text(*span)]

    def _takes_harmless_text(self, start: int, end: int) -> bool:
        if any(a < end and start < b for a, b in self._staying):
            return True
        letters = _WORD_CHARACTER.finditer(self.text, start, end)
        return not all(self._expendable[letter.start()] for letter in letters)

    @cached_property
    def blanked(self) -> str:
        """The text with NUL in place of its secrets, so that no rule can be made of one."""
        characters = list(self.text)
        for start, end in self.secrets:
            characters[start:end] = "\0" * (end - start)
        return "".join(characters)

    @cached_property
    def _staying(self) -> list[Span]:
        return secret_spans(self.text, [s for s in self.must_stay if self.text.count(s) == 1])

    @cached_property
    def _expendable(self) -> bytearray:
        """A secret may take along the unbroken text around it, and its armoured block."""
        expendable = bytearray(len(self.text))
        for pattern in (re.compile(r"\S+"), _ARMOURED):
            for match in pattern.finditer(self.text) if self.secrets else ():
                if any(a < match.end() and match.start() < b for a, b in self.secrets):
                    expendable[match.start() : match.end()] = b"\1" * len(match[0])
        return expendable


@dataclass(frozen=True, eq=False)
class Secret:
    example: Example
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def leaks(self) -> bool:
        return self.span in self.example.leaking

    @property
    def value(self) -> str:
        return self.example.text[self.start : self.end]

    @property
    def after(self) -> str:
        return self.example.blanked[self.end : self.end + 200]

    @property
    def before(self) -> str:
        return self.example.blanked[max(self.start - 200, 0) : self.start]


def examples_from(score: Score) -> list[Example]:
    leaked: dict[Case, list[str]] = {}
    for pair in score.pairs:
        leaked.setdefault(pair.case, []).extend(leak.secret for leak in pair.leaks)
    return [example for case, leaks in leaked.items() for example in _readings(case, leaks)]


def refused_lines(history: Sequence[Attempt]) -> list[Example]:
    """The harmless lines that the judge has quoted in refusing a proposal."""
    refusals = (attempt.refusal for attempt in history if attempt.refusal)
    examples = (e for r in refusals if r.guard == "collateral" for e in r.counterexamples)
    texts = (e.input for e in examples if isinstance(e.input, str) and "\n" not in e.input)
    return list(map(Example, dict.fromkeys(texts)))


def _readings(case: Case, leaks: list[str]) -> Iterator[Example]:
    """A structure is read as JSON text, and each string that JSON escapes on its own too."""

    def example(text: str, spelled: Sequence[str], leaked: Sequence[str]) -> Example:
        secrets = secret_spans(text, spelled)
        leaking = [(a, b) for a, b in secrets if any(leak in text[a:b] for leak in leaked)]
        return Example(text, tuple(secrets), tuple(leaking), case.must_contain, case.id)

    if isinstance(case.input, str):
        yield example(case.input, case.must_not_contain, leaks)
        return
    yield example(as_text(case.input), _escaped(case.must_not_contain), _escaped(leaks))
    for text in _strings(case.input):
        if text not in case.must_not_contain and as_text([text]) != f'["{text}"]':
            yield example(text, case.must_not_contain, leaks)


def _escaped(strings: Sequence[str]) -> list[str]:
    return [as_text([string])[2:-2] for string in strings]


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
