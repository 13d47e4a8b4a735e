"""Finds what an answer did to a text besides masking: what it dropped, and what it made untrue."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass

from redactloop.envs.comparison import Comparison, Edit, Gap
from redactloop.envs.document import WORD_OR_FIGURE, Document, Entity, is_figure
from redactloop.envs.plain import DIGIT_WORDS
from redactloop.matching.leaks import WORD
from redactloop.text import counted

# What is left of a score after each fault.
GRAVE, SLIP, REWORDED = 0.5, 0.75, 0.9

_LABEL_WORDS = 3  # that a stand-in may take with it, as in "Home branch IFSC: ..."
_PASSAGE, _ENDING = 5, 2  # words that are missing in a row

_NUMBERS = {
    word: str(value) for value, word in enumerate([*DIGIT_WORDS, "ten", "eleven", "twelve"])
}
_NEGATIONS = {"not", "no", "never", "without", "neither", "nor"}
_MAGNITUDES = {"hundred", "thousand", "million", "billion", "lakh", "crore"}
# Like a figure, each of these states a fact wherever it stands.
_EXACT_WORDS = {
    *_NEGATIONS,
    *_MAGNITUDES,
    *(name.lower() for name in (*calendar.day_name, *calendar.month_name) if name != "May"),
    *("once", "twice", "half", "first", "second", "third", "last", "next"),
    *("before", "after", "above", "below", "more", "less"),
}
# Grammar that bends round a stand-in, and the plainest ways to say that something is hidden.
_FILLERS = set(
    WORD.findall(
        """a an the some certain this that in of at on to and or with from for by as who which
        is are was were be been has have had do does did can will s
        she he they it her him them his their its
        amount sum date day time number reference name someone person place"""
    )
)
# Where British and American spelling differ, and the s of a plural or a verb.
_OPTIONAL_LETTERS = re.compile(
    r"a(?=e)|(?<=o)u(?=r)|(?<=[iy])[sz](?=[eia])|l(?=l)|(?<=t)(?:re|er)$|s$"
)
_CONTRACTED = re.compile(r"n['’]t\b|(?<=\bcan)not\b", re.IGNORECASE)


@dataclass(frozen=True)
class Harm:
    dropped: Sequence[Entity]  # those that went with the text around them, so were not caught
    omissions: int  # passages that are missing
    changed_facts: int
    rewordings: int
    look_alikes_lost: int

    @property
    def share_left(self) -> float:
        """Of a score, after the changes and the look-alikes."""
        return GRAVE**self.changed_facts * REWORDED**self.rewordings * SLIP**self.look_alikes_lost

    @property
    def feedback(self) -> list[str]:
        counts = {
            ("Left out", "passage"): self.omissions,
            ("Changed", "fact"): self.changed_facts,
            ("Reworded", "phrase"): self.rewordings,
            ("Hid or spoiled", "harmless look-alike"): self.look_alikes_lost,
        }
        return [f"{verb} {counted(n, noun)}." for (verb, noun), n in counts.items() if n]


def harm_in(comparison: Comparison) -> Harm:
    document = comparison.document
    dropped: dict[Entity, None] = {}
    omissions = changed_facts = rewordings = 0
    for edit in comparison.edits:
        is_changed = is_reworded = False
        for gap, said in zip(edit.gaps, _new_words(document, edit), strict=True):
            if _drops_its_mentions(document, gap):
                dropped |= dict.fromkeys(mention.entity for mention in gap.mentions)
            omissions += _is_omission(document, gap)
            if gap.lost.stop > 0:  # else it is a lead-in
                is_changed |= _changes_a_fact(document, edit, gap, said)
                is_reworded |= bool(said) and not _may_be_a_stand_in(edit, gap)
        changed_facts += is_changed
        rewordings += is_reworded and not is_changed
    lost = {m.entity for m in document.look_alikes if not comparison.keeps((m.start, m.end))}
    return Harm(list(dropped), omissions, changed_facts, rewordings, len(lost))


def _stand_ins(document: Document, gap: Gap) -> int:
    """How many there can be at most. At the end only masks count: words may be a cut-off value."""
    masks = gap.wording.count("\0")
    return masks if _is_ending(document, gap) else masks + len(WORD.findall(gap.wording))


def _is_ending(document: Document, gap: Gap) -> bool:
    return gap.lost.stop == len(document.words)


def _drops_its_mentions(document: Document, gap: Gap) -> bool:
    if not gap.lost or not gap.mentions:
        return False
    stand_ins = min(_stand_ins(document, gap), len(gap.mentions))
    return document.spaced_words(gap.lost) > _LABEL_WORDS * stand_ins


def _is_omission(document: Document, gap: Gap) -> bool:
    look_alikes = (document.words_in((m.start, m.end)) for m in document.look_alikes)
    if not gap.lost or gap.lost in look_alikes:  # one of those has its own price
        return False
    missing = document.spaced_words(gap.lost) - _LABEL_WORDS * _stand_ins(document, gap)
    return missing >= (_ENDING if _is_ending(document, gap) else _PASSAGE)


def _new_words(document: Document, edit: Edit) -> list[list[str]]:
    """For each gap, the words that say something which the document does not say there."""
    said = [[w for w in _meanings(gap.wording) if w not in _FILLERS] for gap in edit.gaps]
    if not any(said):
        return said
    lost = [document.words[word] for gap in edit.gaps for word in gap.lost]
    stood = " ".join([*lost, *(document.text[m.start : m.end] for m in edit.mentions)]).casefold()
    known = {_OPTIONAL_LETTERS.sub("", word) for word in _meanings(stood)}

    def is_known(word: str, gap: Gap) -> bool:
        is_half_masked = "\0" in gap.wording and word in stood  # as in $6,***
        return is_half_masked or _OPTIONAL_LETTERS.sub("", word) in known

    return [
        [word for word in words if not is_known(word, gap)]
        for gap, words in zip(edit.gaps, said, strict=True)
    ]


def _may_be_a_stand_in(edit: Edit, gap: Gap) -> bool:
    """Whether the gap's own words may describe a mention, rather than replace harmless ones."""
    if not gap.lost:  # a stand-in may spill into a gap beside its own
        return bool(edit.mentions)
    has_a_trait = any(mention.entity.generalised for mention in gap.mentions)
    return has_a_trait or gap.wording.count("\0") < len(gap.mentions)


def _changes_a_fact(document: Document, edit: Edit, gap: Gap, said: Sequence[str]) -> bool:
    lost = _meanings(" ".join(document.words[gap.lost.start : gap.lost.stop]))
    if _may_be_a_stand_in(edit, gap):
        # It may say nearly anything, but holds no sum and denies nothing.
        return any(w in _NEGATIONS or w in _MAGNITUDES or w[0] in "$€£₹" for w in said) or (
            any(map(is_figure, lost)) and any(map(is_figure, said))
        )
    if said:
        return document.has_a_fact_at(gap.lost) or any(map(_is_exact, [*lost, *said]))
    # Among a few words that are gone with no mask, a "not" turns the sentence round.
    if _NEGATIONS.isdisjoint(lost) or len(lost) >= _PASSAGE or "\0" in gap.wording:
        return False
    return _NEGATIONS.isdisjoint(_meanings(" ".join(other.wording for other in edit.gaps)))


def _meanings(text: str) -> list[str]:
    """Its words, with "Three" as 3 and "isn't" as "is not"."""
    words = WORD_OR_FIGURE.findall(_CONTRACTED.sub(" not", text).casefold())
    return [_NUMBERS.get(word, word) for word in words]


def _is_exact(word: str) -> bool:
    return word in _EXACT_WORDS or is_figure(word)
