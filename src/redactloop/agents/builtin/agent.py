"""Picks the next group of rules to propose, from the brief alone."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from redactloop.agents.base import Brief, NothingLeft, Proposal
from redactloop.agents.builtin.examples import examples_from, refused_lines
from redactloop.agents.builtin.learner import Group, Learner
from redactloop.agents.builtin.lessons import Topic
from redactloop.agents.builtin.rules import WORD_SECTIONS, Rule
from redactloop.agents.builtin.source import UneditableError
from redactloop.agents.builtin.target import Target
from redactloop.errors import CandidateError, TimedOutError
from redactloop.judge.scoring import Score
from redactloop.repo.ledger import digest_of
from redactloop.text import counted, one_line

_SUBJECT_WIDTH = 72
_MOST_REPAIRS = 3  # of one draft that breaks passing pairs
_MOST_DRAFTS = 80  # scored in one turn


class BuiltinAgent:
    def propose(self, brief: Brief) -> Proposal | NothingLeft:
        if not any(pair.leaks for pair in brief.score.failures):
            return NothingLeft(_what_remains(brief.score))
        try:
            turn = _Turn(brief)
            proposal = turn.proposal()
        except UneditableError as error:
            return NothingLeft(f"the builtin agent cannot edit {brief.target}: {error}")
        return proposal or NothingLeft(_what_remains(brief.score) + turn.obstacle)


class _Turn:
    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self._check_deadline()
        self._target = Target(brief)
        examples = [*examples_from(brief.score), *refused_lines(brief.history)]
        self._learner = Learner(
            examples, self._target.rules, self._target.mask, self._check_deadline
        )
        self._refused = [attempt for attempt in brief.history if attempt.status != "keep"]
        self._scores: dict[bytes, Score | None] = {}
        self.obstacle = ""

    def proposal(self) -> Proposal | None:
        for group in self._groups():
            if len(self._scores) >= _MOST_DRAFTS:
                break
            if proposal := self._try(group):
                return proposal
        return None

    def _groups(self) -> Iterator[Group]:
        """Whole topics first, then ever smaller parts of them."""
        level = []
        for topic in Topic:
            if group := self._learner.group(topic):
                level.append(group)
                yield group
        if len(level) > 1:  # a case with two secrets may need two topics at once
            lessons = tuple(lesson for group in level for lesson in group.lessons)
            yield Group(Topic.SEVERAL, lessons)
        while level := [part for group in level for part in _smaller(group)]:
            yield from level

    def _try(self, group: Group) -> Proposal | None:
        for _ in range(_MOST_REPAIRS):
            rules = self._learner.new_rules(group)
            description = _describe(group.topic, rules)
            closed = self._learner.closes(rules)
            if not closed or self._refused_for_its_rules(description):
                return None
            best = self._best_draft(self._target.drafts(rules, group.topic is Topic.TOKEN), closed)
            if not best:
                return None
            source, score = best
            if not (broken := self._broken(score)):
                is_new = all(attempt.digest != digest_of(source) for attempt in self._refused)
                improves = score.metric < self._brief.score.metric
                return Proposal(source, description) if is_new and improves else None
            if not self._learner.blame(rules, broken):
                return None
        return None

    def _refused_for_its_rules(self, description: str) -> bool:
        """The same rules have another digest once the target has changed.

        A refusal that quotes a harmless line does not count: that line is now an example, and the
        rules have been repaired to spare it.
        """
        attempts = [attempt for attempt in self._refused if attempt.description == description]
        return len(attempts) > 2 or any(not refused_lines([attempt]) for attempt in attempts)

    def _best_draft(self, drafts: list[bytes], closed: set[str]) -> tuple[bytes, Score] | None:
        scored = []
        for source in drafts:
            if score := self._score(source):
                scored.append((source, score))
                if not any(pair.leaks and pair.case.id in closed for pair in score.failures):
                    break
        return min(scored, key=lambda draft: draft[1].metric, default=None)

    def _score(self, source: bytes) -> Score | None:
        self._check_deadline()
        if source not in self._scores:
            try:
                self._scores[source] = self._brief.drafts.score(source)
            except CandidateError as error:
                self._check_deadline()
                self._scores[source] = None
                self.obstacle = f"; a draft failed with: {one_line(str(error))}"
        return self._scores[source]

    def _broken(self, score: Score) -> set[str]:
        pairs = zip(self._brief.score.pairs, score.pairs, strict=True)
        return {before.case.id for before, after in pairs if before.passed and not after.passed}

    def _check_deadline(self) -> None:
        if time.monotonic() >= self._brief.deadline:
            raise TimedOutError("the builtin agent ran out of time")


def _smaller(group: Group) -> list[Group]:
    """The group without its least certain rules, or else its two halves."""
    if group.guesses:
        return [replace(group, guesses=())]
    if group.evident:
        return [replace(group, evident=())]
    middle = len(group.lessons) // 2
    halves = (group.lessons[:middle], group.lessons[middle:]) if middle else ()
    return [replace(group, lessons=half) for half in halves]


def _describe(topic: Topic, rules: Sequence[Rule]) -> str:
    """A line for the ledger that names the first few rules and counts the rest."""
    about_names = topic in (Topic.NAME, Topic.PLAIN)
    ordered = sorted(rules, key=lambda rule: (rule.section in WORD_SECTIONS) != about_names)
    labels = list(dict.fromkeys(rule.label or rule.text for rule in ordered))
    subject = topic.value
    for shown in range(len(labels), 0, -1):
        rest = f" and {len(labels) - shown} more" if shown < len(labels) else ""
        subject = f"{topic.value}: {', '.join(labels[:shown])}{rest}"
        if len(subject) <= _SUBJECT_WIDTH:
            break
    return one_line(subject, 120)


def _what_remains(score: Score) -> str:
    leaking = sum(bool(pair.leaks) for pair in score.failures)
    over_masked = sum(bool(pair.destroyed) and not pair.leaks for pair in score.failures)
    unsteady = score.metric - leaking - over_masked
    parts = []
    if leaking:
        parts.append(f"found no safe rule for {counted(leaking, 'leaking pair')}")
    if over_masked:
        parts.append(f"leaves {counted(over_masked, 'over-masked pair')} to a model agent")
    if unsteady:
        parts.append(f"leaves {counted(unsteady, 'pair')} that a second pass changes")
    return "the builtin agent only closes leaks: it " + (", and ".join(parts) or "found none left")
