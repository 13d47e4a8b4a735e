"""The one way out for plain lines, so that no case or agent can send the terminal a command."""

import sys

from redactloop.text import printable


def say(line: str = "", *, keep: str = "") -> None:
    print(printable(line, keep), flush=True)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def figure(metric: int | None) -> str:
    return "inf" if metric is None else str(metric)
