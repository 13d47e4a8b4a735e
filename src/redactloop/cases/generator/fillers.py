"""Fills slots with harmless text, and remembers what must survive."""

import random
import re

from redactloop.cases.draw import parts_of
from redactloop.cases.generator.model import Catalogue, Slot, Template
from redactloop.cases.generator.patterns import pick
from redactloop.cases.generator.spellings import SPELLINGS

_PATTERN = re.compile(r"<<(\w+)>>")


class Fillers:
    def __init__(self, catalogue: Catalogue, chance: random.Random) -> None:
        self.kept: list[str] = []
        self._catalogue = catalogue
        self._chance = chance

    def fill(self, template: Template, keep: bool = True, **given: str) -> str:
        return "".join(
            piece if isinstance(piece, str) else given.get(piece.name) or self.one(piece, keep)
            for piece in template
        )

    def one(self, slot: Slot, keep: bool = True) -> str:
        catalogue = self._catalogue
        if slot.name in catalogue.fillers:
            text = self._chance.choice(catalogue.fillers[slot.name])
            text = _PATTERN.sub(lambda found: self._drawn(found[1]) or found[0], text)
        else:
            text = self._drawn(slot.name)
        text = SPELLINGS[slot.style].encode(text) if slot.style else text
        if keep and not slot.is_optional:
            self.kept.append(text)
        return text

    def _drawn(self, name: str) -> str:
        pattern = self._catalogue.patterns.get(name)
        return "".join(pick(part, self._chance) for part in parts_of(pattern)) if pattern else ""
