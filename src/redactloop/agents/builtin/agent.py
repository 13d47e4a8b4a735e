"""Makes the next proposal: more words in a list, new rules, or narrower ones."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from redactloop.agents.base import Brief, NothingLeft, Proposal
from redactloop.agents.builtin.choosing import Chooser
from redactloop.agents.builtin.evidence import Effect, Evidence
from redactloop.agents.builtin.learning import with_a_weak_value
from redactloop.agents.builtin.narrowing import offer_narrowing
from redactloop.agents.builtin.offers import Item, LeftOut, Offer, Situation
from redactloop.agents.builtin.target import Target
from redactloop.agents.builtin.words import offer_words
from redactloop.agents.builtin.writers.base import Placement
from redactloop.cases.model import Value, as_text, replace_in
from redactloop.errors import CrashError, TimedOutError
from redactloop.judge.scoring import Score
from redactloop.judge.speed import FAST_ENOUGH, time_side_by_side
from redactloop.refusals import Refusal
from redactloop.repo.ledger import ShownRule, digest_of
from redactloop.sandbox.background import in_background
from redactloop.text import counted, one_line

_NAMES = ("password", "db_password", "passphrase", "refresh_token", "client_secret", "x-api-key")
_SUBJECT_WIDTH = 72
_MARGIN = 0.9  # of the time that the judge allows, since no two timings agree
_FLOOR_MARGIN = 0.7  # its floor is no ratio, so it also moves with the machine's load
_MOST_LESSONS, _LONGEST_LESSON = 40, 2000
_MOST_REPLANS = 6  # after a draft that does not do what was worked out
_REFUSALS_IN_TURN = 2
_MOST_DRAFTS = 12  # of one offer and its parts


class BuiltinAgent:
    """What it remembers between turns only saves time: a resumed run works it out again."""

    def __init__(self, max_lines: int) -> None:
        self._max_lines = max_lines
        self._spent: set[str] = set()  # steps with nothing left
        self._completing: dict[bytes, str] = {}  # proposals that hold all that a step had
        self._steps: dict[str, str] = {}  # the one that made each proposal, by its digest
        self._left_out = LeftOut()

    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        # The judge will want the base's answers to fresh inputs, and a second core is idle now.
        with in_background(brief.drafts.base.draw):
            return self._next(brief)

    def _next(self, brief: Brief) -> Proposal | NothingLeft:
        turn = _Turn(brief, self._max_lines)
        self._spent.add(self._completing.get(brief.source, ""))
        steps = [turn.extend_lists, turn.add_rules]
        steps.insert(0 if turn.narrows_first else len(steps), turn.narrow)
        # A step whose proposals are refused again and again must not use up the run's patience.
        refused = Counter(self._steps.get(a.digest) for a in brief.history if a.status != "keep")
        steps.sort(key=lambda step: refused[step.__name__] // _REFUSALS_IN_TURN)
        for step in (step for step in steps if step.__name__ not in self._spent):
            offer = step()
            if step == turn.add_rules:
                self._left_out = turn.situation.left_out
            if offer and (proposal := turn.first_sound(offer)):
                if len(proposal.rules) == len(offer.items):
                    self._completing[proposal.source] = step.__name__
                self._steps[digest_of(proposal.source)] = step.__name__
                return proposal
            self._spent.add(step.__name__)
        return NothingLeft(turn.what_remains(self._left_out))


class _Turn:
    def __init__(self, brief: Brief, max_lines: int) -> None:
        self._brief = brief
        self._check_deadline()
        self._target = Target(brief.source, brief.drafts.parent.evaluator)
        self._evidence = Evidence(brief)
        self.situation = Situation(
            self._target,
            self._evidence,
            brief.drafts.base.version.source,
            max_lines,
            self._check_deadline,
        )
        self._scores: dict[bytes, Score | None] = {}
        self._obstacle = ""
        kept = {rule.title for a in brief.history if a.status == "keep" for rule in a.rules}
        refused = [attempt for attempt in brief.history if attempt.status != "keep"]
        self._refused_sources = {attempt.digest for attempt in refused}
        self._refused_sets = [
            {rule.title for rule in attempt.rules} - kept
            for attempt in refused
            if not self._learn_from(attempt.refusal)
        ]

    def _learn_from(self, refusal: Refusal | None) -> bool:
        """Whether it shows inputs that must keep today's output, which then count as cases."""
        shown = refusal.counterexamples if refusal and refusal.guard != "speed" else ()
        calls = [(c.function, c.input) for c in shown if len(as_text(c.input)) < _LONGEST_LESSON]
        calls = calls[:_MOST_LESSONS]
        outputs = self._target.answers(self._brief.source, calls)
        for (function, given), output in zip(calls, outputs, strict=True):
            self._evidence.freeze(function, given, output)
        return bool(calls)

    @property
    def narrows_first(self) -> bool:
        """Else over-masking gets the lines that leaks leave."""
        return self._evidence.weight_of("overmask") > self._evidence.weight_of("leak") / 5

    def narrow(self) -> Offer | None:
        shares_lines = self.narrows_first and len(self._evidence.leaking) > 3
        lines = self.situation.max_lines
        return offer_narrowing(self.situation, lines * 4 // 5 if shares_lines else lines)

    def extend_lists(self) -> Offer | None:
        return offer_words(self.situation)

    def add_rules(self) -> Offer | None:
        if not self._evidence.leaking:
            return None
        self._add_variants()
        chooser = Chooser(self.situation)
        chooser.allow(self._share_in_time(chooser.yardstick()) * _MARGIN)
        for _ in range(_MOST_REPLANS):
            if not (offer := chooser.offer()):
                break
            source = offer.write(offer.items)
            if (share := self._share_in_time(source)) < 1:
                chooser.allow(min(share, _MARGIN))
            elif self._is_surprising(source, chooser.expected):
                chooser.reconsider()
            else:
                break
        return offer

    def _add_variants(self) -> None:
        variants = {s: v for s in self._evidence.leaking if (v := with_a_weak_value(s))}
        calls = [(sample.functions[0], case.input) for sample, case in variants.items()]
        outputs = self._target.answers(self._brief.source, calls)
        for (sample, case), output in zip(variants.items(), outputs, strict=True):
            self._evidence.add_variant(sample, case, output)

    def _share_in_time(self, source: bytes) -> float:
        """How much of the time that a draft adds there is room for. Below 1, it is too slow."""
        evaluator = self._brief.drafts.parent.evaluator
        most = evaluator.settings.max_slowdown
        try:
            times = time_side_by_side(evaluator, [self.situation.base, self._brief.source, source])
        except CrashError:  # its score will say why
            return math.inf
        return min(
            (max(base * most * _MARGIN, _FLOOR_MARGIN / FAST_ENOUGH) - parent)
            / max(draft - parent, 1e-9)
            for base, parent, draft in times.values()
        )

    def _is_surprising(self, source: bytes, expected: Effect) -> bool:
        """Notes the cases on which the real target does worse than was worked out."""
        score = self._score(source)
        pairs = {(pair.case, pair.function): pair for pair in score.pairs} if score else {}
        surprised = False
        for sample in self._evidence.samples:
            if not (now := pairs.get((sample.case, sample.functions[0]))):
                continue
            if (sample.pair.passed and not now.passed) or sample.gain(now.output) is None:
                surprised |= not sample.is_frozen
                sample.is_frozen = True
            elif sample in expected.gains and now.output == sample.pair.output:
                surprised, sample.is_reachable = True, False
        return surprised

    def first_sound(self, offer: Offer) -> Proposal | None:
        """All of the offer or, where that was refused or does not work, the largest part."""
        drafts = 0
        for items in _parts(offer.items):
            titles = {item.title for item in items}
            if any(refused and refused <= titles for refused in self._refused_sets):
                continue
            source, drafts = offer.write(items), drafts + 1
            if drafts > _MOST_DRAFTS:
                break
            if digest_of(source) not in self._refused_sources and self._is_better(source):
                return Proposal(
                    source, _describe(offer.verb, items), rules=self._shown(items, source)
                )
        return None

    def _is_better(self, source: bytes) -> bool:
        score, before = self._score(source), self._brief.score
        pairs = zip(before.pairs, score.pairs, strict=True) if score else ()
        is_sound = not any(old.passed and not new.passed for old, new in pairs)
        return bool(score and is_sound and score.metric < before.metric)

    def _score(self, source: bytes) -> Score | None:
        self._check_deadline()
        if source not in self._scores:
            try:
                self._scores[source] = self._brief.drafts.score(source)
            except CrashError as error:
                self._scores[source] = None
                self._obstacle = f"a draft failed with: {one_line(str(error))}"
        return self._scores[source]

    def _shown(self, items: Sequence[Item], source: bytes) -> tuple[ShownRule, ...]:
        """What the target really does with the first example of each item that it changes."""
        functions = self._target.functions
        own = {item: [(f, given) for given in _inputs(item) for f in functions] for item in items}
        calls = [call for each in own.values() for call in each]
        old, new = (self._target.answers(v, calls) for v in (self._brief.source, source))
        rows = zip((given for _, given in calls), old, new, strict=True)
        shown = []
        for item, each in own.items():
            tried = list(islice(rows, len(each)))
            row = next((row for row in tried if row[1] != row[2]), tried[0])
            shown.append(ShownRule(item.title, *map(as_text, row)))
        return tuple(shown)

    def what_remains(self, left_out: LeftOut) -> str:
        failures = self._brief.score.failures
        leaking = sum(pair.failure == "leak" for pair in failures)
        said = [f"{leaking} of {counted(len(failures), 'failing pair')} leak"]
        if left_out.pairs:
            lines = max(left_out.lines - self.situation.lines(self._brief.source), 1)
            needs = [f"--max-lines {left_out.lines}"] * (left_out.lines > self.situation.max_lines)
            needs += ['a higher "max_slowdown"'] * left_out.is_too_slow
            with_them = f" ({' and '.join(needs)})" * bool(needs)
            said.append(f"{counted(lines, 'more line')} would fix {left_out.pairs}{with_them}")
        if leaking and not left_out.pairs and self._target.placement == Placement():
            said.append(f"it found no place in {self._brief.target} where a new pattern would run")
        elif left_out.pairs < len(failures):
            said.append(f"it has no safe rule for {'the others' if left_out.pairs else 'them'}")
        return "; ".join(filter(None, [*said, self._obstacle]))

    def _check_deadline(self) -> None:
        if time.monotonic() >= self._brief.deadline:
            raise TimedOutError("the builtin agent ran out of time")


def _inputs(item: Item) -> list[Value]:
    """The target may hide the plain example already, though not under a longer name."""
    renamed = (replace_in(e, {"password": name}) for name in _NAMES for e in item.examples)
    return list({as_text(given): given for given in renamed}.values())


def _parts(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """All of them, then each half, then each quarter."""
    level = [items]
    while level:
        yield from level
        halves = (
            (part[: len(part) // 2], part[len(part) // 2 :]) for part in level if len(part) > 1
        )
        level = [half for pair in halves for half in pair]


def _describe(verb: str, items: Sequence[Item]) -> str:
    """A line for the ledger that names the first few items and counts the rest."""
    names = list(dict.fromkeys(item.name for item in items))
    for shown in range(len(names), 0, -1):
        rest = f" and {len(names) - shown} more" if shown < len(names) else ""
        if len(subject := f"{verb} {', '.join(names[:shown])}{rest}") <= _SUBJECT_WIDTH:
            break
    return one_line(subject, 120)
