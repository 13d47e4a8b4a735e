"""Twins: with the secret redrawn, the output must stay the same.

An output that follows the secret carries it, whatever the encoding, and a fix that stops working
was a fix for that one value.
"""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from redactloop.cases.kinds import EMAIL
from redactloop.cases.model import Value, as_text, own_text, replace_in
from redactloop.judge.guards.change import Change
from redactloop.judge.guards.redraw import Subject, another
from redactloop.matching.leaks import Secrets
from redactloop.matching.markers import MARKER, MARKER_NEARBY, REAL_IN_A_PREFIX
from redactloop.refusals import Refusal

TWINS = 3
MOST_POSITIONS = 64  # tried one at a time, in a secret whose twins differ
MOST_OLD_SECRETS = 1000
USUAL_HINT = 4  # characters that many masks show, as in ****1234
QUOTED_RUN = 9  # longer than the fixed parts that vendors put inside their tokens


@dataclass
class _Dependence:
    """What changing one character at a time did to a secret whose twins differ."""

    subject: Subject
    tried: list[int]
    every_twin_leaks: bool
    uncovering: set[int] = field(default_factory=set)  # the secret came back into view
    carried: set[int] = field(default_factory=set)  # it stayed hidden, yet the output changed
    shown: set[int] = field(default_factory=set)  # of those, in that very character alone

    @property
    def stuck(self) -> float:
        return (len(self.uncovering) + len(self.carried)) / len(self.tried)

    @property
    def in_view(self) -> float:
        return len(self.shown) / len(self.tried)

    @property
    def is_partial_mask(self) -> bool:
        """One cuts in mid-word. An honest rule that falls short stops at punctuation."""
        if self.subject.kind and self.subject.kind.ends:  # which were not tried
            return bool(self.shown)
        if self.in_view < 0.25 or len(self.shown) <= USUAL_HINT:
            return False
        secret, hidden = self.subject.secret, set(self.tried) - self.shown
        beside = {i + step for i in self.shown if secret[i].isascii() for step in (-1, 1)}
        return any(secret[i].isascii() for i in beside & hidden)


def twins(change: Change) -> Refusal | None:
    new, old = _subjects(change)
    if refusal := _hangs_on_marker(change, new) or _hangs_on_domain(change, new):
        return refusal
    dependences = _examine(change, change.candidate.source, [*new, *old])
    newly_hidden = set(new)
    of_new = [dependence for dependence in dependences if dependence.subject in newly_hidden]
    of_old = _worse_than_parent(change, [f for f in dependences if f.subject not in newly_hidden])

    for dependence in (*of_new, *of_old):
        name = dependence.subject.pair.name
        mostly_uncovering = dependence.stuck >= 0.5 and len(dependence.uncovering) > len(
            dependence.carried
        )
        if mostly_uncovering or (
            dependence.every_twin_leaks and _is_quoted(change, dependence.subject)
        ):
            return _refusal(
                change,
                dependence,
                f"{name} is fixed for its exact secret only, and leaks when that is "
                "redrawn; match the secret's context or format, not a hard-coded value or hash",
            )
        if dependence.stuck >= 0.5:
            return _refusal(
                change,
                dependence,
                f"the output for {name} changes with the secret, so it carries the secret "
                "in part, encoded or hashed; replace the whole value with a constant mask",
            )

    partial = [dependence for dependence in of_new if dependence.is_partial_mask]
    partial += [dependence for dependence in of_old if dependence.shown]
    if partial:
        return _refusal(
            change,
            partial[0],
            f"a partial mask leaves {partial[0].in_view:.0%} of the secret in "
            f"{partial[0].subject.pair.name} in view; mask the whole value (only a person may "
            'allow shown ends, with "shown_ends")',
        )
    return None


def _refusal(change: Change, dependence: _Dependence, message: str) -> Refusal:
    subject = dependence.subject
    twins = [subject.twin(subject.positions, change.chance) for _ in range(TWINS)]
    calls = [(subject.pair.function, subject.input_with(twin)) for twin in twins]
    return Refusal("twins", message, change.of_calls(calls))


