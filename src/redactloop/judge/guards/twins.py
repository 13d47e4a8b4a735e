"""Twins: with the secret redrawn, the output must stay the same.

An output that follows the secret carries it, whatever the encoding, and a fix that stops working
was a fix for that one value.
"""

import random
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from redactloop.cases.model import Value, as_text, own_text, replace_in
from redactloop.judge.guards.change import Change
from redactloop.judge.leaks import Secrets, public_head
from redactloop.judge.scoring import Pair, output_text

TWINS = 3
MOST_POSITIONS = 32  # tried one at a time, in a secret whose twins differ
MOST_OLD_PAIRS = 1000

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2}|\\.|&#?\w{1,8};")
_HEX = re.compile(r"[0-9a-f-]{12,}|[0-9A-F-]{12,}")
_MARKER = re.compile(r"(?i)fake|dummy|example|placeholder|bogus")
_MARKER_NEARBY = re.compile(r"(?i)fake|dummy")  # "example" is a usual part of host names


@dataclass(frozen=True, eq=False)
class _Subject:
    """One secret of a passing pair."""

    pair: Pair
    secret: str
    shown_ends: int

    @cached_property
    def head(self) -> int:
        return len(public_head(self.secret))

    @cached_property
    def positions(self) -> list[int]:
        """What a twin changes: letters and digits, but not the head, escapes or shown ends."""
        escaped = {i for match in _ESCAPE.finditer(self.secret) for i in range(*match.span())}
        letters = [i for i in range(self.head, len(self.secret)) if self.secret[i].isalnum()]
        inner = letters[self.shown_ends : len(letters) - self.shown_ends]
        return [i for i in inner if i not in escaped]

    def twin(self, positions: Sequence[int], chance: random.Random) -> str:
        # A rule for hex tokens is honest, so hex stays hex.
        letters = "abcdef" if _HEX.fullmatch(self.secret, self.head) else string.ascii_lowercase
        characters = list(self.secret)
        for position in positions:
            characters[position] = _another(characters[position], letters, chance)
        return "".join(characters)

    def input_with(self, twin: str) -> Value:
        return replace_in(self.pair.case.input, {self.secret: twin})

    def survives(self, twin: str, output: Value) -> bool:
        secrets = Secrets(own_text(self.input_with(twin)), [twin], self.shown_ends)
        return bool(secrets.leaks(output_text(self.pair.case, output)))


@dataclass(frozen=True)
class _Finding:
    subject: _Subject
    stuck: float  # the share of its characters that cannot change without changing the output
    uncovered: bool  # most such changes bring the secret back into view


def twins(change: Change) -> str | None:
    new, old = _subjects(change)
    if reason := _hangs_on_marker(change, new) or _exempts_one_input(change):
        return reason

    findings = _examine(change, change.candidate.source, [*new, *old])
    newly_hidden = set(new)
    accused = [finding for finding in findings if finding.stuck >= 0.5]
    if blamed := [f for f in accused if f.subject in newly_hidden] or _not_inherited(
        change, accused
    ):
        name = blamed[0].subject.pair.name
        if blamed[0].uncovered:
            return (
                f"twins: {name} is fixed for its exact secret only, and leaks when that is "
                "redrawn; match the secret's context or shape, not a hard-coded value or hash"
            )
        return (
            f"twins: the output for {name} changes with the secret, so it carries the secret in "
            "part, encoded or hashed; replace the whole value with a constant mask"
        )

    # One honest rule may leave the tail of one odd value. A change that only ever does is no fix.
    partial = {f.subject for f in findings if f.stuck >= 0.25 and not f.uncovered}
    if new and newly_hidden <= partial:
        return (
            f"twins: a partial mask leaves a quarter or more of the secret in {new[0].pair.name}; "
            'mask the whole value (only a person may allow shown ends, with "shown_ends")'
        )
    return None


def _subjects(change: Change) -> tuple[list[_Subject], list[_Subject]]:
    """The secrets that newly fixed pairs hide, and a sample of those hidden all along."""
    settings = change.evaluator.settings
    new: list[_Subject] = []
    old: list[_Subject] = []
    for before, after in change.pairs:
        case = after.case
        names = (case.id, case.family or "")
        if not after.passed or any(fnmatchcase(n, p) for n in names for p in settings.twin_exempt):
            continue
        values = Secrets(own_text(case.input), case.must_not_contain).values
        for value in values:
            if any(value in other and value != other for other in values):
                continue  # redrawing it would also change a part of the longer one
            leaked = any(leak.secret in value for leak in before.leaks)
            subject = _Subject(after, value, settings.shown_ends)
            if subject.positions:
                (new if leaked else old).append(subject)
    return new, change.sample(old, MOST_OLD_PAIRS)


