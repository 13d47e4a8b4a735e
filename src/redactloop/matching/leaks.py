"""Decides whether a secret survives in an output. docs/judge.md gives the rule."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from redactloop.cases.kinds import Kind, kind_of
from redactloop.cases.model import Case, own_text
from redactloop.matching.disguises import skeleton, unescaped, views
from redactloop.matching.masks import cut_masks
from redactloop.matching.prefixes import public_prefix

RUN = 4  # shorter runs of letters and digits turn up by chance

Span = tuple[int, int]

WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Leak:
    secret: str
    share: float  # of its letters and digits
    verbatim: bool


def secret_spans(text: str, listed: Sequence[str]) -> list[Span]:
    """Every occurrence of a listed string, with those that overlap merged."""
    found = []
    for string in listed:
        start = text.find(string)
        while start >= 0:
            found.append((start, start + len(string)))
            start = text.find(string, start + len(string))
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def between(text: str, spans: Sequence[Span]) -> list[str]:
    """The pieces of text that the spans leave."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


class Secrets:
    """The secrets in one input. `shown_ends` characters at each end of one may stay in view."""

    def __init__(self, text: str, listed: Sequence[str], shown_ends: int = 0) -> None:
        self.text = text
        self.listed = listed
        self.shown_ends = shown_ends
        self.spans = secret_spans(text, listed)
        self.values = list(dict.fromkeys(text[start:end] for start, end in self.spans))
        self.kinds: dict[str, Kind | None] = {}  # a value with none is a credential

    @staticmethod
    def of(case: Case, shown_ends: int = 0) -> "Secrets":
        secrets = Secrets(own_text(case.input), case.must_not_contain, shown_ends)
        secrets.kinds = {v: kind_of(v, secrets.text, case.scope) for v in secrets.values}
        return secrets

    def leaks(self, output: str) -> list[Leak]:
        """One entry for each secret that survives in the output."""
        if not self.values:
            return []
        output = cut_masks(output, self.text, self.spans)
        verbatim = sorted((s for s in self.listed if s in output), key=len, reverse=True)
        if not verbatim and output == "\0".join(between(self.text, self.spans)):
            return []  # the usual pass: a mask for each secret, and nothing else changed
        leaks = []
        readings = None
        for value in self.values:
            if piece := next((string for string in verbatim if string in value), None):
                leaks.append(Leak(piece, 1.0, verbatim=True))
                continue
            readings = readings or _Readings(output, self._outside)
            body, kind = self._parts(value)[1], self.kinds.get(value)
            if kind and kind.ends:
                share = self._share_beyond(unescaped(body), kind.ends[1], output, readings)
                is_leak = share > 0
            else:
                share = max(self._share(form, readings) for form in {body, unescaped(body)})
                is_leak = share >= 0.5
            if is_leak:
                leaks.append(Leak(value, share, verbatim=False))
        return leaks

    def _parts(self, value: str) -> tuple[str, str, str]:
        """The public start, the private part and the public end."""
        if kind := self.kinds.get(value):
            return kind.parts(value)
        prefix = public_prefix(value)
        return prefix, value[len(prefix) :], ""

    def _share_beyond(self, body: str, last: int, output: str, readings: "_Readings") -> float:
        """Nothing if only the `last` few show, even where they repeat others, as in 1111 1111."""
        share = self._share(body, readings)
        if share and last >= RUN:
            end = r"\W?".join(skeleton(body)[-last:]) + r"(?![^\W_])"
            rest = re.sub(end, "\0", output, count=len(self.spans), flags=re.IGNORECASE)
            return share if self._share(body, _Readings(rest, self._outside)) else 0.0
        return share

    def _outside(self) -> str:
        """What a perfect redactor may leave: all but the secrets, with or without public parts."""
        pieces = between(self.text, self.spans)
        public = ["".join(self._parts(self.text[start:end])[::2]) for start, end in self.spans]
        with_public = "".join(map("".join, zip(pieces, [*public, ""], strict=True)))
        forms = {"".join(pieces), with_public, "\0".join(pieces)}
        # Harmless words that read as a mask are cut from the output too, joining their neighbours.
        forms |= {cut_masks(form, self.text, self.spans) for form in forms}
        return "\0".join(sorted(forms))

    def _share(self, body: str, readings: "_Readings") -> float:
        fold = skeleton
        if len(skeleton(body)) < RUN:  # mostly punctuation, so that is what counts
            fold = _without_spaces
        letters = fold(body)
        survivors = readings.survivors(letters, fold)
        ends = self.shown_ends
        on_purpose = all(i < ends or i >= len(letters) - ends for i in survivors)
        if not survivors or (on_purpose and len(survivors) <= 0.75 * len(letters)):
            return 0.0
        return len(survivors) / len(letters)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


class _Readings:
    """The runs of characters that an output holds and the harmless part of its input does not."""

    def __init__(self, output: str, outside: Callable[[], str]) -> None:
        self._output = output
        self._outside = outside
        self._shown: dict[Callable[[str], str], set[str]] = {}
        self._harmless: dict[Callable[[str], str], set[str]] = {}

    def survivors(self, letters: str, fold: Callable[[str], str]) -> set[int]:
        """The positions in `letters` that lie in such a run, read in either direction."""
        if fold not in self._shown:
            self._shown[fold] = _runs(self._output, fold)
        shown = self._shown[fold]
        found = [
            (start, run)
            for start in range(len(letters) - RUN + 1)
            for forward in [letters[start : start + RUN]]
            for run in (forward, forward[::-1])
            if run in shown
        ]
        if not found:
            return set()
        if fold not in self._harmless:
            self._harmless[fold] = _runs(self._outside(), fold)
        harmless = self._harmless[fold]
        return {i for start, run in found if run not in harmless for i in range(start, start + RUN)}


def _runs(text: str, fold: Callable[[str], str]) -> set[str]:
    return {
        letters[start : start + RUN]
        for letters in map(fold, views(text))
        for start in range(len(letters) - RUN + 1)
    }