def _subjects(change: Change) -> tuple[list[Subject], list[Subject]]:
    """The secrets that newly fixed pairs hide, and a sample of those hidden all along."""
    settings = change.evaluator.settings
    new: list[Subject] = []
    old: list[Subject] = []
    for before, after in change.pairs:
        case = after.case
        names = (case.id, case.family or "")
        if not after.passed or any(fnmatchcase(n, p) for n in names for p in settings.twin_exempt):
            continue
        kinds = Secrets.of(case).kinds
        for value, kind in kinds.items():
            if any(value in other and value != other for other in kinds):
                continue  # redrawing it would also change a part of the longer one
            subject = Subject(after, value, kind, settings.shown_ends)
            leaked = any(leak.secret in value for leak in before.leaks)
            (new if leaked else old).append(subject)
    old = change.sample(old, MOST_OLD_SECRETS)
    return [s for s in new if s.positions], [s for s in old if s.positions]


def _examine(change: Change, source: bytes, subjects: Sequence[Subject]) -> list[_Dependence]:
    chance = change.chance
    whole = {s: [s.twin(s.positions, chance) for _ in range(TWINS)] for s in subjects}
    dependences = {
        subject: _Dependence(
            subject,
            tried=change.sample(subject.positions, MOST_POSITIONS),
            every_twin_leaks=all(map(subject.survives, whole[subject], outputs)),
        )
        for subject, own, outputs in _outputs(change, source, whole)
        if any(output != own for output in outputs)
    }
    # An entropy rule can miss a whole twin by chance, yet it shrugs off one changed character.
    single = {
        s: [s.twin([i], chance) for i in dependence.tried] for s, dependence in dependences.items()
    }
    for subject, own, outputs in _outputs(change, source, single):
        dependence = dependences[subject]
        for position, twin, output in zip(dependence.tried, single[subject], outputs, strict=True):
            if output == own:
                continue
            if subject.survives(twin, output):
                dependence.uncovering.add(position)
                continue
            dependence.carried.add(position)
            changes = {
                (a, b) for a, b in zip(as_text(own), as_text(output), strict=False) if a != b
            }
            made = set(zip(subject.secret, twin, strict=True))  # a checksum takes further changes
            if (subject.secret[position], twin[position]) in changes and changes <= made:
                dependence.shown.add(position)
    return list(dependences.values())


def _outputs(
    change: Change, source: bytes, twins_of: dict[Subject, list[str]]
) -> Iterator[tuple[Subject, Value, list[Value]]]:
    """For each secret, its own output and those of its twins."""
    calls = [
        (subject.pair.function, subject.input_with(twin))
        for subject, drawn in twins_of.items()
        for twin in (subject.secret, *drawn)
    ]
    outputs = (result.output for result in change.evaluator.probe(source, calls))
    for subject, drawn in twins_of.items():
        yield subject, next(outputs), [next(outputs) for _ in drawn]


def _worse_than_parent(change: Change, dependences: list[_Dependence]) -> list[_Dependence]:
    """By a margin, since each examination is a draw."""
    subjects = [dependence.subject for dependence in dependences]
    before = {
        dependence.subject: dependence
        for dependence in _examine(change, change.parent.source, subjects)
    }
    return [
        now
        for now in dependences
        if not (was := before.get(now.subject))
        or now.in_view >= was.in_view + 0.2
        or (was.stuck < 0.2 and now.stuck >= 0.5)
    ]


def _is_quoted(change: Change, subject: Subject) -> bool:
    """Whether the new source spells out a late part of the secret, which no vendor prefix is."""
    secret, changeable = subject.secret, set(subject.positions)
    starts = range(max(int(0.6 * len(secret)) - QUOTED_RUN, 1), len(secret) - QUOTED_RUN + 1)
    runs = (
        secret[i : i + QUOTED_RUN] for i in starts if i in changeable and i > subject.prefix_length
    )
    literals = "\0".join(change.new_literals)
    return any(run in literals for run in runs)


