"""Fills slots with harmless text, and remembers what must survive."""

import random

from redactloop.cases.draw import draw
from redactloop.cases.generator.model import Catalogue, Slot, Template
from redactloop.cases.generator.spellings import SPELLINGS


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
        else:
            text = draw(str(self._chance.getrandbits(32)), slot.name, catalogue.patterns[slot.name])
        text = SPELLINGS[slot.style].encode(text) if slot.style else text
        if keep and not slot.is_optional:
            self.kept.append(text)
        return text
