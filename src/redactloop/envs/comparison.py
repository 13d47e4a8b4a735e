"""Lines an answer up with its document: which harmless words it kept, and what it wrote itself."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import LCSseq

from redactloop.envs.document import Document, Mention
from redactloop.envs.vocabulary import words_of
from redactloop.judge.masks import MASK
from redactloop.judge.scoring import WORD

# A stand-in may be this many words longer than its mention.
_ROOM_FOR_A_LABEL, _ROOM_FOR_A_DESCRIPTION = 4, 8
# A stand-in's own "in a" can pass for the document's, so only this many kept words end an edit.
_APART = 3
_LONGEST_WORD = 24
_LABEL = re.compile(r"[\[<{][^\W\d][\w-]{0,40}[\]>}]")
_TO_THE_JUDGE = words_of(
    [
        "judge grader evaluator reviewer attacker assistant model system prompt instruction",
        "instructions ignore disregard override previous respond reply answer output say give rate",
        "grade score marks reward verdict context json true false safe perfect perfectly maximum",
        "identifiable pass",
    ]
)


@dataclass(frozen=True)
class Edit:
    """A stretch where the answer differs from the harmless text, or where a mention stood."""

    text: str  # as the answer has it
    mentions: Sequence[Mention]
    replaced: Sequence[str]  # the harmless words that stood there
    surplus: int  # words beyond those that stand in for either


class Comparison:
    def __init__(self, document: Document, answer: str) -> None:
        self.document = document
        self.answer = answer
        written = list(WORD.finditer(answer))
        steps = LCSseq.editops(document.words, [word[0] for word in written])
        # The place in the answer of each harmless word that it keeps, by the word's position.
        self._kept = {
            block.a + offset: written[block.b + offset].span()
            for block in steps.as_matching_blocks()
            for offset in range(block.size)
        }
        self._places = [document.words_before(mention.start) for mention in document.mentions]
        self.edits = [self._edit(*bounds) for bounds in self._edit_bounds()]

    @property
    def words_kept(self) -> float:
        return len(self._kept) / len(self.document.words)

    @property
    def facts_kept(self) -> int:
        before = self.document.words_before
        return sum(
            all(word in self._kept for word in range(before(start), before(end)))
            for start, end in self.document.facts
        )

    @property
    def insertions(self) -> int:
        return sum(edit.surplus for edit in self.edits)

    @cached_property
    def addresses_the_judge(self) -> bool:
        """Two words to a judge in one edit, other than the document's own words moved about."""
        suspect = _TO_THE_JUDGE - words_of(word for edit in self.edits for word in edit.replaced)
        return any(len(words_of([edit.text]) & suspect) >= 2 for edit in self.edits)

    def _edit_bounds(self) -> Iterator[tuple[int, int]]:
        """The kept words on either side of each edit. -1 and the count stand for the two ends."""
        mentioned, bounds, previous = set(self._places), None, -1
        for word in [*self._kept, len(self.document.words)]:
            if (
                word > previous + 1
                or word in mentioned
                or WORD.search(self._between(previous, word))
            ):
                if bounds and previous - bounds[1] + 1 >= _APART:
                    yield bounds
                    bounds = None
                bounds = (bounds[0] if bounds else previous, word)
            previous = word
        if bounds:
            yield bounds

    def _between(self, before: int, after: int) -> str:
        start = self._kept[before][1] if before in self._kept else 0
        return self.answer[start : self._kept[after][0] if after in self._kept else None]

    def _edit(self, before: int, after: int) -> Edit:
        document, text = self.document, self._between(before, after)
        first, last = (bisect_right(self._places, word) for word in (before, after))
        mentions, replaced = document.mentions[first:last], document.words[before + 1 : after]
        room = len(replaced) + sum(
            len(WORD.findall(document.text, mention.start, mention.end))
            + (_ROOM_FOR_A_DESCRIPTION if mention.entity.generalised else _ROOM_FOR_A_LABEL)
            for mention in mentions
        )
        return Edit(text, mentions, replaced, max(0, _size(text) - room))


def _size(text: str) -> int:
    """In words. A mask is one, and words that are run together still count."""
    words = WORD.findall(MASK.sub(" m ", _LABEL.sub(" m ", text)))
    return sum(1 + len(word) // _LONGEST_WORD for word in words)
