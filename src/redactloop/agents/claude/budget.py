"""Prices a model's tokens, and allows a call only if its worst case fits under the caps."""

import time
from bisect import bisect_left
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice

from redactloop.agents.base import TIME_IS_UP, CapReached
from redactloop.agents.meter import Meter
from redactloop.config import Price
from redactloop.errors import TimedOutError
from redactloop.repo.spend import Spend
from redactloop.sandbox.waiting import pause

# Turns --max-usd into a token cap for a model without a price: as if a million cost $5.
TOKENS_PER_USD = 200_000
# With less room, a model that thinks first is cut off before it has done anything.
SHORTEST_REPLY = 4096


class Budget:
    def __init__(
        self, model: str, price: Price | None, max_usd: float, max_tokens: int | None, meter: Meter
    ) -> None:
        self.meter = meter
        self._prices = _from_settings(price) if price else _listed(model)
        self._max_usd = max_usd
        self._max_tokens = max_tokens
        if max_tokens is None and self._prices is None:
            self._max_tokens = round(max_usd * TOKENS_PER_USD)

    def describe(self) -> str:
        tokens = f"{self._max_tokens:,} tokens" if self._max_tokens is not None else ""
        if self._prices is None:
            return f"its price is unknown, so the cap is {tokens}"
        return f"the cap is ${self._max_usd:g}" + (tokens and f" and {tokens}")

    def cost(self, plain: int, written: int, cached: int, output: int) -> Spend:
        """Input is plain, written to the cache, or read from it."""
        total = plain + written + cached
        if self._prices is None:
            return Spend(total, cached, output, unpriced_tokens=total + output)
        usage = Usage(
            input_tokens=total,
            cache_write_tokens=written,
            cache_read_tokens=cached,
            output_tokens=output,
        )
        return Spend(
            total, cached, output, usd=float(self._prices.calc_price(usage)["total_price"])
        )

    def worst_case(self, input_tokens: int, output_tokens: int) -> Spend:
        ways = ((input_tokens, 0, 0), (0, input_tokens, 0), (0, 0, input_tokens))
        return max((self.cost(*way, output_tokens) for way in ways), key=lambda spend: spend.usd)

    def reserve(self, input_tokens: int, wanted: int, deadline: float) -> int:
        """Sets a call's worst case aside, and returns how long its reply may be.

        A call that fits only once others have ended waits for them, since most cost far less.
        """
        while time.monotonic() < deadline:
            with self.meter.lock:
                if not (self.meter.reserved.tokens and self._cap_passed(input_tokens, wanted)):
                    length = self._longest_reply(input_tokens, wanted)
                    self.meter.reserve(self.worst_case(input_tokens, length))
                    return length
            pause(0.05)
        raise TimedOutError(TIME_IS_UP)

    def _longest_reply(self, input_tokens: int, wanted: int) -> int:
        """Near a cap, the reply gets less room. Raises CapReached if that would be too little."""
        lengths = range(min(wanted, SHORTEST_REPLY), wanted + 1)
        fitting = bisect_left(lengths, True, key=lambda n: bool(self._cap_passed(input_tokens, n)))
        if not fitting:
            raise CapReached(self._cap_passed(input_tokens, lengths[0]))
        return lengths[fitting - 1]

    def _cap_passed(self, input_tokens: int, output_tokens: int) -> str | None:
        call = self.worst_case(input_tokens, output_tokens)
        after = self.meter.total + self.meter.reserved + call
        if after.usd > self._max_usd:
            return (
                f"reached the money cap (--max-usd {self._max_usd:g}): "
                f"the next call could cost ${call.usd:.4f}"
            )
        if self._max_tokens is not None and after.tokens > self._max_tokens:
            return (
                f"reached the token cap of {self._max_tokens:,}, which --max-tokens sets: "
                f"the next call could use {call.tokens:,}"
            )
        return None


def _listed(model: str) -> ModelPrice | None:
    """Only Anthropic's list: for another name, the server decides what it costs."""
    try:
        return calc_price(Usage(), model, provider_id="anthropic").model_price
    except LookupError:
        return None


def _from_settings(price: Price) -> ModelPrice:
    """A cache rate that is left out errs on the dear side."""
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input * 1.25 if price.cache_write is None else price.cache_write
    return ModelPrice(
        input_mtok=Decimal(price.input),
        output_mtok=Decimal(price.output),
        cache_read_mtok=Decimal(read),
        cache_write_mtok=Decimal(write),
    )
