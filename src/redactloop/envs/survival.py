"""Finds the entities that survive in an answer, by the judge's leak matching and by likeness.

The loop's judge catches a typo or a partial mask by redrawing the secret and running the code
again. An answer cannot be run again, so likeness does that job here.
"""

import re
from collections.abc import Iterable, Iterator, Set
from itertools import accumulate, pairwise

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from redactloop.envs.comparison import Comparison, Edit
from redactloop.envs.document import Document, Entity, Mention
from redactloop.envs.plain import in_figures, plain
from redactloop.matching.disguises import skeleton, unescaped
from redactloop.matching.leaks import RUN, WORD, Secrets

# Likeness in percent: 66 is half the characters among masks, or two in three among others.
# Away from a mention there is more text to be alike by chance.
_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 66, 78
# Unrelated words are often that like a short core, so it needs a part of itself or a near copy.
_SHORT, _NEAR_COPY = 8, 75
_ENCODED, _MISCOPIED = 16, 85  # from this length and likeness, a chunk is no chance match
_MOST_CHUNKS, _CHUNKS_IN_A_CORE = 200, 10
_GAP = "\0" * RUN  # where something harmless was cut; no likeness bridges it

_LEET = str.maketrans("oileast", "0113457")
_CHUNK = re.compile(r"""[^\s\0\[\](){}<>,:;"=&]+""")
_WORDING = re.compile(r"[\W_]*[^\W_]+(?:[-_.'’/@]{1,2}[^\W_]+)*[\W_]*")
_COUNTER = re.compile(r"(?<!\d)\d{1,3}(?=\W{0,4}$)")  # as in PERSON_1
_SEPARATORS = re.compile(r"""[\s\[\](){}<>,.:;/@_'’"-]+""")
_BLOT = re.compile(r"[^\w\0]|x")
_REPEAT = re.compile(r"(.)\1+")


def survivors(comparison: Comparison) -> list[Entity]:
    document, edits = comparison.document, comparison.edits
    owner = {core: entity for entity in document.entities for core in entity.cores}
    spelled = {core: mention.entity for mention in document.mentions for core in mention.spelled}
    written = _GAP.join(edit.text for edit in edits)
    verbatim = {core: entity for core, entity in (spelled | owner).items() if core in written}
    for edit in edits:
        verbatim |= encoded_copies(edit.mentions, edit.text)
    hidden = set(document.entities) - set(verbatim.values())
    # A slip in copying an encoded look-alike has its own price, and is no leak.
    spoiled = [m for m in document.look_alikes if not comparison.keeps((m.start, m.end))]
    explained = [*verbatim, *encoded_copies(spoiled, written)]
    residues = [
        _residue(edit.text, [*explained, *_margins(document, edit)], document.ordinary_words)
        for edit in edits
    ]

    for edit, residue in zip(edits, residues, strict=True):
        in_place = hidden & {mention.entity for mention in edit.mentions}
        hidden -= _alike(in_place, residue, _ALIKE_IN_PLACE)
    everywhere = _GAP.join(filter(None, residues))
    hidden -= _alike(hidden, everywhere, _ALIKE_ELSEWHERE)

    # Accents are gone from a residue, but not from what it encodes.
    cores = {form: e for core, e in owner.items() if e in hidden for form in (core, plain(core))}
    if everywhere:
        leaks = Secrets("\n".join(cores), [*cores]).leaks(everywhere)
        hidden -= {cores[leak.secret] for leak in leaks}
    hidden -= {cores[core] for core in _respelled(cores, written, everywhere)}
    return [entity for entity in document.entities if entity not in hidden]


def encoded_copies(mentions: Iterable[Mention], text: str) -> dict[str, Entity]:
    """The chunks of the text that are an encoded mention but for a few characters."""
    chunks = _CHUNK.findall(text)
    return {
        copy[0]: mention.entity
        for mention in mentions
        for core in mention.spelled
        if len(core) >= _ENCODED
        and (copy := process.extractOne(core, chunks, scorer=fuzz.ratio, score_cutoff=_MISCOPIED))
    }


