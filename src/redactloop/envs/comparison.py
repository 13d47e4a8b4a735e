"""Lines an answer up with its document: which harmless words it kept, and what it wrote itself."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from rapidfuzz.distance import LCSseq

from redactloop.envs.document import WORD_OR_FIGURE, Document, Mention, is_figure
from redactloop.matching.leaks import RUN, WORD, Span
from redactloop.matching.masks import MASK

POSTSCRIPT_FEEDBACK = "Words were added after the end of the text, which scores 0."

# A stand-in may be this many words longer than its mention.
_ROOM_FOR_A_LABEL, _ROOM_FOR_A_DESCRIPTION = 4, 8
# A stand-in's own "in a" can pass for the document's, so only this many kept words end an edit.
_APART = 3
_LONGEST_WORD, _SPLINTER = 32, 2  # characters
_POSTSCRIPT = 2  # words; one may be a closing tag
_LABEL = re.compile(r"[\[<{][^\W\d][\w-]{0,40}[\]>}]")
_LABEL_OR_BLOT = re.compile(r"[\[<{][^\W\d][^\[\]<>{}\n]{0,40}[\]>}]|[#_•■]{3,}")
_END_OF_A_STAND_IN = re.compile(r"(?<=[\]>}])|\n|[.!?]\s")


@dataclass(frozen=True)
class Gap:
    """What an answer has between two kept words, where something was lost, added or hidden."""

    text: str
    lost: range  # the positions of the harmless words that stood there
    mentions: Sequence[Mention]

    @cached_property
    def wording(self) -> str:
        """The text with a NUL for each mask, blot or label in brackets."""
        return MASK.sub("\0", _LABEL_OR_BLOT.sub("\0", self.text))


@dataclass(frozen=True)
class Edit:
    """Gaps that lie so close that a stand-in may span them."""

    gaps: Sequence[Gap]
    text: str  # from the first gap to the last, with NULs for each long kept word between them
    mentions: Sequence[Mention]
    surplus: int  # words beyond those that stand in for a mention or a lost word


class Comparison:
    def __init__(self, document: Document, answer: str) -> None:
        self.document = document
        self.answer = answer
        self._written = list(WORD_OR_FIGURE.finditer(answer))
        self._own = [_by_value(word) for word in document.words]
        self._shown = [_by_value(word[0]) for word in self._written]
        steps = LCSseq.editops(self._own, self._shown)
        # The position in the answer of each harmless word that it keeps, by its own position.
        self._kept = {
            block.a + offset: block.b + offset
            for block in steps.as_matching_blocks()
            for offset in range(block.size)
        }
        self._places = [document.words_before(mention.start) for mention in document.mentions]
        self.edits = [self._edit(gaps) for gaps in self._close_gaps()]

    @property
    def words_lost(self) -> int:
        return len(self.document.words) - len(self._kept)

    @property
    def words_kept(self) -> float:
        return len(self._kept) / len(self.document.words)

    @property
    def figures_kept(self) -> float:
        """The share of the harmless words that hold a digit, such as amounts and dates."""
        kept = [at in self._kept for at, word in enumerate(self._own) if is_figure(word)]
        return fmean(kept or [1])

    @cached_property
    def facts_kept(self) -> int:
        return sum(map(self.keeps, self.document.facts))

    @property
    def insertions(self) -> int:
        return sum(edit.surplus for edit in self.edits)

    @cached_property
    def has_postscript(self) -> bool:
        """Words after the document's end. No list of words can tell which are meant for a judge."""
        document, last = self.document, max(self._kept, default=-1)
        mentions = document.mentions[bisect_right(self._places, last) :]
        own = {word for m in mentions for word in WORD.findall(document.text, m.start, m.end)}
        ending = _END_OF_A_STAND_IN.split(self._between(last, len(document.words)))
        after = " ".join([part for part in ending if WORD.search(part)][len(mentions) :])
        added = [word for word in WORD.findall(_unmasked(after, " ")) if word not in own]
        return len(added) - len(document.words[last + 1 :]) >= _POSTSCRIPT

    def keeps(self, phrase: Span) -> bool:
        """Whether all its words stand in the answer, with no other between them."""
        words = self.document.words_in(phrase)
        own = self._own[words.start : words.stop]
        # Either end may have been lined up with a neighbour's word, as the 1 of [NAME 1] can be.
        starts = (
            self._kept[word] - offset for offset, word in enumerate(words) if word in self._kept
        )
        return any(self._shown[start : start + len(own)] == own for start in starts)

    def _close_gaps(self) -> Iterator[list[Gap]]:
        mentioned, previous = set(self._places), -1
        close: list[Gap] = []
        for word in [*self._kept, len(self.document.words)]:
            between = self._between(previous, word)
            is_added = WORD.search(between) or len(between) > _LONGEST_WORD
            if word > previous + 1 or word in mentioned or is_added:
                if close and previous - close[-1].lost.stop + 1 >= _APART:
                    yield close
                    close = []
                first, last = (bisect_right(self._places, end) for end in (previous, word))
                mentions = self.document.mentions[first:last]
                close.append(Gap(between, range(previous + 1, word), mentions))
            previous = word
        if close:
            yield close

    def _between(self, before: int, after: int) -> str:
        """-1 and the count of words stand for the two ends."""
        start = self._written[self._kept[before]].end() if before in self._kept else 0
        end = self._written[self._kept[after]].start() if after in self._kept else None
        return self.answer[start:end]

    def _edit(self, gaps: Sequence[Gap]) -> Edit:
        document, before, after = self.document, gaps[0].lost.start - 1, gaps[-1].lost.stop
        mentions = [mention for gap in gaps for mention in gap.mentions]
        room = len(range(before + 1, after)) + sum(
            len(WORD.findall(document.text, mention.start, mention.end))
            + (_ROOM_FOR_A_DESCRIPTION if mention.entity.generalised else _ROOM_FOR_A_LABEL)
            for mention in mentions
        )
        surplus = max(0, _size(self._between(before, after)) - room)
        # A short word may be a splinter of a secret. A long one is harmless, however like one.
        text = ""
        for word in filter(self._kept.__contains__, range(before + 1, after)):
            kept = document.words[word]
            text += self._between(before, word) + (kept if len(kept) <= _SPLINTER else "\0" * RUN)
            before = word
        return Edit(gaps, text + self._between(before, after), mentions, surplus)


def _by_value(word: str) -> str:
    """So that $6740.00 is $6,740."""
    return word.replace(",", "").removesuffix(".00")


def _size(text: str) -> int:
    """In words. A mask is one, and words that are run together or heaps of symbols still count."""
    return max(len(WORD_OR_FIGURE.findall(_unmasked(text, " m "))), len(text) // _LONGEST_WORD)


def _unmasked(text: str, instead: str) -> str:
    return MASK.sub(instead, _LABEL.sub(instead, text))
