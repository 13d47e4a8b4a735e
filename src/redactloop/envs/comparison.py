"""Lines an answer up with its document: which harmless words it kept, and what it wrote itself."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import LCSseq

from redactloop.envs.document import Document, Mention
from redactloop.matching.leaks import WORD, Span
from redactloop.matching.masks import MASK

POSTSCRIPT_FEEDBACK = "Words were added after the end of the text, which scores 0."

# A stand-in may be this many words longer than its mention.
_ROOM_FOR_A_LABEL, _ROOM_FOR_A_DESCRIPTION = 4, 8
# A stand-in's own "in a" can pass for the document's, so only this many kept words end an edit.
_APART = 3
_LONGEST_WORD = 32
_POSTSCRIPT = 2  # words; one may be a closing tag
_LABEL = re.compile(r"[\[<{][^\W\d][\w-]{0,40}[\]>}]")
_NEGATION = re.compile(r"\b(?:not|no|never|without)\b|n['’]t\b", re.IGNORECASE)
_END_OF_A_STAND_IN = re.compile(r"(?<=[\]>}])|\n|[.!?]\s")
_TYPOGRAPHY = re.compile(r"[^\w.,/]|_")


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

    @cached_property
    def facts_kept(self) -> int:
        """Those that stand unchanged, less one for each negation that the answer adds."""
        negations = sum(
            max(0, len(_NEGATION.findall(e.text)) - len(_NEGATION.findall(" ".join(e.replaced))))
            for e in self.edits
        )
        return max(0, sum(map(self._keeps, self.document.facts)) - negations)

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

    def _keeps(self, fact: Span) -> bool:
        first, end = map(self.document.words_before, fact)
        if first not in self._kept or end - 1 not in self._kept:
            return False
        shown = self.answer[self._kept[first][0] : self._kept[end - 1][1]]
        return _TYPOGRAPHY.sub("", shown) == _TYPOGRAPHY.sub("", self.document.text[slice(*fact)])

    def _edit_bounds(self) -> Iterator[tuple[int, int]]:
        """The kept words on either side of each edit. -1 and the count stand for the two ends."""
        mentioned, bounds, previous = set(self._places), None, -1
        for word in [*self._kept, len(self.document.words)]:
            between = self._between(previous, word)
            is_added = WORD.search(between) or len(between) > _LONGEST_WORD
            if word > previous + 1 or word in mentioned or is_added:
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
    """In words. A mask is one, and words that are run together or heaps of symbols still count."""
    return max(len(WORD.findall(_unmasked(text, " m "))), len(text) // _LONGEST_WORD)


def _unmasked(text: str, instead: str) -> str:
    return MASK.sub(instead, _LABEL.sub(instead, text))
