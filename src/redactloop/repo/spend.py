"""What calls to a model have used."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Spend:
    input_tokens: int = 0  # all of them, cached or not
    cached_tokens: int = 0  # those read from the cache
    output_tokens: int = 0
    unpriced_tokens: int = 0  # those that `usd` leaves out, because no price was known
    usd: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens
