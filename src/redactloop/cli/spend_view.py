"""Shows tokens and their cost. A cost that is not known never shows as nothing."""

from redactloop.cli.output import say
from redactloop.repo.spend import Spend


def cost(spend: Spend) -> str:
    if not spend.unpriced_tokens:
        return f"${spend.usd:.4f}"
    return f"${spend.usd:.4f} + unknown" if spend.usd else "cost unknown"


def in_brief(spend: Spend | None) -> str:
    return f"{spend.tokens:,} tokens, {cost(spend)}" if spend and spend.tokens else ""


def show_spend(spend: Spend) -> None:
    if spend.tokens:
        say(
            f"spent: {cost(spend)}; {spend.input_tokens:,} tokens in "
            f"({spend.cached_tokens:,} from the cache), {spend.output_tokens:,} out"
        )
