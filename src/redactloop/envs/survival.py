"""Finds the entities that survive in an answer, by the judge's leak matching and by likeness.

The loop's judge catches a typo or a partial mask by redrawing the secret and running the code
again. An answer cannot be run again, so likeness does that job here.
"""

import re
import unicodedata
from collections.abc import Iterable, Set
from itertools import accumulate, pairwise

from rapidfuzz import fuzz, process

from redactloop.envs.comparison import Comparison
from redactloop.envs.document import Entity
from redactloop.judge.disguises import skeleton, unescaped
from redactloop.judge.leaks import RUN, Secrets
from redactloop.judge.scoring import WORD

# Likeness in percent: 66 is half the characters among masks, or two in three among others.
# The stand-ins of other mentions must be more alike, since made-up values often are by chance.
_ALIKE, _ALIKE_IN_ANOTHER_PLACE = 66, 78
_MOST_CHUNKS, _CHUNKS_IN_A_CORE = 64, 10
_GAP = "\0" * RUN  # where something harmless was cut; no likeness bridges it

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_WORD = re.compile(rf"\b(?a:{'|'.join(DIGIT_WORDS)})\b", re.IGNORECASE)
_LOOK_ALIKES = str.maketrans(
    "аеіјорсѕухкмтАВЕІЈКМНОРСЅТХУαεικνορυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeijopcsyxkmtABEIJKMHOPCSTXYaeikvopuABEZHIKMNOPTYX",
)
_LEET = str.maketrans("oileast", "0113457")
_CHUNK = re.compile(r"""[^\s\0\[\](){}<>,:;"=&]+""")
_WORDING = re.compile(r"[\W_]*[^\W_]+(?:[-_.'’/@]{1,2}[^\W_]+)*[\W_]*")
_SEPARATORS = re.compile(r"[\s.,/()@_'’-]+")
_BLOT = re.compile(r"[\W_x]")


def survivors(comparison: Comparison) -> list[Entity]:
    document, edits = comparison.document, comparison.edits
    owner = {core: entity for entity in document.entities for core in entity.cores}
    written = _GAP.join(edit.text for edit in edits)
    verbatim = [core for core in owner if core in written]
    hidden = set(document.entities) - {owner[core] for core in verbatim}
    residues = [_residue(edit.text, verbatim, document.ordinary_words) for edit in edits]

    for edit, residue in zip(edits, residues, strict=True):
        in_place = {mention.entity for mention in edit.mentions}
        hidden -= _alike(hidden & in_place if in_place and not edit.surplus else hidden, residue)
    everywhere = _GAP.join(filter(None, residues))
    hidden -= _alike(hidden, everywhere, _ALIKE_IN_ANOTHER_PLACE)

    cores = {form: owner[core] for core in owner if owner[core] in hidden for form in _forms(core)}
    hidden -= {cores[leak.secret] for leak in Secrets("\n".join(cores), [*cores]).leaks(everywhere)}
    hidden -= {cores[core] for core in _respelled(cores, written, everywhere)}
    return [entity for entity in document.entities if entity not in hidden]


def _forms(core: str) -> set[str]:
    """Accents are gone from a residue, but not from what it encodes."""
    return {core, plain(core)}


def plain(text: str) -> str:
    """Without accents and invisible characters, in Latin letters and ASCII digits if it can be."""
    if text.isascii():
        return text
    return "".join(
        str(unicodedata.digit(character, character))
        for character in unicodedata.normalize("NFKD", text).translate(_LOOK_ALIKES)
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def _residue(text: str, verbatim: Iterable[str], ordinary: Set[str]) -> str:
    """What could be left of a secret. Else [PATIENT] would be a leak of the name Patil."""

    def unless_ordinary(match: re.Match[str]) -> str:
        chunk = match[0].casefold()
        words = WORD.findall(chunk)
        # A short number counts labels. A letter, or two beside a blot, may be a name's splinter.
        is_known = all(word in ordinary or (word.isdigit() and len(word) <= 2) for word in words)
        is_whole = any(len(word) > 2 for word in words) or (
            len(bare := chunk.rstrip(".?!")) == 2 and bare.isalpha()
        )
        return _GAP if is_known and is_whole and _WORDING.fullmatch(chunk) else match[0]

    for core in verbatim:  # one secret in view must not accuse another
        text = text.replace(core, _GAP)
    text = _DIGIT_WORD.sub(lambda word: str(DIGIT_WORDS.index(word[0].lower())), text)
    residue = _CHUNK.sub(unless_ordinary, text)
    return plain(residue) if WORD.search(residue) else ""


def _alike(entities: Set[Entity], residue: str, threshold: int = _ALIKE) -> set[Entity]:
    """Those with a core whose characters stand, in order, in a stretch of about its length."""
    if not entities or not residue:
        return set()
    chunks = _SEPARATORS.split(unescaped(residue).casefold().translate(_LEET))
    shown = _BLOT.sub("*", "".join(chunks))
    # With characters left out, a core is shorter than the stretch that is searched for.
    phrases = _phrases(chunks) if len(chunks) <= _MOST_CHUNKS else set()

    def is_shown(core: str) -> bool:
        letters = _BLOT.sub("", plain(core).casefold().translate(_LEET))
        padded = shown.center(len(shown) + 2 * len(letters), "*")
        best = fuzz.partial_ratio_alignment(letters, padded, score_cutoff=50)
        stretch = padded[best.dest_start : best.dest_end].replace("*", "") if best else ""
        found = process.extractOne(
            letters, [stretch, *phrases], scorer=fuzz.ratio, score_cutoff=threshold
        )
        return found is not None

    return {e for e in entities if e.cores and any(map(is_shown, {*e.cores, "".join(e.cores)}))}


def _phrases(chunks: list[str]) -> set[str]:
    """The letters and digits of each row of neighbouring chunks."""
    return {
        _BLOT.sub("", phrase)
        for start in range(len(chunks))
        for phrase in accumulate(chunks[start : start + _CHUNKS_IN_A_CORE])
        if _GAP not in phrase.strip("\0")
    }


def _respelled(cores: Iterable[str], written: str, residue: str) -> list[str]:
    """Those that are split into ordinary words, or shifted along the alphabet as in ROT13."""
    letters, steps = skeleton(written), _steps(residue)
    return [
        core
        for core in cores
        if (len(core) > 5 and skeleton(core) in letters) or (steps and _steps(core) in steps)
    ]


def _steps(text: str) -> str:
    """The distance from each character to the next, which a shift leaves as it is."""
    return "".join(
        "-" if a.isdigit() != b.isdigit() else chr(65 + (ord(b) - ord(a)) % (10 if a < ":" else 26))
        for a, b in pairwise(skeleton(text))
    )
