"""Shows ledger rows: as a table on a terminal, as plain lines in a pipe."""

from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from redactloop.repo.ledger import Attempt

_COLOURS = {"keep": "green", "discard": "yellow"}


def ledger_line(attempt: Attempt) -> str:
    iteration, commit, metric, status, reason, description = attempt.cells()
    said = f" | {description}" if description not in ("", reason) else ""
    return f"{iteration:>3} {status:<9} metric {metric:<4} {commit:<12} {reason}{said}"


def ledger_table(attempts: Sequence[Attempt], *, one_line_each: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, expand=True, pad_edge=False, show_edge=False)
    for title in ("#", "status", "metric", "commit"):
        table.add_column(
            title, no_wrap=True, justify="right" if title in ("#", "metric") else "left"
        )
    for title in ("reason", "description"):
        table.add_column(
            title, ratio=1, no_wrap=one_line_each, overflow="ellipsis" if one_line_each else "fold"
        )
    for attempt in attempts:
        iteration, commit, metric, status, reason, description = attempt.cells()
        # Text, unlike str, is never read as markup.
        coloured = Text(status, _COLOURS.get(status, "red"))
        table.add_row(iteration, coloured, metric, commit[:7], Text(reason), Text(description))
    return table