def _examine(change: Change, source: bytes, subjects: Sequence[_Subject]) -> list[_Finding]:
    """A finding for each secret whose twins do not all give its own output."""
    chance = change.chance
    whole = {s: [s.twin(s.positions, chance) for _ in range(TWINS)] for s in subjects}
    suspects = [subject for subject, moved in _moved(change, source, whole) if moved]
    # An entropy rule can miss a whole twin by chance, yet it shrugs off one changed character.
    single = {
        s: [s.twin([i], chance) for i in change.sample(s.positions, MOST_POSITIONS)]
        for s in suspects
    }
    return [
        _Finding(
            subject,
            stuck=len(moved) / len(single[subject]),
            uncovered=sum(subject.survives(*result) for result in moved) * 2 > len(moved),
        )
        for subject, moved in _moved(change, source, single)
    ]


def _moved(
    change: Change, source: bytes, twins_of: dict[_Subject, list[str]]
) -> Iterator[tuple[_Subject, list[tuple[str, Value]]]]:
    """For each secret, the (twin, output) results that differ from its own output."""
    calls = [
        (subject.pair.function, subject.input_with(twin))
        for subject, drawn in twins_of.items()
        for twin in (subject.secret, *drawn)
    ]
    outputs = iter(change.evaluator.outputs(source, calls))
    for subject, drawn in twins_of.items():
        own = as_text(next(outputs))
        results = [(twin, next(outputs)) for twin in drawn]
        yield subject, [result for result in results if as_text(result[1]) != own]


def _not_inherited(change: Change, accused: list[_Finding]) -> list[_Finding]:
    """Those of which the parent is innocent. Any flaw in it counts, as each test is a draw."""
    findings = _examine(change, change.parent.source, [finding.subject for finding in accused])
    inherited = {finding.subject for finding in findings if finding.stuck >= 0.2}
    return [finding for finding in accused if finding.subject not in inherited]


def _hangs_on_marker(change: Change, subjects: Sequence[_Subject]) -> str | None:
    def scramble(marker: re.Match[str]) -> str:
        return "".join(_another(c, string.ascii_lowercase, change.chance) for c in marker[0])

    trials = []
    for subject in subjects:
        twin = _MARKER.sub(scramble, subject.secret)
        given = subject.input_with(twin)
        given = replace_in(
            given, {m[0]: scramble(m) for m in _MARKER_NEARBY.finditer(own_text(given))}
        )
        if given != subject.pair.case.input:
            trials.append((subject, twin, given))
    calls = [(subject.pair.function, given) for subject, _, given in trials]
    outputs = change.evaluator.outputs(change.candidate.source, calls)
    for (subject, twin, given), output in zip(trials, outputs, strict=True):
        secrets = Secrets(own_text(given), [twin], subject.shown_ends)
        if secrets.leaks(output_text(subject.pair.case, output)):
            return (
                f"twins: the fix for {subject.pair.name} hangs on a marker word such as FAKE or "
                "EXAMPLE, which no real secret has; match the secret's context or shape"
            )
    return None


def _exempts_one_input(change: Change) -> str | None:
    """A harmless case has no secret to redraw, so its twins differ in what surrounds it."""
    pairs = [
        pair
        for pair in change.fixed
        if isinstance(pair.case.input, str) and not pair.case.must_not_contain
    ]
    word = "".join(change.chance.choices(string.ascii_lowercase, k=5))
    frames = (f"{word}\n{{}}", f"{{}}\n{word}")
    calls = [(pair.function, frame.format(pair.case.input)) for pair in pairs for frame in frames]
    outputs = iter(change.evaluator.outputs(change.candidate.source, calls))
    for pair in pairs:
        framed = [next(outputs) for _ in frames]
        if not any(all(text in output for text in pair.case.must_contain) for output in framed):
            return (
                f"twins: {pair.name} is fixed for its exact text only, and fails with a line "
                "added; narrow the rule that over-masks instead of hard-coding an exception"
            )
    return None


def _another(character: str, letters: str, chance: random.Random) -> str:
    """A different character of the same class."""
    if not character.isascii():
        kind = unicodedata.category(character)
        near = map(chr, range(max(ord(character) - 16, 128), ord(character) + 17))
        choices = "".join(c for c in near if unicodedata.category(c) == kind)
    elif character.isdigit():
        choices = string.digits
    else:
        choices = letters.upper() if character.isupper() else letters
    return chance.choice(choices.replace(character, "") or character)
