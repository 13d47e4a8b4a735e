"""Shows ledger rows: as a table on a terminal, as plain lines in a pipe."""

from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from redactloop.cli.spend_view import cost, in_brief
from redactloop.repo.ledger import Attempt

_COLOURS = {"keep": "green", "discard": "yellow"}


def ledger_line(attempt: Attempt) -> str:
    iteration, commit, metric, status, reason, description = attempt.cells()
    said = f" | {description}" if description not in ("", reason) else ""
    spent = f"[{used}] " if (used := in_brief(attempt.spend)) else ""
    return f"{iteration:>3} {status:<9} metric {metric:<4} {commit:<12} {spent}{reason}{said}"


def ledger_table(attempts: Sequence[Attempt], *, one_line_each: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, expand=True, pad_edge=False, show_edge=False)
    metered = any(attempt.spend for attempt in attempts)
    for title in ("#", "status", "metric", "commit", *(("tokens", "cost") if metered else ())):
        table.add_column(
            title, no_wrap=True, justify="left" if title in ("status", "commit") else "right"
        )
    for title in ("reason", "description"):
        table.add_column(
            title, ratio=1, no_wrap=one_line_each, overflow="ellipsis" if one_line_each else "fold"
        )
    for attempt in attempts:
        iteration, commit, metric, status, reason, description = attempt.cells()
        # Text, unlike str, is never read as markup.
        coloured = Text(status, _COLOURS.get(status, "red"))
        figures = [metric, commit[:7]]
        if metered:
            spend = attempt.spend
            figures += (
                [f"{spend.tokens:,}", cost(spend).removeprefix("cost ")] if spend else ["", ""]
            )
        table.add_row(iteration, coloured, *figures, Text(reason), Text(description))
    return table
