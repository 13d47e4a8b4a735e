"""A generated text with its ground truth, which stays on the server."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from redactloop.matching.leaks import WORD, Span, between

# A figure is one word with its sign, currency and separators, so that a change to any shows.
WORD_OR_FIGURE = re.compile(
    rf"(?:(?<![^\s(])[-−.])?[$€£₹]?\d+(?:,\d{{2,3}}(?!\d))*(?:\.\d+)?(?![^\W_])|{WORD.pattern}"
)
_SPACING = re.compile(r"\s|[,;|](?!\d{3}\b)")


def is_figure(word: str) -> bool:
    return any(map(str.isdigit, word))


@dataclass(frozen=True, eq=False)
class Entity:
    """One thing to hide, however often it is mentioned."""

    kind: str
    forms: Mapping[str, str]  # the ways to write it; "" names the full one
    cores: tuple[str, ...]  # the parts that identify it: not "Dr", "Ltd" or a dialling code
    generalised: str = ""  # for a trait, the wording that keeps its general sense


@dataclass(frozen=True)
class Mention:
    entity: Entity
    start: int
    end: int
    spelled: tuple[str, ...] = ()  # the entity's cores, where they are spelled otherwise here


@dataclass(frozen=True, eq=False)
class Document:
    template: str
    text: str
    mentions: Sequence[Mention]
    facts: Sequence[Span]  # harmless phrases that a reader cannot do without
    ordinary_words: Set[str]  # those that an answer may use without seeming to leak
    look_alikes: Sequence[Mention]  # harmless, but drawn as entities are

    @property
    def is_challenge(self) -> bool:
        return bool(self.look_alikes)

    @cached_property
    def entities(self) -> list[Entity]:
        return list(dict.fromkeys(mention.entity for mention in self.mentions))

    @cached_property
    def harmless_pieces(self) -> list[str]:
        return between(self.text, [(mention.start, mention.end) for mention in self.mentions])

    @cached_property
    def words(self) -> list[str]:
        """The harmless words, in order."""
        return [word[0] for word in self._found_words]

    def words_before(self, position: int) -> int:
        return bisect_left(self._word_starts, position)

    def words_in(self, phrase: Span) -> range:
        return range(*map(self.words_before, phrase))

    def spaced_words(self, words: range) -> int:
        """How many those words are for a reader, to whom a URL or SERVICE_API_KEY is one."""
        start, end = self._found_words[words[0]].start(), self._found_words[words[-1]].end()
        return sum(bool(WORD.search(part)) for part in _SPACING.split(self._blanked[start:end]))

    def has_a_fact_at(self, words: range) -> bool:
        """Whether a fact holds one of them. An empty range is the place before its start."""
        facts = map(self.words_in, self.facts)
        return any(fact.start < words.stop and words.start < fact.stop for fact in facts)

    @cached_property
    def _blanked(self) -> str:
        return self.rewritten(lambda _, written: "\0" * len(written))

    @cached_property
    def _found_words(self) -> list[re.Match[str]]:
        return list(WORD_OR_FIGURE.finditer(self._blanked))

    @cached_property
    def _word_starts(self) -> list[int]:
        return [word.start() for word in self._found_words]

    def rewritten(self, replace: Callable[[Entity, str], str]) -> str:
        """The text, with each mention replaced."""
        stand_ins = [replace(m.entity, self.text[m.start : m.end]) for m in self.mentions]
        return "".join(map("".join, zip(self.harmless_pieces, [*stand_ins, ""], strict=True)))

    def right_answer(self) -> str:
        return self.rewritten(lambda entity, _: entity.generalised or "[REDACTED]")