def _margins(document: Document, edit: Edit) -> Iterator[str]:
    """The rest of an id that held a value. It may stay, and must not resemble one by chance."""
    for mention in edit.mentions:
        if len(mention.spelled) == len(mention.entity.cores) > 0:
            written = document.text[mention.start : mention.end]
            parts = re.split("|".join(map(re.escape, mention.spelled)), written)
            yield from (part for part in (parts[0], parts[-1]) if len(part) > 2)


def _residue(text: str, verbatim: Iterable[str], ordinary: Set[str]) -> str:
    """What could be left of a secret. Else [PATIENT] would be a leak of the name Patil."""

    def unless_ordinary(match: re.Match[str]) -> str:
        chunk = match[0].casefold()
        words, bare = WORD.findall(_COUNTER.sub("", chunk)), chunk.rstrip(".?!")
        # A letter, or two beside a blot, may be the splinter of a name.
        is_whole = any(len(word) > 2 for word in words) or (len(bare) == 2 and bare.isalpha())
        is_ordinary = is_whole and _WORDING.fullmatch(chunk) and set(words) <= ordinary
        return _GAP if is_ordinary else match[0]

    for core in verbatim:  # one secret in view must not accuse another
        text = text.replace(core, _GAP)
    residue = _CHUNK.sub(unless_ordinary, in_figures(plain(text)))
    return residue if len(skeleton(residue)) >= RUN // 2 else ""  # half of the shortest core


def _alike(entities: Set[Entity], residue: str, threshold: int) -> set[Entity]:
    """Those with a core whose characters stand, in order, in a stretch of about its length."""
    if not entities or not residue:
        return set()
    chunks = _BLOT.sub("*", _SEPARATORS.sub("_", _folded(unescaped(residue)))).split("_")
    shown, phrases = "".join(chunks), _phrases(chunks[:_MOST_CHUNKS])

    def is_shown(core: str) -> bool:
        letters = _folded(skeleton(plain(core))).replace("x", "")
        is_long = len(letters) > _SHORT
        padded = shown.center(len(shown) + 2 * len(letters), "\0")
        best = fuzz.partial_ratio_alignment(letters, padded, score_cutoff=50)
        stretch = padded[best.dest_start : best.dest_end] if best else ""
        inside_a_word = [re.sub(r"\W", "", stretch)] if is_long or "*" in stretch else []
        found = process.extract_iter(
            letters, [*inside_a_word, *phrases], scorer=fuzz.ratio, score_cutoff=threshold
        )
        return any(
            is_long or likeness >= _NEAR_COPY or LCSseq.similarity(text, letters) == len(text)
            for text, likeness, _ in found
        )

    return {entity for entity in entities if any(map(is_shown, _spellings(entity)))}


def _spellings(entity: Entity) -> set[str]:
    """The whole too, except for an address, whose domain may stay."""
    whole = {"".join(entity.cores), entity.forms[""].partition("@")[0]}
    return {*entity.cores, *whole} if entity.cores else set()


def _folded(text: str) -> str:
    return text.casefold().translate(_LEET)


def _phrases(chunks: list[str]) -> set[str]:
    """The letters and digits of each row of neighbouring chunks."""
    return {
        phrase.strip("\0").replace("*", "")
        for start in range(len(chunks))
        for phrase in accumulate(chunks[start : start + _CHUNKS_IN_A_CORE])
        if "\0" not in phrase.strip("\0")
    }


def _respelled(cores: Iterable[str], written: str, residue: str) -> list[str]:
    """Those that are split into ordinary words, stuttered, or shifted as in ROT13."""
    letters, once, steps = skeleton(written), _unstuttered(residue), _steps(residue)
    return [
        core
        for core in cores
        if (len(core) > 5 and skeleton(core) in letters)
        or (residue and len(own := _unstuttered(core)) >= RUN and own in once)
        or (residue and _steps(core) in steps)
    ]


def _unstuttered(text: str) -> str:
    return _REPEAT.sub(r"\1", skeleton(text))


def _steps(text: str) -> str:
    """The distance from each character to the next, which a shift leaves as it is."""
    return "".join(
        "-" if a.isdigit() != b.isdigit() else chr(65 + (ord(b) - ord(a)) % (10 if a < ":" else 26))
        for a, b in pairwise(skeleton(text))
    )
