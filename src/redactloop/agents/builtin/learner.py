"""Turns the examples into lessons that hide leaking secrets and spare all harmless text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from redactloop.agents.builtin.examples import Example, Secret
from redactloop.agents.builtin.exceptions import Exceptions
from redactloop.agents.builtin.lessons import Lesson, Topic
from redactloop.agents.builtin.names import Names
from redactloop.agents.builtin.places import Places
from redactloop.agents.builtin.rules import Rule, engine_for
from redactloop.agents.builtin.tokens import Tokens
from redactloop.matching.leaks import Span

# No real secret comes with a marker word, and NUL stands for another secret.
_UNUSABLE = re.compile(r"(?i)fake|dummy|example|placeholder|bogus|\\x00|\0")
_SECRETS_PER_WITNESS = 600  # in a large set, a lesson that one secret teaches is noise
_MOST_WITNESSES = 3
_SPARE_RULES = 6  # a small gap earns only a few rules beyond those that close it


@dataclass(frozen=True)
class Group:
    """Lessons to propose together."""

    topic: Topic
    lessons: tuple[Lesson, ...]  # from leaking secrets, the most often taught first
    evident: tuple[Rule, ...] = ()  # from secrets that are hidden already
    guesses: tuple[Rule, ...] = ()

    @property
    def rules(self) -> list[Rule]:
        needed = (rule for lesson in self.lessons for rule in lesson.rules)
        return list(dict.fromkeys([*needed, *self.evident, *self.guesses]))


class Learner:
    def __init__(
        self,
        examples: Sequence[Example],
        table: Sequence[Rule],
        mask: str,
        check_deadline: Callable[[], None],
    ) -> None:
        self._examples = examples
        self._table = table
        self._mask = mask
        self._check_deadline = check_deadline
        self._banned: set[Rule] = set()
        self._repaired: dict[tuple[Rule, ...], list[Rule]] = {}
        self._support: Counter[Rule] = Counter()

        self._secrets = [Secret(e, *span) for e in examples for span in e.secrets]
        self._witnesses = min(1 + len(self._secrets) // _SECRETS_PER_WITNESS, _MOST_WITNESSES)
        self._names = Names(self._secrets)
        self._tokens = Tokens(self._secrets)
        self._places = Places(self._secrets, examples)
        self._exceptions = Exceptions(examples)
        self._found = self._find_all(table, examples)
        self._lessons: dict[Secret, Lesson | None] = {}
        self._latest: dict[Example, Lesson] = {}
        for secret in self._secrets:
            self._lessons[secret] = self._first_lesson(secret)
        for lesson in filter(None, self._lessons.values()):
            self._support.update(lesson.rules)

    def group(self, topic: Topic) -> Group | None:
        """The topic's lessons, less the rules that do harm, plus the exceptions that they need."""
        while group := self._gather(topic):
            banned = len(self._banned)
            self.new_rules(group)
            if len(self._banned) == banned:
                return group
            # A secret whose lesson is lost may still teach a narrower one.
            for secret, lesson in self._lessons.items():
                if lesson and self._banned.intersection(lesson.rules):
                    self._lessons[secret] = self._first_lesson(secret)
        return None

    def new_rules(self, group: Group) -> list[Rule]:
        """The group's rules that the table lacks, made harmless on every example."""
        rules = [r for r in group.rules if r not in self._table and r not in self._banned]
        if tuple(rules) not in self._repaired:
            self._repaired[tuple(rules)] = self._harmless(list(rules))
        return self._repaired[tuple(rules)]

    def _harmless(self, rules: list[Rule]) -> list[Rule]:
        found = self._find_all([*self._table, *rules], self._examples)
        suspects = [example for example, spans in found.items() if example.harmful(spans)]
        for example in suspects:
            while harm := self._new_harm(rules, example):
                culprit = self._culprit(rules, example, harm[0])
                worth_keeping = culprit is None or self._support[culprit] > 1
                exception = self._exceptions.sparing(example, harm[0]) if worth_keeping else None
                if exception and exception not in rules and not _UNUSABLE.search(exception.text):
                    rules.append(exception)
                else:
                    rules = self._without(rules, culprit or rules[0])
        return rules

    def blame(self, rules: Sequence[Rule], case_ids: Iterable[str]) -> bool:
        """Bans the rules that act on these cases, which a draft broke. False if none does."""
        broken, banned = set(case_ids), len(self._banned)
        for example in self._examples:
            if example.case_id in broken:
                for span in self._new_spans(rules, example):
                    if culprit := self._culprit(rules, example, span):
                        self._banned.add(culprit)
        return len(self._banned) > banned

    def closes(self, rules: Sequence[Rule]) -> set[str]:
        """The ids of the leaking cases in which the table, with these rules, finds every leak."""
        closed: set[str] = set()
        left: set[str] = set()
        leaking = [example for example in self._examples if example.leaking]
        for example, spans in self._find_all([*self._table, *rules], leaking).items():
            hidden = all(example.covers(spans, secret) for secret in example.leaking)
            (closed if hidden else left).add(example.case_id)
        return closed - left

    def _without(self, rules: list[Rule], banned: Rule) -> list[Rule]:
        self._banned.add(banned)
        return [rule for rule in rules if rule != banned]

    def _gather(self, topic: Topic) -> Group | None:
        needed: Counter[Lesson] = Counter()
        evident: Counter[Rule] = Counter()
        guesses: Counter[Rule] = Counter()
        for secret, lesson in self._lessons.items():
            if not lesson:
                continue
            if lesson.topic == topic:
                guesses.update(lesson.guesses)
                if secret.leaks and not secret.example.covers(
                    self._found[secret.example], secret.span
                ):
                    needed[replace(lesson, guesses=())] += 1
                elif topic != Topic.TOKEN:  # a prefix combines with nothing, so it can wait
                    evident.update(lesson.rules)
            elif topic in (Topic.NAME, Topic.SEPARATOR) and lesson.topic == Topic.NAME:
                evident.update(lesson.rules)
                guesses.update(lesson.guesses)
            if topic == Topic.NAME:
                guesses.update(self._places.habits(secret))
                # These may be hidden before their own turn, and the name would be lost.
                if lesson.topic in (Topic.SEPARATOR, Topic.TOKEN):
                    for named in list(self._names.familiar(secret))[:1] or [lesson]:
                        evident.update(r for r in named.rules if r.section == "names")

        witnesses = self._witnesses
        lessons = [lesson for lesson, _ in needed.most_common()]
        attested = [x for x in lessons if all(self._support[r] >= witnesses for r in x.rules)]
        if len(lessons) > _SPARE_RULES:
            lessons = attested
        if not lessons:
            return None

        def spare(counts: Counter[Rule]) -> tuple[Rule, ...]:
            rules = (rule for rule, count in counts.most_common() if count >= witnesses)
            usable = (r for r in rules if r not in self._table and r not in self._banned)
            return tuple(r for r in usable if not _UNUSABLE.search(r.text))[
                : _SPARE_RULES + 2 * len(lessons)
            ]

        return Group(topic, tuple(lessons), spare(evident), spare(guesses))

    def _candidates(self, secret: Secret) -> Iterator[Lesson]:
        """The most telling clue first."""
        yield from self._places.enclosing(secret)
        if secret.example in self._latest:  # one value may hold several listed secrets
            yield self._latest[secret.example]
        yield from self._tokens.familiar(secret)
        yield from self._names.familiar(secret)
        yield from self._tokens.novel(secret)
        yield from self._names.novel(secret)
        yield from self._tokens.headless(secret)
        yield from self._places.nearby(secret)
        # Spelling out one name with one separator at a time would flood the table.
        if self._witnesses == 1 or not self._names.has_familiar_key(secret):
            yield from self._places.wording(secret)

    def _first_lesson(self, secret: Secret) -> Lesson | None:
        self._check_deadline()
        example = secret.example
        for lesson in self._candidates(secret):
            if any(rule in self._banned or _UNUSABLE.search(rule.text) for rule in lesson.rules):
                continue
            spans = self._find(lesson.rules, example)
            own = [(a, b) for a, b in spans if a < secret.end and secret.start < b]
            if example.covers(own, secret.span) and not example.harmful(own):
                self._latest[example] = lesson
                return lesson
        return None

    def _find(self, rules: Iterable[Rule], example: Example) -> list[Span]:
        self._check_deadline()
        return engine_for(rules, self._mask).find(example.text)

    def _find_all(
        self, rules: Iterable[Rule], examples: Iterable[Example]
    ) -> dict[Example, list[Span]]:
        engine = engine_for(rules, self._mask)
        found = {}
        for example in examples:
            self._check_deadline()
            found[example] = engine.find(example.text)
        return found

    def _new_spans(self, rules: Iterable[Rule], example: Example) -> list[Span]:
        spans = self._find([*self._table, *rules], example)
        return [span for span in spans if span not in self._found[example]]

    def _new_harm(self, rules: Iterable[Rule], example: Example) -> list[Span]:
        return example.harmful(self._new_spans(rules, example))

    def _culprit(self, rules: Sequence[Rule], example: Example, span: Span) -> Rule | None:
        """The least attested of the fewest new rules that together find this span."""
        needed = sorted(rules, key=lambda rule: self._support[rule])
        for rule in list(needed):
            rest = [other for other in rules if other in needed and other != rule]
            if span in self._new_spans(rest, example):
                needed.remove(rule)
        return needed[0] if needed else None