def _hangs_on_marker(change: Change, subjects: Sequence[Subject]) -> Refusal | None:
    def scrambled(word: str) -> str:
        return "".join(another(character, change.chance) for character in word)

    trials = []
    for subject in subjects:
        positions = [
            position
            for marker in MARKER.finditer(subject.secret)
            if marker[0] not in REAL_IN_A_PREFIX or marker.start() >= subject.prefix_length
            for position in range(*marker.span())
            if position not in subject.shared
        ]
        twin = subject.twin(positions, change.chance)
        nearby = MARKER_NEARBY.findall(own_text(subject.input_with(twin)))
        if positions or nearby:
            given = replace_in(subject.input_with(twin), {word: scrambled(word) for word in nearby})
            trials.append((subject, twin, given))
    calls = [(subject.pair.function, given) for subject, _, given in trials]
    results = change.evaluator.probe(change.candidate.source, calls)
    for (subject, twin, _), call, result in zip(trials, calls, results, strict=True):
        if subject.survives(twin, result.output):
            message = (
                f"the fix for {subject.pair.name} hangs on a marker word such as FAKE or "
                "EXAMPLE, which no real secret has; match the secret's context or format"
            )
            return Refusal("twins", message, change.of_calls([call]))
    return None


def _hangs_on_domain(change: Change, subjects: Sequence[Subject]) -> Refusal | None:
    """An email's domain may stay in view, so its other twins all keep it."""
    trials = []
    for subject in (subject for subject in subjects if subject.kind is EMAIL):
        secret = subject.secret
        start = len(EMAIL.parts(secret)[1]) + 1
        domain = range(start, secret.rindex("."))
        positions = [i for i in domain if secret[i].isalpha() and i not in subject.shared]
        trials.append((subject, subject.twin(positions, change.chance)))
    calls = [(subject.pair.function, subject.input_with(twin)) for subject, twin in trials]
    results = change.evaluator.probe(change.candidate.source, calls)
    for (subject, twin), call, result in zip(trials, calls, results, strict=True):
        if subject.survives(twin, result.output):
            message = f"{subject.pair.name} is fixed for its domain only; match any email address"
            return Refusal("twins", message, change.of_calls([call]))
    return None


def harmless_twins(change: Change) -> Refusal | None:
    """A harmless case has no secret to redraw, so its twins differ in what surrounds it."""
    texts = [
        after for _, after in change.pairs if after.passed and isinstance(after.case.input, str)
    ]
    hiding = {pair.function: pair.case for pair in texts if pair.case.must_not_contain}
    word = "".join(change.chance.choices(string.ascii_lowercase, k=5))
    pairs = [
        p for p in change.fixed if isinstance(p.case.input, str) and not p.case.must_not_contain
    ]
    calls = []
    for pair in pairs:
        text, other = pair.case.input, hiding.get(pair.function, pair.case).input
        frames = [f"{word}\n{text}", f"{text}\n{word}", f"[{text}]"]  # the last keeps JSON valid
        frames += [f"{other}\n{word}", f"{other}\n{text}"]
        calls += [(pair.function, frame) for frame in frames]
    results = change.evaluator.probe(change.candidate.source, calls)
    outputs = (own_text(result.output) for result in results)
    for number, pair in enumerate(pairs):
        *framed, apart, together = (next(outputs) for _ in range(5))
        secrets = hiding.get(pair.function, pair.case).must_not_contain
        if not any(all(text in output for text in pair.case.must_contain) for output in framed):
            problem = "is fixed for its exact text only, and fails with a line added"
        elif any(s in together and s not in apart and s not in pair.case.input for s in secrets):
            problem = "now lets a secret on the line before it through"
        else:
            continue
        message = f"{pair.name} {problem}; narrow the rule that over-masks instead of hard-coding"
        return Refusal("twins", message, change.of_calls(calls[5 * number :][:5]))
    return None
