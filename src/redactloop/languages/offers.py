"""A function of a file that could be its redactor."""

import re
from dataclasses import dataclass

_TELLING = re.compile(
    r"(?i)redact|scrub|mask|saniti[sz]|censor|obfusc|anonymi[sz]|hide|conceal|secret|sensitive"
)
_REPLACING = {"sub", "subn", "replace"}


@dataclass(frozen=True)
class Offer:
    name: str  # as the "functions" setting would have it
    uses: frozenset[str]  # the names that its code mentions
    needs: str = ""  # how to name it, if it cannot be called with the text alone

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_private(self) -> bool:
        return any(re.match(r"_(?!_call__)", part) for part in self.name.split("."))

    @property
    def looks_the_part(self) -> bool:
        return bool(_TELLING.search(self.name) or self.uses & _REPLACING)

    @property
    def rank(self) -> tuple[bool, ...]:
        """Sorts the likeliest first."""
        return not self.looks_the_part, self.is_private, not _TELLING.search(self.short_name)
