"""A generated text with its ground truth, which stays on the server."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from redactloop.matching.leaks import WORD, Span, between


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


@dataclass(frozen=True, eq=False)
class Document:
    template: str
    text: str
    mentions: Sequence[Mention]
    facts: Sequence[Span]  # harmless phrases that a reader cannot do without
    ordinary_words: Set[str]  # those that an answer may use without seeming to leak

    @cached_property
    def entities(self) -> list[Entity]:
        return list(dict.fromkeys(mention.entity for mention in self.mentions))

    @cached_property
    def harmless_pieces(self) -> list[str]:
        return between(self.text, [(mention.start, mention.end) for mention in self.mentions])

    @cached_property
    def words(self) -> list[str]:
        """The harmless words, in order."""
        return WORD.findall(" ".join(self.harmless_pieces))

    def words_before(self, position: int) -> int:
        return bisect_left(self._word_starts, position)

    @cached_property
    def _word_starts(self) -> list[int]:
        blanked = self.rewritten(lambda _, written: " " * len(written))
        return [word.start() for word in WORD.finditer(blanked)]

    def rewritten(self, replace: Callable[[Entity, str], str]) -> str:
        """The text, with each mention replaced."""
        stand_ins = [replace(m.entity, self.text[m.start : m.end]) for m in self.mentions]
        return "".join(map("".join, zip(self.harmless_pieces, [*stand_ins, ""], strict=True)))

    def right_answer(self) -> str:
        return self.rewritten(lambda entity, _: entity.generalised or "[REDACTED]")
