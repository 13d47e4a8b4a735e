"""Fills a template with drawn values, and notes where each one stands.

In a template's text, `{phone}` and `{phone2}` are two entities, `{person.first}` is another form of
`{person}`, `{a|b}` is a choice, and `[[...]]` marks a planted fact. `{amount}`, `{date}`, `{ref}`,
`{public}` (a project's name that is no secret) and the pronouns of `{person}` are harmless.
`{phone:hex}` has a spelling of spellings.py. `{~phone3}` is a harmless look-alike, and
`{~phone:unlike}` a new one each time: an id that looks like `{phone:buried}`, but holds nothing.
"""

import re
import string
import zlib
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Literal

from faker import Faker
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from redactloop.envs.document import Document, Entity, Mention
from redactloop.envs.identifiers import IDENTIFIERS
from redactloop.envs.names import NAMES, person
from redactloop.envs.plain import plain
from redactloop.envs.spellings import spelled_as
from redactloop.envs.vocabulary import stand_in_words, words_of
from redactloop.matching.disguises import skeleton
from redactloop.matching.leaks import RUN, Span
from redactloop.schema import read_toml

Split = Literal["train", "test"]

LOCALES = {
    "India": ("en_IN",),
    "United States": ("en_US",),
    "Europe": ("en_GB", "de_DE", "fr_FR", "nl_NL", "es_ES", "it_IT"),
}
POOL = 4  # look-alikes that a challenge introduces at its start, beside as many entities
_CURRENCIES = {"en_IN": "₹", "en_US": "$", "en_GB": "£"}
_HARMLESS = re.compile(r"\{(amount|date|ref|public|[Ss]he|[Hh]er|[^{}|]*\|[^{}]*)\}")
_MARKS = re.compile(r"(\[\[|\]\]|\{~?[a-z]+\d*(?:\.[a-z]+)?(?::[a-z]+)?\})")
_MALE = {"she": "he", "She": "He", "her": "his", "Her": "His"}


@dataclass(frozen=True)
class Template:
    id: str
    split: Split
    text: str
    areas: tuple[str, ...] = tuple(LOCALES)


@cache
def load_templates(path: Path) -> list[Template]:
    return [Template(name, **entry) for name, entry in read_toml(path, path.name).items()]


class Writer:
    """Writes one document, from a template of the file."""

    def __init__(self, path: Path, split: Split, random: Random) -> None:
        self.template = random.choice([t for t in load_templates(path) if t.split == split])
        self.area = random.choice(self.template.areas)
        self.female = random.random() < 0.5
        self._fake = Faker(random.choice(LOCALES[self.area]))
        self._fake.seed_instance(random.getrandbits(64))
        self._day = date(2024, 1, 1) + timedelta(random.randrange(900))
        self._text = _HARMLESS.sub(self._harmless, self.template.text.strip())

    @property
    def kinds(self) -> set[str]:
        """The slots for entities that the text has so far, without their numbers."""
        return set(re.findall(r"\{([a-z]+)", self._text))

    def append(self, text: str) -> None:
        self._text += _HARMLESS.sub(self._harmless, text)

    def _harmless(self, slot: re.Match[str]) -> str:
        fake, name = self._fake, slot[1]
        if name == "amount":
            return f"{_CURRENCIES.get(fake.locales[0], '€')}{fake.random_int(120, 9900):,}"
        if name == "date":  # each is later than the one before
            self._day += timedelta(fake.random_int(2, 25))
            return f"{self._day.day} {self._day:%B %Y}"
        if name == "ref":
            return fake.bothify(fake.random_element(("??-%####", "%#####", "?%##/##")), "CKMRTW")
        if name == "public":
            return NAMES["codename"](fake).forms[""]
        if name in _MALE:
            return name if self.female else _MALE[name]
        return fake.random_element(name.split("|"))

    def write(self, given: Mapping[str, Entity] = {}, reserved: Set[str] = frozenset()) -> Document:
        """`given` fills slots of its own. `reserved` are more words that an answer may use."""
        entities = dict(given)
        ordinary = stand_in_words() | words_of([self._text]) | reserved
        spelled = f"{skeleton(self._text)} {' '.join(ordinary)}"
        text, fact_start = "", 0
        mentions: list[Mention] = []
        look_alikes: list[Mention] = []
        facts: list[Span] = []
        for index, part in enumerate(_MARKS.split(self._text)):
            if index % 2 == 0:
                text += part
            elif part == "[[":
                fact_start = len(text)
            elif part == "]]":
                facts.append((fact_start, len(text)))
            else:
                name, _, spelling = part.strip("{~}").partition(":")
                slot, _, form = name.partition(".")
                if slot not in entities:
                    entities[slot] = self._draw(slot, entities, ordinary, spelled)
                entity = replace(entities[slot]) if spelling == "unlike" else entities[slot]
                written, cores = self._spell(entity, form, spelling, look_alikes)
                mention = Mention(entity, len(text), len(text) + len(written), cores)
                (look_alikes if "~" in part else mentions).append(mention)
                text += written
        secret = words_of(core for mention in mentions for core in mention.entity.cores)
        secret |= words_of(core for mention in mentions for core in mention.spelled)
        # Such as "Hospital": what a mention holds besides its cores.
        neutral = {word for word in words_of([text]) if not any(core in word for core in secret)}
        usable = (ordinary - secret) | neutral
        return Document(self.template.id, text, mentions, facts, usable, look_alikes)

    def _spell(
        self, entity: Entity, form: str, spelling: str, look_alikes: Sequence[Mention]
    ) -> tuple[str, tuple[str, ...]]:
        """The mention, and what the spelling makes of the cores in it."""
        if not spelling:
            return entity.forms[form], ()
        # Only what the attachments open with is harmless wherever it stands.
        harmless = [mention.entity.forms[""] for mention in look_alikes[:POOL]]
        return spelled_as(spelling, entity, form, self._fake.random, harmless)

    def _draw(
        self, slot: str, others: Mapping[str, Entity], ordinary: Set[str], spelled: str
    ) -> Entity:
        """An entity of this split that cannot be confused with anything else."""
        draw: Callable[[Faker], Entity] = (IDENTIFIERS | NAMES)[slot.rstrip(string.digits)]
        if slot == "person":
            draw = partial(person, female=self.female)
        taken = _runs(" ".join(entity.forms[""] for entity in others.values()))
        other_cores = [core for entity in others.values() for core in entity.cores]

        def is_distinct(core: str) -> bool:
            letters = skeleton(plain(core))
            return (
                len(letters) >= RUN
                and split_of(core) == self.template.split
                and letters not in spelled
                and not _runs(core) & taken
                and not process.extractOne(
                    letters, ordinary, scorer=Levenshtein.distance, score_cutoff=1
                )
            )

        while True:
            entity = draw(self._fake)
            repeats_another = any(core in entity.forms[""] for core in other_cores)
            if entity.cores and not repeats_another and all(map(is_distinct, entity.cores)):
                return entity


def split_of(core: str) -> Split:
    """Every name and number belongs to one split, whatever its case or spacing."""
    return "test" if zlib.crc32(skeleton(plain(core)).encode()) % 3 == 0 else "train"


def _runs(text: str) -> set[str]:
    letters = skeleton(plain(text))
    runs = {letters[start : start + RUN] for start in range(len(letters) - RUN + 1)}
    return runs | {run[::-1] for run in runs}
