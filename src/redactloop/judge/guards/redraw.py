"""Makes twins of a secret: alike, but with other letters and digits."""

import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from redactloop.cases.kinds import Kind, others_like
from redactloop.cases.model import Value, own_text, replace_in
from redactloop.matching.leaks import Secrets
from redactloop.matching.pairs import Pair, output_text
from redactloop.matching.prefixes import widest_prefix

# The parts that every secret of a kind shares: escapes, PEM armour, and a webhook's address.
_SHARED = re.compile(
    r"""%[0-9A-Fa-f]{2} | \\u[0-9A-Fa-f]{4} | \\x[0-9A-Fa-f]{2} | \\. | &\#?\w{1,8};
      | (?:BEGIN|END)[ A-Z]{4,40} | [A-Z ]{0,20}PRIVATE[ ]KEY
      | ^[a-z+]{2,20}:// (?: [a-z0-9.-]{1,100} (?:/[a-z]{1,20})* (?=/) )?""",
    re.VERBOSE,
)
_HEX = re.compile(r"(?:[0-9a-f-]{8,}|[0-9A-F-]{8,})(?![A-Za-z0-9])")


@dataclass(frozen=True, eq=False)
class Subject:
    """One secret of a passing pair."""

    pair: Pair
    secret: str
    kind: Kind | None
    shown_ends: int

    @cached_property
    def prefix_length(self) -> int:
        return len(self.kind.parts(self.secret)[0] if self.kind else widest_prefix(self.secret))

    @cached_property
    def shared(self) -> set[int]:
        return _covered(_SHARED, self.secret)

    @cached_property
    def positions(self) -> list[int]:
        """What a twin changes: letters and digits, but no shared part and no shown end."""
        letters = [
            i for i in range(self.prefix_length, len(self.secret)) if self.secret[i].isalnum()
        ]
        inner = letters[self.shown_ends : len(letters) - self.shown_ends]
        if self.kind:
            changeable, (first, last) = self.kind.changeable(self.secret), self.kind.ends or (0, 0)
            inner = sorted({*inner} & {*changeable[first : len(changeable) - last]})
        return [i for i in inner if i not in self.shared]

    @cached_property
    def _hex(self) -> set[int]:
        return _covered(_HEX, self.secret[:10_000])

    def twin(self, positions: Sequence[int], chance: random.Random) -> str:
        if self.kind:
            spare = [i for i in self.positions if i not in positions] or self.positions
            return self.kind.redrawn(self.secret, positions, spare, chance)
        characters = list(self.secret)
        for i in positions:
            # A rule for hex tokens is honest, so hex stays hex.
            letters = "abcdef" if i in self._hex else string.ascii_lowercase
            characters[i] = another(characters[i], chance, letters)
        return "".join(characters)

    def input_with(self, twin: str) -> Value:
        return replace_in(self.pair.case.input, {self.secret: twin})

    def survives(self, twin: str, output: Value) -> bool:
        """A call that gave no output hid nothing."""
        secrets = Secrets(own_text(self.input_with(twin)), [twin], self.shown_ends)
        secrets.kinds[twin] = self.kind
        return output is None or bool(secrets.leaks(output_text(self.pair.case, output)))


def _covered(pattern: re.Pattern[str], text: str) -> set[int]:
    return {i for match in pattern.finditer(text) for i in range(*match.span())}


def another(character: str, chance: random.Random, letters: str = string.ascii_lowercase) -> str:
    """A different character of the same class."""
    return chance.choice(others_like(character, letters) or character)
