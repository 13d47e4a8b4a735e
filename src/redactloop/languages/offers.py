"""A function of a file that could be its redactor."""

import re
from dataclasses import dataclass

_TELLING = re.compile(
    r"(?i)redact|scrub|mask|saniti[sz]|censor|obfusc|anonymi[sz]|hide|conceal|secret|sensitive"
)
_REPLACING = {"sub", "subn", "replace", "replaceAll", "ReplaceAll", "ReplaceAllString"}


@dataclass(frozen=True)
class Offer:
    name: str  # as the "functions" setting would have it
    uses: frozenset[str]  # the names that its code mentions
    needs: str = ""  # how to name it, if it cannot be called with the text alone
    is_exported: bool = True

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_private(self) -> bool:
        return not self.is_exported or bool(re.search(r"(?:^|\.)_(?!_call__)", self.name))

    @property
    def looks_the_part(self) -> bool:
        return bool(_TELLING.search(self.name) or self.uses & _REPLACING)

    @property
    def rank(self) -> tuple[bool, ...]:
        """Sorts the likeliest first."""
        return not self.looks_the_part, self.is_private, not _TELLING.search(self.short_name)
